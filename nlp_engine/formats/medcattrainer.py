"""Reads MedCATtrainer's export. It has concept IDs and no labels, so every span is labelled `concept`."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from nlp_engine.document import Link
from nlp_engine.formats.core import json_records
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.raw_annotations import Id, RawRelation, RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext


class MetaAnnotation(Struct):
    name: str
    value: str | bool | None = None


class Annotation(Struct):
    start: int
    end: int
    cui: Id
    id: Id | None = None
    value: str | None = None
    user: str = ""
    meta_anns: list[MetaAnnotation] | dict[str, MetaAnnotation] = []
    validated: bool = True
    manually_created: bool = False
    deleted: bool = False
    killed: bool = False
    irrelevant: bool = False
    acc: float | None = None
    comment: str | None = None

    @property
    def author(self) -> tuple[str, bool]:
        """The author's name, and whether it is the model, as it is for a suggestion that nobody has checked."""
        return (self.user, False) if self.validated or self.manually_created else ("medcat", True)


class Relation(Struct):
    start_entity: Id
    end_entity: Id
    relation: str


class Record(Struct):
    id: Id | None = None
    name: Id | None = None
    text: str | None = None
    annotations: list[Any] = []
    relations: list[Any] = []


def read(context: ReadContext) -> Iterator[Entry]:
    def read_record(value: Any, location: str) -> Iterator[Entry]:
        record = msgspec.convert(value, Record)
        name = next((str(name) for name in (record.name, record.id) if name not in (None, "")), "")
        text = record.text or context.get_known_text(name, location)
        shared_note = NoteBuilder(context, name or context.generate_name(text), text, location)
        annotations = shared_note.parse_items(record.annotations, Annotation, "annotation")
        relations = shared_note.parse_items(record.relations, Relation, "relation")
        accepted = [
            annotation
            for annotation in annotations
            if not (annotation.deleted or annotation.killed or annotation.irrelevant)
        ]
        context.report.add_remark(
            "Rejected suggestions passed over", shared_note.get_location(), count=len(annotations) - len(accepted)
        )
        authors = list(dict.fromkeys(annotation.author for annotation in annotations)) or [("", False)]
        authors_by_id = {annotation.id: annotation.author for annotation in annotations}
        for author in authors:
            note = NoteBuilder(context, shared_note.name, text, location)
            note.has_losses = shared_note.has_losses
            note.spans = [_build_span(annotation) for annotation in accepted if annotation.author == author]
            note.relations = [
                RawRelation(head=relation.start_entity, tail=relation.end_entity, label=relation.relation)
                for relation in relations
                if authors_by_id.get(relation.start_entity, authors[0]) == author
            ]
            yield note.build(author=author[0], predicted=author[1], normalize=_normalize_quote)

    return json_records.read_records(
        context, context.select_files(".json"), read_record, "projects.item.documents.item"
    )


def _normalize_quote(quote: str) -> str:
    """Replace each white-space character with a space. Quotes are exact, so an extra space means a wrong offset."""
    return re.sub(r"\s", " ", quote)


def _build_span(annotation: Annotation) -> RawSpan:
    answers = annotation.meta_anns.values() if isinstance(annotation.meta_anns, dict) else annotation.meta_anns
    code = str(annotation.cui)
    return RawSpan(
        id=annotation.id,
        start=annotation.start,
        end=annotation.end,
        text=annotation.value,
        label="concept",
        links=(Link("UMLS" if re.fullmatch(r"C\d{7}", code) else "MedCAT", code),),
        attributes={answer.name: answer.value for answer in answers},
        remarks=(annotation.comment,) if annotation.comment else (),
        score=annotation.acc if annotation.author[1] else None,
    )
