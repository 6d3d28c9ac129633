"""Builds notes whose spans have attributes and links, and a schema for them."""

from msgspec.structs import replace

from nlp_engine.document import Link
from nlp_engine.schema import BUILTIN_ATTRIBUTES, AttributeType, Schema, SpanType
from tests.support.markup import parse_markup

SEVERITY = AttributeType("severity", ("mild", "severe"))
SCHEMA = Schema(
    spans=(
        SpanType("problem", attributes=(BUILTIN_ATTRIBUTES["temporality"], SEVERITY), terminology="none"),
        SpanType("drug", attributes=(BUILTIN_ATTRIBUTES["status"],), terminology="none"),
    )
)


def build_note(source, *span_values, name="note", done=("concepts", "attributes")):
    """Return the note for the markup `source`. Each of `span_values` holds a span's attributes, and its `code`."""
    note = parse_markup(source, name, done=done)
    spans = []
    for span, values in zip(note.spans, span_values, strict=True):
        attributes = {key: value for key, value in values.items() if key != "code"}
        links = (Link("local", values["code"]),) if "code" in values else ()
        spans.append(replace(span, attributes=span.attributes | attributes, links=links))
    return replace(note, spans=tuple(spans))


def build_severity_notes(note_count):
    """Return notes in which "terrible" means severe, "faint" means mild, and a plain problem has no severity."""
    problems = ("rash", "cough", "nausea", "pain", "vertigo")
    return [
        build_note(
            f"Visit {index}. Has terrible [{problems[index % 5]}]. Has faint [{problems[(index + 1) % 5]}]. "
            f"Also [{problems[(index + 2) % 5]}] on day {index}.",
            {"severity": "severe", "temporality": "current"},
            {"severity": "mild", "temporality": "current"},
            {"temporality": "current"},
            name=f"n{index}",
        )
        for index in range(note_count)
    ]
