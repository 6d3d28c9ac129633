"""Measures how long a rename, its undo and the restore of a version block other users' saves.

    python -m benchmarks.growth.schema_changes [--notes 10000 100000]

Every invented note has 45 spans, a third of which are renamed. A second thread saves an edit ten times a second.
The database is a temporary SQLite file, or the empty one that DATABASE_URL names.
"""

import argparse
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING, Any, NamedTuple

import django
from django.core.management import call_command
from django.db import connection

from benchmarks.harness import create_installation, print_table
from nlp_engine.document import Document, Span
from nlp_engine.editing.edits import SetRemarks

if TYPE_CHECKING:
    from annotations.corpus.models import Project

LABELS = ("problem", "test", "treatment")
SPAN_COUNT = 45
SAVE_INTERVAL_SECONDS = 0.1


class Measurement(NamedTuple):
    total_seconds: float
    locked_cpu_seconds: float  # of this process, in the longest transaction
    longest_save_seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs="+", default=[10_000, 100_000])
    note_counts = parser.parse_args().notes
    with create_installation() as site:
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="clinreview.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        results = [measure_operations(note_count) for note_count in note_counts]
    rows = []
    for operation in results[0]:
        for field in Measurement._fields:
            values = [getattr(result[operation], field) for result in results]
            rows.append([operation, field.replace("_", " "), *values, values[-1] / values[0]])
    print_table(["Operation", "Measure", *(f"{count:,} notes" for count in note_counts), "Growth ratio"], rows)


def measure_operations(note_count: int) -> dict[str, Measurement]:
    from annotations.corpus.access import Access
    from annotations.corpus.jobs import rename_label
    from annotations.corpus.models import SchemaChange
    from annotations.corpus.undo import undo_batch
    from annotations.versions.jobs import name_version, restore_version

    project = create_annotated_project(note_count)
    name_version.run_inline(project, None, name="v1")
    rename = partial(rename_label.run_inline, project, None, kind="spans", old="test", new="exam")
    results = {"Rename": measure_operation(project, rename)}
    batch_id = SchemaChange.objects.get(project=project).pk
    results["Undo"] = measure_operation(project, partial(undo_batch, Access.for_system(project), batch_id))
    rename()
    results["Restore"] = measure_operation(project, partial(restore_version.run_inline, project, None, name="v1"))
    return results


def create_annotated_project(note_count: int) -> Project:
    from annotations.corpus.models import GOLD
    from annotations.corpus.projects import create_project, ensure_layer
    from annotations.corpus.store import add_notes, write_rows
    from nlp_engine.schema import get_preset

    project = create_project(f"notes-{note_count}", schema=get_preset("i2b2-2010"))
    spans = tuple(Span(f"T{index + 1}", 5 * index, 5 * index + 4, LABELS[index % 3]) for index in range(SPAN_COUNT))
    for indexes in batched(range(note_count), 500, strict=False):
        documents = [
            Document(name=f"n{i}", text="word " * SPAN_COUNT, spans=spans, done=("concepts",)) for i in indexes
        ]
        write_rows(ensure_layer(project, GOLD), dict(zip(add_notes(project, documents), documents, strict=True)))
    return project


def measure_operation(project: Project, operation: Callable[[], object]) -> Measurement:
    start_time = time.perf_counter()
    with time_concurrent_saves(project) as save_seconds, time_transactions() as transaction_seconds:
        operation()
    return Measurement(time.perf_counter() - start_time, max(transaction_seconds), max(save_seconds))


@contextmanager
def time_transactions() -> Iterator[list[float]]:
    """Collect this thread's CPU time from the first statement of each transaction to the end of its commit."""
    durations: list[float] = []
    start_times: list[float] = []

    def observe_statement(execute: Callable[..., Any], *arguments: Any) -> Any:
        if connection.in_atomic_block and not start_times:
            start_times.append(time.thread_time())
            connection.on_commit(lambda: durations.append(time.thread_time() - start_times.pop()))
        return execute(*arguments)

    with connection.execute_wrapper(observe_statement):
        yield durations


@contextmanager
def time_concurrent_saves(project: Project) -> Iterator[list[float]]:
    """Save edits to one note of `project` from another thread, and collect the wall time of each."""
    from annotations.corpus.access import Access
    from annotations.corpus.editing import edit_note
    from annotations.corpus.models import GOLD

    access = Access.for_system(type(project).objects.get(pk=project.pk))
    note_id = access.get_notes().get(name="n0").pk
    durations: list[float] = []
    stop_event = threading.Event()

    def save_repeatedly() -> None:
        while not durations or not stop_event.wait(SAVE_INTERVAL_SECONDS):
            start_time = time.perf_counter()
            edit_note(access, note_id, GOLD, [SetRemarks(id="T1", remarks=(f"save {start_time}",))])
            durations.append(time.perf_counter() - start_time)
        connection.close()

    thread = threading.Thread(target=save_repeatedly)
    thread.start()
    try:
        yield durations
    finally:
        stop_event.set()
        thread.join()


if __name__ == "__main__":
    main()
