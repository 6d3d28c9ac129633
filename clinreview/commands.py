"""Defines the base class of commands: it migrates the database, shows progress, and prints errors concisely."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from clinreview.database_setup import apply_pending_migrations
from clinreview.jobs.recovery import recover_interrupted_jobs
from clinreview.jobs.temp_directories import use_process_temp_directory
from nlp_engine.errors import UserError
from nlp_engine.progress import Progress


class ClinreviewCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--force-color",
        "--no-color",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.called_from_command_line = False  # so that a bad argument exits 1, like other bad input
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        gc.freeze()  # the imported objects live until the process exits, so no collection needs to traverse them
        gc.set_threshold(50_000)
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            apply_pending_migrations()
            with suppress(OperationalError, OSError):  # a read-only command must work on a full disk
                recover_interrupted_jobs()
            with use_process_temp_directory():
                return super().execute(*args, **options)
        except BrokenPipeError:
            raise
        except (UserError, OSError, OperationalError) as error:
            raise CommandError(str(error)) from error

    @contextmanager
    def show_progress(self) -> Iterator[Progress]:
        """Yield a callback that shows progress on stderr: a bar on a terminal, otherwise a line for every 10%."""
        if sys.stderr.isatty():
            import rich.console
            import rich.markup
            import rich.progress

            with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
                task = bar.add_task("", total=1)
                yield lambda fraction, step: bar.update(task, completed=fraction, description=rich.markup.escape(step))
            return
        last_decile = -1

        def print_progress(fraction: float, step: str) -> None:
            nonlocal last_decile
            if int(fraction * 10) != last_decile:
                last_decile = int(fraction * 10)
                self.stderr.write(f"{fraction:4.0%} {step}", style_func=str)

        yield print_progress
