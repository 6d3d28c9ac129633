"""Defines the `export` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.corpus.projects import get_project_by_name
from annotations.transfer.exporting import export_layer
from clinreview.commands import ClinreviewCommand
from nlp_engine.formats import WRITABLE


class Command(ClinreviewCommand):
    help = "Export one layer of a project, and report what the format could not carry."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--format", required=True, help=", ".join(WRITABLE))
        parser.add_argument("--out", required=True, type=Path, help="a file, or a new folder or .zip")
        parser.add_argument("--layer", default=GOLD)
        parser.add_argument("--set", default="", dest="note_set", help="only the notes of this note set")
        parser.add_argument("--only-done", action="store_true", help="only the notes that are done in the layer")

    def handle(self, *, project: str, out: Path, layer: str, note_set: str, only_done: bool, **options: Any) -> None:
        access = Access.for_system(get_project_by_name(project))
        with self.show_progress() as progress:
            report = export_layer(
                access, out, options["format"], layer, note_set=note_set, only_done=only_done, progress=progress
            )
        self.stdout.write(f"Exported {layer} to {out}: {report.summary}\n{report.describe(losses_shown=5)}".strip())
