"""A note and its annotations. Gold, annotators' work and predictions all use these types.

Offsets are Unicode code points into the text, end exclusive. Values are immutable: change them with
`msgspec.structs.replace`, or with `nlp_engine.editing.edits`, and never alter their dicts in place.
"""

from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

Task = Literal["concepts", "assertions", "relations", "labels", "attributes", "links"]
TASKS: tuple[Task, ...] = get_args(Task)
OPTIONAL_TASKS: tuple[Task, ...] = ("attributes", "links")  # a note with spans need not cover these

# The span attribute that holds an assertion, and its values from highest priority to lowest.
ASSERTION = "assertion"
ASSERTIONS = ("associated_with_someone_else", "hypothetical", "conditional", "possible", "absent", "present")
DEFAULT_ASSERTION = "present"  # stored on unset spans when a note is marked done

Range = tuple[int, int]
SpanKey = tuple[tuple[Range, ...], str]
AttributeValue = str | bool
Attributes = dict[str, AttributeValue]


class FrozenStruct(Struct, frozen=True, omit_defaults=True, gc=False):
    """Base of the engine's immutable records, which read and write as JSON through msgspec."""


class Evidence(FrozenStruct, frozen=True):
    """The basis of a prediction: its confidence, a short reason, and the text ranges that it used."""

    score: float | None = None
    reason: str = ""
    places: tuple[Range, ...] = ()


class Link(FrozenStruct, frozen=True):
    """A concept in a terminology, such as UMLS C0015967."""

    source: str
    id: str
    name: str = ""

    @property
    def key(self) -> str:
        """The code without a prefix or letter case, by which links are compared. Files spell `source` in many ways."""
        return self.id.rpartition(":")[2].casefold()


class Span(FrozenStruct, frozen=True):
    """A labelled text range. `fragments` is set only for a discontinuous span; `start` and `end` enclose them."""

    id: str
    start: int
    end: int
    label: str
    fragments: tuple[Range, ...] = ()
    attributes: Attributes = {}
    links: tuple[Link, ...] = ()
    remarks: tuple[str, ...] = ()
    score: float | None = None
    evidence: dict[str, Evidence] = {}  # by attribute name
    extra: dict[str, Any] = {}  # by format: data that has no field here

    @property
    def ranges(self) -> tuple[Range, ...]:
        return self.fragments or ((self.start, self.end),)

    @property
    def key(self) -> SpanKey:
        """The ranges and label, which are equal for spans that match exactly."""
        return self.ranges, self.label

    @property
    def assertion(self) -> str | None:
        value = self.attributes.get(ASSERTION)
        return value if isinstance(value, str) else None

    @property
    def link_key(self) -> str | None:
        """The `key` of the first link, which is the best one."""
        return self.links[0].key if self.links else None

    def replace_attribute(self, name: str, value: str | bool | None) -> Span:
        """Return a copy with the attribute `name` set to `value`, or removed if `value` is None."""
        if value is None:
            return replace(self, attributes={key: old for key, old in self.attributes.items() if key != name})
        return replace(self, attributes=self.attributes | {name: value})

    def quote(self, text: str) -> str:
        """Return the span's part of `text`, with a space between fragments."""
        return " ".join(text[start:end] for start, end in self.ranges)

    def overlaps(self, start: int, end: int) -> bool:
        """Return whether a fragment intersects the range from `start` to `end`."""
        return any(left < end and start < right for left, right in self.ranges)


class Relation(FrozenStruct, frozen=True):
    """A directed link between two spans, named by their ids."""

    id: str
    head: str
    tail: str
    label: str
    attributes: Attributes = {}
    remarks: tuple[str, ...] = ()
    score: float | None = None
    evidence: Evidence | None = None
    extra: dict[str, Any] = {}


class Event(FrozenStruct, frozen=True):
    """A brat event: a trigger span, and (role, id) arguments that name spans or other events."""

    id: str
    label: str
    trigger: str
    arguments: tuple[tuple[str, str], ...] = ()
    attributes: Attributes = {}
    remarks: tuple[str, ...] = ()
    extra: dict[str, Any] = {}


class SpanSet(FrozenStruct, frozen=True):
    """A symmetric set of two or more spans or events: brat's `*` line."""

    id: str
    label: str
    members: tuple[str, ...]


class Annotations(FrozenStruct, frozen=True, kw_only=True):
    """One layer's view of one note. Ids are unique across its spans, relations, events and sets.

    Only tasks in `done` are trained on or scored, and even then a missing assertion or label is unknown.
    """

    spans: tuple[Span, ...] = ()
    relations: tuple[Relation, ...] = ()
    events: tuple[Event, ...] = ()
    sets: tuple[SpanSet, ...] = ()
    labels: dict[str, str] = {}
    evidence: dict[str, Evidence] = {}  # by document label
    done: tuple[Task, ...] = ()  # in the order of TASKS
    extra: dict[str, Any] = {}
    last_id: int = 0  # the highest number that an id has had, so that none is issued twice

    @property
    def is_blank(self) -> bool:
        return not (self.spans or self.labels or self.done)


class Document(Annotations, frozen=True, kw_only=True):
    """A note with one layer of annotations."""

    name: str
    text: str
    meta: dict[str, Any] = {}

    @classmethod
    def from_annotations(
        cls, name: str, text: str, annotations: Annotations, meta: dict[str, Any] | None = None
    ) -> Document:
        """Build the document `name` from its `text` and one layer's `annotations`."""
        return cls(name=name, text=text, meta=meta or {}, **_get_annotation_fields(annotations))

    @property
    def annotations(self) -> Annotations:
        return Annotations(**_get_annotation_fields(self))

    def strip_annotations(self) -> Document:
        """Return a copy of the note without annotations."""
        return Document(name=self.name, text=self.text, meta=self.meta)


def merge_tasks(done: tuple[Task, ...], *tasks: Task) -> tuple[Task, ...]:
    """Return the union of `done` and `tasks`, in the order of `TASKS`."""
    return tuple(task for task in TASKS if task in done or task in tasks)


def get_attribute_task(name: str) -> Task:
    """Return the task to which the span attribute `name` belongs."""
    return "assertions" if name == ASSERTION else "attributes"


def find_span_tasks(annotations: Annotations) -> tuple[Task, ...]:
    """Return those of assertions, attributes and links that a span of `annotations` has."""
    names = {name for span in annotations.spans if span.attributes for name in span.attributes}
    has_task: dict[Task, object] = {
        "assertions": ASSERTION in names,
        "attributes": names - {ASSERTION},
        "links": [span for span in annotations.spans if span.links],
    }
    return tuple(task for task, is_present in has_task.items() if is_present)


def _get_annotation_fields(annotations: Annotations) -> dict[str, Any]:
    return {field: getattr(annotations, field) for field in Annotations.__struct_fields__}
