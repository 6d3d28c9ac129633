"""Applies recognizers to texts, and builds invented medication notes."""

from nlp_engine.pipeline import Pipeline
from nlp_engine.recognizer_settings import Recognizers
from nlp_engine.schema import Schema, SpanType
from tests.support.markup import parse_markup

DRUGS = (
    "aspirin",
    "metformin",
    "lisinopril",
    "warfarin",
    "gabapentin",
    "sertraline",
    "furosemide",
    "digoxin",
    "insulin",
)


def find_texts(text, lexicon=None, **sources):
    """Return the parts of `text` that `Recognizers(**sources)` finds."""
    schema = Schema(
        spans=(SpanType("X", recognizers=Recognizers(**{key: tuple(value) for key, value in sources.items()})),)
    )
    [note] = Pipeline(schema=schema, lexicon=lexicon).predict([text], tasks=["concepts"])
    return [span.quote(text) for span in note.spans]


def list_spans(note):
    return [(span.quote(note.text), span.label) for span in note.spans]


def list_relations(note):
    texts = {span.id: span.quote(note.text) for span in note.spans}
    return [(texts[relation.head], relation.label, texts[relation.tail]) for relation in note.relations]


def build_medication_notes():
    """Return gold with a different drug in each note. Unlike the built-in dose, its dose excludes the unit."""
    return [
        parse_markup(
            f"Visit {index}. Takes [{drug}|drug] [{5 * index + 5}|dose] mg.",
            f"n{index}",
            relations=[("T1", "has_dose", "T2")],
        )
        for index, drug in enumerate(DRUGS)
    ]
