"""Reads Anafora: a text `name` and its `name.schema.annotator.status.xml` files. Offsets are UTF-16 units."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nlp_engine.document import Link
from nlp_engine.formats.core.assertions import infer_assertion
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.raw_annotations import RawAttributes, RawRelation, RawSpan, parse_flag
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.xml_records import iter_elements
from nlp_engine.io.files import File
from nlp_engine.io.report import quote_value

_FILE_NAME = re.compile(r"(.+)\.[^.]+\.([^.]+)\.(completed|inprogress)\.xml", re.IGNORECASE)
_RANGES = re.compile(r"[0-9]{1,9}, ?[0-9]{1,9}(; ?[0-9]{1,9}, ?[0-9]{1,9})*")
_ID = re.compile(r"[0-9]+@[er]@.+")
_MODEL_ANNOTATORS = ("preannotation", "system")
# cTAKES's properties that refer to a cue, and the modifier that each stands for.
_CUE_MODIFIERS = {
    "negation_indicator": "negation",
    "uncertainty_indicator": "uncertainty",
    "conditional": "conditional",
}


def read(context: ReadContext) -> Iterator[Entry]:
    text_files = [file for file in context.files if file.suffix != ".xml"]
    texts_by_path = {(file.directory, file.base_name.removesuffix(".txt")): file for file in text_files}
    texts_by_name = {name: file for (_, name), file in texts_by_path.items()}
    groups: dict[tuple[str, str, str], list[File]] = defaultdict(list)
    for file in context.select_files(".xml"):
        if match := _FILE_NAME.fullmatch(file.base_name):
            groups[file.directory, match[1].removesuffix(".txt"), match[2]].append(file)
        elif "<annotations" in file.read_head(2000):
            groups[file.directory, file.base_name.partition(".")[0], ""].append(file)
    for (directory, name, annotator), files in groups.items():
        with context.catch_errors(files[0].name, "Files not read in full"):
            for file in files:
                file.used = True
            text_file = texts_by_path.get((directory, name)) or texts_by_name.get(name)
            text = text_file.read_text() if text_file else context.get_known_text(name, files[0].name)
            note = NoteBuilder(context, name, text, files[0].name)
            yield _read_annotations(note, files, annotator)
    for (directory, name), file in texts_by_path.items():
        if not file.used and (file.suffix == ".txt" or directory.rpartition("/")[2] == name):
            with context.catch_errors(file.name, "Files not read in full"):
                yield NoteBuilder(context, name, file.read_text(), file.name).build(())


def _read_annotations(note: NoteBuilder, files: list[File], annotator: str) -> Entry:
    """Return the entry for the `files` of one `annotator`, which may be one for each schema."""
    elements: dict[str, Element] = {}
    is_complete = True
    for file in files:
        file.validate_size()
        is_complete &= not file.base_name.lower().endswith(".inprogress.xml")
        for annotations, _ in iter_elements(file, "annotations"):
            for element in annotations:
                elements[element.findtext("id", "").strip() or f"unnamed-{len(elements)}"] = element
    for element_id, element in elements.items():
        if element.tag == "entity":
            _add_entity(note, element_id, elements)
        elif element.tag == "relation":
            _add_relation(note, element_id, elements)
    note.convert_from_utf16()
    author = "" if annotator == "gold" else annotator
    return note.build(None if is_complete else (), author=author, predicted=annotator in _MODEL_ANNOTATORS)


def _parse_properties(element: Element, elements: dict[str, Element]) -> tuple[RawAttributes, list[tuple[str, str]]]:
    """Return the plain properties of `element`, and the name and target ID of those that refer to annotations."""
    attributes: RawAttributes = {}
    references = []
    for child in element.iterfind("properties/*"):
        value = (child.text or "").strip()
        if _ID.fullmatch(value) or (value in elements and not value.isdecimal()):
            references.append((child.tag, value))
        elif value:
            attributes[child.tag] = f"{attributes[child.tag]}|{value}" if child.tag in attributes else parse_flag(value)
    return attributes, references


def _add_entity(note: NoteBuilder, entity_id: str, elements: dict[str, Element]) -> None:
    element = elements[entity_id]
    attributes, references = _parse_properties(element, elements)
    span = RawSpan(id=entity_id, label=element.findtext("type", ""), attributes=attributes)
    offsets = element.findtext("span", "").strip()
    if not _RANGES.fullmatch(offsets):
        note.reject(span, f"its span {quote_value(offsets)} is not of the form start,end")
        return
    pairs = (pair.split(",") for pair in offsets.split(";"))
    span.set_ranges([(int(start), int(end)) for start, end in pairs])
    if re.fullmatch(r"C[0-9]{7}", str(attributes.get("associatedCode"))):
        span.links = (Link("UMLS", str(attributes.pop("associatedCode"))),)
    modifiers: dict[str, object] = {name.removeprefix("Contextual"): value for name, value in attributes.items()}
    if element.find("properties/negation_indicator") is not None:
        modifiers.setdefault("negation", False)
    for name, target_id in references:
        note.relations.append(RawRelation(head=entity_id, tail=target_id, label=name))
        if name in _CUE_MODIFIERS:
            modifiers[_CUE_MODIFIERS[name]] = True
        elif name == "subject" and target_id in elements:
            modifiers[name] = elements[target_id].findtext("properties/subject_normalization", "")
    if "assertion" not in attributes:
        span.assertion = infer_assertion(modifiers)
    note.spans.append(span)


def _add_relation(note: NoteBuilder, relation_id: str, elements: dict[str, Element]) -> None:
    """Add a relation from the source, or else the first argument, to each other argument."""
    element = elements[relation_id]
    attributes, references = _parse_properties(element, elements)
    label = str(attributes.pop("Type", None) or element.findtext("type", ""))
    references.sort(key=lambda reference: reference[0].lower() != "source")
    if len(references) < 2:
        note.reject(RawSpan(id=relation_id), "a relation needs two arguments or more")
    for _, tail in references[1:]:
        note.relations.append(RawRelation(head=references[0][1], tail=tail, label=label, attributes=dict(attributes)))
