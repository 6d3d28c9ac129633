"""Reads a table as people save it: any usual separator, a title above the header, empty rows, any letter case."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from os import PathLike
from pathlib import Path

from nlp_engine.io.files import File, InputError, validate_encoding
from nlp_engine.io.report import Report, quote_value
from nlp_engine.io.tables.cells import (
    MAX_CELL_CHARACTERS,
    Cells,
    iter_delimited_rows,
    iter_sheet_rows,
    list_sheet_names,
)

_MAX_HEADER_ROW = 30  # how many non-empty rows are searched for the header
_SEPARATORS = ",;\t|"


@dataclass(slots=True)
class Row:
    """A row of a table, with its location for reports."""

    location: str
    line: int
    cells: dict[str, str]  # by column, exactly as written

    def get(self, column: str | None) -> str:
        """Return the cell in `column` without surrounding white space, or an empty string if it is missing."""
        return self.cells.get(column or "", "").strip()


@dataclass
class _Layout:
    """A candidate sheet or separator, and the header that it gives."""

    rows: Callable[[], Iterator[Cells]]
    sheet: str = ""
    line: int = 0
    header: tuple[str, ...] = ()
    score: tuple[int, int, int] = (0, 0, 0)


class Table:
    """A table whose rows can be iterated repeatedly.

    A bad row is added to `report`, or raises `UserError` without one.
    """

    def __init__(self, file: File, layout: _Layout, report: Report | None, *, full_rows: bool) -> None:
        self.name = f"{file.name} sheet {layout.sheet}" if layout.sheet else file.name
        self.report = report
        self._layout = layout
        self._min_cell_count = len(layout.header) if full_rows and not layout.sheet else 0
        self.columns: list[str] = []
        for number, title in enumerate(layout.header, 1):
            if title and title in self.columns:
                raise InputError(self._get_location(layout.line), f"two columns are named {quote_value(title)}")
            self.columns.append(title or f"column {number}")

    def find_column(self, *names: str) -> str | None:
        """Return the first of `names` that is a column, ignoring case, spaces and punctuation, or None."""
        columns_by_name = {normalize_name(column): column for column in reversed(self.columns)}
        return next(
            (
                name if name in self.columns else columns_by_name[normalize_name(name)]
                for name in names
                if normalize_name(name) in columns_by_name
            ),
            None,
        )

    def require_column(self, *names: str) -> str:
        """Return the first of `names` that is a column, or raise an `InputError` that lists the columns."""
        if (column := self.find_column(*names)) is None:
            column_list = ", ".join(map(quote_value, self.columns[:50]))
            raise InputError(
                self.name, f"there is no {quote_value(names[0])} column. The columns found are {column_list}"
            )
        return column

    def __iter__(self) -> Iterator[Row]:
        width = len(self.columns)
        for line, cells in self._layout.rows():
            if line <= self._layout.line:
                continue
            if isinstance(cells, str):
                self._reject_row(line, cells)
            elif not any(map(str.strip, cells)):
                continue
            elif len(cells) < self._min_cell_count or (len(cells) > width and any(map(str.strip, cells[width:]))):
                hint = "" if self._layout.sheet else "; a cell that holds the separator or a line end must be in quotes"
                self._reject_row(line, f"the row has {len(cells)} cells and the header has {width}{hint}")
            else:
                if self.report and MAX_CELL_CHARACTERS in map(len, cells):
                    cause = f"a cell has exactly {MAX_CELL_CHARACTERS:,} characters, Excel's limit; check its source"
                    self.report.add_remark("Cells that Excel probably cut short", self._get_location(line), cause)
                padded_cells = cells if len(cells) >= width else cells + [""] * width
                yield Row(self._get_location(line), line, dict(zip(self.columns, padded_cells, strict=False)))

    def _get_location(self, line: int) -> str:
        return f"{self.name} {'row' if self._layout.sheet else 'line'} {line}"

    def _reject_row(self, line: int, cause: str) -> None:
        if self.report is None:
            raise InputError(self._get_location(line), cause)
        self.report.add_loss("Rows not read", self._get_location(line), cause)


def read_table(
    source: File | str | PathLike[str],
    expected_columns: Iterable[str] = (),
    *,
    encoding: str = "",
    report: Report | None = None,
    require_full_rows: bool = False,
) -> Table:
    """Open the table in `source`. Its header is the row with the most `expected_columns`.

    With `require_full_rows`, a row with too few cells is an error. An empty `encoding` is detected. For an upload,
    pass `File.from_bytes(name, content)`.
    """
    validate_encoding(encoding)
    file = source if isinstance(source, File) else File.from_path(Path(source), encoding=encoding)
    expected_names = set(map(normalize_name, expected_columns))
    layouts = [_locate_header(layout, expected_names) for layout in _list_layouts(file)]
    best_layout = max(
        layouts, key=lambda layout: layout.score[: 1 if layout.sheet and layout.score[0] else 3], default=None
    )
    if best_layout is None or not best_layout.header:
        raise InputError(file.name, "it is empty")
    if report:
        if best_layout.line > 1:
            report.add_remark("Lines above the header passed over", file.name, count=best_layout.line - 1)
        for other in layouts:
            if other.sheet and other.header and other is not best_layout:
                add_to_report = report.add_loss if other.score[0] else report.add_remark
                add_to_report(
                    "Sheets not read" if other.score[0] else "Sheets passed over", f"{file.name} sheet {other.sheet}"
                )
    return Table(file, best_layout, report, full_rows=require_full_rows)


def _list_layouts(file: File) -> list[_Layout]:
    """Return a layout for each sheet of `file`, or for each separator that it contains."""
    if file.suffix in (".xlsx", ".xlsm", ".xls") or file.read_head(4) == "PK\x03\x04":
        return [_Layout(partial(iter_sheet_rows, file, name), name) for name in list_sheet_names(file)]

    def iter_rows(separator: str, *, skip_spaces: bool) -> Iterator[Cells]:
        return iter_delimited_rows(file.iter_lines(newline=""), separator, skip_spaces=skip_spaces)

    head = file.read_head()
    separators = [separator for separator in _SEPARATORS if separator in head or separator == ","]
    return [
        _Layout(partial(iter_rows, separator, skip_spaces=skip_spaces))
        for separator in separators
        for skip_spaces in (False, True)
    ]


def _locate_header(layout: _Layout, expected_names: set[str]) -> _Layout:
    """Set the header and score of `layout` from its first rows, and return it."""
    non_empty_rows = (
        (line, cells) for line, cells in islice(layout.rows(), 10 * _MAX_HEADER_ROW) if "".join(cells).strip()
    )
    rows = [(line, cells) for line, cells in islice(non_empty_rows, _MAX_HEADER_ROW) if isinstance(cells, list)]
    if not rows:
        return layout
    widths = [_measure_width(cells) for _, cells in rows]
    match_counts = [
        len(expected_names.intersection(normalize_name(cell) for cell in cells if len(cell) < 80)) for _, cells in rows
    ]
    index = _find_header_index([cells for _, cells in rows], widths, match_counts)
    layout.line, cells = rows[index]
    layout.header = tuple(" ".join(cell.split()) for cell in cells[: widths[index]])
    # Spaces after the separators belong to the cells, unless the header has them too.
    is_unspaced = len(cells) < 2 or not all(cell.startswith(" ") for cell in cells[1 : widths[index]])
    layout.score = (match_counts[index], widths[index], is_unspaced)
    return layout


def _find_header_index(rows: list[list[str]], widths: list[int], match_counts: list[int]) -> int:
    """Return the index of the first row with the most expected names that is as wide as most rows."""
    usual_width = Counter(widths).most_common(1)[0][0]
    candidates = [index for index, count in enumerate(match_counts) if count == max(match_counts)]
    index = next((index for index in candidates if widths[index] >= usual_width), candidates[0])
    if match_counts[index] > 1:
        return index
    # One expected word may be a value, below a full header that has none.
    return next(
        (
            earlier_index
            for earlier_index in range(index)
            if sum(map(bool, rows[earlier_index])) >= max(widths[index], 2)
        ),
        index,
    )


def _measure_width(cells: list[str]) -> int:
    """Return the number of `cells` up to the last non-empty one."""
    return max(number for number, cell in enumerate(cells, 1) if cell.strip() or number == 1)


@lru_cache(4096)
def normalize_name(name: str) -> str:
    """Return `name` without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())
