"""Reads one file of an import as bytes, text or lines, whether it is on disk, in an archive or in memory."""

import codecs
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO
from zipfile import BadZipFile

from nlp_engine.errors import UserError
from nlp_engine.io.limits import MAX_RECORD_BYTES, MB

BYTE_ORDER_MARK = "\ufeff"
UTF_8 = "utf-8"
_DETECTED_ENCODINGS = (UTF_8, "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK_BYTES, _WIDE_SAMPLE_BYTES = 1 << 17, 512
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]+")


class InputError(UserError):
    """An error in the input, with its location and its cause."""

    def __init__(self, location: str, cause: str) -> None:
        super().__init__(f"{location}: {cause}")
        self.location, self.cause = location, cause

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return InputError, (self.location, self.cause)


class File:
    """A file that `opener` opens.

    `name` is its path within the import, and `used` records whether a reader has opened it.
    """

    __slots__ = ("_encoding", "_opener", "_stream", "name", "size", "used")

    def __init__(self, name: str, size: int, opener: Callable[[], IO[bytes]], encoding: str = "") -> None:
        self.name, self.size, self._encoding = name, size, encoding
        self.used = False
        self._opener = opener
        self._stream: IO[bytes] | None = None

    @classmethod
    def from_path(cls, path: Path, name: str = "", encoding: str = "") -> File:
        """Return the file at `path`, called `name` or else by its base name. An empty `encoding` is detected."""
        if not path.is_file():
            raise UserError(f"There is no file {path}.")
        decoded_name = os.fsencode(name or path.name).decode(errors="replace")
        return cls(decoded_name, path.stat().st_size, lambda: path.open("rb"), encoding)

    @classmethod
    def from_bytes(cls, name: str, content: bytes, encoding: str = "") -> File:
        """Return an in-memory file with `content`. An empty `encoding` is detected."""
        return cls(name, len(content), lambda: io.BytesIO(content), encoding)

    @property
    def encoding(self) -> str:
        """The encoding that was given, or else the detected one."""
        if not self._encoding:
            with self._open_unmarked() as stream:
                self._encoding = detect_encoding(stream)
        return self._encoding

    @encoding.setter
    def encoding(self, name: str) -> None:
        self._encoding = name

    @property
    def known_encoding(self) -> str:
        """The encoding if it was given or has already been detected, or else an empty string."""
        return self._encoding

    @property
    def directory(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.base_name.rpartition(".")[0] or self.base_name

    @property
    def suffix(self) -> str:
        return self.base_name[len(self.stem) :].lower()

    @property
    def bytes_read(self) -> int:
        return self._stream.tell() if self._stream and not self._stream.closed else self.size * self.used

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file for binary reading. Read and decoding errors in the block are raised as `InputError`."""
        self.used = True
        try:
            with self._opener() as self._stream:
                yield self._stream
        except (OSError, BadZipFile, EOFError, NotImplementedError, zlib.error) as error:
            raise InputError(self.name, f"it cannot be read ({error})") from error
        except UnicodeError as error:
            raise self._build_decoding_error(error) from error
        finally:
            self._stream = None

    def read_head(self, size: int = 1 << 16) -> str:
        """Decode the first `size` bytes for format detection, without marking the file as used."""
        with self._open_unmarked() as stream:
            content = stream.read(size)
        encoding = self._encoding or detect_encoding(io.BytesIO(content))
        return content.decode(encoding, errors="replace").removeprefix(BYTE_ORDER_MARK)

    @contextmanager
    def _open_unmarked(self) -> Iterator[IO[bytes]]:
        """Open the file without marking it as used."""
        was_used = self.used
        with self.open() as stream:
            yield stream
        self.used = was_used

    def read_bytes(self) -> bytes:
        self.validate_size()
        with self.open() as stream:
            return stream.read()

    def validate_size(self) -> None:
        """Raise `InputError` if the file is too large to load into memory."""
        if self.size > MAX_RECORD_BYTES:
            self.used = True
            raise InputError(self.name, f"a file of this kind may hold {MAX_RECORD_BYTES // MB} MB at most")

    def read_text(self) -> str:
        """Return the whole text. Line ends and a UTF-8 byte-order mark are preserved."""
        content = self.read_bytes()
        self._encoding = self._encoding or detect_encoding(io.BytesIO(content))
        try:
            return content.decode(self._encoding)
        except UnicodeError as error:
            raise self._build_decoding_error(error) from error

    @contextmanager
    def open_text(self, newline: str = "") -> Iterator[IO[str]]:
        """Open the file as text. `newline` is as for `open`."""
        encoding = self.encoding
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding, newline=newline)

    def iter_lines(self, newline: str = "\n") -> Iterator[str]:
        """Yield the lines with their terminators. If `newline` is empty, a lone carriage return also ends a line."""
        line_count = 0
        # Universal newlines are slow to read, so the file is reopened with them only at its first carriage return.
        for current_newline in ("\n", newline):
            with self.open_text(current_newline) as text:
                for _ in range(line_count):
                    text.readline(MAX_RECORD_BYTES)
                while line := text.readline(MAX_RECORD_BYTES):
                    if current_newline != newline and "\r" in line:
                        break
                    if not line_count and not (line := line.removeprefix(BYTE_ORDER_MARK)):
                        return
                    if len(line) >= MAX_RECORD_BYTES - 1:
                        raise InputError(self.name, f"it has a line of more than {MAX_RECORD_BYTES // MB} MB")
                    line_count += 1
                    yield line
                else:
                    return

    def _build_decoding_error(self, error: UnicodeError) -> InputError:
        """Return the `InputError` for `error`, with the number of the first line that cannot be decoded."""
        with self._opener() as stream:
            text = io.TextIOWrapper(stream, self.encoding, errors="surrogateescape")
            try:
                lines = enumerate(iter(lambda: text.readline(MAX_RECORD_BYTES), ""), 1)
                line_number = next(
                    (number for number, line in lines if any("\udc80" <= character <= "\udcff" for character in line)),
                    1,
                )
            except UnicodeError:
                line_number = 1
        return InputError(
            f"{self.name} line {line_number}",
            f"this is not {self.encoding.upper()} text ({getattr(error, 'reason', error)}). "
            "Save the file as UTF-8, or name its encoding, such as cp1250 or utf-16",
        )


def detect_encoding(stream: IO[bytes]) -> str:
    """Return the encoding of `stream`: UTF-8, UTF-16 or Windows-1252.

    ASCII is the same in UTF-8 and Windows-1252, so the sample for chardet is the first run of other bytes, however
    late it occurs. Such samples recur, so a directory of many notes needs few calls.
    """
    block = stream.read(_BLOCK_BYTES)
    if b"\0" in block[:4]:  # UTF-16 is recognized from its start
        return _detect_sample_encoding(block[:_WIDE_SAMPLE_BYTES])
    while block and block.isascii():
        block = stream.read(_BLOCK_BYTES)
    match = _NON_ASCII_RUN.search(block + stream.read(_WIDE_SAMPLE_BYTES))
    return _detect_sample_encoding(match[0] + b" sample text") if match else UTF_8


@lru_cache(1024)
def _detect_sample_encoding(sample: bytes) -> str:
    import chardet

    result = chardet.detect(sample, include_encodings=_DETECTED_ENCODINGS, no_match_encoding=None, compat_names=False)
    return result["encoding"] or UTF_8


def validate_encoding(name: str) -> None:
    """Raise `UserError` unless `name` is a text encoding, or is empty, which requests detection."""
    try:
        io.TextIOWrapper(io.BytesIO(), codecs.lookup(name or UTF_8).name)
    except LookupError, ValueError:
        raise UserError(f"There is no text encoding named {name!r}. Try utf-8, cp1252 or utf-16.") from None
