"""Edits to a note's annotations.

An edit can state a precondition. It applies if the precondition holds, whatever else has changed in the note.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from nlp_engine.document import (
    OPTIONAL_TASKS,
    TASKS,
    Annotations,
    Attributes,
    Document,
    FrozenStruct,
    Link,
    Range,
    Relation,
    Span,
    Task,
    find_span_tasks,
    get_attribute_task,
)
from nlp_engine.editing.attribute_checks import adapt_attributes, validate_attribute, validate_attribute_values
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.editing.delta import Delta
from nlp_engine.errors import InvalidEdit, StaleEdit
from nlp_engine.schema import Schema


class ForbiddenRelation(InvalidEdit):
    """The schema does not allow this relation type between the labels of its spans."""


class Shape(FrozenStruct, frozen=True):
    """The expected offsets and label of a span."""

    start: int
    end: int
    label: str

    @classmethod
    def from_span(cls, span: Span) -> Shape:
        return cls(span.start, span.end, span.label)


class Op(Struct, frozen=True, omit_defaults=True, tag_field="op", forbid_unknown_fields=True):
    def apply(self, draft: AnnotationBuilder) -> None:
        raise NotImplementedError


class SpanOp(Op, frozen=True, kw_only=True):
    """An edit to the span `id`, refused unless the span has the shape `expect`, where that is given."""

    id: str
    expect: Shape | None = None

    def get_target(self, draft: AnnotationBuilder) -> Span:
        return _get_expected_span(draft, self.id, self.expect)


class AddSpan(Op, frozen=True, tag="add_span"):
    start: int
    end: int
    label: str
    fragments: tuple[Range, ...] = ()
    attributes: Attributes = {}
    links: tuple[Link, ...] = ()

    def apply(self, draft: AnnotationBuilder) -> None:
        fragments = validate_fragments(draft.text, self.start, self.end, self.fragments)
        span = Span(draft.allocate_id("T"), self.start, self.end, self.label, fragments, self.attributes, self.links)
        _put_distinct_span(draft, span)


class RemoveSpan(SpanOp, frozen=True, tag="remove_span", kw_only=True):
    """Remove a span, with the relations, events and set memberships that depend on it."""

    def apply(self, draft: AnnotationBuilder) -> None:
        draft.remove_span(self.get_target(draft).id)


class ResizeSpan(SpanOp, frozen=True, tag="resize_span", kw_only=True):
    """Move a span's ends. Without `fragments`, it keeps the gaps that still lie inside it."""

    start: int
    end: int
    fragments: tuple[Range, ...] | None = None

    def apply(self, draft: AnnotationBuilder) -> None:
        span = self.get_target(draft)
        requested_fragments = (
            _resize_fragments(span.fragments, self.start, self.end) if self.fragments is None else self.fragments
        )
        fragments = validate_fragments(draft.text, self.start, self.end, requested_fragments)
        _put_distinct_span(draft, replace(span, start=self.start, end=self.end, fragments=fragments))


class RelabelSpan(SpanOp, frozen=True, tag="relabel_span", kw_only=True):
    """Change a span's label, and that of each event that it triggers and that has the same label."""

    label: str

    def apply(self, draft: AnnotationBuilder) -> None:
        span = self.get_target(draft)
        _put_distinct_span(draft, replace(span, label=self.label))
        for event in draft.find_referrers(draft.events, span.id):
            if event.trigger == span.id and event.label == span.label:
                draft.put_event(replace(event, label=self.label))


class MergeSpan(SpanOp, frozen=True, tag="merge_span", kw_only=True):
    """Remove the span and hand its relations, events, sets and further attributes to the span `into`."""

    into: str
    expect_into: Shape | None = None

    def apply(self, draft: AnnotationBuilder) -> None:
        span, target_span = self.get_target(draft), _get_expected_span(draft, self.into, self.expect_into)
        if span.id == target_span.id:
            raise InvalidEdit(f"Span {span.id} cannot be merged into itself.")
        draft.merge_span(span.id, target_span.id)


