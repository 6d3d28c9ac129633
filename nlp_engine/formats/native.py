"""Reads and writes JSON Lines, one note per line. Other projects' layouts are read through `json_layouts`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nlp_engine.document import ASSERTION, Document, Evidence, Task
from nlp_engine.formats.core import json_records
from nlp_engine.formats.core.choices import add_choices
from nlp_engine.formats.core.json_annotations import parse_relations, parse_spans, report_unread_annotations
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.raw_annotations import Id, RawEvent, RawSet
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.sidecar import VERSION, validate_version
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.json_layouts import CHOICES_KEY, iter_note_records, normalize_record
from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import quote_value
from nlp_engine.schema import Schema


class Line(Struct):
    """The native record of a note."""

    name: Id | None = None
    id: Id | None = None
    text: str | None = None
    meta: dict[str, Any] | None = None
    spans: list[Any] | None = None
    relations: list[Any] | None = None
    events: list[Any] = []
    sets: list[Any] = []
    labels: dict[str, str | bool | int | None] | None = None
    evidence: dict[str, Evidence] = {}
    done: tuple[Task, ...] | None = None
    extra: dict[str, Any] = {}
    schema: Schema | None = None  # on the first line of an export
    format_version: int = VERSION


_NATIVE_KEYS = frozenset(Line.__struct_fields__)
_TAG_NAME_FILES = ("dataset_info.json", "dataset_infos.json", "label.json", "labels.json", "config.json")


def read(context: ReadContext) -> Iterator[Entry]:
    files = context.select_files(*json_records.SUFFIXES)
    tag_name_files = [file for file in files if file.base_name in _TAG_NAME_FILES and len(files) > 1]
    get_tag_names = cache(partial(_read_tag_names, tag_name_files))

    def read_value(split_name: str, value: Any, location: str) -> Iterator[Entry]:
        for record in iter_note_records(value):
            if split_name and _has_row_number(value, record):
                record["id"] = f"{split_name}-{record['id']}"
            with context.catch_errors(location):
                if isinstance(record, dict) and record.get("tracks"):
                    yield from _read_tracks(context, record, location)
                else:
                    yield read_line(context, record, location, get_tag_names)

    for file in tag_name_files:
        file.used = file.base_name.startswith(("dataset_info", "config")) or file.read_head().lstrip().startswith("{")
    note_files = [file for file in files if not file.used]
    for file in note_files:
        split_name = file.stem if len(note_files) > 1 else ""
        yield from json_records.read_records(context, [file], partial(read_value, split_name))


def _has_row_number(value: Any, record: Any) -> bool:
    """Return whether the ID of `record`, read from `value`, is a row number that each split restarts."""
    if not isinstance(record, dict):
        return False
    if "paragraphs" in value:
        return type(record.get("id")) is int
    return "tokens" in record and "text" not in record and str(record.get("id")).isdecimal()


def _read_tag_names(files: list[File]) -> list[str]:
    """Return the names of numeric token tags from a Hugging Face dataset's or model's metadata `files`."""
    for file in files:
        content = file.read_text()
        for names in re.findall(r'"names"\s*:\s*(\[[^\]]*\])', content):
            if '"O"' in names and "-NP" not in names:
                return re.findall(r'"([^"]*)"', names)
        pairs = re.findall(r'"(O|[BIESLU]-[^"]+)"\s*:\s*([0-9]{1,4})\b', content)
        if names_by_index := {int(index): name for name, index in pairs}:
            return [names_by_index.get(index, "O") for index in range(max(names_by_index) + 1)]
    return []


def _read_tracks(context: ReadContext, record: dict[str, Any], location: str) -> Iterator[Entry]:
    """Yield an entry for each track of a PubAnnotation `record`, with the track's project as its author."""
    shared_fields = {key: value for key, value in record.items() if key != "tracks"}
    name = None
    for track in msgspec.convert(record["tracks"], list[dict[str, Any]]):
        author = str(track.pop("project", "")).rstrip("/").rpartition("/")[2]
        entry = read_line(context, shared_fields | track | ({"name": name} if name else {}), location)
        name = entry.document.name
        yield replace(entry, author=author)


