"""Converts the usual JSON shapes of spans and relations to the native shape, and reports unread annotations."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from nlp_engine.formats.core import field_names
from nlp_engine.formats.core.field_names import find_key
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.raw_annotations import RawRelation, RawSpan
from nlp_engine.formats.core.tags import parse_tag
from nlp_engine.io.report import quote_value

UNRECOGNIZED_ANNOTATIONS = "Annotations in an unknown layout"
_RANGE_KEYS = ("span", "offsets", "offset", "range", "position", "location", "locations")
_HEAD_KEYS = ("head", "head_id", "from_id", "from", "subj", "subject", "arg1", "arg1_id", "source")
_TAIL_KEYS = ("tail", "tail_id", "to_id", "to", "obj", "object", "arg2", "arg2_id", "target", "child")
_RELATION_LABEL_KEYS = ("label", "type", "pred", "relation", "relation_type")
_BOOKKEEPING_KEY = re.compile(r"_.*|token_(start|end)|(start|end)_token|index|user|source|(created|updated)_at")
_MAX_LITERAL_CHARACTERS = 100_000
_SAMPLED_ITEM_COUNT = 500


def parse_spans(note: NoteBuilder, items: list[Any]) -> list[RawSpan]:
    """Return the spans that the JSON `items` describe, and reject the other items in `note`."""
    try:
        return msgspec.convert(items, list[RawSpan], strict=False)
    except msgspec.ValidationError:
        return note.parse_items([normalize_span(item, note.text) for item in items], RawSpan, "span")


def parse_relations(note: NoteBuilder, items: list[Any]) -> list[RawRelation]:
    """Return the relations that the JSON `items` describe, and reject the other items in `note`."""
    try:
        return msgspec.convert(items, list[RawRelation], strict=False)
    except msgspec.ValidationError:
        return note.parse_items([normalize_relation(item) for item in items], RawRelation, "relation")


def normalize_span(item: Any, text: str = "") -> Any:
    """Return `item` with the native keys of a span in `text`. An item of unknown shape is returned unchanged."""
    if isinstance(item, list | tuple):
        return _normalize_span_tuple(item, text)
    if not isinstance(item, dict):
        return item
    fields = dict(item)
    if isinstance(fields.get("value"), dict):
        fields |= fields.pop("value")
    span = _pop_offsets(fields)
    label = _pop_field(fields, field_names.SPAN_LABEL)
    label = label[0] if isinstance(label, list) and len(label) == 1 else label
    span["label"] = str(label) if type(label) is int else label or ""
    quote = _pop_field(fields, ("text", *field_names.QUOTE))
    if isinstance(quote, list) and all(isinstance(part, str) for part in quote):
        quote = " ".join(quote)
    span["text"] = quote
    return _add_remaining_fields(span, fields, RawSpan)


def _normalize_span_tuple(item: list[Any] | tuple[Any, ...], text: str) -> Any:
    """Convert `[start, end, label]`, in any order and with an optional quote, or `[quote, label]`."""
    offsets = [value for value in item if type(value) is int]
    strings = [value for value in item if isinstance(value, str)]
    if len(offsets) == 2 and strings:
        start, end = offsets
        label = next((value for value in strings if value != text[start:end]), strings[0])
        return {"start": start, "end": end, "label": label}
    if len(strings) == len(item) == 2:
        return {"text": strings[0], "label": strings[1]}
    return item


def _pop_offsets(fields: dict[str, Any]) -> dict[str, Any]:
    """Remove the offsets from a span's `fields`, and return them under their native keys."""
    if (key := find_key(fields, _RANGE_KEYS)) and isinstance(fields[key], list | dict):
        value = fields.pop(key)
        is_single_range = isinstance(value, dict) or all(type(part) is int for part in value)
        ranges = [
            _pop_range(dict(part)) if isinstance(part, dict) else part
            for part in ([value] if is_single_range else value)
        ]
        return {"fragments": ranges}
    start, end = _pop_range(fields)
    return {"start": start, "end": end}


def _pop_range(fields: dict[str, Any]) -> list[Any]:
    start, end = _pop_field(fields, field_names.START), _pop_field(fields, field_names.END)
    if end is None and type(start) is int and type(length := _pop_field(fields, ("length",))) is int:
        end = start + length
    return [start, end]


def _pop_field(fields: dict[str, Any], names: tuple[str, ...]) -> Any:
    key = find_key(fields, names)
    return None if key is None else fields.pop(key)


def normalize_relation(item: Any) -> Any:
    """Return `item` with the native keys of a relation. An item of unknown shape is returned unchanged."""
    if not isinstance(item, dict):
        return item
    fields = dict(item)
    relation = {"head": _pop_field(fields, _HEAD_KEYS), "tail": _pop_field(fields, _TAIL_KEYS)}
    relation["label"] = _pop_field(fields, _RELATION_LABEL_KEYS) or ""
    return _add_remaining_fields(relation, fields, RawRelation)


def _add_remaining_fields(
    item: dict[str, Any], fields: dict[str, Any], item_type: type[msgspec.Struct]
) -> dict[str, Any]:
    """Add the `fields` that `item_type` has to `item`. Other scalars become attributes, and the rest go to `extra`."""
    attributes, extra = {}, {}
    for key, value in fields.items():
        if _BOOKKEEPING_KEY.fullmatch(key) or value in (None, "", [], {}):
            continue
        if key in item_type.__struct_fields__:
            item.setdefault(key, value)
        elif isinstance(value, str | int | float):
            attributes[key] = value
        else:
            extra[key] = value
    if attributes and isinstance(item.get("attributes", {}), dict):
        item["attributes"] = attributes | item.get("attributes", {})
    if extra:
        item.setdefault("extra", {"jsonl": extra})
    return item


def decode_cell(cell: str) -> Any:
    """Return the list or dict that `cell` spells in JSON or as a Python literal, or else `cell` itself."""
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return msgspec.json.decode(cell)
    except msgspec.DecodeError, RecursionError:
        pass
    try:
        # The round trip through JSON leaves only JSON types and string keys.
        return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(cell[:_MAX_LITERAL_CHARACTERS])))
    except ValueError, TypeError, SyntaxError, RecursionError, MemoryError, OverflowError:
        return cell


def has_annotation_shape(value: Any, depth: int = 0) -> bool:
    """Return whether `value` contains labelled offsets or a sequence of token tags."""
    if depth > 4 or not isinstance(value, list | dict):
        return False
    if depth and _is_span(value):
        return True
    children = list(value.values() if isinstance(value, dict) else value)[:_SAMPLED_ITEM_COUNT]
    if isinstance(value, list) and all(isinstance(child, str) for child in children):
        tags = [parse_tag(child) for child in children]
        return all(tags) and any(tag and tag.label for tag in tags)
    return any(has_annotation_shape(child, depth + 1) for child in children)


def _is_span(value: list[Any] | dict[str, Any]) -> bool:
    span = normalize_span(value)
    if not isinstance(span, dict):
        return False
    has_offsets = span.get("fragments") or (type(span.get("start")) is int and type(span.get("end")) is int)
    return bool(has_offsets and (span["label"] or span.get("text")))


def report_unread_annotations(note: NoteBuilder, fields: Mapping[str, Any]) -> None:
    """Report a loss for each of `fields` that looks like annotations but is stored only as metadata of `note`."""
    for key, value in fields.items():
        if isinstance(value, list | dict) and has_annotation_shape(value):
            cause = f'{quote_value(key)} holds offsets or tags, and is kept only as metadata; rename it to "spans"'
            note.report.add_loss(UNRECOGNIZED_ANNOTATIONS, note.get_location(), cause)
