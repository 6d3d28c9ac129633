"""A mutable copy of a document's annotations that maintains referential integrity."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import Any

from msgspec.structs import replace

from nlp_engine.document import TASKS, Annotations, Document, Event, Range, Relation, Span, SpanSet

_ID_NUMBER = re.compile(r"[0-9]{1,9}$", re.MULTILINE)
ITEM_KINDS = ("spans", "relations", "events", "sets")
_MAX_SCAN_COUNT = 8  # lookups that scan all spans, which costs a tenth of building their index
_MIN_BIN_BITS = 5  # the smallest bins of the overlap index are 32 code points wide

# IDs by key, in insertion order. An index is append-only, so each lookup verifies its candidates.
type _Index[K] = defaultdict[K, dict[str, None]]


class AnnotationBuilder:
    """Editable annotations. Each operation costs time in proportion to the items that it affects.

    The dicts can be read freely. Write through the `put_*` methods, which maintain the indexes and the journal.
    Outside a transaction, a direct write is also safe if it deletes an item or keeps its offsets and references.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self.text = document.text
        self.spans = {span.id: span for span in document.spans}
        self.relations = {relation.id: relation for relation in document.relations}
        self.events = {event.id: event for event in document.events}
        self.sets = {group.id: group for group in document.sets}
        self.labels = dict(document.labels)
        self.done = set(document.done)
        self._allocated_id_count = 0
        self._range_lookup_count = 0
        self._journal: list[tuple[dict[str, Any], str, Any]] | None = None  # (table, key, previous value or None)
        self._is_reordered = False

    def finish(self) -> Document:
        """Return the edited annotations as an immutable document."""
        tables: dict[str, Any] = {}
        for kind in ITEM_KINDS:
            table = getattr(self, kind)
            if self._is_reordered:
                table = {item.id: table[item.id] for item in getattr(self._document, kind) if item.id in table} | table
            tables[kind] = tuple(table.values())
        done = tuple(task for task in TASKS if task in self.done)
        # An ID that is still in use cannot be reissued, so the IDs need to be parsed only if their number has changed.
        has_same_counts = all(len(tables[kind]) == len(getattr(self._document, kind)) for kind in ITEM_KINDS)
        last_id = self._document.last_id
        if self._allocated_id_count or not (last_id and has_same_counts):
            last_id = self._initial_last_id + self._allocated_id_count
        return replace(self._document, **tables, labels=self.labels, done=done, last_id=last_id)

    @contextmanager
    def transaction(self, *, commit: bool = True) -> Iterator[None]:
        """Roll back the block's changes if it raises an exception, or unless `commit`. Transactions do not nest."""
        journal = self._journal = []
        done, id_count, is_committed = set(self.done), self._allocated_id_count, False
        try:
            yield
            is_committed = commit
        finally:
            self._journal = None
            if not is_committed:
                for table, key, previous in reversed(journal):
                    self._is_reordered |= key not in table
                    self._write(table, key, previous)
                self.done, self._allocated_id_count = done, id_count

    def get_changes(self) -> tuple[Annotations, Annotations]:
        """Return the items and labels that the open transaction has changed: as they were, and as they are."""
        before: dict[str, Any] = {}
        after: dict[str, Any] = {}
        for kind in (*ITEM_KINDS, "labels"):
            table = getattr(self, kind)
            originals: dict[str, Any] = {}
            for written_table, key, previous in self._journal or ():
                if written_table is table:
                    originals.setdefault(key, previous)
            keys = [key for key, original in originals.items() if original != table.get(key)]
            for side, values in ((before, originals), (after, table)):
                items = {key: values[key] for key in keys if values.get(key) is not None}
                side[kind] = items if kind == "labels" else tuple(items.values())
        return Annotations(**before), Annotations(**after)

    def allocate_id(self, prefix: str) -> str:
        """Return an unused ID that starts with `prefix`."""
        self._allocated_id_count += 1
        return f"{prefix}{self._initial_last_id + self._allocated_id_count}"

    def set_label(self, name: str, value: str | None) -> None:
        self._write(self.labels, name, value)

    def put_span(self, span: Span) -> None:
        self._write(self.spans, span.id, span)

    def put_relation(self, relation: Relation) -> None:
        self._write(self.relations, relation.id, relation)

    def put_event(self, event: Event) -> None:
        self._write(self.events, event.id, event)

    def remove_relation(self, relation_id: str) -> None:
        self._write(self.relations, relation_id, None)

    def find_spans(self, start: int, end: int) -> list[Span]:
        """Return the spans with exactly these offsets."""
        self._range_lookup_count += 1
        if self._range_lookup_count <= _MAX_SCAN_COUNT:
            return [span for span in self.spans.values() if span.start == start and span.end == end]
        candidates = (self.spans.get(key) for key in self._spans_by_range.get((start, end), ()))
        return [span for span in candidates if span and (span.start, span.end) == (start, end)]

    def find_overlapping_spans(self, start: int, end: int) -> Iterator[Span]:
        start, end = max(start, 0), min(end, len(self.text))
        for bits, bins in self._span_bins.items():
            for bin_index in range((start >> bits) - 1, (end >> bits) + 1):
                candidates = (self.spans.get(key) for key in bins.get(bin_index, ()))
                yield from (span for span in candidates if span and span.overlaps(start, end))

    def find_relations(self, head: str, tail: str) -> list[Relation]:
        candidates = (self.relations.get(key) for key in self._relations_by_ends.get((head, tail), ()))
        return [relation for relation in candidates if relation and (relation.head, relation.tail) == (head, tail)]

    def find_referrers[T: (Relation, Event, SpanSet)](self, table: dict[str, T], item_id: str) -> list[T]:
        """Return the items of `table` that refer to the span or event `item_id`."""
        candidates = (table.get(key) for key in self._referrers.get(item_id, ())) if table else ()
        return [item for item in candidates if item and item_id in _get_references(item)]

    def remove_span(self, span_id: str) -> None:
        """Remove a span with its relations and the events that it triggers, and every mention of those."""
        self._write(self.spans, span_id, None)
        for relation in self.find_referrers(self.relations, span_id):
            self.remove_relation(relation.id)
        event_ids = [event.id for event in self.find_referrers(self.events, span_id) if event.trigger == span_id]
        for event_id in event_ids:
            self._write(self.events, event_id, None)
        for removed_id in (span_id, *event_ids):
            for event in self.find_referrers(self.events, removed_id):
                self.put_event(replace(event, arguments=tuple(a for a in event.arguments if a[1] != removed_id)))
            for group in self.find_referrers(self.sets, removed_id):
                self._set_members(group, [member for member in group.members if member != removed_id])

    def merge_span(self, span_id: str, into: str) -> None:
        """Remove the span `span_id`, and redirect all references to it to the span `into`."""

        def redirect(item_id: str) -> str:
            return into if item_id == span_id else item_id

        span, target = self.spans[span_id], self.spans[into]
        self._write(self.spans, span_id, None)
        self.put_span(
            replace(
                target,
                attributes=span.attributes | target.attributes,
                links=tuple(dict.fromkeys(target.links + span.links)),
                remarks=tuple(dict.fromkeys(target.remarks + span.remarks)),
            )
        )
        for relation in self.find_referrers(self.relations, span_id):
            head, tail = redirect(relation.head), redirect(relation.tail)
            if head == tail or any(other.label == relation.label for other in self.find_relations(head, tail)):
                self.remove_relation(relation.id)
            else:
                self.put_relation(replace(relation, head=head, tail=tail))
        for event in self.find_referrers(self.events, span_id):
            arguments = tuple((role, redirect(item_id)) for role, item_id in event.arguments)
            self.put_event(replace(event, trigger=redirect(event.trigger), arguments=arguments))
        for group in self.find_referrers(self.sets, span_id):
            self._set_members(group, list(dict.fromkeys(map(redirect, group.members))))

    def find_dangling_references(self) -> Iterator[tuple[str, str]]:
        """Yield (item ID, missing ID) for each dangling reference."""
        for relation in self.relations.values():
            yield from ((relation.id, end) for end in (relation.head, relation.tail) if end not in self.spans)
        for event in self.events.values():
            if event.trigger not in self.spans:
                yield event.id, event.trigger
        references = chain(
            ((event.id, name) for event in self.events.values() for _, name in event.arguments),
            ((group.id, name) for group in self.sets.values() for name in group.members),
        )
        yield from ((owner, name) for owner, name in references if name not in self.spans and name not in self.events)

    def _set_members(self, group: SpanSet, members: list[str]) -> None:
        self._write(self.sets, group.id, replace(group, members=tuple(members)) if len(members) > 1 else None)

    def _write(self, table: dict[str, Any], key: str, value: Any) -> None:
        """Set `table[key]`, or delete it if `value` is None."""
        if self._journal is not None:
            self._journal.append((table, key, table.get(key)))
        if value is None:
            table.pop(key, None)
            return
        table[key] = value
        built = vars(self)  # holds each cached property that has been computed
        if isinstance(value, Span):
            if "_spans_by_range" in built:
                self._spans_by_range[value.start, value.end][key] = None
            if "_span_bins" in built:
                _add_to_bins(self._span_bins, value)
        elif not isinstance(value, str):
            if "_referrers" in built:
                _add_references(self._referrers, value)
            if "_relations_by_ends" in built and isinstance(value, Relation):
                self._relations_by_ends[value.head, value.tail][key] = None

    @cached_property
    def _spans_by_range(self) -> _Index[Range]:
        index: _Index[Range] = defaultdict(dict)
        for span in self.spans.values():
            index[span.start, span.end][span.id] = None
        return index

    @cached_property
    def _span_bins(self) -> dict[int, _Index[int]]:
        """By log2 of the bin width: the spans that start in each bin and are no longer than that width."""
        levels: dict[int, _Index[int]] = {}
        for span in self.spans.values():
            _add_to_bins(levels, span)
        return levels

    @cached_property
    def _relations_by_ends(self) -> _Index[tuple[str, str]]:
        index: _Index[tuple[str, str]] = defaultdict(dict)
        for relation in self.relations.values():
            index[relation.head, relation.tail][relation.id] = None
        return index

    @cached_property
    def _referrers(self) -> _Index[str]:
        index: _Index[str] = defaultdict(dict)
        for table in (self.relations, self.events, self.sets):
            for item in table.values():
                _add_references(index, item)
        return index

    @cached_property
    def _initial_last_id(self) -> int:
        ids = "\n".join([item.id for kind in ITEM_KINDS for item in getattr(self._document, kind)])
        return max([self._document.last_id, *map(int, _ID_NUMBER.findall(ids))])


def _get_references(item: Relation | Event | SpanSet) -> tuple[str, ...]:
    if isinstance(item, Relation):
        return item.head, item.tail
    return (item.trigger, *(item_id for _, item_id in item.arguments)) if isinstance(item, Event) else item.members


def _add_references(index: _Index[str], item: Relation | Event | SpanSet) -> None:
    for item_id in _get_references(item):
        index[item_id][item.id] = None


def _add_to_bins(levels: dict[int, _Index[int]], span: Span) -> None:
    bits = max((span.end - span.start).bit_length(), _MIN_BIN_BITS)
    levels.setdefault(bits, defaultdict(dict))[span.start >> bits][span.id] = None