class SetAttribute(SpanOp, frozen=True, tag="set_attribute", kw_only=True):
    """Set the attribute `name` of a span. A `value` of null removes it."""

    name: str
    value: str | bool | None
    was: str | bool | UnsetType | None = UNSET

    def apply(self, draft: AnnotationBuilder) -> None:
        span = self.get_target(draft)
        _check_unchanged(f"The {self.name} of span {span.id}", span.attributes.get(self.name), self.was)
        draft.put_span(span.replace_attribute(self.name, self.value))


class SetLinks(SpanOp, frozen=True, tag="set_links", kw_only=True):
    """Replace a span's links. `was` is the expected code of its first link, in lower case and without a prefix."""

    links: tuple[Link, ...]
    was: str | UnsetType | None = UNSET

    def apply(self, draft: AnnotationBuilder) -> None:
        span = self.get_target(draft)
        _check_unchanged(f"The link of span {span.id}", span.link_key, self.was)
        draft.put_span(replace(span, links=self.links))


class SetRemarks(SpanOp, frozen=True, tag="set_remarks", kw_only=True):
    remarks: tuple[str, ...]

    def apply(self, draft: AnnotationBuilder) -> None:
        draft.put_span(replace(self.get_target(draft), remarks=self.remarks))


class AddRemark(SpanOp, frozen=True, tag="add_remark", kw_only=True):
    """Append one comment, and keep whatever other comments the span has by then."""

    remark: str

    def apply(self, draft: AnnotationBuilder) -> None:
        span = self.get_target(draft)
        if self.remark not in span.remarks:
            draft.put_span(replace(span, remarks=(*span.remarks, self.remark)))


class RemoveRemark(SpanOp, frozen=True, tag="remove_remark", kw_only=True):
    """Remove the comment with the text `remark`, if the span still has it."""

    remark: str

    def apply(self, draft: AnnotationBuilder) -> None:
        span = self.get_target(draft)
        draft.put_span(replace(span, remarks=tuple(remark for remark in span.remarks if remark != self.remark)))


class AddRelation(Op, frozen=True, tag="add_relation"):
    """Add a relation. Each end is a span's ID, or its shape, which can name a span added by an earlier edit."""

    head: str | Shape
    tail: str | Shape
    label: str

    def apply(self, draft: AnnotationBuilder) -> None:
        head, tail = _resolve_relation_end(draft, self.head), _resolve_relation_end(draft, self.tail)
        if head == tail:
            raise InvalidEdit("A relation needs two different spans.")
        _put_distinct_relation(draft, Relation(draft.allocate_id("R"), head, tail, self.label))


class RemoveRelation(Op, frozen=True, tag="remove_relation"):
    id: str
    was: str | UnsetType = UNSET

    def apply(self, draft: AnnotationBuilder) -> None:
        draft.remove_relation(_get_expected_relation(draft, self.id, self.was).id)


class RelabelRelation(Op, frozen=True, tag="relabel_relation"):
    id: str
    label: str
    was: str | UnsetType = UNSET

    def apply(self, draft: AnnotationBuilder) -> None:
        _put_distinct_relation(draft, replace(_get_expected_relation(draft, self.id, self.was), label=self.label))


class SetLabel(Op, frozen=True, tag="set_label"):
    """Set a document label. A value of null makes it unknown."""

    name: str
    value: str | None
    was: str | UnsetType | None = UNSET

    def apply(self, draft: AnnotationBuilder) -> None:
        _check_unchanged(f"The label {self.name}", draft.labels.get(self.name), self.was)
        draft.set_label(self.name, self.value)


class SetDone(Op, frozen=True, tag="set_done"):
    """Without `tasks`, the server completes the sender's active tasks, and reopens all tasks."""

    done: bool = True
    tasks: tuple[Task, ...] | None = None

    def apply(self, draft: AnnotationBuilder) -> None:
        if not self.done:
            draft.done = draft.done.difference(TASKS if self.tasks is None else self.tasks)
        else:
            draft.done = draft.done.union(self.list_completed_tasks(draft))

    def list_completed_tasks(self, draft: AnnotationBuilder) -> tuple[Task, ...]:
        """Return the tasks that this edit completes. By default, attributes and links count only if a span has one."""
        if not self.done or self.tasks is not None:
            return (self.tasks or ()) if self.done else ()
        span_tasks = find_span_tasks(Annotations(spans=tuple(draft.spans.values())))
        return tuple(task for task in TASKS if task not in OPTIONAL_TASKS or task in span_tasks)


