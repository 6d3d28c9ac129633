"""Finds where two layers of the same notes disagree. Neither needs to be gold."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from nlp_engine.document import Annotations, Document, Relation, Span, Task
from nlp_engine.schema import Schema
from nlp_engine.validation.finding import Finding, rank_findings
from nlp_engine.validation.link_checks import find_link_differences
from nlp_engine.validation.span_fixes import SpanIndex, build_span_finding
from nlp_engine.validation.value_fixes import build_label_finding, build_relation_finding, find_attribute_differences

DEFAULT_SCORE = 0.5  # the confidence of a layer that states none
MAX_DISAGREEMENT_WEIGHT, MAX_AGREEMENT_WEIGHT = 4.0, 1.0
COPY_AGREEMENT = 0.97


def find_disagreements(pairs: Iterable[tuple[Document, Document]], other: str, schema: Schema) -> list[Finding]:
    """Return findings whose edits make the first note of each of `pairs` agree with the second, from layer `other`.

    They are ranked by that layer's confidence, and then by how often the same disagreement recurs.
    """
    findings = [
        finding
        for reference, candidate in pairs
        for finding in find_differences(reference, candidate, f"Layer {other}", schema)
    ]
    repeats = Counter(finding.pattern for finding in findings)
    return rank_findings(
        replace(finding, score=finding.score * (1 - 0.1 / repeats[finding.pattern])) for finding in findings
    )


def find_differences(reference: Document, candidate: Document, source: str, schema: Schema) -> Iterator[Finding]:
    """Yield findings that would change `reference` into `candidate`, for the tasks that both cover."""
    if covers_task(reference, "concepts") and covers_task(candidate, "concepts"):
        span_index = SpanIndex(reference.spans)
        for old, new in _pair_unmatched_spans(reference.spans, candidate.spans):
            score = min((DEFAULT_SCORE if span.score is None else span.score for span in new), default=DEFAULT_SCORE)
            description = "has no span here" if not new else "has a span here" if not old else "has this differently"
            yield build_span_finding(reference, old, new, score, f"{source} {description}.", span_index=span_index)
    span_by_key = {span.key: span for span in reference.spans}
    yield from find_attribute_differences(reference, candidate, schema, DEFAULT_SCORE, source)
    yield from find_link_differences(reference, candidate, DEFAULT_SCORE, source)
    if covers_task(reference, "relations") and covers_task(candidate, "relations"):
        matching_spans = {span.id: span_by_key[span.key] for span in candidate.spans if span.key in span_by_key}
        yield from _find_relation_differences(reference, candidate, matching_spans, source, schema.symmetric_relations)
    for name, value in candidate.labels.items():
        if reference.labels.get(name, value) != value:
            yield build_label_finding(reference, name, value, DEFAULT_SCORE, f"{source} has {value}.")


def covers_task(note: Annotations, task: Task) -> bool:
    """Return whether `note` covers `task`, so that a missing span or relation is informative."""
    return task in note.done or bool(note.spans if task == "concepts" else note.relations)


def compute_layer_weights(agreement: float, item_count: int) -> tuple[float, float]:
    """Return a layer's log-odds weights for disagreeing and agreeing, from its `agreement` on `item_count` items.

    Agreeing weighs little, since gold is often derived from another layer. From a near copy it weighs nothing.
    """
    weight = -math.log(1 - max(agreement, 0) * item_count / (item_count + 2))
    return min(weight, MAX_DISAGREEMENT_WEIGHT), 0.0 if agreement > COPY_AGREEMENT else min(
        weight, MAX_AGREEMENT_WEIGHT
    )


def _pair_unmatched_spans(
    reference: Sequence[Span], candidate: Sequence[Span]
) -> Iterator[tuple[list[Span], list[Span]]]:
    """Yield the spans that only one side has, paired by smallest distance, and then the unpaired ones."""
    old, new = ({span.key: span for span in spans} for spans in (reference, candidate))
    old_only = [span for key, span in old.items() if key not in new]
    new_only = [span for key, span in new.items() if key not in old]
    new_index = SpanIndex(new_only)
    overlapping_pairs = [
        (old_span, new_span)
        for old_span in old_only
        for new_span in new_index.find_overlapping(old_span.start, old_span.end)
        if old_span.overlaps(new_span.start, new_span.end)
    ]
    for old_span, new_span in sorted(overlapping_pairs, key=lambda pair: _compute_distance(*pair)):
        if old_span.key in old and new_span.key in new:
            yield [old.pop(old_span.key)], [new.pop(new_span.key)]
    yield from (([span], []) for span in old_only if span.key in old)
    yield from (([], [span]) for span in new_only if span.key in new)


def _compute_distance(old_span: Span, new_span: Span) -> tuple[int, bool]:
    return abs(old_span.start - new_span.start) + abs(old_span.end - new_span.end), old_span.label != new_span.label


def _find_relation_differences(
    reference: Document, candidate: Document, matching_spans: dict[str, Span], source: str, symmetric: frozenset[str]
) -> Iterator[Finding]:
    """Yield the relation differences between spans that both layers have.

    `matching_spans` maps the span IDs of `candidate` to the spans of `reference`.
    """

    def index_relations(relations: Iterable[Relation]) -> dict[tuple[str, ...], Relation]:
        return {
            (item.label, *(sorted if item.label in symmetric else list)((item.head, item.tail))): item
            for item in relations
        }

    spans = {span.id: span for span in matching_spans.values()}
    old = index_relations(item for item in reference.relations if item.head in spans and item.tail in spans)
    new = index_relations(
        replace(item, head=matching_spans[item.head].id, tail=matching_spans[item.tail].id)
        for item in candidate.relations
        if item.head in matching_spans
        and item.tail in matching_spans
        and matching_spans[item.head] is not matching_spans[item.tail]
    )
    extra = [relation for key, relation in old.items() if key not in new]
    for relation in (relation for key, relation in new.items() if key not in old):
        old_relation = next((item for item in extra if {item.head, item.tail} == {relation.head, relation.tail}), None)
        if old_relation:
            extra.remove(old_relation)
        score = DEFAULT_SCORE if relation.score is None else relation.score
        head, tail = spans[relation.head], spans[relation.tail]
        yield build_relation_finding(
            reference, head, tail, old_relation, relation.label, score, f"{source} has {relation.label}."
        )
    for old_relation in extra:
        yield build_relation_finding(
            reference,
            spans[old_relation.head],
            spans[old_relation.tail],
            old_relation,
            None,
            DEFAULT_SCORE,
            f"{source} has none.",
        )
