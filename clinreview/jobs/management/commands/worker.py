"""Defines the `worker` command."""

import argparse
from typing import Any

from django.core.management import CommandParser

from clinreview.commands import ClinreviewCommand
from clinreview.jobs.models import Queue
from clinreview.jobs.queues import select_worker_queues


class Command(ClinreviewCommand):
    help = "Run one more Celery worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queue", choices=Queue.values, help="serve only this queue; default: each that this installation can run"
        )
        parser.add_argument("--parent", type=int, help=argparse.SUPPRESS)

    def handle(self, *, queue: str | None, parent: int | None, **options: Any) -> None:
        from clinreview.jobs.worker import run_worker  # Celery is slow to import

        run_worker(select_worker_queues(queue), parent)
