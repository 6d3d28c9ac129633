"""Compute the schema and the annotations that result from reverting schema changes."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from nlp_engine.document import Document
from nlp_engine.editing.delta import Delta, revert_delta
from nlp_engine.editing.label_mapping import KINDS, Kind, LabelMapping
from nlp_engine.editing.schema_history import MappingStep
from nlp_engine.schema import Schema, SpanType


def invert_steps(steps: Sequence[MappingStep], schema: Schema) -> list[MappingStep]:
    """Return the steps that undo `steps`, starting from the current `schema`.

    If another entry has taken an old name since, renaming back would merge the two. That step then renames nothing.
    """
    inverted_steps = []
    for step in reversed(steps):
        inverted_step = step.invert()
        new_names = {(kind, name) for kind in KINDS for name in inverted_step.inverse.get_names(kind)}
        if any(name in _index_entries(schema, kind) for kind, name in new_names):
            inverted_step = replace(inverted_step, mapping=LabelMapping(), inverse=LabelMapping())
        schema = inverted_step.mapping.map_schema(schema)
        inverted_steps.append(inverted_step)
    return inverted_steps


def find_shared_names(steps: Sequence[MappingStep], other_steps: Sequence[MappingStep]) -> list[str]:
    """Return the names that both sequences affect. Sequences without one can be undone in either order."""
    return sorted(name for _, name in _get_affected_names(steps) & _get_affected_names(other_steps))


def revert_schema(current: Schema, before: Schema, after: Schema) -> Schema:
    """Return `before` plus the edits that led from `after` to `current`. All three use the same names."""
    reverted = {}
    for kind in KINDS:
        entries, baseline = _index_entries(before, kind), _index_entries(after, kind)
        for name, entry in _index_entries(current, kind).items():
            if entry == baseline.get(name):
                continue
            is_changed_twice = name in entries and entries[name] != baseline.get(name)
            entries[name] = entry.merge(entries[name]) if is_changed_twice else entry
        reverted[kind] = tuple(entries.values())
    return replace(current, **reverted)


def retain_used_entries(schema: Schema, original: Schema, mapping: LabelMapping, used: Schema) -> Schema:
    """Widen the new `schema` by what annotations still use and `original` allowed before `mapping` was applied."""
    previous = mapping.map_schema(original)
    spans = _index_entries(schema, "spans")
    used_spans = _index_entries(used, "spans")
    for entry in previous.spans:
        if entry.name in used_spans:
            has_assertions = entry.takes_assertion and used_spans[entry.name].takes_assertion
            attributes = tuple(item for item in entry.attributes if item.name in used.get_attribute_types(entry.name))
            retained = SpanType(entry.name, takes_assertion=has_assertions, attributes=attributes)
            spans[entry.name] = spans.get(entry.name, entry).merge(retained)

    relations = _index_entries(schema, "relations")
    # A type that `mapping` left without pairs survives if relations outside those pairs still use it.
    orphaned_relations = {r.name: r for r in original.relations if r.name not in mapping.relations}
    previous_relations = orphaned_relations | _index_entries(previous, "relations")
    for usage in used.relations:
        previous_relation = previous_relations.get(usage.name)
        pairs = tuple(pair for pair in usage.pairs if all(label in spans for label in pair))
        if not previous_relation or not pairs:
            continue
        if usage.name not in relations:
            relations[usage.name] = replace(previous_relation, pairs=pairs if previous_relation.pairs else ())
        elif pairs := tuple(pair for pair in pairs if previous_relation.allows(*pair)):
            relations[usage.name] = relations[usage.name].merge(replace(usage, pairs=pairs))

    labels = _index_entries(schema, "labels")
    used_labels = _index_entries(used, "labels")
    for label in previous.labels:
        if label.name in used_labels:
            values = tuple(value for value in label.values if value in used_labels[label.name].values)
            labels[label.name] = labels.get(label.name, label).merge(replace(label, values=values))

    return replace(
        schema, spans=tuple(spans.values()), relations=tuple(relations.values()), labels=tuple(labels.values())
    )


def revert_mapped_document(document: Document, delta: Delta, mapping: LabelMapping) -> Document:
    """Apply `mapping`, the inverse of a schema change, and revert whatever else the change's `delta` did.

    Raise `StaleEdit` if a later edit depends on the change.
    """
    # A document label that `mapping` merges into one that the change left alone has nothing to revert.
    untouched_names = document.labels.keys() - delta.before.labels.keys() - delta.after.labels.keys()
    after_labels = {
        name: value
        for name, value in delta.after.labels.items()
        if mapping.map_name("labels", name) not in untouched_names
    }
    mapped_after = mapping.map_delta(replace(delta, after=replace(delta.after, labels=after_labels))).after
    document = mapping.map_document(document)
    if mapped_after == delta.before:
        return document
    return revert_delta(document, replace(delta, after=mapped_after))


def _index_entries(schema: Schema, kind: Kind) -> dict[str, Any]:
    return {entry.name: entry for entry in getattr(schema, kind)}


def _get_affected_names(steps: Sequence[MappingStep]) -> set[tuple[Kind, str]]:
    return {
        (kind, name)
        for step in steps
        for mapping in (step.mapping, step.inverse)
        for kind in KINDS
        for pair in mapping.get_names(kind).items()
        for name in pair
        if name is not None
    }