def read_line(
    context: ReadContext, value: Any, location: str, get_tag_names: Callable[[], Sequence[str]] = tuple
) -> Entry:
    """Read the record `value` of one note. `get_tag_names` returns the names of numeric token tags."""
    errors: list[str] = []
    is_native = isinstance(value, dict) and _is_native(value)
    if isinstance(value, dict) and not is_native:
        value, errors = normalize_record(value, get_tag_names)
    line = msgspec.convert(value, Line)
    validate_version(line.format_version, location)
    if line.schema:
        context.declared = line.schema
    choices = value.pop(CHOICES_KEY, None)
    unknown_fields = {} if is_native else {key: item for key, item in value.items() if key not in _NATIVE_KEYS}
    note = _create_note(context, line, unknown_fields, location)
    for cause in errors:
        note.reject("", cause)
    note.spans = parse_spans(note, line.spans or [])
    if line.relations or line.events or line.sets:
        note.relations = parse_relations(note, line.relations or [])
        note.events = note.parse_items(line.events, RawEvent, "event")
        note.sets = note.parse_items(line.sets, RawSet, "set")
    for label, answer in (line.labels or {}).items():
        if answer is not None:
            note.set_label(label, "NY"[answer] if isinstance(answer, bool) else str(answer))
    if isinstance(choices, tuple):
        add_choices(context, note, *choices)
    note.extra = line.extra
    entry = note.build(_infer_done_tasks(line, note) if line.done is None else line.done, keep_ids=True)
    if line.evidence:
        entry = replace(entry, document=replace(entry.document, evidence=line.evidence))
    return replace(entry, has_inferred_tasks=True) if line.done is None else entry


def _is_native(record: dict[str, Any]) -> bool:
    """Return whether `record` needs no conversion."""
    if not record.keys() <= _NATIVE_KEYS or isinstance(record.get("spans"), dict):
        return False
    return "format_version" in record or (isinstance(record.get("labels"), dict | None) and not record.get("relations"))


def _create_note(context: ReadContext, line: Line, unknown_fields: dict[str, Any], location: str) -> NoteBuilder:
    """Return the builder for `line`, with `unknown_fields` as metadata. Either its name or its text may be missing."""
    name = line.id if line.name is None else line.name
    if line.text is not None:
        text, name = line.text, context.generate_name(line.text) if name is None else name
    elif name is not None:
        text = context.get_known_text(str(name), location)
    else:
        raise InputError(
            location, f'it has no "text". Its keys are {", ".join(map(quote_value, unknown_fields)) or "missing"}'
        )
    note = NoteBuilder(context, name, text, location, unknown_fields | (line.meta or {}))
    if unknown_fields:
        context.report.add_remark("Unknown keys kept as metadata", location, ", ".join(unknown_fields))
        report_unread_annotations(note, unknown_fields)
    return note


def _infer_done_tasks(line: Line, note: NoteBuilder) -> tuple[Task, ...]:
    """Return the tasks whose keys `line` has, for a record without "done"."""
    has_task: dict[Task, bool] = {
        "concepts": line.spans is not None,
        "assertions": bool([span for span in note.spans if span.assertion or ASSERTION in span.attributes]),
        "relations": line.relations is not None,
        "labels": bool(note.labels),
    }
    return tuple(task for task, present in has_task.items() if present)


def write(context: WriteContext) -> None:
    header = {"schema": context.schema}
    with context.path.open("wb") as file:
        for document in context.documents:
            file.write(msgspec.json.encode(encode_line(document) | header) + b"\n")
            header = {}


def encode_line(document: Document) -> dict[str, Any]:
    """Return the native record of `document`. An empty list is written only if it means "none", not "unknown"."""
    line: dict[str, Any] = {"name": document.name, "text": document.text, "meta": document.meta}
    known_empty = {"spans": "concepts" in document.done, "relations": "relations" in document.done}
    for part in ("spans", "relations", "events", "sets", "labels", "evidence", "extra"):
        if (value := getattr(document, part)) or known_empty.get(part):
            line[part] = value
    return line | {"done": document.done, "format_version": VERSION}
