"""Splits a long note into parts that fit a prompt, and merges the parts' annotations."""

import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from nlp_engine.document import Annotations, Document, Evidence, Range, Relation, Span, SpanKey, merge_tasks
from nlp_engine.labels.topics import build_labels
from nlp_engine.schema import Schema

EVIDENCE_REASON = "The language model quoted this as its evidence."
OVERLAP_FRACTION = 0.1  # of a part's maximum length
# In order of preference: a paragraph break, a sentence end, a line break, any white space.
_BOUNDARIES = tuple(map(re.compile, (r"\n[ \t\r]*\n\s*", r"(?<=[.!?])\s+(?=[^a-z\s])", r"\n", r"\s+")))


def split_text(text: str, max_length: int, *, overlap: bool = False) -> list[Range]:
    """Return ranges of at most `max_length` characters that cover `text`, without those that are blank.

    With `overlap`, a range repeats the last sentences of the previous one, unless that ended a paragraph. A span or
    a short relation across the boundary is then whole in one part.
    """
    ranges, start = [], 0
    while len(text) - start > max_length:
        limit = start + max_length
        rank, offsets = _find_boundaries(text, start + max_length // 2, limit, _BOUNDARIES)
        end = offsets[-1] if offsets else limit
        ranges.append((start, end))
        overlap_start = end - int(max_length * OVERLAP_FRACTION)
        overlap_offsets = _find_boundaries(text, overlap_start, end - 1, _BOUNDARIES[1:])[1] if overlap and rank else []
        start = overlap_offsets[0] if overlap_offsets else end
    return [(start, end) for start, end in (*ranges, (start, len(text))) if text[start:end].strip()]


def slice_document(document: Document, start: int, end: int) -> Document:
    """Return the text of `document` from `start` to `end`, with the spans and relations that lie within it.

    The spans are numbered in text order, so that a prompt does not depend on the history of edits. Only a whole note
    has its document labels.
    """
    spans = sorted((span for span in document.spans if start <= span.start and span.end <= end), key=lambda s: s.key)
    new_ids = {span.id: f"T{number}" for number, span in enumerate(spans, 1)}
    is_whole = end - start == len(document.text)
    return Document(
        name=document.name,
        text=document.text[start:end],
        spans=tuple(replace(_shift_span(span, -start), id=new_ids[span.id]) for span in spans),
        relations=tuple(
            replace(relation, head=new_ids[relation.head], tail=new_ids[relation.tail])
            for relation in document.relations
            if relation.head in new_ids and relation.tail in new_ids
        ),
        labels=document.labels if is_whole else {},
        done=tuple(task for task in document.done if is_whole or task != "labels"),
    )


def merge_parts(parts: Sequence[tuple[int, Annotations]], schema: Schema, *, has_given_spans: bool) -> Annotations:
    """Merge `parts`, each an offset in the note and the annotations from there. A task must be done in every part."""
    parts = sorted(parts, key=lambda part: part[0])
    spans: dict[SpanKey, Span] = {}
    replacements: dict[SpanKey, SpanKey] = {}
    relation_keys: list[tuple[SpanKey, SpanKey, str]] = []
    previous_spans: list[Span] = []
    for offset, part in parts:
        part_spans = [_shift_span(span, offset) for span in part.spans]
        if not has_given_spans:
            replacements |= _find_truncated_spans([span for span in previous_spans if span.end > offset], part_spans)
        for span in part_spans:
            spans.setdefault(span.key, span)
        keys_by_id = {span.id: span.key for span in part_spans}
        relation_keys += [(keys_by_id[item.head], keys_by_id[item.tail], item.label) for item in part.relations]
        previous_spans = part_spans
    ids = {key: f"T{number}" for number, key in enumerate(sorted(spans.keys() - replacements.keys()), 1)}

    def get_span_id(key: SpanKey) -> str:
        return get_span_id(replacements[key]) if key in replacements else ids[key]

    relations: dict[tuple[object, str], Relation] = {}
    for head_key, tail_key, label in relation_keys:
        head, tail = pair = get_span_id(head_key), get_span_id(tail_key)
        relation_key = frozenset(pair) if label in schema.symmetric_relations else pair, label
        if head != tail:
            relations.setdefault(relation_key, Relation(f"R{len(relations) + 1}", head, tail, label))
    labels, evidence = _merge_labels(parts, schema)
    return Annotations(
        spans=tuple(replace(spans[key], id=span_id) for key, span_id in ids.items()),
        relations=tuple(relations.values()),
        labels=labels,
        evidence=evidence,
        done=merge_tasks((), *set.intersection(*(set(part.done) for _, part in parts))),
    )


def _find_boundaries(text: str, start: int, end: int, patterns: Sequence[re.Pattern[str]]) -> tuple[int, list[int]]:
    """Return the index of the first of `patterns` that matches from `start` to `end`, and the ends of its matches."""
    for index, pattern in enumerate(patterns):
        if offsets := [match.end() for match in pattern.finditer(text, start, end)]:
            return index, offsets
    return len(patterns), []


def _shift_span(span: Span, offset: int) -> Span:
    fragments = tuple((start + offset, end + offset) for start, end in span.fragments)
    return replace(span, start=span.start + offset, end=span.end + offset, fragments=fragments)


def _find_truncated_spans(earlier_spans: list[Span], later_spans: list[Span]) -> dict[SpanKey, SpanKey]:
    """Where two overlapping parts give one mention different ranges, map the shorter span to the longer one."""
    shared_keys = {span.key for span in earlier_spans} & {span.key for span in later_spans}
    replacements = {}
    for earlier in earlier_spans:
        for later in later_spans:
            is_conflict = earlier.label == later.label and earlier.overlaps(later.start, later.end)
            if is_conflict and shared_keys.isdisjoint((earlier.key, later.key)):
                shorter, longer = sorted((earlier, later), key=lambda span: (span.end - span.start, span.key))
                replacements[shorter.key] = longer.key
    return replacements


def _merge_labels(
    parts: Sequence[tuple[int, Annotations]], schema: Schema
) -> tuple[dict[str, str], dict[str, Evidence]]:
    """Return each label's value of highest precedence in `parts`, and the evidence for it."""
    labels: dict[str, str] = {}
    places: dict[str, list[Range]] = defaultdict(list)
    for label in build_labels(schema):
        values = [part.labels.get(label.name) for _, part in parts]
        value = next((value for value in label.ranked_values if value in values), None)
        if value is None or (value == label.unmentioned_value and None in values):
            continue  # a part without an answer may mention the label
        labels[label.name] = value
        for offset, part in parts:
            if part.labels.get(label.name) == value and (item := part.evidence.get(label.name)):
                places[label.name] += [(start + offset, end + offset) for start, end in item.places]
    return labels, {
        name: Evidence(None, EVIDENCE_REASON, tuple(sorted(set(ranges)))) for name, ranges in places.items()
    }
