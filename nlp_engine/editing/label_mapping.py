"""Apply renames, merges and deletions of schema entries to documents, edits, deltas and schemas."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

from msgspec.structs import replace

from nlp_engine.document import Annotations, Document, FrozenStruct
from nlp_engine.editing import edits as edit_types
from nlp_engine.editing.attribute_checks import restrict_attributes
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.editing.delta import Delta
from nlp_engine.schema import DocumentLabel, RelationType, Schema, SpanType

Kind = Literal["spans", "relations", "labels"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# The value that survives where two merged document labels disagree. `neither` leaves the label unknown.
ConflictPolicy = Literal["target", "source", "neither"]

# By edit type: the kind of schema entry that it names, and the fields that hold such a name.
_NAME_FIELDS: dict[type, tuple[Kind, tuple[str, ...]]] = {
    edit_types.AddSpan: ("spans", ("label",)),
    edit_types.RelabelSpan: ("spans", ("label",)),
    edit_types.AddRelation: ("relations", ("label",)),
    edit_types.RemoveRelation: ("relations", ("was",)),
    edit_types.RelabelRelation: ("relations", ("label", "was")),
    edit_types.SetLabel: ("labels", ("name",)),
}


class LabelMapping(FrozenStruct, frozen=True):
    """Old name to new name, for each kind of schema entry. None is a deletion, and an absent name is unchanged.

    All entries apply simultaneously, so two names can be swapped. Names with the same result are merged.
    """

    spans: dict[str, str | None] = {}
    relations: dict[str, str | None] = {}
    labels: dict[str, str | None] = {}

    def __bool__(self) -> bool:
        return bool(self.spans or self.relations or self.labels)

    def get_names(self, kind: Kind) -> dict[str, str | None]:
        return {"spans": self.spans, "relations": self.relations, "labels": self.labels}[kind]

    def map_name(self, kind: Kind, name: str) -> str | None:
        return self.get_names(kind).get(name, name)

    def compose(self, later: LabelMapping) -> LabelMapping:
        """Return the mapping that applies this one and then `later`."""
        composed = {}
        for kind in KINDS:
            names = dict(later.get_names(kind))
            for old, new in self.get_names(kind).items():
                names[old] = None if new is None else later.map_name(kind, new)
            composed[kind] = {old: new for old, new in names.items() if old != new}
        return LabelMapping(**composed)

    def map_document(self, document: Document, on_conflict: ConflictPolicy = "target") -> Document:
        """Rename the annotations of `document`. Items that a merge makes identical become one."""
        if not self:
            return document
        draft = AnnotationBuilder(document)
        self._map_spans(draft)
        self._map_relations(draft)
        return replace(draft.finish(), **self._map_document_labels(document, on_conflict))

    def map_edits(self, edits: Iterable[edit_types.Edit]) -> tuple[edit_types.Edit, ...] | None:
        """Return `edits` with the new names, or None if one of them names a deleted entry."""
        mapped_edits = []
        for edit in edits:
            changes: dict[str, Any] = {}
            for field in edit.__struct_fields__:
                if isinstance(shape := getattr(edit, field), edit_types.Shape):
                    label = self.map_name("spans", shape.label)
                    changes[field] = None if label is None else replace(shape, label=label)
            kind, name_fields = _NAME_FIELDS.get(type(edit), ("spans", ()))
            for field in name_fields:
                if isinstance(name := getattr(edit, field), str):
                    changes[field] = self.map_name(kind, name)
            if None in changes.values():
                return None
            mapped_edits.append(replace(edit, **changes))
        return tuple(mapped_edits)

    def map_delta(self, delta: Delta) -> Delta:
        """Return `delta` with the new names, so that a change made before the mapping can still be reverted."""
        if not self:
            return delta
        return replace(delta, before=self._map_delta_side(delta.before), after=self._map_delta_side(delta.after))

    def map_schema(self, schema: Schema) -> Schema:
        """Rename the entries of `schema`. A merged entry allows all that its sources allowed.

        A relation type that loses its last pair is removed, because an empty list of pairs would allow any two spans.
        """
        relations = []
        for relation in schema.relations:
            pairs = [(self.map_name("spans", head), self.map_name("spans", tail)) for head, tail in relation.pairs]
            remaining_pairs = tuple(dict.fromkeys((head, tail) for head, tail in pairs if head and tail))
            if remaining_pairs or not pairs:
                relations.append(replace(relation, pairs=remaining_pairs))
        return replace(
            schema,
            spans=_map_entries(schema.spans, self.spans),
            relations=_map_entries(relations, self.relations),
            labels=_map_entries(schema.labels, self.labels),
        )

    def _map_spans(self, draft: AnnotationBuilder) -> None:
        mapped_spans = [span for span in draft.spans.values() if span.label in self.spans]
        if mapped_spans:
            # By (ranges, new label): the surviving span's ID and its old label.
            unmapped_targets = set(self.spans.values()).difference(self.spans)
            survivors = {s.key: (s.id, s.label) for s in draft.spans.values() if s.label in unmapped_targets}
            for span in mapped_spans:
                if (label := self.spans[span.label]) is None:
                    draft.remove_span(span.id)
                    continue
                survivor_id, survivor_label = survivors.setdefault((span.ranges, label), (span.id, span.label))
                if survivor_label == span.label:
                    draft.spans[span.id] = replace(span, label=label)
                else:
                    draft.merge_span(span.id, survivor_id)
        for event in draft.events.values():
            if label := self.spans.get(event.label):
                draft.events[event.id] = replace(event, label=label)

    def _map_relations(self, draft: AnnotationBuilder) -> None:
        relations = list(draft.relations.values()) if self.relations else []
        source_labels = {(r.head, r.tail, r.label): r.label for r in relations if r.label not in self.relations}
        for relation in relations:
            label = self.map_name("relations", relation.label)
            if label == relation.label:
                continue
            if (
                label
                and source_labels.setdefault((relation.head, relation.tail, label), relation.label) == relation.label
            ):
                draft.relations[relation.id] = replace(relation, label=label)
            else:
                del draft.relations[relation.id]

    def _map_document_labels(self, annotations: Annotations, on_conflict: ConflictPolicy) -> dict[str, Any]:
        """Return the `labels` and `evidence` fields of `annotations`, with the new names."""
        sources: dict[str, list[str]] = {}
        for name in annotations.labels:
            if (new_name := self.map_name("labels", name)) is not None:
                sources.setdefault(new_name, []).append(name)
        labels, evidence = {}, {}
        for new_name, names in sources.items():
            if on_conflict == "neither" and len({annotations.labels[name] for name in names}) > 1:
                continue
            names.sort(key=lambda name: name in self.labels, reverse=on_conflict == "source")
            labels[new_name] = annotations.labels[names[0]]
            if names[0] in annotations.evidence:
                evidence[new_name] = annotations.evidence[names[0]]
        return {"labels": labels, "evidence": evidence}

    def _map_delta_side(self, side: Annotations) -> Annotations:
        deleted_ids = {span.id for span in side.spans if self.map_name("spans", span.label) is None}
        return replace(
            side,
            spans=tuple(
                replace(span, label=label) for span in side.spans if (label := self.map_name("spans", span.label))
            ),
            relations=tuple(
                replace(relation, label=label)
                for relation in side.relations
                if (label := self.map_name("relations", relation.label))
                and deleted_ids.isdisjoint((relation.head, relation.tail))
            ),
            events=tuple(
                replace(event, label=self.map_name("spans", event.label) or event.label)
                for event in side.events
                if event.trigger not in deleted_ids
            ),
            **self._map_document_labels(side, "target"),
        )


def restrict_to_schema(document: Document, schema: Schema) -> Document:
    """Remove the spans, attributes, relations and document label values of `document` that `schema` does not allow."""
    span_labels = set(schema.span_labels)
    unknown_labels = dict.fromkeys(span.label for span in document.spans if span.label not in span_labels)
    document = restrict_attributes(LabelMapping(spans=unknown_labels).map_document(document), schema)
    label_by_id = {span.id: span.label for span in document.spans}
    relation_types = {entry.name: entry for entry in schema.relations}
    allowed_values = {entry.name: entry.values for entry in schema.labels}
    relations = tuple(
        relation
        for relation in document.relations
        if relation.label in relation_types
        and relation_types[relation.label].allows(label_by_id[relation.head], label_by_id[relation.tail])
    )
    labels = {name: value for name, value in document.labels.items() if value in allowed_values.get(name, ())}
    evidence = {name: item for name, item in document.evidence.items() if name in labels}
    return replace(document, relations=relations, labels=labels, evidence=evidence)


def _map_entries[T: (SpanType, RelationType, DocumentLabel)](
    entries: Iterable[T], names: Mapping[str, str | None]
) -> tuple[T, ...]:
    """Rename `entries`. The target of a merge keeps its position and its own settings."""
    entries = list(entries)
    unchanged_names = {entry.name for entry in entries if entry.name not in names}
    mapped_entries: dict[str, T] = {}
    merge_sources: list[tuple[str, T]] = []
    for entry in entries:
        name = names.get(entry.name, entry.name)
        if name is None:
            continue
        if entry.name in names and (name in unchanged_names or name in mapped_entries):
            merge_sources.append((name, entry))
        else:
            mapped_entries[name] = entry.rename(name) if isinstance(entry, SpanType) else replace(entry, name=name)
    for name, source in merge_sources:
        mapped_entries[name] = mapped_entries[name].merge(source)
    return tuple(mapped_entries.values())
