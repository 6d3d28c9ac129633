"""A reversible record of one change to a note's annotations."""

from itertools import islice, zip_longest
from typing import Any

from msgspec.structs import replace

from nlp_engine.document import (
    ASSERTION,
    DEFAULT_ASSERTION,
    Annotations,
    Document,
    FrozenStruct,
    Span,
    get_attribute_task,
)
from nlp_engine.editing.builder import ITEM_KINDS, AnnotationBuilder
from nlp_engine.errors import StaleEdit
from nlp_engine.schema import Schema


class Delta(FrozenStruct, frozen=True):
    """The items that differ: one only in `before` was removed, and one only in `after` was added."""

    before: Annotations
    after: Annotations
    twins: tuple[str, ...] = ()  # untouched spans that already duplicated one in `before`
    indexes: dict[str, int] = {}  # by ID: the index that each removed item had in its list

    def __bool__(self) -> bool:
        return self.before != self.after


def compute_delta(before: Annotations, after: Annotations) -> Delta:
    """Return the delta that leads from `before` to `after`."""
    old, new = _subtract_annotations(before, after), _subtract_annotations(after, before)
    ids, starts = {span.id for span in old.spans}, {span.start for span in old.spans}
    neighbours = [span for span in before.spans if span.start in starts and span.id not in ids]
    keys = {span.key for span in old.spans} if neighbours else ()
    duplicate_ids = tuple(span.id for span in neighbours if span.key in keys)
    indexes: dict[str, int] = {}
    for kind in ITEM_KINDS:
        if removed_ids := {item.id for item in getattr(old, kind)} - {item.id for item in getattr(new, kind)}:
            indexes |= {item.id: index for index, item in enumerate(getattr(before, kind)) if item.id in removed_ids}
    return Delta(old, new, duplicate_ids, indexes)


def revert_delta(document: Document, delta: Delta, schema: Schema | None = None) -> Document:
    """Return `document` without the change `delta`. Raise `StaleEdit` if a later change depends on it.

    `schema` gives the defaults of attributes. Without it, only the assertion has one.
    """
    draft = AnnotationBuilder(document)
    for kind in ITEM_KINDS:
        items: dict[str, Any] = getattr(draft, kind)
        before = {item.id: item for item in getattr(delta.before, kind)}
        after = {item.id: item for item in getattr(delta.after, kind)}
        for key in before | after:
            states = items.get(key), before.get(key), after.get(key)
            restored = _revert_span(key, delta, schema, *states) if kind == "spans" else _revert_value(key, *states)
            if restored is None:
                items.pop(key, None)
            else:
                items[key] = restored
        if indexes := {key: delta.indexes[key] for key in before if key in delta.indexes and key in items}:
            setattr(draft, kind, _move_to_indexes(items, indexes))
    for name in delta.before.labels | delta.after.labels:
        old, new = delta.before.labels.get(name), delta.after.labels.get(name)
        draft.set_label(name, _revert_value(f"The label {name}", draft.labels.get(name), old, new))
    draft.done = draft.done.difference(delta.after.done).union(delta.before.done)
    for owner, missing in draft.find_dangling_references():
        raise StaleEdit(f"{owner} needs {missing}, so this cannot be undone without losing later work.")
    _check_no_new_duplicates(draft, delta)
    return draft.finish()


def _subtract_annotations(annotations: Annotations, other: Annotations) -> Annotations:
    """Return the items of `annotations` that `other` lacks or holds with different values."""
    changed: dict[str, Any] = {}
    for kind in ITEM_KINDS:
        items, other_items = getattr(annotations, kind), getattr(other, kind)
        if not items:
            continue
        # An edit leaves most items at their indexes, and ids are unique.
        moved = [(item, other_item) for item, other_item in zip_longest(items, other_items) if item is not other_item]
        others = {item.id: item for _, item in moved if item is not None}
        changed[kind] = tuple(item for item, _ in moved if item is not None and others.get(item.id) != item)
    return Annotations(
        **changed,
        labels={name: value for name, value in annotations.labels.items() if other.labels.get(name) != value},
        done=tuple(task for task in annotations.done if task not in other.done),
    )


def _move_to_indexes(items: dict[str, Any], indexes: dict[str, int]) -> dict[str, Any]:
    """Return `items` with each key of `indexes` at its index, or last if the list has become shorter."""
    other_keys = (key for key in items if key not in indexes)
    keys: list[str] = []
    for key in sorted(indexes, key=indexes.__getitem__):
        keys += [*islice(other_keys, max(indexes[key] - len(keys), 0)), key]
    return {key: items[key] for key in (*keys, *other_keys)}


def _revert_span(
    span_id: str, delta: Delta, schema: Schema | None, current: Span | None, old: Span | None, new: Span | None
) -> Any:
    """Revert one span. A default that was stored on completion never conflicts with another edit."""
    if new is None:
        return _revert_value(span_id, current, old, new)
    defaults = schema.get_default_attributes(new.label) if schema else {ASSERTION: DEFAULT_ASSERTION}
    for name, default in defaults.items():
        has_default = current is not None and current.attributes.get(name) == default
        is_stored_by_delta = (
            old is not None
            and get_attribute_task(name) in delta.after.done
            and name not in old.attributes
            and new.attributes.get(name) == default
        )
        if is_stored_by_delta and not has_default:
            new = new.replace_attribute(name, None)
        elif current and has_default and name not in new.attributes and (old is None or old.label != new.label):
            current = current.replace_attribute(name, None)
    return _revert_value(span_id, current, old, new)


def _revert_remarks(current: Span, old: Span, new: Span) -> tuple[str, ...]:
    """Revert the comments that changed from `old` to `new`, and keep those added to or removed from `current`."""
    if current.remarks == new.remarks:
        return old.remarks
    added = set(new.remarks).difference(old.remarks)
    removed = [remark for remark in old.remarks if remark not in new.remarks and remark not in current.remarks]
    return *(remark for remark in current.remarks if remark not in added), *removed


def _revert_value(name: str, current: Any, old: Any, new: Any) -> Any:
    """Return `current` with the change from `old` to `new` reverted, field by field if it has changed since."""
    if old == new:
        return current
    if current in (old, new):
        return old
    if all(isinstance(value, FrozenStruct) for value in (current, old, new)):
        if isinstance(current, Span) and old.ranges != new.ranges and current.ranges != new.ranges:
            raise StaleEdit(f"{name} has been resized since.")
        fields = current.__struct_fields__
        if isinstance(current, Span):
            current, fields = (
                replace(current, remarks=_revert_remarks(current, old, new)),
                [field for field in fields if field != "remarks"],
            )
        return replace(
            current,
            **{
                field: _revert_value(name, *(getattr(state, field) for state in (current, old, new)))
                for field in fields
            },
        )
    if all(isinstance(value, dict) for value in (current, old, new)):
        merged = {key: _revert_value(name, current.get(key), old.get(key), new.get(key)) for key in current | old}
        return {key: value for key, value in merged.items() if value is not None}
    raise StaleEdit(f"{name} has been changed since.")


def _check_no_new_duplicates(draft: AnnotationBuilder, delta: Delta) -> None:
    """Raise `StaleEdit` if a span that `delta` restores duplicates one that was added to `draft` later."""
    restored = {draft.spans[span.id].key for span in delta.before.spans if span.id in draft.spans}
    known_ids = {span.id for span in delta.before.spans}.union(delta.twins)
    for span in draft.spans.values():
        if span.id not in known_ids and span.key in restored:
            raise StaleEdit(f"{span.start}-{span.end} has been labelled {span.label} again since.")
