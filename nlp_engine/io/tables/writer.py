"""Writes tables in which no cell can run as a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Any

from nlp_engine.errors import UserError
from nlp_engine.io.files import BYTE_ORDER_MARK
from nlp_engine.io.report import Report
from nlp_engine.io.tables.cells import FORMULA, MAX_CELL_CHARACTERS

MAX_SHEET_ROWS, _MAX_SHEET_COLUMNS = 1_048_576, 16_384
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Rows = Iterable[Sequence[object]]


def write_table(
    target: str | PathLike[str] | IO[bytes],
    header: Sequence[str],
    rows: Rows,
    kind: str = "",
    *,
    report: Report | None = None,
) -> None:
    """Write `header` and `rows` to `target` as `kind`: csv, tsv or xlsx, by default the path's suffix.

    Numbers stay numbers, and None is an empty cell. A cell that is too long for a workbook is truncated and added to
    `report`, or raises `UserError` without one.
    """
    if isinstance(target, str | PathLike):
        with Path(target).open("wb") as file:
            write_table(file, header, rows, kind or Path(target).suffix.lower().lstrip("."), report=report)
    elif kind == "xlsx":
        write_workbook(target, {"Sheet": (header, rows)}, report=report)
    else:
        target.writelines(line.encode() for line in iter_csv_lines(header, rows, "\t" if kind == "tsv" else ","))


def iter_csv_lines(header: Sequence[str], rows: Rows, separator: str = ",", *, with_bom: bool = True) -> Iterator[str]:
    """Yield the CSV lines of `header` and `rows`, for a streamed response.

    With `with_bom`, a byte-order mark tells a spreadsheet that the text is UTF-8.
    """
    writer = csv.writer(_LineReturner(), delimiter=separator)
    yield BYTE_ORDER_MARK * with_bom + writer.writerow(map(_escape_formula, header))
    for row in rows:
        yield writer.writerow(map(_escape_formula, row))


class _LineReturner:
    """A pseudo-file that makes `csv.writer` return each line instead of storing it."""

    def write(self, line: str) -> str:
        return line


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def write_workbook(
    target: IO[bytes], sheets: Mapping[str, tuple[Sequence[str], Rows]], *, report: Report | None = None
) -> None:
    """Write an XLSX workbook with the header and rows of each of `sheets`, by title. See `write_table`."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)

    def build_cell(sheet: Any, value: object, row_number: int) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if len(text) > MAX_CELL_CHARACTERS:
            cause = f"a cell holds {MAX_CELL_CHARACTERS} characters at most, so write CSV to keep it whole"
            if report is None:
                raise UserError(f"Row {row_number}: {cause}.")
            report.add_loss("Cells cut short", f"row {row_number}", cause)
        if not text.startswith(("=", "#")):  # which the library would take for a formula or an error
            return text
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.quotePrefix = "s", True
        return cell

    try:
        for title, (header, rows) in sheets.items():
            sheet = book.create_sheet(title)
            sheet.freeze_panes = "A2"
            for row_number, row in enumerate(chain([header], rows), 1):
                if row_number > MAX_SHEET_ROWS or len(row) > _MAX_SHEET_COLUMNS:
                    raise UserError(
                        f"A sheet holds {MAX_SHEET_ROWS} rows of {_MAX_SHEET_COLUMNS} cells at most. Write CSV."
                    )
                sheet.append([build_cell(sheet, value, row_number) for value in row])
    finally:
        book.save(target)  # which also removes the library's temporary copy of the rows
