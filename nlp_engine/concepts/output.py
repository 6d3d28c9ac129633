"""Turns spans over a batch's tokens into predicted documents."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from nlp_engine.concepts.batch import TokenBatch, TokenSpans
from nlp_engine.document import Document, Evidence, Span, merge_tasks

SPAN_EVIDENCE_KEY = "span"  # in `Span.evidence`, the basis of the span itself


def replace_spans(
    documents: Sequence[Document],
    batch: TokenBatch,
    token_spans: TokenSpans,
    labels: Sequence[str],
    reasons: Sequence[str],
) -> list[Document]:
    """Return `documents` with `token_spans` as their spans, and without their relations, events and sets.

    `token_spans.labels` index both `labels` and `reasons`. A reason that is not empty becomes the span's evidence, and
    a span whose score is NaN gets none.
    """
    token_spans = token_spans.take(token_spans.token_starts.argsort(kind="stable"))
    note_offsets = token_spans.token_starts.searchsorted(batch.document_offsets)
    span_counts = note_offsets[1:] - note_offsets[:-1]
    ids = [f"T{number}" for number in range(1, span_counts.max(initial=0) + 1)]
    span_indices = np.arange(len(token_spans.token_starts)) - note_offsets[:-1].repeat(span_counts)
    scores = token_spans.scores.astype(float).clip(0, 1).round(3).astype(object)
    scores[np.isnan(token_spans.scores)] = None
    empty: dict[str, Any] = {}  # values are immutable, so the spans can share it
    evidence = [{SPAN_EVIDENCE_KEY: Evidence(reason=reason)} if reason else empty for reason in reasons]
    columns = (
        span_indices,
        batch.starts[token_spans.token_starts],
        batch.ends[token_spans.token_ends - 1],
        token_spans.labels,
        scores,
    )
    spans = [
        Span(ids[span_index], start, end, labels[label], (), empty, (), (), score, evidence[label], empty)
        for span_index, start, end, label, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return [
        replace(
            document,
            spans=tuple(spans[slice_start:slice_end]),
            relations=(),
            events=(),
            sets=(),
            done=merge_tasks(("concepts",), *(task for task in document.done if task == "labels")),
            last_id=slice_end - slice_start,
        )
        for document, (slice_start, slice_end) in zip(documents, pairwise(note_offsets.tolist()), strict=True)
    ]


def combine_spans(document: Document, other: Document) -> Document:
    """Return the predicted `document` with the spans of `other` too, all numbered in text order."""
    spans = sorted((*document.spans, *other.spans), key=lambda span: span.start)
    numbered_spans = tuple(replace(span, id=f"T{number}") for number, span in enumerate(spans, 1))
    return replace(document, spans=numbered_spans, last_id=len(spans))