class ExpectFree(Op, frozen=True, tag="expect_free"):
    """Refuse the edits if a span that is not in `ignoring` overlaps the range from `start` to `end`."""

    start: int
    end: int
    ignoring: tuple[str, ...] = ()

    def apply(self, draft: AnnotationBuilder) -> None:
        ignored_ids = set(self.ignoring)
        for span in draft.find_overlapping_spans(self.start, self.end):
            if span.id not in ignored_ids:
                raise StaleEdit(f"A {span.label} span now lies at {span.start}-{span.end}.")


Edit = (
    AddSpan | RemoveSpan | ResizeSpan | RelabelSpan | MergeSpan | SetAttribute | SetLinks | SetRemarks
    | AddRemark | RemoveRemark | AddRelation | RemoveRelation | RelabelRelation | SetLabel | SetDone | ExpectFree
)  # fmt: skip


class EditSession:
    """Applies many groups of edits to one document, each in time proportional to its own size.

    Given a `schema`, an attribute must be one that the span's label allows, a relabelled span loses the others,
    completing a task stores its defaults on each unset span, and a new relation must join a pair that is declared.
    """

    def __init__(self, document: Document, schema: Schema | None = None) -> None:
        self.draft = AnnotationBuilder(document)
        self._schema = schema
        self._declared_relations = {kind.name: kind for kind in schema.relations} if schema and schema.declared else {}

    def apply(self, edits: Iterable[Edit]) -> None:
        """Apply all of `edits`, or raise `InvalidEdit` or `StaleEdit` and apply none."""
        with self.draft.transaction():
            self._apply_group(edits)

    def preview(self, edits: Iterable[Edit]) -> Delta:
        """Return the items and labels that `apply(edits)` would change, or raise as it would. Changes nothing."""
        with self.draft.transaction(commit=False):
            self._apply_group(edits)
            return Delta(*self.draft.get_changes())

    def store_defaults(self, span_ids: Iterable[str], tasks: Collection[Task]) -> None:
        """Set the default of each unset attribute of `span_ids` that belongs to one of `tasks`."""
        if not self._schema:
            return
        get_defaults = cache(self._schema.get_default_attributes)
        for span in map(self.draft.spans.__getitem__, span_ids):
            defaults = {
                name: value
                for name, value in get_defaults(span.label).items()
                if name not in span.attributes and get_attribute_task(name) in tasks
            }
            if defaults:
                self.draft.put_span(replace(span, attributes=span.attributes | defaults))

    def finish(self) -> Document:
        return self.draft.finish()

    def _apply_group(self, edits: Iterable[Edit]) -> None:
        draft, schema, relation_ids, completed_tasks = self.draft, self._schema, [], set[Task]()
        for edit in edits:
            previous = draft.spans.get(edit.id) if isinstance(edit, SpanOp) else None
            edit.apply(draft)
            match edit:
                case AddSpan() if schema:
                    validate_attribute_values(schema, edit.label, edit.attributes)
                case SetAttribute() if schema and previous and edit.value is not None:
                    validate_attribute(schema, previous, edit.name, edit.value)
                case RelabelSpan() if schema and previous:
                    draft.put_span(adapt_attributes(schema, draft.spans[edit.id], previous.label))
                case MergeSpan() if schema and previous and previous.label != draft.spans[edit.into].label:
                    draft.put_span(adapt_attributes(schema, draft.spans[edit.into], previous.label))
                case AddRelation():
                    relation_ids.append(next(reversed(draft.relations)))
                case RelabelRelation():
                    relation_ids.append(edit.id)
                case SetDone():
                    completed_tasks.update(edit.list_completed_tasks(draft))
        self._validate_relations(relation_ids)
        if completed_tasks:
            self.store_defaults(list(draft.spans), completed_tasks & draft.done)

    def _validate_relations(self, relation_ids: Iterable[str]) -> None:
        """Raise `ForbiddenRelation` for an undeclared pair. Call it last, since any edit can relabel an end."""
        for relation in filter(None, map(self.draft.relations.get, relation_ids)):
            head, tail = (self.draft.spans[span_id].label for span_id in (relation.head, relation.tail))
            kind = self._declared_relations.get(relation.label)
            if kind and not kind.allows(head, tail):
                raise ForbiddenRelation(f"The schema does not allow {relation.label} from {head} to {tail}.")


