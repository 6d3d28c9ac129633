"""Converts other projects' JSON records to native ones: generic keys, tagged tokens, spaCy and PubAnnotation."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from nlp_engine.formats.core import field_names
from nlp_engine.formats.core.field_names import find_key
from nlp_engine.formats.core.json_annotations import has_annotation_shape, normalize_span
from nlp_engine.formats.core.label_values import has_label_name
from nlp_engine.formats.core.raw_annotations import Id, RawSpan
from nlp_engine.formats.core.tags import OUTSIDE, Tag, TagDecoder, parse_tag
from nlp_engine.io.report import quote_value

Record = dict[str, Any]
_TAG_KEYS = ("ner_tags", "ner", "ner_labels", "bio_tags", "iob_tags", "bio", "iob", "tags", "labels", "label")
CHOICES_KEY = "\0choices"  # no storable metadata has this key
_FRAGMENT_RELATION = "_lexicallyChainedTo"


class _SpacyToken(Struct):
    orth: str
    ner: str = "-"  # unknown
    space: str | bool = " "


class _SpacySentence(Struct):
    tokens: list[_SpacyToken] = []


class _SpacyParagraph(Struct):
    raw: str | None = None
    sentences: list[_SpacySentence] = []
    entities: list[Any] = []
    cats: list[dict[str, Any]] = []


class _Statement(Struct):
    """A PubAnnotation relation, attribute or modification."""

    pred: str
    obj: str | bool | int | float
    subj: Id | None = None


def iter_note_records(value: Any) -> Iterator[Any]:
    """Yield the record of each note in `value`, which may be one note or a container of several."""
    if _is_spacy_pair(value):
        yield value[1] | {"text": value[0]}
    elif not isinstance(value, dict) or "text" in value:
        yield value
    elif isinstance(value.get("paragraphs"), list):
        paragraphs = msgspec.convert(value["paragraphs"], list[_SpacyParagraph])
        for number, paragraph in enumerate(paragraphs, 1):
            name = value.get("id") if len(paragraphs) == 1 or "id" not in value else f"{value['id']}-{number}"
            yield _convert_spacy_paragraph(paragraph) | {"id": name}
    elif find_key(value, field_names.NAME) is None and (records := _find_note_list(value)):
        for record in filter(None, records):
            yield record[1] | {"text": record[0]} if _is_spacy_pair(record) else record
    elif value and all(isinstance(record, dict) and "text" in record for record in value.values()):
        yield from ({"name": name} | record for name, record in value.items())
    else:
        yield value


def _is_spacy_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict)


def _find_note_list(container: Record) -> list[Any] | None:
    """Return the first list in `container` whose items are notes."""
    for items in container.values():
        first = next(filter(None, items), None) if isinstance(items, list) else None
        if _is_spacy_pair(first) or (isinstance(first, dict) and find_key(first, (*field_names.TEXT, "tokens"))):
            return items
    return None


def _convert_spacy_paragraph(paragraph: _SpacyParagraph) -> Record:
    tokens = [token for sentence in paragraph.sentences for token in sentence.tokens]
    text = paragraph.raw or "".join(token.orth + " " * bool(token.space) for token in tokens).removesuffix(" ")
    record: Record = {"text": text, "cats": {str(cat.get("label")): cat.get("value") for cat in paragraph.cats}}
    if paragraph.entities:
        return record | {"spans": paragraph.entities}
    unknown_count = sum(token.ner in ("-", "") for token in tokens)
    if unknown_count < len(tokens):
        record["tokens"] = [token.orth for token in tokens]
        record["ner_tags"] = ["O" if token.ner in ("-", "") else token.ner for token in tokens]
        if unknown_count:
            record["done"] = []
    return record


def normalize_record(raw_record: Record, get_tag_names: Callable[[], Sequence[str]]) -> tuple[Record, list[str]]:
    """Return `raw_record` with native keys, and the causes of any annotations that cannot be converted.

    `get_tag_names` returns the names of numeric token tags. Unrecognized keys are preserved.
    """
    record = dict(raw_record)
    if record.get("name") is None and record.get("id") is None:
        _rename_key(record, (*field_names.NAME[1:], "sourceid"), "name", str | int)
    if "text" not in record:
        _rename_key(record, field_names.TEXT, "text", str)
    errors = _convert_tokens(record, get_tag_names)
    _convert_spans(record)
    if "denotations" in raw_record:
        _convert_pubannotation(record)
    _convert_labels(record)
    return record, errors


def _rename_key(record: Record, names: tuple[str, ...], native_key: str, value_type: Any) -> None:
    if key := find_key((key for key, value in record.items() if isinstance(value, value_type)), names):
        record[native_key] = record.pop(key)


def _is_list_of(value: Any, item_type: type) -> bool:
    return isinstance(value, list) and all(type(item) is item_type for item in value)


def _convert_tokens(record: Record, get_tag_names: Callable[[], Sequence[str]]) -> list[str]:
    """Replace the tokens and tags of `record` with its text and spans. Return the causes of failure."""
    token_key = find_key((key for key, value in record.items() if value and _is_list_of(value, str)), field_names.TOKEN)
    if token_key is None:
        if _is_list_of(record.get("tokens"), dict) and "text" in record:
            del record["tokens"]
        return []
    tokens = record.pop(token_key)
    has_text = isinstance(record.get("text"), str)
    text = record["text"] = record["text"] if has_text else " ".join(tokens)
    ranges = _locate_tokens(text, tokens)
    tag_lists = {key: value for key, value in record.items() if _is_list_of(value, str) or _is_list_of(value, int)}
    tag_key = next(
        (key for key, tags in tag_lists.items() if "ner" in key.lower() and has_annotation_shape(tags)), None
    )
    tag_key = tag_key or find_key((key for key, tags in tag_lists.items() if tags), _TAG_KEYS)
    if tag_key is None:
        if not has_text:
            _convert_token_spans(record, ranges)
        return []
    tags = record[tag_key]
    if type(tags[0]) is int:
        names = get_tag_names() or ["O"]
        if not all(0 <= index < len(names) for index in tags):
            record[f"{tag_key}_numbers"] = record.pop(tag_key)
            return [f"its {quote_value(tag_key)} are numbers; save their names, or add dataset_info.json"]
        tags = [names[index] for index in tags]
    del record[tag_key]
    if len(tags) != len(tokens):
        return [f"it has {len(tokens)} tokens and {len(tags)} tags"]
    if len(ranges) < len(tokens):
        return [f"its token {quote_value(tokens[len(ranges)])} is not in its text"]
    if not has_annotation_shape([record.get("spans")]):
        record["spans"] = _decode_tags(tags, ranges)
    return []


def _locate_tokens(text: str, tokens: list[str]) -> list[tuple[int, int]]:
    """Return the range of each of `tokens` in `text`, up to the first that is not found."""
    ranges, end = [], 0
    for token in tokens:
        if (start := text.find(token, end)) < 0:
            break
        end = start + len(token)
        ranges.append((start, end))
    return ranges


def _decode_tags(tags: list[str], ranges: list[tuple[int, int]]) -> list[RawSpan]:
    """Return the spans of `tags`. A tag without a prefix is a label, as in the IO scheme."""
    decoder = TagDecoder()
    for tag, (start, end) in zip(tags, ranges, strict=True):
        decoder.add_token(parse_tag(tag) or (OUTSIDE if tag in ("", "0") else Tag("I", tag)), start, end)
    return decoder.spans


def _convert_token_spans(record: Record, ranges: list[tuple[int, int]]) -> None:
    """Convert the spans of a `record` that has tokens and no text from token indexes, end exclusive, to offsets."""
    key = find_key((key for key, value in record.items() if value and _is_list_of(value, dict)), field_names.SPANS)
    if key is None:
        return
    record[key] = [normalize_span(item) for item in record[key]]
    for span in record[key]:
        start, end = span.get("start"), span.get("end")
        if not (type(start) is int and type(end) is int and 0 <= start < end <= len(ranges)):
            continue
        if span["text"] != record["text"][start:end]:  # otherwise they are character offsets already
            span["start"], span["end"] = ranges[start][0], ranges[end - 1][1]


def _convert_spans(record: Record) -> None:
    """Move the first usual key that holds spans to "spans". An empty list means that the note has none."""
    candidates = {}
    for key, value in record.items():
        if not find_key([key], field_names.SPANS):
            continue
        is_ambiguous_key = key.lower() in ("label", "labels", "tags", "concepts")
        if isinstance(value, dict) and (key == "spans" or has_annotation_shape(value)):
            candidates[key] = [item for group in value.values() if isinstance(group, list) for item in group]
        elif isinstance(value, list) and (key == "spans" or not (_is_list_of(value, str) or _is_list_of(value, int))):
            candidates[key] = value
        elif value == [] and not is_ambiguous_key:
            candidates[key] = []
    key_with_spans = find_key((key for key, items in candidates.items() if items), field_names.SPANS)
    if candidates:
        for key, items in candidates.items():
            if not items or key == key_with_spans:
                del record[key]
        record["spans"] = candidates.get(key_with_spans or "", [])
    spans: Any = record.get("spans")
    if record.get("relations") and _is_list_of(spans, dict) and not any("id" in span for span in spans):
        record["spans"] = [span | {"id": index} for index, span in enumerate(spans)]


def _convert_pubannotation(record: Record) -> None:
    """Apply the attributes, modifications and chained fragments of `record` to its spans."""
    spans = [normalize_span(item) for item in msgspec.convert(record.get("spans", []), list[dict])]
    spans_by_id = {span["id"]: span for span in spans if isinstance(span.get("id"), str | int)}
    statements = [
        *msgspec.convert(record.pop("attributes", []), list),
        *msgspec.convert(record.pop("modifications", []), list),
    ]
    for statement in msgspec.convert(statements, list[_Statement]):
        target, value = (statement.obj, True) if statement.subj is None else (statement.subj, statement.obj)
        if target in spans_by_id:
            span = spans_by_id[target]
            attributes = msgspec.convert(span.get("attributes", {}), dict)
            if statement.pred in attributes:
                value = f"{attributes[statement.pred]}|{value}"
            span["attributes"] = attributes | {statement.pred: value}
        else:
            record.setdefault("unattached_attributes", []).append(msgspec.to_builtins(statement))
    relations = msgspec.convert(record.get("relations") or [], list[dict])
    for chain in msgspec.convert(
        [item for item in relations if item.get("pred") == _FRAGMENT_RELATION], list[_Statement]
    ):
        if chain.subj in spans_by_id and chain.obj in spans_by_id:
            span, fragment = spans_by_id[chain.subj], spans_by_id[chain.obj]
            if fragment is not span:
                span["fragments"] = [*fragment.get("fragments", ()), *span.get("fragments", ())]
                spans = [other for other in spans if other is not fragment]
                spans_by_id[chain.obj] = span
    if "relations" in record:
        record["relations"] = [item for item in relations if item.get("pred") != _FRAGMENT_RELATION]
    record["spans"] = spans


def _convert_labels(record: Record) -> None:
    """Move spaCy's `cats` and any class under a usual key to "labels". A list of classes goes to `CHOICES_KEY`."""
    labels = record.pop("labels") if isinstance(record.get("labels"), dict) else {}
    if isinstance(cats := record.get("cats"), dict) and all(isinstance(score, int | float) for score in cats.values()):
        labels = labels | _convert_cats(record.pop("cats"))
    for key in [key for key in record if key == "cats" or has_label_name(key)]:
        value = record[key]
        if key == "target" and "sourcedb" in record:  # PubAnnotation's URL of the text
            continue
        if isinstance(value, str | int | float):
            labels = labels | {key: str(value) if isinstance(value, float) else value}
        elif isinstance(value, list) and all(isinstance(option, str | int) for option in value):
            record[CHOICES_KEY] = (key, [str(option) for option in value])
        elif value is not None:
            continue
        del record[key]
    if labels:
        record["labels"] = labels


def _convert_cats(cats: dict[str, float]) -> dict[str, str | bool]:
    """Return a Y/N label for each of spaCy's categories, except that a true `name=value` sets the label `name`."""
    labels: dict[str, str | bool] = {}
    for category, score in cats.items():
        name, _, value = category.partition("=")
        if not (name and value):
            labels[category] = score >= 0.5
        elif score >= 0.5:
            labels[name] = value
    return labels
