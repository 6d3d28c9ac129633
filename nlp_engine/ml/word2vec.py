"""Reads vector files: word2vec text and binary, GloVe text, and CSV. Any of them may be gzipped."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from nlp_engine.errors import UserError
from nlp_engine.ml.vectors import Vectors

MAX_DIMENSION = 4_096
MAX_LINE_BYTES = 64 * MAX_DIMENSION
MAX_WORD_BYTES = 1_000
Entry = tuple[str, np.ndarray]


def read_vectors(path: Path, requested_keys: Collection[str]) -> Vectors:
    """Read the vectors of `requested_keys` from `path`. Without an exact match, one in another letter case is used."""
    key_by_lowercase = {key.lower(): key for key in requested_keys}
    vectors: dict[str, np.ndarray] = {}
    dimension = 0
    for word, vector in iterate_vector_entries(path):
        dimension = len(vector)
        if (key := key_by_lowercase.get(word.lower())) is not None and (word == key or key not in vectors):
            vectors[key] = vector
    return Vectors(list(vectors), np.array(list(vectors.values()), np.float32).reshape(len(vectors), dimension))


def iterate_vector_entries(path: Path, name: str = "") -> Iterator[Entry]:
    """Yield each word of the file `path` with its vector. Errors refer to the file as `name`, and never quote it."""
    name = name or path.name
    try:
        with path.open("rb") as raw:
            yield from _parse_entries(gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw)  # type: ignore[arg-type]
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{name} cannot be read: {getattr(error, 'strerror', None) or 'it is damaged'}.") from error
    except UserError as error:
        raise UserError(f"{name}, {error}") from None


def _parse_entries(file: IO[bytes]) -> Iterator[Entry]:
    first_line = file.readline(MAX_LINE_BYTES).removeprefix(b"\xef\xbb\xbf")
    if first_line.startswith(b"\x80"):
        raise UserError("line 1: this is a pickle, which is unsafe to open. Save it with save_word2vec_format.")
    header = first_line.split()
    lines = iter(lambda: file.readline(MAX_LINE_BYTES), b"")
    if len(header) != 2 or not all(map(bytes.isdigit, header)) or len(first_line) > 40:
        yield from _parse_text_entries(chain([first_line], lines), None, 1)
        return
    count, dimension = map(int, header)
    if not (count and 0 < dimension <= MAX_DIMENSION):
        raise UserError(f"line 1: expected at least one vector, of width 1 to {MAX_DIMENSION:,}.")
    sample = file.readline(MAX_LINE_BYTES)
    file.seek(-len(sample), 1)
    is_text = len(_parse_floats(sample.split()[1:])) >= min(dimension, 2)
    entry_count = 0
    for entry in _parse_text_entries(lines, dimension, 2) if is_text else _parse_binary_entries(file, count, dimension):
        entry_count += 1
        yield entry
    if entry_count != count:
        raise UserError(f"line 1: it promises {count:,} vectors, but the file has {entry_count:,}.")


def _parse_text_entries(lines: Iterator[bytes], dimension: int | None, first_line_number: int) -> Iterator[Entry]:
    separator, has_entries = None, False
    for line_number, line in enumerate(lines, first_line_number):
        if not (line := line.rstrip()):
            continue
        separator = separator or max((b" ", b"\t", b",", b";"), key=line.count)
        word, *fields = line.split(separator)
        vector = _parse_floats(fields)
        if line_number == 1 and separator != b" " and not len(vector):
            continue  # a table's header
        dimension = dimension or min(len(vector), MAX_DIMENSION)
        if not dimension or len(vector) != dimension or not np.isfinite(vector).all():
            raise UserError(f"line {line_number:,}: expected a word and then {dimension or 'its'} numbers.")
        has_entries = True
        yield (word if separator == b" " else word.strip(b'"')).decode(errors="replace"), vector
    if not has_entries:
        raise UserError("line 1: the file holds no vectors.")


def _parse_binary_entries(file: IO[bytes], count: int, dimension: int) -> Iterator[Entry]:
    byte_count, buffer, offset = 4 * dimension, b"", 0
    for number in range(1, count + 1):
        if len(buffer) - offset < byte_count + MAX_WORD_BYTES:
            buffer, offset = buffer[offset:] + file.read(1 << 20), 0
        space_offset = buffer.find(b" ", offset, offset + MAX_WORD_BYTES)
        if space_offset < 0 or len(buffer) < space_offset + 1 + byte_count:
            raise UserError(f"vector {number:,} of {count:,}: the file is cut short or damaged.")
        vector = np.frombuffer(buffer[space_offset + 1 : space_offset + 1 + byte_count], "<f4")
        if not np.isfinite(vector).all():
            raise UserError(f"vector {number:,} of {count:,}: not every value is a number.")
        yield buffer[offset:space_offset].lstrip(b"\n").decode(errors="replace"), vector
        offset = space_offset + 1 + byte_count


def _parse_floats(fields: list[bytes]) -> np.ndarray:
    """Return `fields` as floats, or an empty array if one of them is not a number."""
    try:
        return np.array(fields, np.float32)
    except ValueError:
        return np.zeros(0, np.float32)
