"""Cuts a note into passages, the sampling unit of `error_estimation`."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from nlp_engine.document import Document, Range, Task

MIN_LENGTH = 200  # characters; a passage ends at the first sentence end or line break after this many
MAX_LENGTH = 600  # where there is none, it ends at a space after this many

_SENTENCE_END = re.compile(r"(?<=[.?!])\s|\n")
_SPACE = re.compile(r"\s")


def split_passages(note: Document, task: Task) -> list[Range]:
    """Return ranges that partition the text of `note` and cut no span. For document labels, the note is one passage."""
    text = note.text
    if task == "labels":
        return [(0, len(text))]
    spans = sorted(note.spans, key=lambda span: span.start, reverse=True)
    passages, start = [], 0
    while start < len(text):
        boundary = _SENTENCE_END.search(text, start + MIN_LENGTH, start + MAX_LENGTH) or _SPACE.search(
            text, start + MAX_LENGTH, start + 2 * MAX_LENGTH
        )
        end = boundary.end() if boundary else start + 2 * MAX_LENGTH
        while spans and spans[-1].start < end:
            end = max(end, spans.pop().end)
        if len(text) - end < MIN_LENGTH / 2:
            end = len(text)
        passages.append((start, end))
        start = end
    return passages


def sum_by_passage(passages: Sequence[Range], values: Iterable[tuple[int, float]]) -> list[float]:
    """Add each (offset, value) to the passage that contains the offset."""
    starts, totals = [start for start, _ in passages], [0.0] * len(passages)
    for offset, value in values:
        totals[bisect_right(starts, offset) - 1] += value
    return totals
