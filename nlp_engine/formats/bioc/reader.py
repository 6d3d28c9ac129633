"""Reads BioC documents one at a time."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

import msgspec

from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.formats.bioc.offsets import convert_byte_offsets, is_simplified_quote, list_text_parts
from nlp_engine.formats.bioc.tree import KEY, ROLES, TRIGGER, Annotation, Infons, Passage, Relation, Tree
from nlp_engine.formats.core import json_records, round_trip
from nlp_engine.formats.core.links import parse_links
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.offsets import remove_whitespace
from nlp_engine.formats.core.raw_annotations import RawAttributes, RawEvent, RawRelation, RawSpan, parse_flag
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.xml_records import iter_elements
from nlp_engine.io.files import File, InputError
from nlp_engine.io.limits import MAX_NOTE_CHARACTERS


def read(context: ReadContext) -> Iterator[Entry]:
    def read_json(value: Any, location: str) -> list[Entry]:
        return [_build_entry(context, msgspec.convert(value, Tree, strict=False), location)]

    def read_xml(file: File) -> Iterator[Entry]:
        for number, (element, _) in enumerate(iter_elements(file, "document"), 1):
            with context.catch_errors(location := f"{file.name} document {number}"):
                yield _build_entry(context, _decode_element(element, location), location)

    for file in context.select_files(".xml", *json_records.SUFFIXES):
        with context.catch_errors(file.name, "Files not read in full"):
            head = file.read_head()
            if head.lstrip().startswith("<"):
                yield from read_xml(file)
            else:
                container_key = next((key for key in ("documents", "PubTator3") if f'"{key}"' in head), "")
                yield from json_records.read_records(
                    context, [file], read_json, container_key and f"{container_key}.item"
                )


def _decode_element(element: Element, location: str) -> Tree:
    """Return the tree of a `document` element."""
    from bioc import biocxml

    element.tail = None
    document_xml = tostring(element, encoding="unicode").replace("\r", "&#13;")
    try:
        return msgspec.convert(
            biocxml.loads(f"<collection>{document_xml}</collection>").documents[0], Tree, from_attributes=True
        )
    except (KeyError, TypeError, ValueError, SyntaxError) as error:
        raise InputError(
            location, f"an id, offset, length, key or role is missing or is not valid ({error})"
        ) from error


def _build_entry(context: ReadContext, tree: Tree, location: str) -> Entry:
    if convert_byte_offsets(tree):
        context.report.add_remark("Notes whose offsets count UTF-8 bytes", location)
    parts = [part for passage in tree.passages for part in (passage, *passage.sentences)]
    meta = {key: value for key, value in tree.infons.items() if value is not None}
    if isinstance(meta.get(round_trip.KEY), str):
        try:
            meta[round_trip.KEY] = msgspec.json.decode(meta[round_trip.KEY], type=round_trip.RoundTripData)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                location, f"its {round_trip.KEY} infon is damaged ({describe_decode_error(error)})"
            ) from error
    round_trip_data = round_trip.pop_data(meta)
    note = NoteBuilder(
        context,
        round_trip_data.name if round_trip_data else tree.id,
        _build_text(tree.passages, location),
        location,
        meta,
    )
    for name, value in (round_trip_data.labels if round_trip_data else {}).items():
        note.set_label(name, value)
    containers: list[Tree | Passage] = [*parts, tree]
    note.spans = [
        _build_span(note.text, annotation) for container in containers for annotation in container.annotations
    ]
    for container in containers:
        for relation in container.relations:
            _add_relation(note, relation)
    passages = [
        [passage.offset, _get_passage_end(passage), _stringify_infons(passage.infons)] for passage in tree.passages
    ]
    if passages != [[0, len(note.text), {}]]:
        note.extra.setdefault(KEY, {})["passages"] = passages
    context.report.add_remark("Sentence boundaries not kept", note.get_location(), count=len(parts) - len(passages))
    return note.build(round_trip.get_done_tasks(round_trip_data, note))


def _build_text(passages: list[Passage], location: str) -> str:
    """Return a text with each passage or sentence at its offset, and white space in the gaps."""
    pieces, length = [], 0
    for part in list_text_parts(passages):
        if not length <= part.offset <= MAX_NOTE_CHARACTERS:
            raise InputError(
                location, f"the passage at {part.offset} overlaps another or lies past {MAX_NOTE_CHARACTERS}"
            )
        gap = part.offset - length
        pieces += ["\n".rjust(gap) if gap else "", part.text or ""]
        length = part.offset + len(part.text or "")
    return "".join(pieces)


def _get_passage_end(passage: Passage) -> int:
    return max(part.offset + len(part.text or "") for part in (passage, *passage.sentences))


def _build_span(text: str, annotation: Annotation) -> RawSpan:
    infons = _stringify_infons(annotation.infons)
    span = RawSpan(id=None if annotation.id in (None, "") else str(annotation.id), text=annotation.text)
    span.label, span.links = infons.pop("type", "annotation"), parse_links(infons.pop("identifier", ""))
    span.attributes = _parse_attributes(infons)
    if annotation.locations:
        span.set_ranges([(location.offset, location.offset + location.length) for location in annotation.locations])
    # Fragments are quoted with no fixed joiner, and PubTator transliterates quotes, so both are verified here.
    quote = remove_whitespace(span.text or "")
    if span.fragments:
        is_verified = all(remove_whitespace(text[start:end]) in quote for start, end in span.fragments)
    else:
        is_verified = (
            bool(span.ranges) and not text.isascii() and is_simplified_quote(quote, text[span.start : span.end])
        )
    if is_verified:
        span.text = None
    return span


def _add_relation(note: NoteBuilder, relation: Relation) -> None:
    """Add `relation` as a relation if it has two nodes, as extra data if it has none, and otherwise as an event."""
    infons = _stringify_infons(relation.infons)
    if not relation.nodes:
        note.extra.setdefault(KEY, {}).setdefault("relations", []).append(infons)
        note.report.counts["concept relations"] += 1
        return
    label = infons.pop("type", None) or infons.pop("relation", "related")
    nodes = tuple((node.role, str(node.refid)) for node in relation.nodes)
    roles = [role for role, _ in nodes]
    if len(nodes) == 2 and roles[0] != TRIGGER:
        extra = {} if roles == ROLES else {KEY: {"roles": roles}}
        raw_relation = RawRelation(
            head=nodes[0][1], tail=nodes[1][1], label=label, attributes=_parse_attributes(infons), extra=extra
        )
        note.relations.append(raw_relation)
        return
    event = RawEvent(trigger=nodes[0][1], arguments=nodes[1:], label=label, attributes=_parse_attributes(infons))
    if roles[0] == TRIGGER:
        event.id = None if relation.id is None else str(relation.id)
    else:
        event.arguments, event.extra = nodes, {KEY: {"triggerless": True}}
        note.report.add_remark(
            "Relations read as events", note.get_location(), f"{label} has {len(nodes)} nodes, not two"
        )
    note.events.append(event)


def _stringify_infons(infons: Infons) -> dict[str, str]:
    return {key: str(value) for key, value in infons.items() if value is not None}


def _parse_attributes(infons: dict[str, str]) -> RawAttributes:
    return {key: parse_flag(value) for key, value in infons.items()}
