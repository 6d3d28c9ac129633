"""Builds a document from a file's raw annotations. Invalid annotations are reported and omitted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, count
from typing import Any

import msgspec

from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.document import (
    ASSERTION,
    ASSERTIONS,
    Attributes,
    Document,
    Event,
    Relation,
    Span,
    SpanSet,
    Task,
    merge_tasks,
)
from nlp_engine.formats.core.offsets import QuoteNormalizer, build_utf16_offsets, convert_ranges, remove_whitespace
from nlp_engine.formats.core.options import GOLD
from nlp_engine.formats.core.raw_annotations import Id, RawAnnotation, RawEvent, RawRelation, RawSet, RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.span_validation import ALIGNMENT_LOSSES, SpanValidator, format_ranges
from nlp_engine.io.files import InputError
from nlp_engine.io.limits import MAX_NAME_CHARACTERS, MAX_NOTE_CHARACTERS
from nlp_engine.io.report import quote_value
from nlp_engine.schema import MAX_LABEL_LENGTH, is_valid_label_name

_FIRST_SPAN_IDS = [f"T{number}" for number in range(1, 1001)]


class NoteBuilder:
    """Collects one note's raw annotations. A reader fills the lists in any order and then calls `build`."""

    def __init__(
        self, context: ReadContext, name: Id, text: str, location: str, meta: dict[str, Any] | None = None
    ) -> None:
        self.name, self.text, self.location, self.meta = str(name).strip(), text, location, meta or {}
        if not 0 < len(self.name) <= MAX_NAME_CHARACTERS:
            raise InputError(location, f"a note needs a name of 1 to {MAX_NAME_CHARACTERS} characters")
        if len(text) > MAX_NOTE_CHARACTERS:
            raise InputError(location, f"the note has {len(text)} characters, and the limit is {MAX_NOTE_CHARACTERS}")
        self.spans: list[RawSpan] = []
        self.relations: list[RawRelation] = []
        self.events: list[RawEvent] = []
        self.sets: list[RawSet] = []
        self.labels: dict[str, str] = {}
        self.extra: dict[str, Any] = {}
        self.report = context.report
        self.has_losses = False
        self._is_gold = context.options.layer == GOLD
        self._ids: dict[Id | None, str] = {}
        self._keeps_ids = False
        self._valid_labels = context.valid_labels
        self._id_counters: dict[str, Iterator[int]] = defaultdict(partial(count, 1))
        self._reserved_ids: set[str] = set()

    def parse_items[T](self, items: list[Any], item_type: type[T], noun: str) -> list[T]:
        """Convert the JSON `items` to `item_type`, and reject those that do not fit. `noun` names them."""
        try:
            return msgspec.convert(items, list[item_type], strict=False)  # type: ignore[valid-type]
        except msgspec.ValidationError:
            valid_items = []
            for number, item in enumerate(items, 1):
                try:
                    valid_items.append(msgspec.convert(item, item_type, strict=False))
                except msgspec.ValidationError as error:
                    self.reject(f"{self.location}, {noun} number {number}", describe_decode_error(error, item_type))
            return valid_items

    def reject(self, item: RawAnnotation | int | str, cause: str, kind: str = "Annotations not read") -> None:
        """Report `item` as a loss of `kind` with its `cause`, and mark the note as not done."""
        # A quote that a model invented is the model's error, so its layer still counts as complete.
        self.has_losses |= self._is_gold or kind not in ALIGNMENT_LOSSES
        self.report.add_loss(kind, self.get_location(item), cause)

    def get_location(self, item: RawAnnotation | int | str = "") -> str:
        """Return the location of `item`, which is an annotation, a line number, or empty for the whole note."""
        source = item.source if isinstance(item, RawAnnotation) else item
        if source != "":
            return f"{self.location} line {source}" if isinstance(source, int) else source
        if isinstance(item, RawAnnotation) and item.id is not None:
            return f"{self.location}, note {self.name}, annotation {item.id}"
        return f"{self.location}, note {self.name}"

    def convert_from_utf16(self) -> None:
        """Convert the offsets of `spans` from UTF-16 units to code points, and reject those inside a surrogate pair."""
        if not (units := build_utf16_offsets(self.text)):
            return
        valid_spans = []
        for span in self.spans:
            if any(units.is_inside_character(offset) for span_range in span.ranges for offset in span_range):
                self.reject(span, f"{format_ranges(span)} cuts an emoji in half when read as UTF-16 units")
                continue
            if span.ranges:
                span.set_ranges(convert_ranges(span.ranges, units.to_points))
            valid_spans.append(span)
        self.spans = valid_spans

    def set_label(self, name: str, value: str, source: int | str = "") -> None:
        """Set the document label `name` to `value`, unless `value` is blank. Reject an invalid or conflicting one."""
        if name not in self._valid_labels:
            name = name.strip() if name.isprintable() else " ".join(name.split())  # a table's header may be wrapped
        value = value.strip()
        if not (name in self._valid_labels or self._validate_label(name)) or len(value) > MAX_LABEL_LENGTH:
            self.reject(source, f"a document label needs a name and a value of 1 to {MAX_LABEL_LENGTH} characters")
        elif value and self.labels.setdefault(name, value) != value:
            self.reject(source, f"{name} is given as both {quote_value(self.labels[name])} and {quote_value(value)}")

    def build(
        self,
        done: tuple[Task, ...] | None = None,
        *,
        author: str = "",
        predicted: bool = False,
        keep_ids: bool = False,
        complete: bool = False,
        normalize: QuoteNormalizer = remove_whitespace,
    ) -> Entry:
        """Validate the annotations and return the note as an entry by `author`.

        The note is done for the tasks in `done`. If `done` is None or `complete` is set, it is also done for every
        task that occurs in its layer of the import. `keep_ids` preserves the file's IDs. `normalize` prepares quotes
        for comparison.
        """
        self._keeps_ids = keep_ids
        spans = self._build_spans(normalize) if self.spans else ()
        span_ids = self._ids.copy()
        events = self._build_events(span_ids) if self.events else ()
        sets = self._build_sets(self._ids.copy()) if self.sets else ()
        document = Document(
            name=self.name,
            text=self.text,
            meta=self.meta,
            spans=spans,
            events=events,
            relations=self._build_relations(span_ids) if self.relations else (),
            sets=sets,
            labels=self.labels,
            extra=self.extra,
            done=() if self.has_losses or not done else merge_tasks(done),
        )
        is_complete = (complete or done is None) and not self.has_losses
        return Entry(document, self.location, author, predicted, is_complete)

    def _build_spans(self, normalize: QuoteNormalizer) -> tuple[Span, ...]:
        validator = SpanValidator(self.text, self.report, self.get_location, self.reject, normalize)
        raw_spans = validator.validate(self.spans, self.relations)
        spans = []
        for span, item_id in zip(raw_spans, self._assign_span_ids(raw_spans), strict=True):
            if item_id:
                if span.assertion:
                    span.attributes[ASSERTION] = span.assertion
                attributes = self._build_attributes(span) if span.attributes else span.attributes
                spans.append(
                    Span(item_id, span.start, span.end, span.label, span.fragments, attributes,  # type: ignore[arg-type]
                         span.links, span.remarks, span.score, span.evidence, span.extra)
                )  # fmt: skip
        return tuple(spans)

    def _assign_span_ids(self, spans: list[RawSpan]) -> Iterable[str | None]:
        """Return what `_assign_id` gives for each of `spans`, at once if all labels are known and IDs absent."""
        has_known_labels = self._valid_labels.issuperset([span.label for span in spans])
        if has_known_labels and all([item.id is None for item in self._iterate_items()]):  # noqa: C419
            return _list_span_ids(len(spans))
        return (self._assign_id(span, "T") for span in spans)

    def _iterate_items(self) -> Iterator[RawAnnotation]:
        return chain(self.spans, self.relations, self.events, self.sets)

    def _build_relations(self, span_ids: dict[Id | None, str]) -> tuple[Relation, ...]:
        relations = []
        for raw in self.relations:
            if self._validate_references(raw, (raw.head, raw.tail), span_ids) and (
                item_id := self._assign_id(raw, "R")
            ):
                head, tail, attributes = span_ids[raw.head], span_ids[raw.tail], self._build_attributes(raw)
                relations.append(
                    Relation(
                        item_id, head, tail, raw.label, attributes, raw.remarks, raw.score, raw.evidence, raw.extra
                    )
                )
        return tuple(relations)

    def _build_events(self, spans: dict[Id | None, str]) -> tuple[Event, ...]:
        valid_events = [
            (event, item_id)
            for event in self.events
            if self._validate_references(event, (event.trigger,), spans) and (item_id := self._assign_id(event, "E"))
        ]
        known_ids = self._ids
        return tuple(
            Event(
                item_id,
                event.label,
                known_ids[event.trigger],
                tuple(
                    (role, known_ids[name])
                    for role, name in event.arguments
                    if self._validate_references(event, (name,), known_ids)
                ),
                self._build_attributes(event),
                event.remarks,
                event.extra,
            )
            for event, item_id in valid_events
        )

    def _build_sets(self, known_ids: dict[Id | None, str]) -> tuple[SpanSet, ...]:
        sets = []
        for group in self.sets:
            members = tuple(
                known_ids[name] for name in group.members if self._validate_references(group, (name,), known_ids)
            )
            if len(group.members) < 2:
                self.reject(group, "a set needs two members or more")
            elif len(members) > 1 and (item_id := self._assign_id(group, "S")):
                sets.append(SpanSet(item_id, group.label, members))
        return tuple(sets)

    def _assign_id(self, item: RawAnnotation, prefix: str) -> str | None:
        """Return the document ID for `item`, or reject it and return None if its label or raw ID is invalid."""
        key = item.id
        item.label = label = item.label.strip()
        if not (label in self._valid_labels or self._validate_label(label)):
            self.reject(item, f"it needs a label of 1 to {MAX_LABEL_LENGTH} printable characters")
            return None
        if key in self._ids:
            self.reject(item, f"the id {key} is used twice")
            return None
        if self._keeps_ids and type(key) is str and 0 < len(key) <= 40 and key.isprintable():
            self._ids[key] = key
            return key
        item_id = self._generate_id(prefix)
        if key is not None:
            self._ids[key] = item_id
        return item_id

    def _validate_label(self, label: str) -> bool:
        """Return whether `label` is a valid name, and if so cache it for the rest of the import."""
        if is_valid := is_valid_label_name(label):
            self._valid_labels.add(label)
        return is_valid

    def _generate_id(self, prefix: str) -> str:
        if self._keeps_ids and not self._reserved_ids:
            self._reserved_ids = {str(item.id) for item in self._iterate_items()}
        while (item_id := f"{prefix}{next(self._id_counters[prefix])}") in self._reserved_ids:
            pass
        return item_id

    def _validate_references(self, item: RawAnnotation, names: tuple[Id, ...], known_ids: dict[Id | None, str]) -> bool:
        """Return whether all `names` are in `known_ids`, and reject `item` if not."""
        for name in names:
            if name not in known_ids:
                self.reject(item, f"it refers to {name}, which is missing or was not read")
                return False
        return True

    def _build_attributes(self, item: RawAnnotation) -> Attributes:
        attributes = {
            name: value if isinstance(value, str | bool) else str(value)
            for name, value in item.attributes.items()
            if value is not None
        }
        if (assertion := attributes.get(ASSERTION)) is not None and assertion not in ASSERTIONS:
            attributes[ASSERTION] = "_".join(str(assertion).lower().split())
            if attributes[ASSERTION] not in ASSERTIONS:
                del attributes[ASSERTION]
                attributes["source_assertion"] = assertion
                cause = f"{quote_value(assertion)} is none of {', '.join(ASSERTIONS)}; it is kept as source_assertion"
                self.report.add_loss("Assertions not understood", self.get_location(item), cause)
        return attributes


def _list_span_ids(span_count: int) -> list[str]:
    return _FIRST_SPAN_IDS[:span_count] + [f"T{index + 1}" for index in range(len(_FIRST_SPAN_IDS), span_count)]
