"""Combines imported annotations with those that a note already has, task by task, without overwriting any."""

from collections import Counter
from collections.abc import Collection

from msgspec.structs import replace

from nlp_engine.document import Annotations, FrozenStruct, Span, Task, merge_tasks

_SPAN_FIELDS = ("spans", "relations", "events", "sets", "extra")


class Addition(FrozenStruct, frozen=True):
    """The parts of a layer that one import contributes."""

    has_spans: bool = False  # with their relations, events and sets
    label_names: tuple[str, ...] = ()
    done_tasks: tuple[Task, ...] = ()


def describe_conflict(existing: Annotations, incoming: Annotations) -> str:
    """Return what `existing` and `incoming` disagree on, or an empty string if they can be merged."""
    if _covers_spans(existing) and _covers_spans(incoming) and _summarize_spans(existing) != _summarize_spans(incoming):
        return "other annotations"
    names = [name for name, value in incoming.labels.items() if existing.labels.get(name, value) != value]
    return f"other values of {', '.join(names)}" if names else ""


def find_addition(existing: Annotations, incoming: Annotations) -> Addition:
    """Return what `incoming` has and `existing` lacks. The two must not conflict."""
    done_tasks = [task for task in incoming.done if task not in existing.done]
    if "labels" in done_tasks and not existing.labels.keys() <= incoming.labels.keys():
        done_tasks.remove("labels")  # the import does not vouch for the other labels
    if existing.spans and not _covers_spans(incoming):
        done_tasks = [task for task in done_tasks if task == "labels"]
    label_names = tuple(name for name in incoming.labels if name not in existing.labels)
    return Addition(_covers_spans(incoming) and not _covers_spans(existing), label_names, tuple(done_tasks))


def apply_addition(existing: Annotations, source: Annotations, addition: Addition) -> Annotations:
    """Return `existing` plus the parts of `source` that `addition` names."""
    span_fields = {name: getattr(source, name) for name in _SPAN_FIELDS} if addition.has_spans else {}
    if existing.is_blank:
        span_fields["extra"] = source.extra
    labels = {name: source.labels[name] for name in addition.label_names if name in source.labels}
    evidence = {name: source.evidence[name] for name in labels if name in source.evidence}
    return replace(
        existing,
        labels=existing.labels | labels,
        evidence=existing.evidence | evidence,
        done=merge_tasks(existing.done, *addition.done_tasks),
        **span_fields,
    )


def remove_addition(layer: Annotations, addition: Addition) -> Annotations:
    """Return `layer` without the parts that `addition` names."""
    span_fields = {name: getattr(Annotations(), name) for name in _SPAN_FIELDS} if addition.has_spans else {}
    labels = _omit_keys(layer.labels, addition.label_names)
    removed_tasks = set(addition.done_tasks)
    if addition.has_spans:
        removed_tasks.update(task for task in layer.done if task != "labels")
    if addition.label_names:
        # Several imports may share this task, which stays done until the last of their labels is removed.
        removed_tasks = removed_tasks - {"labels"} if labels else removed_tasks | {"labels"}
    return replace(
        layer,
        labels=labels,
        evidence=_omit_keys(layer.evidence, addition.label_names),
        done=tuple(task for task in layer.done if task not in removed_tasks),
        **span_fields,
    )


def keep_additions(layer: Annotations, additions: list[Addition]) -> Annotations:
    """Return only the parts of `layer` that `additions` name. A task stays done if its annotations stay."""
    result = Annotations(last_id=layer.last_id)
    for addition in additions:
        done_tasks = tuple(
            task for task in layer.done if (addition.label_names if task == "labels" else addition.has_spans)
        )
        result = apply_addition(result, layer, replace(addition, done_tasks=done_tasks))
    return result


def _omit_keys[T](items: dict[str, T], keys: Collection[str]) -> dict[str, T]:
    return {key: value for key, value in items.items() if key not in keys}


def _covers_spans(layer: Annotations) -> bool:
    """Return whether `layer` has spans, or states that there are none."""
    return bool(layer.spans) or "concepts" in layer.done


def _summarize_spans(layer: Annotations) -> tuple[object, ...]:
    """Return the spans, relations, events and sets of `layer` in a form that ignores their IDs and order."""
    keys: dict[str, object] = {span.id: span.key for span in layer.spans}
    keys |= {event.id: (event.label, keys[event.trigger]) for event in layer.events}
    return (
        Counter(map(_summarize_span, layer.spans)),
        Counter(
            (keys[item.head], keys[item.tail], item.label, frozenset(item.attributes.items()))
            for item in layer.relations
        ),
        Counter(
            (keys[event.id], tuple((role, keys[name]) for role, name in event.arguments)) for event in layer.events
        ),
        Counter((group.label, frozenset(keys[name] for name in group.members)) for group in layer.sets),
    )


def _summarize_span(span: Span) -> tuple[object, ...]:
    """Return `span` without its ID and what some formats drop: concept names and the boundaries between remarks."""
    links = tuple((link.source, link.id) for link in span.links)
    return span.key, frozenset(span.attributes.items()), links, "; ".join(span.remarks)
