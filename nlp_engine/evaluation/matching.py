"""Pairs one note's gold annotations with its predicted ones, one to one. Every score is a count of these pairs."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from nlp_engine.document import TASKS, Annotations, Range, Span, Task
from nlp_engine.schema import Schema, collect_attribute_classes

# Ways of matching. For the tasks that annotate spans, SHARED keeps to those that both layers have, so that a missed
# concept is not held against them.
EXACT, OVERLAP, ANY_OVERLAP, SHARED = "exact", "overlap", "overlap_span_only", "shared_spans"
ATTRIBUTE_PREFIX = "attribute:"  # starts the measure that compares one attribute on the shared spans


class Cell(NamedTuple):
    """A cell of a confusion matrix. None means no annotation."""

    task: Task
    measure: str  # a way of matching, the name of a document label, or ATTRIBUTE_PREFIX and an attribute's name
    gold: str | None
    predicted: str | None


class Match(NamedTuple):
    cell: Cell
    ranges: tuple[Range, ...] = ()


# The classes at each location, which is the ranges of one span or of two.
Classes = dict[Hashable, set[str]]


def match_annotations(
    gold: Annotations, predicted: Annotations, schema: Schema | None = None, tasks: Collection[Task] = TASKS
) -> Iterator[Match]:
    """Yield each matched pair and each unmatched annotation, in the `tasks` that both layers have completed."""
    scored = {task for task in tasks if task in gold.done and task in predicted.done}
    if "concepts" in scored:
        yield from _match_concepts(gold, predicted)
    if "assertions" in scored:
        yield from _match_assertions(gold, predicted)
    if "attributes" in scored:
        yield from _match_attributes(gold, predicted, schema or Schema().extend_with([gold, predicted]))
    if "links" in scored:
        yield from _match_links(gold, predicted)
    if "relations" in scored:
        yield from _match_relations(gold, predicted, schema.symmetric_relations if schema else frozenset({"PIP"}))
    if "labels" in scored:
        for name, value in gold.labels.items():
            yield Match(Cell("labels", name, value, predicted.labels.get(name)))


def _match_concepts(gold: Annotations, predicted: Annotations) -> Iterator[Match]:
    gold_spans, predicted_spans = ({span.key: span for span in layer.spans} for layer in (gold, predicted))
    for ranges, *classes in _pair_classes(_group_classes(gold_spans), _group_classes(predicted_spans)):
        yield Match(Cell("concepts", EXACT, *classes), ranges)
    unmatched = [
        [span for key, span in spans.items() if key not in other_spans]
        for spans, other_spans in ((gold_spans, predicted_spans), (predicted_spans, gold_spans))
    ]
    for measure in (OVERLAP, ANY_OVERLAP):
        for ranges, label in gold_spans.keys() & predicted_spans.keys():
            yield Match(Cell("concepts", measure, label, label), ranges)
        yield from _match_overlapping_spans(*unmatched, measure=measure)


def _match_overlapping_spans(gold: list[Span], predicted: list[Span], *, measure: str) -> Iterator[Match]:
    """Match each `gold` span with the overlapping `predicted` span that ends first, which maximizes the matches."""
    pending = sorted(predicted, key=lambda span: span.start, reverse=True)
    active: list[Span] = []
    for span in sorted(gold, key=lambda span: (span.end, span.start, span.label)):
        while pending and pending[-1].start < span.end:
            active.append(pending.pop())
        candidates = [
            other
            for other in active
            if other.end > span.start
            and (measure == ANY_OVERLAP or other.label == span.label)
            and any(other.overlaps(*fragment) for fragment in span.ranges)
        ]
        best = min(candidates, key=lambda other: (other.ranges != span.ranges, other.end), default=None)
        if best:
            active.remove(best)
        yield Match(Cell("concepts", measure, span.label, best.label if best else None), span.ranges)
    for span in active + pending:
        yield Match(Cell("concepts", measure, None, span.label), span.ranges)


def _match_assertions(gold: Annotations, predicted: Annotations) -> Iterator[Match]:
    gold_classes, predicted_classes = (
        _group_classes((span.ranges, span.assertion) for span in layer.spans if span.assertion)
        for layer in (gold, predicted)
    )
    in_gold, in_predicted = ({span.ranges for span in layer.spans} for layer in (gold, predicted))
    for ranges, *classes in _pair_classes(gold_classes, predicted_classes):
        if ranges not in gold_classes and (ranges in in_gold or "concepts" not in gold.done):
            continue  # unknown in gold
        yield Match(Cell("assertions", EXACT, *classes), ranges)
        if ranges in in_gold and ranges in in_predicted:
            yield Match(Cell("assertions", SHARED, *classes), ranges)


def _match_attributes(gold: Annotations, predicted: Annotations, schema: Schema) -> Iterator[Match]:
    """Match each attribute of each span. Its class is `name=value`, except in the attribute's own measure."""
    gold_classes, predicted_classes = (collect_attribute_classes(layer, schema) for layer in (gold, predicted))
    gold_keys, predicted_keys = ({span.key for span in layer.spans} for layer in (gold, predicted))
    for key, name in gold_classes | predicted_classes:
        if (key, name) not in gold_classes and (key in gold_keys or "concepts" not in gold.done):
            continue  # unknown in gold
        values = [classes.get((key, name)) or None for classes in (gold_classes, predicted_classes)]
        gold_class, predicted_class = (value and f"{name}={value}" for value in values)
        is_shared = key in gold_keys and key in predicted_keys
        if any(values):
            for measure in (EXACT, SHARED) if is_shared else (EXACT,):
                yield Match(Cell("attributes", measure, gold_class, predicted_class), key[0])
        if is_shared:
            yield Match(Cell("attributes", ATTRIBUTE_PREFIX + name, values[0], values[1]), key[0])


