"""Fits gold spans, which may nest or have gaps, to taggers that give each token one tag.

Labels that often overlap go to different taggers. Within one tagger's labels, a span is widened to whole tokens and
across its gaps; then, of two that overlap, one without gaps wins, then the longer, then the earlier.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nlp_engine.concepts.batch import TokenBatch, TokenSpans
from nlp_engine.document import Document, Span
from nlp_engine.ml.crf.features import concatenate_ranges
from nlp_engine.text.tokens import Indices

MAX_GROUPS = 4
MAX_LABEL_OVERLAP = 0.1  # a label leaves a group if it overlaps it in more than this fraction of its spans,
MAX_CORPUS_OVERLAP = 0.005  # and that is more than this fraction of all spans

LOSS_DESCRIPTIONS = {
    "overlap": "left out of training because they overlap another span of the same tagger",
    "blank": "left out of training because they hold no word",
    "gaps": "learned with their gaps filled in",
    "inside_word": "widened to whole words",
}


class FlatteningLoss(NamedTuple):
    """A gold span that a tagger cannot express as it is. `cause` is a key of LOSS_DESCRIPTIONS."""

    note: int
    span: Span
    cause: str


class FlattenedSpans(NamedTuple):
    spans: TokenSpans  # in text order
    sources: list[Span]  # the gold span behind each
    losses: list[FlatteningLoss]


def group_labels(documents: Sequence[Document]) -> list[tuple[str, ...]]:
    """Partition the labels: in descending frequency, each joins the first group that it rarely overlaps."""
    counts = Counter(span.label for document in documents for span in document.spans)
    overlaps = _count_overlaps(documents)
    groups: list[list[str]] = []
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        overlap_counts = [sum(overlaps[label, other] for other in group) for group in groups]
        max_overlaps = max(MAX_LABEL_OVERLAP * counts[label], MAX_CORPUS_OVERLAP * counts.total())
        if len(groups) < MAX_GROUPS and all(overlap_count > max_overlaps for overlap_count in overlap_counts):
            groups.append([label])
        else:
            groups[overlap_counts.index(min(overlap_counts))].append(label)
    return [tuple(sorted(group)) for group in groups]


def _count_overlaps(documents: Sequence[Document]) -> Counter[tuple[str, str]]:
    pairs: Counter[tuple[str, str]] = Counter()
    for document in documents:
        end_by_label: dict[str, int] = {}
        for span in sorted(document.spans, key=lambda span: span.start):
            end_by_label = {label: end for label, end in end_by_label.items() if end > span.start}
            for label in end_by_label:
                pairs.update([(span.label, label), (label, span.label)])
            end_by_label[span.label] = max(span.end, end_by_label.get(span.label, 0))
    return pairs


def flatten_spans(batch: TokenBatch, documents: Sequence[Document], labels: Sequence[str]) -> FlattenedSpans:
    """Return the spans of `documents` that have one of `labels`, as token ranges without overlaps."""
    label_indices = {label: label_index for label_index, label in enumerate(labels)}
    selected: list[tuple[tuple[int, int, int], Span]] = []
    losses = []
    for note, (document, tokens, offset) in enumerate(
        zip(documents, batch.notes, batch.document_offsets.tolist(), strict=False)
    ):
        is_covered = bytearray(len(tokens))
        group_spans = [(_has_gaps(span, document.text), span) for span in document.spans if span.label in label_indices]
        for has_gaps, span in sorted(
            group_spans, key=lambda pair: (pair[0], pair[1].start - pair[1].end, pair[1].start)
        ):
            token_start, token_end = tokens.find_token_range(span.start, span.end)
            if token_start == token_end or any(is_covered[token_start:token_end]):
                losses.append(FlatteningLoss(note, span, "blank" if token_start == token_end else "overlap"))
                continue
            is_covered[token_start:token_end] = b"\1" * (token_end - token_start)
            selected.append(((offset + token_start, offset + token_end, label_indices[span.label]), span))
            if has_gaps or tokens.starts[token_start] < span.start or tokens.ends[token_end - 1] > span.end:
                losses.append(FlatteningLoss(note, span, "gaps" if has_gaps else "inside_word"))
    selected.sort(key=lambda pair: pair[0])
    return FlattenedSpans(
        TokenSpans.from_triples([triple for triple, _ in selected]), [span for _, span in selected], losses
    )


def _has_gaps(span: Span, text: str) -> bool:
    return any(text[end:start].strip() for (_, end), (start, _) in pairwise(span.fragments))


def remove_offsets_inside_spans(bounds: Indices, spans: TokenSpans) -> Indices:
    """Return the sentence offsets in `bounds` that do not lie inside one of `spans`."""
    return bounds[
        ~np.isin(bounds, concatenate_ranges(spans.token_starts + 1, spans.token_ends - spans.token_starts - 1))
    ]


def describe_losses(losses: Sequence[FlatteningLoss]) -> list[str]:
    counts = Counter(loss.cause for loss in losses)
    return [
        f"Spans {description}: {counts[cause]:,}." for cause, description in LOSS_DESCRIPTIONS.items() if counts[cause]
    ]
