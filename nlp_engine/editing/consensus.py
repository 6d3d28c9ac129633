"""Merge into a note's gold what its annotators agree on, task by task."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from nlp_engine.document import ASSERTION, OPTIONAL_TASKS, TASKS, Annotations, Document, Relation, Span, Task
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.schema import Schema, collect_attribute_classes

# A layer's answers in one task. Each key starts with the item's type, and names spans by `Span.key`, not by ID.
# An empty string is the answer "no value" for an attribute, and "no concept" for a link.
type Answers = dict[tuple[Any, ...], str | bool]


class Consensus(NamedTuple):
    """The result of a merge. A task that too few annotators have completed is in neither list."""

    document: Document
    agreed_tasks: list[Task]  # the annotators and `document` all give the same answers
    disputed_tasks: list[Task]


def merge_consensus(
    gold: Document,
    layers: Sequence[Annotations],
    schema: Schema,
    *,
    min_annotators: int = 2,
    frozen_tasks: Collection[Task] = (),
) -> Consensus:
    """Write to `gold` each answer that is shared by all the `layers` that have completed its task.

    Such an answer replaces gold's own value, but nothing is removed: a span or relation that only gold has is a
    dispute. Tasks in `frozen_tasks` are compared and not changed. Attributes and links that too few annotators
    have completed are merged with their spans, and dispute them only where two annotators give different values.
    """
    answers_by_task: dict[Task, list[Answers]] = {}
    draft = AnnotationBuilder(gold)
    has_span_conflict = False
    for task in TASKS:
        task_layers = [layer for layer in layers if task in layer.done]
        if len(task_layers) >= min_annotators:
            answers = answers_by_task[task] = [collect_answers(layer, task, schema) for layer in task_layers]
            if task not in frozen_tasks:
                _write_answers(draft, _intersect_answers(answers), task_layers[0], schema)
        elif task in OPTIONAL_TASKS and "concepts" in answers_by_task and task not in gold.done:
            task_layers = [layer for layer in layers if "concepts" in layer.done]
            answers = [_drop_empty_answers(collect_answers(layer, task, schema)) for layer in task_layers]
            values: Answers = {}
            has_span_conflict |= any(values.setdefault(k, v) != v for items in answers for k, v in items.items())
            if "concepts" not in frozen_tasks:
                _write_answers(draft, _intersect_answers(answers), task_layers[0], schema)
    result = Consensus(draft.finish(), [], [])
    for task, answers in answers_by_task.items():
        gold_answers = collect_answers(result.document, task, schema)
        # A value that no annotator gave is unknown to them, whereas a span or relation that they omit is denied.
        compared = {k: v for k, v in gold_answers.items() if k in answers[0] or k[0] in ("span", "relation")}
        is_agreed = all(annotator_answers == compared for annotator_answers in answers)
        is_agreed &= not (task == "concepts" and has_span_conflict)
        (result.agreed_tasks if is_agreed else result.disputed_tasks).append(task)
    return result


def collect_answers(layer: Annotations, task: Task, schema: Schema) -> Answers:
    """Return the answers that `layer` gives for `task`."""
    answers: Answers = {}
    match task:
        case "concepts":
            attribute_types = schema.closed_attributes
            for span in layer.spans:
                answers["span", span.key] = True
                for name, value in span.attributes.items():
                    if name != ASSERTION and name not in attribute_types.get(span.label, ()):
                        answers["attribute", span.key, name] = value
        case "attributes":
            answers = {("class", *item): value for item, value in collect_attribute_classes(layer, schema).items()}
        case "links":
            answers = {("link", span.key): span.link_key or "" for span in layer.spans}
        case "assertions":
            answers = {("attribute", span.key, ASSERTION): span.assertion for span in layer.spans if span.assertion}
        case "relations":
            keys, symmetric_labels = {span.id: span.key for span in layer.spans}, schema.symmetric_relations
            for relation in layer.relations:
                ends = [keys[relation.head], keys[relation.tail]]
                if relation.label in symmetric_labels:
                    ends.sort()
                answers["relation", relation.label, *ends] = True
        case "labels":
            answers = {("label", name): value for name, value in layer.labels.items()}
    return answers


def _intersect_answers(answers: Sequence[Answers]) -> Answers:
    return {item: value for item, value in answers[0].items() if all(other.get(item) == value for other in answers)}


def _drop_empty_answers(answers: Answers) -> Answers:
    return {item: value for item, value in answers.items() if value}


def _write_answers(draft: AnnotationBuilder, answers: Answers, source: Annotations, schema: Schema) -> None:
    """Write `answers`, which `source` gives, to `draft`. Skip those about a missing span, and forbidden relations."""
    source_spans = {span.key: span for span in source.spans}
    span_ids = {span.key: span.id for span in draft.spans.values()}
    for item, value in answers.items():
        match item:
            case "span", (ranges, label) as key if key not in span_ids:
                span_ids[key] = draft.allocate_id("T")
                start, end = ranges[0][0], max(right for _, right in ranges)
                draft.put_span(Span(span_ids[key], start, end, label, ranges if len(ranges) > 1 else ()))
            case "attribute", key, name if key in span_ids:
                draft.put_span(draft.spans[span_ids[key]].replace_attribute(name, value))
            case "class", key, name if key in span_ids:
                draft.put_span(
                    draft.spans[span_ids[key]].replace_attribute(name, source_spans[key].attributes.get(name))
                )
            case "link", key if key in span_ids and (draft.spans[span_ids[key]].link_key or "") != value:
                draft.put_span(replace(draft.spans[span_ids[key]], links=source_spans[key].links))
            case "relation", label, head, tail if head in span_ids and tail in span_ids:
                _add_relation(draft, label, draft.spans[span_ids[head]], draft.spans[span_ids[tail]], schema)
            case "label", name:
                draft.set_label(name, str(value))


def _add_relation(draft: AnnotationBuilder, label: str, head: Span, tail: Span, schema: Schema) -> None:
    relation_type = next((entry for entry in schema.relations if entry.name == label), None)
    existing = draft.find_relations(head.id, tail.id)
    if relation_type and relation_type.symmetric:
        existing += draft.find_relations(tail.id, head.id)
    is_forbidden = schema.declared and relation_type and not relation_type.allows(head.label, tail.label)
    if not is_forbidden and all(relation.label != label for relation in existing):
        draft.put_relation(Relation(draft.allocate_id("R"), head.id, tail.id, label))