def _match_links(gold: Annotations, predicted: Annotations) -> Iterator[Match]:
    """Match the first link of each span. The class is the span's label, so a wrong code is missed and spurious."""
    gold_codes, predicted_codes = ({span.key: span.link_key for span in layer.spans} for layer in (gold, predicted))
    for key in gold_codes | predicted_codes:
        if key not in gold_codes and "concepts" not in gold.done:
            continue  # unknown in gold
        (ranges, label), gold_code, predicted_code = key, gold_codes.get(key), predicted_codes.get(key)
        class_pairs: list[tuple[str | None, str | None]] = []
        if gold_code is not None:
            class_pairs.append((label, label if predicted_code == gold_code else None))
        if predicted_code not in (None, gold_code):
            class_pairs.append((None, label))
        for measure in (EXACT, SHARED) if key in gold_codes and key in predicted_codes else (EXACT,):
            yield from (Match(Cell("links", measure, *class_pair), ranges) for class_pair in class_pairs)


def _match_relations(gold: Annotations, predicted: Annotations, symmetric: frozenset[str]) -> Iterator[Match]:
    def list_relations(layer: Annotations) -> Iterator[tuple[Hashable, str]]:
        ranges = {span.id: span.ranges for span in layer.spans}
        for relation in layer.relations:
            ends = [ranges[relation.head], ranges[relation.tail]]
            yield tuple(sorted(ends) if relation.label in symmetric else ends), relation.label

    shared = {span.ranges for span in gold.spans} & {span.ranges for span in predicted.spans}
    for (head, tail), *classes in _pair_classes(
        _group_classes(list_relations(gold)), _group_classes(list_relations(predicted))
    ):
        yield Match(Cell("relations", EXACT, *classes), head + tail)
        if head in shared and tail in shared:
            yield Match(Cell("relations", SHARED, *classes), head + tail)


def _group_classes(items: Iterable[tuple[Any, str]]) -> Classes:
    classes: Classes = defaultdict(set)
    for location, name in items:
        classes[location].add(name)
    return classes


def _pair_classes(gold: Classes, predicted: Classes) -> Iterator[tuple[Any, str | None, str | None]]:
    """Pair the classes at each location: equal ones first, and the remaining ones as confusions."""
    for location in gold | predicted:
        gold_classes, predicted_classes = gold.get(location, set()), predicted.get(location, set())
        for name in gold_classes & predicted_classes:
            yield location, name, name
        if gold_classes != predicted_classes:
            for pair in zip_longest(sorted(gold_classes - predicted_classes), sorted(predicted_classes - gold_classes)):
                yield location, *pair
