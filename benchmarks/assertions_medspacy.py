"""Classifies given spans with medspaCy. Reads notes as JSON Lines, and prints a list of classes for each.

It runs in medspaCy's own environment: pip install medspacy 'spacy<3.8' 'numpy<2' click
"""

import json
import sys

import medspacy
from loguru import logger
from spacy.tokens import Span

CLASSES = {
    "is_negated": "absent",
    "is_uncertain": "possible",
    "is_hypothetical": "hypothetical",
    "is_family": "associated_with_someone_else",
}


def get_assertion_class(span: Span | None) -> str:
    return next((name for flag, name in CLASSES.items() if span is not None and getattr(span._, flag)), "present")


if __name__ == "__main__":
    logger.remove()
    nlp = medspacy.load()
    context = nlp.get_pipe("medspacy_context")
    context.input_span_type, context.span_group_name = "group", "given"  # unlike entities, a group's spans may overlap
    for line in sys.stdin:
        note = json.loads(line)
        doc = nlp(note["text"], disable=["medspacy_context"])
        spans = [
            doc.char_span(record["start"], record["end"], "problem", alignment_mode="expand")
            for record in note["spans"]
        ]
        doc.spans["given"] = [span for span in spans if span is not None]
        context(doc)
        print(json.dumps([get_assertion_class(span) for span in spans]))
