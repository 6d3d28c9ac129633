"""Stores records in anonymous temporary files, so that memory does not grow with the corpus."""

import sqlite3
import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import msgspec

from nlp_engine.io.limits import MB


class Spool[T]:
    """A sequence of records. Add them all, then iterate any number of times."""

    def __init__(self, record_type: type[T]) -> None:
        self._file = SpooledTemporaryFile(2 * MB)  # noqa: SIM115
        self._decoder = msgspec.json.Decoder(record_type)
        weakref.finalize(self, self._file.close)

    def add(self, record: T) -> None:
        self.add_encoded(msgspec.json.encode(record))

    def add_encoded(self, record: bytes) -> None:
        self._file.write(record + b"\n")

    def __iter__(self) -> Iterator[T]:
        position = 0
        while True:
            self._file.seek(position)
            if not (line := self._file.readline()):
                return
            position += len(line)
            yield self._decoder.decode(line)


class KeyedSpool[T]:
    """Records grouped by key, for formats that spread one note over several rows or files."""

    def __init__(self, record_type: type[T]) -> None:
        self._decoder = msgspec.json.Decoder(record_type)
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript("CREATE TABLE records (key, record); CREATE INDEX by_key ON records (key)")
        weakref.finalize(self, self._database.close)

    def add(self, key: str, record: T) -> None:
        self._database.execute("INSERT INTO records VALUES (?, ?)", (_encode_key(key), msgspec.json.encode(record)))

    def get(self, key: str) -> list[T]:
        rows = self._database.execute("SELECT record FROM records WHERE key = ? ORDER BY rowid", (_encode_key(key),))
        return [self._decoder.decode(record) for (record,) in rows]

    def pop(self, key: str) -> list[T]:
        """Remove and return the records of `key`."""
        if records := self.get(key):
            self._database.execute("DELETE FROM records WHERE key = ?", (_encode_key(key),))
        return records

    def __iter__(self) -> Iterator[tuple[str, list[T]]]:
        """Yield each remaining key with its records, in order of first appearance."""
        for (encoded_key,) in self._database.execute("SELECT key FROM records GROUP BY key ORDER BY min(rowid)"):
            key = encoded_key.decode(errors="surrogatepass")
            yield key, self.get(key)


def _encode_key(key: str) -> bytes:
    return key.encode(errors="surrogatepass")
