"""What the engine and the apps need to know about each task, as one table."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace

from nlp_engine.document import ASSERTION, Document, Span, Task, find_span_tasks
from nlp_engine.editing.label_mapping import Kind
from nlp_engine.errors import UserError
from nlp_engine.schema import NO_TERMINOLOGY, Schema


@dataclass(frozen=True, kw_only=True)
class TaskSpec:
    """The properties of one task, whichever method predicts it."""

    name: Task
    inputs: tuple[Task, ...] = ()  # every task whose annotations its models read, directly or not
    has_annotations: Callable[[Document], bool]  # with the task marked done, such a note counts as gold
    is_in_schema: Callable[[Schema], bool]  # whether a schema leaves the task anything to predict
    # Copies the task's annotations from the first document to the second. None if `given` cannot name the task.
    copy_given: Callable[[Document, Document], Document] | None = None
    label_kind: Kind | None = None  # the schema entries that name its classes, which users can rename
    get_input_labels: Callable[[Schema], Collection[str]] = lambda _: ()  # the span labels that its models look at
    default_method: str
    fallback_method: str | None = None  # predicts while there is no trained model; it must accept `fit([])`
    requires_gold: bool = False  # whether training a project fails without gold, unless it uses `fallback_method`
    baseline: Mapping[str, Any]  # the settings that an experiment compares with

    @property
    def depends_on_spans(self) -> bool:
        return "concepts" in (self.name, *self.inputs)


def _copy_spans(source: Document, target: Document) -> Document:
    """Return `target` with the IDs, offsets and labels of the spans of `source`."""
    spans = tuple(Span(span.id, span.start, span.end, span.label, span.fragments) for span in source.spans)
    return replace(target, spans=spans, last_id=source.last_id)


def _copy_span_attributes(is_copied: Callable[[str], bool], source: Document, target: Document) -> Document:
    """Return `target` with the attributes whose names pass `is_copied`, from the same spans of `source`."""
    spans = []
    for original, span in zip(source.spans, target.spans, strict=True):
        attributes = {name: value for name, value in original.attributes.items() if is_copied(name)}
        spans.append(replace(span, attributes=span.attributes | attributes))
    return replace(target, spans=tuple(spans))


def _copy_links(source: Document, target: Document) -> Document:
    """Return `target` with the links of each span copied from the same span of `source`."""
    span_pairs = zip(source.spans, target.spans, strict=True)
    return replace(target, spans=tuple(replace(span, links=original.links) for original, span in span_pairs))


def _get_linked_labels(schema: Schema) -> list[str]:
    """Return the span labels for which `schema` names a terminology."""
    return [label for label, title in schema.terminologies.items() if title != NO_TERMINOLOGY]


def _get_related_labels(schema: Schema) -> set[str]:
    """Return the span labels that a relation type of `schema` names."""
    return {label for relation in schema.relations for pair in relation.pairs for label in pair}


# In the order in which a pipeline runs them, so each follows its inputs. `TASKS` has the stored order instead.
# The baselines are those of the papers: words alone, rules alone, and the first five feature sets of relations.
_SPECS = (
    TaskSpec(
        name="concepts",
        has_annotations=lambda document: bool(document.spans),
        is_in_schema=lambda _: True,
        copy_given=_copy_spans,
        label_kind="spans",
        default_method="auto",
        fallback_method="rules",
        requires_gold=True,
        baseline={"method": "crf", "features": ["words"], "window": 3, "conventions": False},
    ),
    TaskSpec(
        name="assertions",
        inputs=("concepts",),
        has_annotations=lambda document: any(span.assertion for span in document.spans),
        is_in_schema=lambda schema: bool(schema.asserted_labels),
        copy_given=partial(_copy_span_attributes, ASSERTION.__eq__),
        get_input_labels=lambda schema: schema.asserted_labels,
        default_method="auto",
        fallback_method="rules",
        baseline={"method": "rules"},
    ),
    TaskSpec(
        name="attributes",
        inputs=("concepts",),
        has_annotations=lambda document: "attributes" in find_span_tasks(document),
        is_in_schema=lambda schema: bool(schema.closed_attributes),
        copy_given=partial(_copy_span_attributes, ASSERTION.__ne__),
        get_input_labels=lambda schema: schema.closed_attributes,
        default_method="auto",
        fallback_method="rules",
        baseline={"method": "logistic", "features": ["words"]},
    ),
    TaskSpec(
        name="links",
        inputs=("concepts",),
        has_annotations=lambda document: "links" in find_span_tasks(document),
        is_in_schema=lambda schema: bool(_get_linked_labels(schema)),
        copy_given=_copy_links,
        get_input_labels=_get_linked_labels,
        default_method="lexical",
        fallback_method="lexical",
        requires_gold=True,
        baseline={"method": "lexical", "features": ["gold"]},
    ),
    TaskSpec(
        name="relations",
        inputs=("concepts", "assertions"),
        has_annotations=lambda document: bool(document.relations),
        is_in_schema=lambda schema: bool(schema.relations),
        label_kind="relations",
        get_input_labels=_get_related_labels,
        default_method="svm",
        fallback_method="rules",
        requires_gold=True,
        baseline={"method": "svm", "features": ["before", "after", "between", "inside", "types"]},
    ),
    TaskSpec(
        name="labels",
        has_annotations=lambda document: bool(document.labels),
        is_in_schema=lambda schema: bool(schema.labels),
        label_kind="labels",
        default_method="auto",
        fallback_method="rules",
        baseline={"method": "rules"},
    ),
)
TASK_SPECS: dict[Task, TaskSpec] = {spec.name: spec for spec in _SPECS}
GIVEN_TASKS: tuple[Task, ...] = tuple(spec.name for spec in _SPECS if spec.copy_given)


def get_task_spec(task: Task) -> TaskSpec:
    """Return the row of `task`. Raise `UserError` if there is none."""
    if task not in TASK_SPECS:
        raise UserError(f"There is no task named {task!r}. The tasks are {', '.join(TASK_SPECS)}.")
    return TASK_SPECS[task]


def sort_tasks(tasks: Iterable[Task]) -> list[Task]:
    """Return the distinct `tasks` in the order in which a pipeline runs them."""
    requested = set(tasks)
    return [task for task in TASK_SPECS if task in requested]


def find_tasks_with_gold(documents: Sequence[Document]) -> list[Task]:
    """Return the tasks for which one of `documents` is done and has an annotation."""
    return [
        task
        for task, spec in TASK_SPECS.items()
        if any(task in document.done and spec.has_annotations(document) for document in documents)
    ]


def keep_given_annotations(document: Document, given: Collection[Task]) -> Document:
    """Return `document` with only the annotations of the `given` tasks, so that no other gold reaches a prediction."""
    result = document.strip_annotations()
    if "concepts" not in given:  # every other task that can be given annotates spans
        return result
    for task, spec in TASK_SPECS.items():
        if task in given and spec.copy_given:
            result = spec.copy_given(document, result)
    return replace(result, done=tuple(task for task in document.done if task in given))


def validate_names(task: Task, noun: str, names: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise `UserError` for the first of `names` that is not in `valid_names`. `noun` says what they name."""
    for name in names:
        if name not in valid_names:
            raise UserError(f"There is no {noun} named {name!r} for {task}. Choose from {', '.join(valid_names)}.")
