"""Previews what proposed edits would change in a note, in the form that the pages render."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import Any

from msgspec import Struct

from annotations.corpus.schema_store import check_edits
from nlp_engine.document import Annotations, Document, Relation, Span
from nlp_engine.editing.delta import Delta
from nlp_engine.editing.edits import Edit, EditSession, MergeSpan, RemoveSpan
from nlp_engine.errors import InvalidEdit, StaleEdit
from nlp_engine.schema import Schema
from nlp_engine.text.excerpts import build_excerpt
from nlp_engine.validation.finding import quote_text


class NoteExcerpt(Struct):
    """An excerpt of a note that starts at `offset`, with its current spans."""

    offset: int
    text: str
    spans: list[Span]


class PreviewState(Struct):
    """The annotations that an edit affects, before or after it.

    `relations` are descriptions; their ends are in `spans`.
    """

    spans: list[Span]
    relations: list[str]
    labels: dict[str, str]


class EditPreview(Struct, kw_only=True):
    """A range of a note in context, with a preview of its `edits`. `takes` describes what they would also remove."""

    key: str
    note: str
    note_id: int
    start: int | None
    end: int | None
    label: str
    context: NoteExcerpt
    edits: tuple[Edit, ...] = ()
    before: PreviewState | None = None
    after: PreviewState | None = None
    takes: list[str] = []


class NoteView:
    """One layer of one note, indexed so that a preview costs the same in a note of any length."""

    def __init__(self, note: Document, schema: Schema) -> None:
        self.note, self.schema = note, schema
        self.session = EditSession(note, schema)

    def compute_delta(self, edits: Sequence[Edit]) -> Delta | None:
        """Return what `edits` would change, or None if they are stale, invalid or have no effect."""
        try:
            check_edits(self.schema, edits)
            return self.session.preview(edits) or None
        except StaleEdit, InvalidEdit:
            return None

    def preview_edits(self, edits: Sequence[Edit]) -> dict[str, Any] | None:
        """Return the fields of `EditPreview` that describe `edits`, or None if they do not apply."""
        if (delta := self.compute_delta(edits)) is None:
            return None
        draft = self.session.draft
        changed_ids = {span.id for span in delta.before.spans + delta.after.spans}
        merge_targets = {edit.id: edit.into for edit in edits if isinstance(edit, MergeSpan)}
        changed_relations = () if changed_ids else delta.before.relations + delta.after.relations
        end_ids = dict.fromkeys(end for relation in changed_relations for end in (relation.head, relation.tail))
        spans = [
            draft.spans[span_id]
            for span_id in dict.fromkeys((*merge_targets.values(), *end_ids))
            if span_id not in changed_ids
        ]
        relations = [relation for pair in permutations(end_ids, 2) for relation in draft.find_relations(*pair)]
        relations = [relation for relation in relations if relation not in delta.before.relations]

        def build_side(changed: Annotations) -> PreviewState:
            descriptions = map(self.describe_relation, (*relations, *changed.relations)) if end_ids else ()
            return PreviewState(_sort_spans((*spans, *changed.spans)), list(descriptions), changed.labels)

        losses = (
            [*self._describe_lost_relations(delta, merge_targets), *_describe_lost_groups(delta, edits)]
            if changed_ids
            else []
        )
        return {
            "edits": tuple(edits),
            "before": build_side(delta.before),
            "after": build_side(delta.after),
            "takes": losses,
        }

    def build_context(self, start: int | None, end: int | None, context_length: int) -> NoteExcerpt:
        """Return `context_length` characters on each side of `start` to `end`, or the note's beginning for None."""
        offset, text = build_excerpt(
            self.note.text, [] if start is None or end is None else [(start, end)], context_length
        )
        spans = {span.id: span for span in self.session.draft.find_overlapping_spans(offset, offset + len(text))}
        return NoteExcerpt(offset, text, _sort_spans(spans.values()))

    def describe_relation(self, relation: Relation) -> str:
        spans = self.session.draft.spans
        head, tail = (
            quote_text(spans[span_id].quote(self.note.text), 40) for span_id in (relation.head, relation.tail)
        )
        return f"{relation.label}: {head} → {tail}"

    def _describe_lost_relations(self, delta: Delta, merge_targets: dict[str, str]) -> Iterator[str]:
        """Yield a description of each relation that `delta` removes.

        A relation of a merged span is not lost if the span's target in `merge_targets` gains it or already has it.
        """
        removed_ids = {relation.id for relation in delta.before.relations}
        added = {(relation.head, relation.tail, relation.label) for relation in delta.after.relations}
        for relation in delta.before.relations:
            head, tail = (merge_targets.get(span_id, span_id) for span_id in (relation.head, relation.tail))
            existing = self.session.draft.find_relations(head, tail)
            if (head, tail, relation.label) not in added and not any(
                other.label == relation.label and other.id not in removed_ids for other in existing
            ):
                yield f"the relation {self.describe_relation(relation)}"


def _sort_spans(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: (span.start, span.end, span.id))


def _describe_lost_groups(delta: Delta, edits: Sequence[Edit]) -> Iterator[str]:
    """Yield a description of each event and set that `delta` removes or shrinks. Only a span removal can do that."""
    if not any(isinstance(edit, RemoveSpan) for edit in edits):
        return
    remaining_ids = {event.id for event in delta.after.events}
    for event in delta.before.events:
        yield f"an argument of the {event.label} event" if event.id in remaining_ids else f"the {event.label} event"
    yield from (f"its place in the {group.label} set" for group in delta.before.sets)
