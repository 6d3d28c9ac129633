"""Writes BioC, with each note's imported passages or else as a single passage."""

from collections.abc import Iterator
from typing import Any

import msgspec

from nlp_engine.document import Attributes, Document, Span
from nlp_engine.formats.bioc.tree import (
    KEY,
    ROLES,
    TRIGGER,
    Annotation,
    FormatExtra,
    Location,
    Node,
    Passage,
    Relation,
    Tree,
)
from nlp_engine.formats.core import round_trip
from nlp_engine.formats.core.extras import read_extra
from nlp_engine.formats.core.links import format_links
from nlp_engine.formats.core.raw_annotations import format_flag
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.core.xml_records import DECLARATION, replace_control_characters

_SUPPORTED_PARTS = (
    "spans", "gaps in spans", "assertions", "attributes", "concept links", "relations", "attributes of relations",
    "events", "document labels", *round_trip.PARTS,
)  # fmt: skip


def write(context: WriteContext) -> None:
    trees = (_build_tree(context, document) for document in context.iter_documents(*_SUPPORTED_PARTS))
    with context.path.open("wb") as file:
        if context.format.endswith("json"):
            file.write(b'{"source":"clinreview","date":"","key":"","infons":{},"documents":[\n')
            file.writelines(b",\n" * bool(number) + msgspec.json.encode(tree) for number, tree in enumerate(trees))
            file.write(b"]}\n")
        else:
            file.write(f"{DECLARATION}<collection><source>clinreview</source><date/><key/>\n".encode())
            file.writelines(_encode_xml(context, tree) for tree in trees)
            file.write(b"</collection>\n")


def _encode_xml(context: WriteContext, tree: Tree) -> bytes:
    from bioc.biocjson.decoder import parse_doc
    from bioc.biocxml.encoder import encode_document
    from lxml import etree

    def sanitize_value(value: Any) -> Any:
        if isinstance(value, dict):
            return {sanitize_value(key): sanitize_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [sanitize_value(item) for item in value]
        return replace_control_characters(value, context.report, f"note {tree.id}") if isinstance(value, str) else value

    return (
        etree.tostring(encode_document(parse_doc(sanitize_value(msgspec.to_builtins(tree)))), encoding="utf-8") + b"\n"
    )


def _build_tree(context: WriteContext, document: Document) -> Tree:
    infons = round_trip.build_metadata(document, lambda _, value: isinstance(value, str) and bool(value), labels=True)
    infons[round_trip.KEY] = msgspec.json.encode(infons[round_trip.KEY]).decode()
    tree = Tree(document.name, infons, _build_passages(document), relations=list(_iter_relations(context, document)))
    for span in document.spans:
        containers = (
            passage
            for passage in tree.passages
            if passage.offset <= span.start and span.end <= passage.offset + len(passage.text or "")
        )
        next(containers, tree).annotations.append(_build_annotation(context, document, span))
    return tree


def _build_passages(document: Document) -> list[Passage]:
    """Return the imported passages of `document` if they still cover its text, or else one passage."""
    text, stored_passages = document.text, read_extra(document.extra, KEY, FormatExtra).passages
    passages = [Passage(start, infons, text[start:end]) for start, end, infons in stored_passages]
    covered_text = "".join(passage.text or "" for passage in passages)
    return passages if passages and "".join(covered_text.split()) == "".join(text.split()) else [Passage(0, text=text)]


def _build_annotation(context: WriteContext, document: Document, span: Span) -> Annotation:
    infons = _build_infons(context, document, span.label, span.attributes)
    if span.links:
        infons["identifier"] = format_links(span.links)
    locations = [Location(start, end - start) for start, end in span.ranges]
    return Annotation(span.id, infons, span.quote(document.text), locations)


def _iter_relations(context: WriteContext, document: Document) -> Iterator[Relation]:
    for relation in document.relations:
        roles = read_extra(relation.extra, KEY, FormatExtra).roles or ROLES
        nodes = [Node(relation.head, roles[0]), Node(relation.tail, roles[-1])]
        yield Relation(relation.id, _build_infons(context, document, relation.label, relation.attributes), nodes)
    for event in document.events:
        nodes = [Node(name, role) for role, name in event.arguments]
        if not (nodes and read_extra(event.extra, KEY, FormatExtra).triggerless):
            nodes.insert(0, Node(event.trigger, TRIGGER))
        context.report_omitted("remarks", document, len(event.remarks))
        yield Relation(event.id, _build_infons(context, document, event.label, event.attributes), nodes)
    for number, infons in enumerate(read_extra(document.extra, KEY, FormatExtra).relations, 1):
        yield Relation(f"concepts-{number}", infons)


def _build_infons(context: WriteContext, document: Document, label: str, attributes: Attributes) -> dict[str, str]:
    supported = {
        name: value for name, value in attributes.items() if name not in ("type", "identifier") and value != ""
    }
    context.report_omitted("attributes", document, len(attributes) - len(supported))
    return {"type": label} | {name: format_flag(value) for name, value in supported.items()}
