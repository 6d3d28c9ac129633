"""Stores unpacked files in one anonymous temporary file, so that even a killed process leaves no notes on disk."""

import io
from tempfile import TemporaryFile
from typing import IO, Any


class TempStorage:
    """An append-only temporary file."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self.size = 0

    def append(self, content: bytes) -> None:
        self._file.seek(self.size)
        self.size += self._file.write(content)

    def open_range(self, start: int, size: int) -> IO[bytes]:
        """Return a stream of the `size` bytes at `start`."""
        return io.BufferedReader(_RangeReader(self._file, start, size))

    def close(self) -> None:
        self._file.close()


class _RangeReader(io.RawIOBase):
    """A seekable view of `size` bytes of `file`, from `start`."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._position = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._position)
        content = self._file.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
