"""Counts the disagreements between two layers of a note, as a sort key."""

from nlp_engine.document import ASSERTION, Annotations, Span, Task


def count_disagreements(gold: Annotations, other: Annotations) -> int:
    """Count the spans and relations that only `gold` or `other` has, and the values on which they differ."""
    count = sum(other.labels.get(name, value) != value for name, value in gold.labels.items())
    if all(side.spans or "concepts" in side.done for side in (gold, other)):
        gold_spans, other_spans = ({span.key: span for span in side.spans} for side in (gold, other))
        count += len(gold_spans) + len(other_spans)
        done = set(gold.done).intersection(other.done)
        for key, gold_span in gold_spans.items():
            if other_span := other_spans.get(key):
                count += _count_span_disagreements(gold_span, other_span, done) - 2  # both were counted as unmatched
    if all(side.relations or "relations" in side.done for side in (gold, other)):
        count += len(get_relation_keys(gold) ^ get_relation_keys(other))
    return count


def _count_span_disagreements(gold: Span, other: Span, done: set[Task]) -> int:
    """Count the attributes and the link on which two spans differ. An omission counts only in the tasks in `done`."""
    count = 0
    if gold.attributes != other.attributes:
        for name in gold.attributes | other.attributes:
            values = gold.attributes.get(name), other.attributes.get(name)
            is_comparable = None not in values or (name != ASSERTION and "attributes" in done)
            count += is_comparable and (values[0] or None) != (values[1] or None)
    if (gold.links and other.links) or "links" in done:
        count += gold.link_key != other.link_key
    return count


def get_relation_keys(annotations: Annotations) -> set[tuple[object, str, object]]:
    """Return each relation of `annotations` as (head span key, label, tail span key)."""
    keys = {span.id: span.key for span in annotations.spans}
    return {(keys[relation.head], relation.label, keys[relation.tail]) for relation in annotations.relations}
