"""Streams JSON records from JSON Lines, from an array or from a single value."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import msgspec

from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.io.files import BYTE_ORDER_MARK, File, InputError
from nlp_engine.io.limits import MAX_NESTING_DEPTH, MAX_RECORD_BYTES, MB, NESTING_ERROR
from nlp_engine.io.report import quote_value

SUFFIXES = (".json", ".jsonl", ".ndjson")

_CHUNK_CHARACTERS = 4096  # read between two checks of the nesting depth
_ESCAPES = re.compile(
    rb"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)
_ARRAY_PER_LINE = re.compile(r'\s*\["[^\n]*\}\]\s*$', re.MULTILINE)  # spaCy's [text, annotations] pairs
_MULTILINE_OBJECT = re.compile(r"\s*\{[^\n]*[{\[,:]\s*?\n\s*(?!\{\S)|\s*\{\s*?\n")


def read_records(
    context: ReadContext,
    files: Iterable[File],
    read_record: Callable[[Any, str], Iterable[Entry]],
    array_path: str = "",
) -> Iterator[Entry]:
    """Call `read_record` with each record of `files` and its location. A bad record does not stop the rest."""

    def read_file(file: File) -> Iterator[Entry]:
        for value, location in iter_records(context, file, array_path):
            with context.catch_errors(location):
                yield from read_record(value, location)

    return context.read_files(files, read_file)


def iter_records(context: ReadContext, file: File, array_path: str = "") -> Iterator[tuple[Any, str]]:
    """Yield each record of `file` with its location.

    `array_path` is the dotted path of an array within the file's outer objects, such as "documents.item".
    """
    head = file.read_head()
    if head.lstrip().startswith("[") and not _ARRAY_PER_LINE.match(head):
        return _iter_streamed(file, f"item.{array_path}".rstrip("."))
    if array_path or (_MULTILINE_OBJECT.match(head) and not _has_whole_line(head)):
        return _iter_streamed(file, array_path)
    return _iter_lines(context, file)


def is_too_deep(value: Any) -> bool:
    """Return whether `value` is nested more than `MAX_NESTING_DEPTH` levels deep."""
    level = [value]
    for _ in range(MAX_NESTING_DEPTH):
        level = [
            child
            for item in level
            for child in (item.values() if isinstance(item, dict) else item)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def _has_whole_line(head: str) -> bool:
    return bool(re.search(r"^\{.*\}\s*$", head, re.MULTILINE))


def _iter_lines(context: ReadContext, file: File) -> Iterator[tuple[Any, str]]:
    for number, line in enumerate(file.iter_lines(newline=""), 1):
        if line.isspace():
            continue
        location = f"{file.name} line {number}"
        try:
            value = msgspec.json.decode(line)
        except RecursionError:
            context.report.add_loss("Records not read", location, NESTING_ERROR)
        except (msgspec.DecodeError, UnicodeError) as error:
            context.report.add_loss(
                "Records not read", location, _describe_decode_error(line.encode(errors="replace"), str(error))
            )
        else:
            yield value, location


def _describe_decode_error(line: bytes, error: str) -> str:
    """Return the cause of the decoder's `error` on `line`, for the report."""
    if any(_ESCAPES.findall(line)):
        return "it holds half of a surrogate pair, which is not text"
    if match := re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", error):
        error = f"{match[1]} at {quote_value(line[int(match[2]) :][:20].decode(errors='ignore').strip())}"
    return f"it is not JSON ({error})"


def _iter_streamed(file: File, path: str) -> Iterator[tuple[Any, str]]:
    """Yield the values at the ijson `path` with their locations, without loading all of `file`."""
    import ijson

    number = 0
    with file.open_text() as stream:
        reader = _LimitedReader(file, stream)
        try:
            values = ijson.items(reader, path, use_float=True, multiple_values=True, buf_size=_CHUNK_CHARACTERS)
            for number, value in enumerate(values, 1):
                reader.record_byte_count = 0
                yield value, f"{file.name} record {number}"
        except (ijson.JSONError, OverflowError) as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            location = f"{file.name} after record {number}" if number else file.name
            raise InputError(location, f"it is not JSON from here on ({reason.splitlines()[0]})") from error


class _LimitedReader:
    """Feeds UTF-8 to the streaming parser, and raises `InputError` at a record that is too large or deep."""

    def __init__(self, file: File, stream: IO[str]) -> None:
        self._name, self._text = file.name, stream
        self._has_started = False
        self._nesting = _NestingCounter()
        self.record_byte_count = 0

    def read(self, size: int) -> bytes:
        text = self._text.read(size)
        while "\\" in text[-11:] and len(text) < MAX_RECORD_BYTES and (continuation := self._text.read(12)):
            text += continuation  # never end inside an escape
        if text and not self._has_started:
            text, self._has_started = text.removeprefix(BYTE_ORDER_MARK), True
        chunk = text.encode()
        self.record_byte_count += len(chunk)
        if self.record_byte_count > MAX_RECORD_BYTES:
            raise InputError(self._name, f"it has a record of more than {MAX_RECORD_BYTES // MB} MB")
        if self._nesting.update_depth(chunk) > MAX_NESTING_DEPTH:
            raise InputError(self._name, NESTING_ERROR)
        if b"\\u" not in chunk:
            return chunk
        # The parser would turn half a surrogate pair into "?". As a NUL, it gets its note reported.
        return _ESCAPES.sub(lambda match: rb"\u0000" if match[1] else match[0], chunk)


class _NestingCounter:
    """Counts the open brackets after each chunk. The parser's memory grows with the square of that count."""

    def __init__(self) -> None:
        self._depth, self._in_string = 0, False

    def update_depth(self, chunk: bytes) -> int:
        pieces = chunk.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')
        unquoted = b"".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0
        self._depth += unquoted.count(b"[") + unquoted.count(b"{") - unquoted.count(b"]") - unquoted.count(b"}")
        return self._depth
