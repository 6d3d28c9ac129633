"""Defines the `backup` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinreview.backups.archive import create_backup
from clinreview.commands import ClinreviewCommand


class Command(ClinreviewCommand):
    help = "Write the whole installation to one file. People can go on working."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        with self.show_progress() as progress:
            create_backup(file, progress)
        self.stdout.write(f"Backed up to {file}.")
