"""Defines the `restore` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinreview.backups.archive import restore_backup
from clinreview.commands import ClinreviewCommand


class Command(ClinreviewCommand):
    help = "Fill an empty installation from a backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        with self.show_progress() as progress:
            restore_backup(file, progress)
        self.stdout.write(f"Restored from {file}.")
