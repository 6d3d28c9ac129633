"""Exports the tables of a study, and records the export in the audit trail."""

from collections.abc import Iterator
from pathlib import Path

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.tables.schemas import TableName, TableSelection
from annotations.tables.study_tables import StudyTables
from nlp_engine.errors import UserError
from nlp_engine.io.report import Report
from nlp_engine.io.tables import MAX_SHEET_ROWS, write_workbook
from nlp_engine.mention_table import Cell
from nlp_engine.progress import Progress, ignore_progress, scale_progress

PROGRESS_INTERVAL = 2000  # rows
SHEET_NAMES: tuple[TableName, ...] = ("mentions", "notes", "dictionary")


def export_table(
    access: Access, tables: StudyTables, table: TableName, progress: Progress = ignore_progress
) -> tuple[list[str], Iterator[list[Cell]]]:
    """Return the header and the rows of `table`. Each note that a row quotes is audited before the row is yielded."""
    header, row_count = [column.name for column in tables.columns[table]], tables.count_rows(table)
    detail = f"{tables.description}: {table}"
    audit.record_event(access, "exported", detail=f"{detail}, {row_count:,} rows")

    def iterate_cells() -> Iterator[list[Cell]]:
        rows = tables.iterate_rows(table, lambda names: audit.record_event(access, "exported", names, detail))
        for index, row in enumerate(rows):
            if index % PROGRESS_INTERVAL == 0:
                progress(index / max(row_count, index + 1), f"Wrote {index:,} of {row_count:,} rows of {table}")
            yield row.cells

    return header, iterate_cells()


def load_workbook_tables(access: Access, selection: TableSelection) -> StudyTables:
    """Return the tables for `selection`. Raise `UserError` if one has more rows than a sheet can hold."""
    tables = StudyTables(access, selection)
    if (row_count := max(tables.counts.mentions, tables.counts.notes)) >= MAX_SHEET_ROWS:
        raise UserError(f"The table has {row_count:,} rows, and a sheet holds {MAX_SHEET_ROWS - 1:,}. Export CSV.")
    return tables


def export_workbook(access: Access, selection: TableSelection, path: Path, progress: Progress) -> Report:
    """Write the three tables for `selection` to `path`, as the sheets of one workbook."""
    tables, report = load_workbook_tables(access, selection), Report()
    bounds = {"mentions": (0, 0.85), "notes": (0.85, 0.95), "dictionary": (0.95, 0.95)}
    sheets = {
        str(name): export_table(access, tables, name, scale_progress(progress, *bounds[name])) for name in SHEET_NAMES
    }
    with path.open("wb") as file:
        write_workbook(file, sheets, report=report)
    report.counts.update(notes=tables.counts.notes, spans=tables.counts.mentions)
    return report
