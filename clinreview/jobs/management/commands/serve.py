"""Defines the `serve` command."""

from typing import Any

from django.core.management import CommandParser

from clinreview.commands import ClinreviewCommand
from clinreview.server import run_server


class Command(ClinreviewCommand):
    help = "Run the web server and Celery workers together, on 127.0.0.1."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=2, help="how many jobs can run at once (default: 2)")

    def handle(self, *, port: int, workers: int, **options: Any) -> None:
        run_server(port, workers, self.print_url)

    def print_url(self, url: str) -> None:
        self.stdout.write(f"clinreview is at {url}/ (`clinreview user NAME` prints a sign-in link)")
        self.stdout.flush()
