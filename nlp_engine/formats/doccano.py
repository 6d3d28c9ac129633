"""Reads and writes doccano's JSON Lines. Offsets are UTF-16 units."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from nlp_engine.document import Document
from nlp_engine.formats.core import field_names, json_records, round_trip
from nlp_engine.formats.core.choices import add_encoded_choices, encode_choices
from nlp_engine.formats.core.json_annotations import parse_relations, parse_spans, report_unread_annotations
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.offsets import build_utf16_offsets
from nlp_engine.formats.core.raw_annotations import Id, RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import Report

_LABEL_KEYS = ("label", "labels", "cats", "entities", "annotations")
_RESERVED_KEYS = ("id", "text", "data", "relations", "meta", *_LABEL_KEYS)
_EMPTY_DEFAULTS: tuple[tuple[str, object], ...] = (("Comments", []), ("annotation_approver", None))


class Example(Struct):
    """One line. Its keys depend on the project's type and on doccano's version."""

    id: Id | None = None
    text: str | None = None
    data: str | None = None
    label: list[Any] | str | None = None
    labels: list[Any] | None = None
    cats: list[str] | None = None
    entities: list[Any] | None = None
    annotations: list[Any] | None = None  # before version 1.3, with a label's number instead of its name
    relations: list[Any] = []
    meta: dict[str, Any] | None = None

    @property
    def items(self) -> list[Any]:
        """All spans and classes, under whichever key."""
        label = [self.label] if isinstance(self.label, str) else self.label
        return [
            item for items in (label, self.labels, self.cats, self.entities, self.annotations) for item in items or ()
        ]


class Entity(Struct):
    start_offset: int
    end_offset: int
    label: str
    id: Id | None = None


class Link(Struct):
    from_id: Id
    to_id: Id
    type: str


def read(context: ReadContext) -> Iterator[Entry]:
    files = context.select_files(*json_records.SUFFIXES)
    is_file_per_annotator = len(files) > 1 and _have_same_examples(context, files[0], files[1])
    for file in files:
        read_example = partial(_read_example, context, file.stem if is_file_per_annotator else "")
        yield from json_records.read_records(context, [file], read_example)


def _read_example(context: ReadContext, file_author: str, value: Any, location: str) -> Iterator[Entry]:
    """Yield an entry for each annotator of the example `value`."""
    example = msgspec.convert(value, Example)
    if (text := example.data if example.text is None else example.text) is None:
        raise InputError(location, 'it has no "text"')
    meta = {
        key: item for key, item in value.items() if key not in _RESERVED_KEYS and (key, item) not in _EMPTY_DEFAULTS
    }
    meta |= example.meta or {}
    round_trip_data = round_trip.pop_data(meta)
    name = round_trip_data.name if round_trip_data else _get_name(context, example, meta, text)
    items_by_author: dict[str, list[Any]] = {}
    if example.annotations:
        for item in example.items:
            author = str(item.get("user", file_author)) if isinstance(item, dict) else file_author
            items_by_author.setdefault(author, []).append(item)
    elif all_items := example.items:
        items_by_author[file_author] = all_items
    if not items_by_author and not round_trip_data:
        # The default export includes the examples that nobody has opened, and does not mark them.
        context.report.add_remark("Notes with no annotation, which are not marked as done", location)
    for author, items in items_by_author.items() or [(file_author, [])]:
        note = NoteBuilder(context, name, text, location, meta)
        _add_items(context, note, items)
        note.relations = parse_relations(note, example.relations)
        if not round_trip_data:
            report_unread_annotations(note, meta)
            _report_astral_offsets(note)
        note.convert_from_utf16()
        yield note.build(round_trip.get_done_tasks(round_trip_data, note, None if items else ()), author=author)


def _get_name(context: ReadContext, example: Example, meta: dict[str, Any], text: str) -> Id:
    if example.id is not None:
        return example.id
    key = field_names.find_key((key for key, value in meta.items() if isinstance(value, str | int)), field_names.NAME)
    return meta[key] if key else context.generate_name(text)


def _add_items(context: ReadContext, note: NoteBuilder, items: list[Any]) -> None:
    """Add the classes and spans among `items` to `note`."""
    classes, spans = [], []
    for item in items:
        if isinstance(item, list):
            spans.append(item)
        elif isinstance(item, str | int):
            classes.append(str(item))
        elif (
            isinstance(item, dict) and "label" in item and not field_names.find_key(item, (*field_names.START, "text"))
        ):
            classes.append(str(item["label"]))
        else:
            spans.append(item)
    add_encoded_choices(context, note, "label", classes)
    try:
        note.spans = [
            RawSpan(start=start, end=end, label=label)
            for start, end, label in msgspec.convert(spans, list[tuple[int, int, str]])
        ]
    except msgspec.ValidationError:
        note.spans = parse_spans(note, spans)


def _report_astral_offsets(note: NoteBuilder) -> None:
    """Add a remark if the offsets of `note` would differ between UTF-16 units and code points."""
    if units := build_utf16_offsets(note.text):
        moved_count = sum(units.to_points(span.end or 0) != (span.end or 0) for span in note.spans)
        cause = "their offsets were read as UTF-16 units, as doccano counts; a script may have counted otherwise"
        note.report.add_remark("Spans after an emoji", note.get_location(), cause, moved_count)


def _have_same_examples(context: ReadContext, *files: File) -> bool:
    """Return whether `files` start with the same example, as in an export with one file per annotator."""
    silent_context = replace(context, report=Report())
    first_examples = []
    for file in files:
        with silent_context.catch_errors(file.name):
            for value, _ in islice(json_records.iter_records(silent_context, file), 1):
                example = msgspec.convert(value, Example)
                first_examples.append((example.id, example.text))
    return len(first_examples) == len(files) and first_examples[0][0] is not None and len(set(first_examples)) == 1


def write(context: WriteContext) -> None:
    with context.path.open("wb") as file:
        for document in context.iter_documents("spans", "relations", "document labels", *round_trip.PARTS):
            file.write(msgspec.json.encode(_build_example(context, document)) + b"\n")


def _build_example(context: WriteContext, document: Document) -> dict[str, Any]:
    """Return `document` with the keys that doccano's importer reads for the project type that fits the schema."""
    schema = context.schema
    to_utf16 = build_utf16_offsets(document.text).from_points
    triples = [(to_utf16(span.start), to_utf16(span.end), span.label) for span in document.spans]
    example: dict[str, Any] = {"text": document.text}
    if schema.relations or document.relations:
        numbers = {span.id: number for number, span in enumerate(document.spans, 1)}
        example["entities"] = [Entity(*triple, id=number) for number, triple in enumerate(triples, 1)]
        example["relations"] = [Link(numbers[item.head], numbers[item.tail], item.label) for item in document.relations]
        if document.labels:
            example["cats"] = encode_choices(document)
            kind = "Document labels that a doccano project with relations keeps only as metadata"
            context.report.add_remark(kind, f"note {document.name}", count=len(document.labels))
    elif not (schema.labels or document.labels):
        example["label"] = triples
    elif schema.spans or triples:
        example |= {"entities": triples, "cats": encode_choices(document)}
    else:
        example["label"] = encode_choices(document)
    return example | round_trip.build_metadata(document, lambda key, _: key not in (*_RESERVED_KEYS, "Comments"))
