"""Reads raw rows of cells from delimited text and from workbooks, without interpreting a header."""

import csv
import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from nlp_engine.io.files import File, InputError
from nlp_engine.io.limits import MAX_RECORD_BYTES
from nlp_engine.io.source import validate_zip_size

# A line number, with the line's cells or an error message.
Cells = tuple[int, list[str] | str]

MAX_CELL_CHARACTERS = 32_767  # in Excel
# A cell that a spreadsheet would run as a formula. The writer prefixes an apostrophe, and the reader removes it.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_WORKBOOK_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
    AttributeError,
    OverflowError,
)


def iter_delimited_rows(lines: Iterable[str], separator: str, *, skip_spaces: bool = False) -> Iterator[Cells]:
    """Yield the rows of `lines`, split at `separator`. `skip_spaces` drops the spaces after each separator."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=skip_spaces, strict=True)
    while True:
        first_line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            extent = f", which spoils the lines up to {reader.line_num}" if reader.line_num > first_line else ""
            yield first_line, f"a quotation mark is not closed or not doubled{extent} ({error})"
        else:
            yield first_line, [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]


def list_sheet_names(file: File) -> list[str]:
    with _open_workbook(file) as book:
        return [sheet.title for sheet in book.worksheets]


def iter_sheet_rows(file: File, name: str) -> Iterator[Cells]:
    with _open_workbook(file) as book:
        sheet = book[name]
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(), 1):
            yield number, [_format_cell(cell) for cell in row]


@contextmanager
def _open_workbook(file: File) -> Iterator[Any]:
    """Yield the read-only workbook in `file`. Parsing errors in the block are raised as `InputError`."""
    import openpyxl

    with file.open() as stream:
        try:
            validate_zip_size(file, stream)
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            yield book
        except InputError:
            raise
        except _WORKBOOK_ERRORS as error:
            raise InputError(file.name, f"it is not an .xlsx workbook, or it is damaged or locked ({error})") from error


def _format_cell(cell: Any) -> str:
    """Return the value of `cell` as the spreadsheet displays it."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        zero_padding = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(zero_padding[0]) if zero_padding else 0)
    return str(value)
