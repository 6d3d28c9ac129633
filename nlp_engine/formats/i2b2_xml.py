"""Reads the XML of i2b2 2012 and 2014, and of the MAE tool: one file per note, with `TEXT` and `TAGS` elements."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nlp_engine.formats.core.assertions import infer_assertion
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.note_names import NoteNames
from nlp_engine.formats.core.raw_annotations import RawAttributes, RawRelation, RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.xml_records import iter_elements
from nlp_engine.io.files import BYTE_ORDER_MARK, UTF_8, File, InputError
from nlp_engine.io.report import quote_value

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*\?>")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9A-Fa-f]+);)")
_RANGES = re.compile(r"[0-9]{1,9}~[0-9]{1,9}(,[0-9]{1,9}~[0-9]{1,9})*")
_STRUCTURAL_ATTRIBUTE = re.compile(r"id|start|end|spans|text|comment|\w+(ID|Text)")


def read(context: ReadContext) -> Iterator[Entry]:
    files = context.select_files(".xml")
    names = NoteNames(files)
    xml_names = {file.name for file in files}
    for file in context.files:
        # The 2012 release repeats each file's content in `.xml.txt`, `.xml.extent` and `.xml.tlink`.
        file.used |= file.name.rpartition(".")[0] in xml_names

    def read_file(file: File) -> list[Entry]:
        elements = {element.tag: element for element, _ in iter_elements(_repair_xml(context, file), "TEXT", "TAGS")}
        if "TEXT" not in elements:
            raise InputError(file.name, "it has no TEXT element")
        text = "".join(elements["TEXT"].itertext())
        note = NoteBuilder(context, names.get_name(file), text, file.name, names.get_meta(file))
        if "TAGS" not in elements:
            return [note.build(())]
        _add_tags(note, elements["TAGS"])
        return [note.build()]

    return context.read_files(files, read_file)


def _repair_xml(context: ReadContext, file: File) -> File:
    """Return `file` in UTF-8, with the bare ampersands after its `TEXT` escaped. Released files have those."""
    content = _DECLARATION.sub("", file.read_text().removeprefix(BYTE_ORDER_MARK))
    text_part, end_tag, tags_part = content.rpartition("</TEXT>")
    tags_part, repair_count = _BARE_AMPERSAND.subn("&amp;", tags_part)
    context.report.add_remark("Bare ampersands read as &amp;", file.name, count=repair_count)
    return File.from_bytes(file.name, (text_part + end_tag + tags_part).encode(errors="replace"), UTF_8)


def _add_tags(note: NoteBuilder, tags: Element) -> None:
    """Add each element under `tags` as a span, a relation or a document label."""
    span_keys = set()
    id_counts = Counter(element.get("id") for element in tags.iter())
    top_level_elements = set(tags)
    for element in tags.iterfind(".//*"):
        attributes: RawAttributes = {
            name: value for name, value in element.items() if value and not _STRUCTURAL_ATTRIBUTE.fullmatch(name)
        }
        offsets = element.get("spans") or f"{element.get('start', '-1')}~{element.get('end', '-1')}"
        arguments = [
            value
            for name, value in sorted(element.items(), key=lambda item: item[0] != "fromID")
            if name.endswith("ID")
        ]
        if len(arguments) > 1:
            _add_link(note, element, arguments, attributes)
        elif offsets in ("-1~-1", "~"):
            if element in top_level_elements:
                _add_document_tag(note, element.tag, attributes)
        elif element in top_level_elements or (key := (element.tag, offsets, *attributes.items())) not in span_keys:
            if element not in top_level_elements:
                span_keys.add(key)  # several annotators may give the same evidence
            span_id = element.get("id") if id_counts[element.get("id")] == 1 else None
            _add_span(note, element, RawSpan(id=span_id, label=element.tag, attributes=attributes), offsets)


def _add_span(note: NoteBuilder, element: Element, span: RawSpan, offsets: str) -> None:
    if not _RANGES.fullmatch(offsets):
        note.reject(span, f"its offsets {quote_value(offsets)} are not numbers")
        return
    pairs = (pair.split("~") for pair in offsets.split(","))
    span.set_ranges([(int(start), int(end)) for start, end in pairs])
    span.text = element.get("text") or None
    if span.text and span.fragments:
        span.text = span.text.replace(" ... ", " ")
    span.remarks = (comment,) if (comment := element.get("comment")) else ()
    if "assertion" not in span.attributes:
        span.assertion = infer_assertion(span.attributes)
    note.spans.append(span)


def _add_link(note: NoteBuilder, element: Element, arguments: list[str], attributes: RawAttributes) -> None:
    label = str(attributes.pop("type", element.tag))
    location = f"{note.get_location()}, annotation {element.get('id', element.tag)}"
    for tail in arguments[1:]:
        relation = RawRelation(head=arguments[0], tail=tail, label=label, attributes=dict(attributes), source=location)
        note.relations.append(relation)


def _add_document_tag(note: NoteBuilder, tag: str, attributes: RawAttributes) -> None:
    """Set `tag` to its only attribute's value, or else set a Y label named after the tag and all its values."""
    values = [str(value) for _, value in sorted(attributes.items())]
    if len(values) == 1:
        note.set_label(tag, values[0])
    else:
        note.set_label(".".join([tag, *values]), "Y")
