"""Defines the `mentions` command."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import CommandParser

from annotations.corpus.access import Access
from annotations.corpus.projects import get_project_by_name
from annotations.tables.exporting import SHEET_NAMES, export_table, export_workbook
from annotations.tables.schemas import TableSelection
from annotations.tables.study_tables import StudyTables
from clinreview.commands import ClinreviewCommand
from nlp_engine.errors import UserError
from nlp_engine.io.tables import write_table


class Command(ClinreviewCommand):
    help = "Write a table of one label's mentions, with the list of all notes and a data dictionary."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--label", required=True, help="a span label")
        parser.add_argument("--out", required=True, type=Path, help="NAME.xlsx, or NAME.csv for three files")
        parser.add_argument("--layer", default="", help="by default, gold where it is done, and else the predictions")
        parser.add_argument("--set", default="", dest="note_set", help="only the notes of this note set")
        parser.add_argument("--only-checked", action="store_true", help="only the notes that a person marked done")

    def handle(self, *, project: str, out: Path, **options: Any) -> None:
        if out.suffix.lower() not in (".csv", ".xlsx") or not out.parent.is_dir():
            raise UserError(f"--out must be a .csv or .xlsx file in an existing directory, not {str(out)!r}.")
        access = Access.for_system(get_project_by_name(project))
        selection = TableSelection(**{field: options[field] for field in TableSelection.__struct_fields__})
        with self.show_progress() as progress, TemporaryDirectory(dir=out.parent) as temp_directory:
            if out.suffix.lower() == ".xlsx":
                report = export_workbook(access, selection, Path(temp_directory, out.name), progress)
                self.stdout.write(report.describe(losses_shown=5), ending="\n" * bool(report.losses))
            else:
                tables = StudyTables(access, selection)
                for table in SHEET_NAMES:
                    name = out.name if table == "mentions" else f"{out.stem}-{table}{out.suffix}"
                    write_table(Path(temp_directory, name), *export_table(access, tables, table, progress))
            for path in sorted(Path(temp_directory).iterdir()):
                self.stdout.write(f"Wrote {path.replace(out.with_name(path.name))}")