def apply_edits(document: Document, edits: Iterable[Edit], schema: Schema | None = None) -> Document:
    """Return `document` after all of `edits`. See `EditSession` for the errors and the effect of `schema`."""
    session = EditSession(document, schema)
    session.apply(edits)
    return session.finish()


def validate_fragments(text: str, start: int, end: int, fragments: Sequence[Range]) -> tuple[Range, ...]:
    """Return `fragments` as a span stores them. Raise `InvalidEdit` if they, `start` or `end` do not fit `text`."""
    if not 0 <= start < end <= len(text):
        raise InvalidEdit(f"{start}-{end} is not a stretch of this note, which has {len(text)} characters.")
    if not fragments:
        return ()
    ordered = tuple(sorted(fragments))
    if any(left >= right for left, right in ordered) or (ordered[0][0], max(r for _, r in ordered)) != (start, end):
        raise InvalidEdit(f"The fragments of {start}-{end} must not be empty, and must start and end where it does.")
    return ordered if len(ordered) > 1 else ()


def _resize_fragments(fragments: Sequence[Range], start: int, end: int) -> tuple[Range, ...]:
    """Return the `fragments` that intersect the new range, with the outer ones extended to `start` and `end`."""
    inside = [(left, right) for left, right in fragments if left < end and start < right]
    if len(inside) < 2:
        return ()
    clipped = [(max(left, start), min(right, end)) for left, right in inside]
    return (start, clipped[0][1]), *clipped[1:-1], (clipped[-1][0], end)


def _get_expected_span(draft: AnnotationBuilder, span_id: str, expect: Shape | None) -> Span:
    span = draft.spans.get(span_id)
    if span is None:
        raise StaleEdit(f"Span {span_id} is not in this note any more.")
    if expect and Shape.from_span(span) != expect:
        raise StaleEdit(f"Span {span_id} has changed: it is now {span.label} at {span.start}-{span.end}.")
    return span


def _get_expected_relation(draft: AnnotationBuilder, relation_id: str, was: str | UnsetType) -> Relation:
    relation = draft.relations.get(relation_id)
    if relation is None:
        raise StaleEdit(f"Relation {relation_id} is not in this note any more.")
    _check_unchanged(f"Relation {relation_id}", relation.label, was)
    return relation


def _resolve_relation_end(draft: AnnotationBuilder, end: str | Shape) -> str:
    if isinstance(end, str):
        return _get_expected_span(draft, end, None).id
    for span in draft.find_spans(end.start, end.end):
        if span.label == end.label:
            return span.id
    raise StaleEdit(f"There is no {end.label} span at {end.start}-{end.end} any more.")


def _check_unchanged(subject: str, actual: object, expected: object) -> None:
    """Raise `StaleEdit` if `expected` is given and differs from `actual`."""
    if expected is not UNSET and actual != expected:
        raise StaleEdit(f"{subject} has changed: it is now {'not set' if actual is None else actual}.")


def _put_distinct_span(draft: AnnotationBuilder, span: Span) -> None:
    if any(other.id != span.id and other.key == span.key for other in draft.find_spans(span.start, span.end)):
        raise StaleEdit(f"{span.start}-{span.end} is already labelled {span.label}.")
    draft.put_span(span)


def _put_distinct_relation(draft: AnnotationBuilder, relation: Relation) -> None:
    for other in draft.find_relations(relation.head, relation.tail):
        if other.id != relation.id and other.label == relation.label:
            raise StaleEdit(f"These spans are already joined by {relation.label}.")
    draft.put_relation(relation)
