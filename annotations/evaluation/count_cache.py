"""Counts a layer against gold one chunk of notes at a time, and recounts only the chunks that have changed."""

import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from django.db import IntegrityError, transaction
from django.db.models import Count, F, Sum

from annotations.evaluation.comparison import NOTE_IDS_PER_CHUNK, LayerComparison
from annotations.evaluation.models import CountedChunk
from nlp_engine.document import FrozenStruct, Task
from nlp_engine.evaluation import Cell, Counts, match_annotations
from nlp_engine.evaluation.intervals import Moments, count_note_moments
from nlp_engine.progress import Progress, ignore_progress

COUNTING_VERSION = 2  # increment it when the way of counting changes
NOTE_STATUSES = ("scored", "left_out", "missing")  # fields of both `NoteComparison` and `NoteCounts`


class ChunkCounts(FrozenStruct, frozen=True):
    cells: list[tuple[Cell, int]]
    notes: list[tuple[tuple[str, str], int]]  # by task and status
    moments: list[tuple[tuple[Task, str, str], int]] = []


_decode_counts = msgspec.json.Decoder(ChunkCounts).decode


def load_chunk_counts(
    comparison: LayerComparison, *, time_limit: float | None = None, progress: Progress = ignore_progress
) -> tuple[dict[int, ChunkCounts], float]:
    """Return the counts of `comparison` by chunk, and the fraction of chunks that have been counted.

    Counting stops after `time_limit` seconds, and the next call resumes it.
    """
    start_time = time.monotonic()
    digests = _compute_chunk_digests(comparison)
    cached_rows = CountedChunk.objects.filter(**comparison.cache_scope).values_list("number", "state", "tally")
    counts = {chunk: _decode_counts(data) for chunk, digest, data in cached_rows if digests.get(chunk) == digest}
    new_counts = {}
    for chunk in sorted(digests.keys() - counts.keys()):
        progress(len(counts) / len(digests), "Scoring")
        counts[chunk] = new_counts[chunk] = _count_chunk(comparison, chunk)
        if time_limit is not None and time.monotonic() - start_time > time_limit:
            break
    _save_counts(comparison, new_counts, digests)
    return counts, len(counts) / len(digests) if digests else 1.0


def sum_chunk_counts(chunks: Iterable[ChunkCounts]) -> tuple[Counts, Counter[tuple[str, str]]]:
    """Return the totals of `chunks`: the confusion counts, and the note counts by task and status."""
    cells: Counts = Counter()
    notes: Counter[tuple[str, str]] = Counter()
    for chunk in chunks:
        cells.update(dict(chunk.cells))
        notes.update(dict(chunk.notes))
    return cells, notes


def _compute_chunk_digests(comparison: LayerComparison) -> dict[int, str]:
    """Return a digest of each chunk that has gold. Every write raises a row's version, and no ID is reused."""
    totals = (
        comparison.get_rows()
        .values("layer", chunk=F("note") / NOTE_IDS_PER_CHUNK)
        .order_by("chunk", "layer")
        .annotate(row_count=Count("pk"), id_sum=Sum("pk"), version_sum=Sum("version"))
        .values_list("chunk", "layer", "row_count", "id_sum", "version_sum")
    )
    totals_by_chunk = defaultdict(list)
    for chunk, *layer_totals in totals:
        totals_by_chunk[chunk].append(layer_totals)
    schema = comparison.schema
    schema_parameters = sorted(schema.symmetric_relations), schema.closed_attributes
    parameters = COUNTING_VERSION, comparison.note_set_id, *schema_parameters, *comparison.given
    return {
        chunk: hashlib.blake2b(repr((parameters, chunk_totals)).encode(), digest_size=16).hexdigest()
        for chunk, chunk_totals in totals_by_chunk.items()
        if any(layer_id == comparison.gold.pk for layer_id, *_ in chunk_totals)
    }


def _count_chunk(comparison: LayerComparison, chunk: int) -> ChunkCounts:
    cells: Counts = Counter()
    notes: Counter[tuple[str, str]] = Counter()
    moments: Moments = Counter()
    for note in comparison.compare_chunk(chunk):
        note_cells = Counter(
            match.cell for match in match_annotations(note.gold, note.predicted, comparison.schema, note.scored)
        )
        cells.update(note_cells)
        moments.update(count_note_moments(note_cells))
        notes.update((task, status) for status in NOTE_STATUSES for task in getattr(note, status))
    return ChunkCounts(list(cells.items()), list(notes.items()), list(moments.items()))


def _save_counts(comparison: LayerComparison, counts: dict[int, ChunkCounts], digests: dict[int, str]) -> None:
    """Cache `counts` under their `digests`, unless a new prediction has replaced the layer."""
    rows = [
        CountedChunk(number=chunk, state=digests[chunk], tally=msgspec.json.encode(value), **comparison.cache_scope)
        for chunk, value in counts.items()
    ]
    if rows:
        with suppress(IntegrityError), transaction.atomic():
            CountedChunk.objects.bulk_create(
                rows,
                update_conflicts=True,
                unique_fields=[*comparison.cache_scope, "number"],
                update_fields=["state", "tally"],
            )
