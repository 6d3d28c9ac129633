"""Finds the occurrences that a cell of a confusion matrix counts."""

from collections.abc import Iterator
from itertools import islice

from annotations.corpus import audit
from annotations.corpus.models import Note
from annotations.evaluation.comparison import LayerComparison, NoteComparison
from annotations.evaluation.count_cache import load_chunk_counts
from annotations.evaluation.schemas import Example, ExampleSpan
from nlp_engine.document import Annotations, Evidence, Range
from nlp_engine.evaluation import Cell, match_annotations
from nlp_engine.text.excerpts import build_excerpt

CONTEXT_LENGTH = 90  # characters on each side of an example
MAX_EXCERPT_LENGTH = 520  # characters from one end of a relation to the other

type _Occurrence = tuple[NoteComparison, tuple[Range, ...]]


def find_examples(comparison: LayerComparison, cell: Cell, offset: int, limit: int) -> tuple[list[Example], int]:
    """Return up to `limit` examples of `cell` from `offset` on, in note order, and the total number of examples."""
    counts_by_chunk, _ = load_chunk_counts(comparison)
    sizes = {chunk: dict(counts.cells).get(cell, 0) for chunk, counts in sorted(counts_by_chunk.items())}
    occurrences: list[_Occurrence] = []
    for chunk, size in sizes.items():
        if offset < size and len(occurrences) < limit:
            stop = offset + limit - len(occurrences)
            occurrences += islice(_find_occurrences(comparison, chunk, cell), offset, stop)
        offset = max(offset - size, 0)
    access = comparison.access
    notes = access.get_notes().only("name", "text").in_bulk({layers.note_id for layers, _ in occurrences})
    audit.record_views(access, (note.name for note in notes.values()), "evaluation")
    examples = [
        _build_example(notes[layers.note_id], layers, ranges)
        for layers, ranges in occurrences
        if layers.note_id in notes
    ]
    return examples, sum(sizes.values())


def _find_occurrences(comparison: LayerComparison, chunk: int, cell: Cell) -> Iterator[_Occurrence]:
    """Yield the note and the character ranges of each item of `cell` in `chunk`."""
    for layers in comparison.compare_chunk(chunk):
        if cell.task in layers.scored:
            task_matches = match_annotations(layers.gold, layers.predicted, comparison.schema, [cell.task])
            # A document label has no range except that of its evidence.
            evidence = layers.predicted.evidence.get(cell.measure, Evidence())
            for ranges in sorted(match.ranges for match in task_matches if match.cell == cell):
                yield layers, ranges or evidence.places[:1]


def _build_example(note: Note, layers: NoteComparison, ranges: tuple[Range, ...]) -> Example:
    """Return the excerpt of `note` around `ranges`, with the spans that both `layers` have there."""
    start = min((start for start, _ in ranges), default=None)
    end = max((end for _, end in ranges), default=None)
    offset, text = build_excerpt(note.text, ranges, CONTEXT_LENGTH, max_length=MAX_EXCERPT_LENGTH)
    gold_spans, predicted_spans = _select_spans(layers.gold, ranges), _select_spans(layers.predicted, ranges)
    return Example(note.pk, note.name, start, end, offset, text, gold_spans, predicted_spans)


def _select_spans(layer: Annotations, ranges: tuple[Range, ...]) -> list[ExampleSpan]:
    """Return the spans of `layer` that match `ranges` exactly, or else those that overlap them."""
    spans = [span for span in layer.spans if set(span.ranges) <= set(ranges)]
    spans = spans or [span for span in layer.spans if any(span.overlaps(start, end) for start, end in ranges)]
    return [ExampleSpan(start, end, span.label) for span in spans for start, end in span.ranges]
