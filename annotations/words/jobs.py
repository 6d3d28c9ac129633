"""Background jobs that scan a project's notes, in shards across the workers, and fill its word queue."""

from pathlib import Path
from typing import Any

from annotations.corpus.streaming import compute_shard_bounds
from annotations.corpus.training_data import get_trainable_notes
from annotations.words.scanning import count_words, rebuild_queues
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from clinreview.jobs.registry import Chord

SHARD_NOTE_COUNT = 500  # a few seconds of work, so that a small project also uses every worker


@job("words.scan", "Scan for unknown words", deduplicate=True)
def scan_notes(run: JobContext) -> Chord:
    """Split the scan into shards. Locked test notes are excluded, since decisions on words affect the models."""
    bounds = compute_shard_bounds(get_trainable_notes(run.project), SHARD_NOTE_COUNT)
    subtasks = [count_shard.signature(first=first, last=last) for first, last in bounds]
    return Chord(
        subtasks, fill_queues.signature(firsts=[first for first, _ in bounds]), "Reading the notes", end_progress=0.8
    )


@job("words.count_shard", "Scan a shard")
def count_shard(run: JobContext, *, first: int, last: int) -> None:
    """Count the words of the notes with IDs from `first` to `last`, and write the counts to the job's directory."""
    word_counts = count_words(run.project, first, last, run.report_progress)
    _get_shard_path(run, first).write_bytes(word_counts.to_bytes())


@job("words.fill_queues", "Fill the word queues")
def fill_queues(run: JobContext, *, firsts: list[int]) -> dict[str, Any]:
    """Rebuild the queues from the counts of the shards whose first note IDs are `firsts`."""
    return rebuild_queues(run.project, [_get_shard_path(run, first) for first in firsts], run.report_progress)


def _get_shard_path(run: JobContext, first_note_id: int) -> Path:
    return run.directory / f"census-{first_note_id}"
