"""Writes Label Studio's tasks, or the labelling configuration that displays them."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec

from nlp_engine.document import ASSERTION, ASSERTIONS, Document
from nlp_engine.formats.core import round_trip
from nlp_engine.formats.core.raw_annotations import format_flag
from nlp_engine.formats.core.read_context import DRAFT_AUTHOR
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.core.xml_records import replace_control_characters
from nlp_engine.formats.label_studio.reader import Answer, RegionMeta, Result

_SUPPORTED_PARTS = ("spans", "assertions", "attributes", "scores", "relations", "document labels", *round_trip.PARTS)


def write(context: WriteContext) -> None:
    if context.format.endswith("config"):
        context.path.write_bytes(_build_config(context).encode())
        return
    with context.path.open("wb") as file:
        file.write(b"[")
        for number, document in enumerate(context.iter_documents(*_SUPPORTED_PARTS, "remarks")):
            context.report_omitted(
                "remarks on relations", document, sum(len(relation.remarks) for relation in document.relations)
            )
            file.write(b",\n" * bool(number) + msgspec.json.encode(_build_task(document, context.model)))
        file.write(b"]\n")


def _build_task(document: Document, model: str) -> dict[str, Any]:
    """Return the task for `document`, whose annotations `model` predicted, if it is given.

    Label Studio counts a task with an annotation as finished, so unfinished work is written as a prediction too.
    """
    is_draft = not document.done
    metadata = round_trip.build_metadata(document, lambda key, _: key != "text", draft=is_draft or bool(model))
    task: dict[str, Any] = {"data": {"text": document.text} | metadata, "annotations": []}
    if document.is_blank:
        return task
    results = list(_iter_results(document))
    if model or is_draft:
        return task | {"predictions": [{"model_version": model or DRAFT_AUTHOR, "result": results}]}
    return task | {"annotations": [{"result": results}]}


def _iter_results(document: Document) -> Iterator[Result]:
    for span in document.spans:
        start, end = span.start, span.end
        quote = document.text[start:end].replace("\r", "\\n").replace("\n", "\\n")
        remarks = RegionMeta(list(span.remarks)) if span.remarks else None
        yield Result("labels", span.id, "label", "text", Answer(start, end, quote, [span.label]), remarks, span.score)
        for name, value in span.attributes.items():
            yield Result("choices", span.id, name, "text", Answer(start, end, quote, choices=[format_flag(value)]))
    for relation in document.relations:
        yield Result(
            "relation",
            from_id=relation.head,
            to_id=relation.tail,
            direction="right",
            labels=[relation.label],
            score=relation.score,
        )
    for number, (name, answer) in enumerate(document.labels.items(), 1):
        yield Result("choices", f"note-label-{number}", name, "text", Answer(choices=[answer]))


def _build_config(context: WriteContext) -> str:
    """Return the XML configuration for the schema's labels and the attributes that the documents use."""
    schema = context.schema
    attributes: dict[str, dict[str, None]] = {ASSERTION: dict.fromkeys(ASSERTIONS)} if schema.asserted_labels else {}
    for document in context.documents:
        for span in document.spans:
            for name, value in span.attributes.items():
                attributes.setdefault(name, {})[format_flag(value)] = None
    view = Element("View")

    def add_control(tag: str, child: str, values: Iterable[str], **settings: str) -> Element:
        element = SubElement(view, tag, settings)
        for value in values:
            SubElement(element, child, value=value)
        return element

    if schema.relations:
        add_control("Relations", "Relation", (kind.name for kind in schema.relations))
    if schema.spans:
        labels = add_control("Labels", "Label", schema.span_labels, name="label", toName="text")
        for element, kind in zip(labels, schema.spans, strict=True):
            element.set("background", kind.colour)
    SubElement(view, "Text", name="text", value="$text")
    for name, values in attributes.items():
        add_control("Choices", "Choice", values, name=name, toName="text", perRegion="true", showInline="true")
    for label in schema.labels:
        SubElement(view, "Header", value=label.name)
        add_control("Choices", "Choice", label.values, name=label.name, toName="text", showInline="true")
    indent(view)
    return replace_control_characters(tostring(view, encoding="unicode")) + "\n"
