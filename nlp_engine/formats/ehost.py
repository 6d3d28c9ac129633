"""Reads eHOST and Knowtator: `corpus/name.txt` and `saved/name.txt.knowtator.xml`. Offsets are UTF-16 units."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.note_names import NoteNames
from nlp_engine.formats.core.offsets import remove_whitespace
from nlp_engine.formats.core.raw_annotations import RawRelation, RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.xml_records import iter_elements
from nlp_engine.io.files import File

_SUFFIX = ".knowtator.xml"
_OFFSET = re.compile(r"[0-9]{1,9}")


def read(context: ReadContext) -> Iterator[Entry]:
    annotation_files = [file for file in context.files if file.name.lower().endswith(_SUFFIX)]
    sources = {file.base_name[: -len(_SUFFIX)] for file in annotation_files}
    texts = [file for file in context.files if file.suffix == ".txt" or file.base_name in sources]
    by_project = {(_get_project_directory(file), file.base_name): file for file in texts}
    by_name = {file.base_name: file for file in texts}
    names = NoteNames(texts)

    def read_annotation_file(file: File) -> Iterator[Entry]:
        source = file.base_name[: -len(_SUFFIX)]
        text_file = by_project.get((_get_project_directory(file), source)) or by_name.get(source)
        name = names.get_name(text_file) if text_file else source.removesuffix(".txt")
        text = text_file.read_text() if text_file else context.get_known_text(name, file.name)
        file.validate_size()
        for root, _ in iter_elements(file, "annotations"):
            yield from _iter_entries(context, root, name, text, file)

    yield from context.read_files(annotation_files, read_annotation_file)
    unannotated_files = [file for file in texts if not file.used]
    yield from context.read_files(
        unannotated_files,
        lambda file: [NoteBuilder(context, names.get_name(file), file.read_text(), file.name).build(())],
    )


def _get_project_directory(file: File) -> str:
    return file.directory.rpartition("/")[0]


def _iter_entries(context: ReadContext, root: Element, name: str, text: str, file: File) -> Iterator[Entry]:
    """Yield an entry for each annotator under `root`. An adjudicated file has one, without an author."""
    mentions = {element.get("id"): element for element in root if element.tag.endswith("Mention")}
    is_adjudicated = file.directory.rpartition("/")[2] == "adjudication"
    by_author: dict[str, list[Element]] = {}
    for annotation in root.iterfind("annotation"):
        by_author.setdefault("" if is_adjudicated else annotation.findtext("annotator", "").strip(), []).append(
            annotation
        )
    for author, annotations in by_author.items() or [("", [])]:
        note = NoteBuilder(context, name, text, file.name)
        for annotation in annotations:
            _add_annotation(note, annotation, mentions)
        note.convert_from_utf16()
        yield note.build(author=author, normalize=lambda quote: remove_whitespace(quote).replace("...", ""))


def _add_annotation(note: NoteBuilder, annotation: Element, mentions: dict[str | None, Element]) -> None:
    """Add the span `annotation` to `note`, with its slots from `mentions` as attributes and relations."""
    key = _get_child_id(annotation, "mention")
    span = RawSpan(id=key, text=annotation.findtext("spannedText"))
    offset_pairs = [(part.get("start", ""), part.get("end", "")) for part in annotation.iterfind("span")]
    if (
        key not in mentions
        or not offset_pairs
        or not all(_OFFSET.fullmatch(end) for pair in offset_pairs for end in pair)
    ):
        note.reject(span, "it lacks a class, or a span with a start and an end")
        return
    span.set_ranges(sorted((int(start), int(end)) for start, end in offset_pairs))
    span.label = _get_child_id(mentions[key], "mentionClass")
    span.remarks = tuple(comment.text for comment in annotation.iterfind("annotationComment") if comment.text)
    note.spans.append(span)
    for reference in mentions[key].iterfind("hasSlotMention"):
        if (slot := mentions.get(reference.get("id"))) is None:
            note.reject(span, f"its slot {reference.get('id')} is missing")
            continue
        name, values = (
            _get_child_id(slot, "mentionSlot"),
            [item.get("value", "") for item in slot.iterfind(f"{slot.tag}Value")],
        )
        if slot.tag == "complexSlotMention":
            attributes = {item.get("id", ""): item.text or "" for item in slot.iterfind("attribute")}
            note.relations += [
                RawRelation(head=key, tail=tail, label=name, attributes={**attributes}) for tail in values
            ]
        elif values:
            span.attributes[name] = "|".join(values)


def _get_child_id(element: Element, child: str) -> str:
    return next((element_child.get("id", "") for element_child in element.iterfind(child)), "")
