"""Parses small documents from inline markup, such as `Denies [rash|problem|absent].`"""

import re

from nlp_engine.document import ASSERTION, Document, Relation, Span, merge_tasks


def parse_markup(source, name="note", *, relations=(), labels=None, done=None, meta=None):
    """Return the document for `source`, in which a span is `[words|label|assertion]`.

    Spans get the IDs T1, T2 and so on. Each of `relations` is (head, label, tail).
    """
    text, spans = "", []
    for index, piece in enumerate(re.split(r"\[(.*?)\]", source, flags=re.DOTALL)):
        if index % 2:
            piece, *fields = piece.split("|")
            attributes = {ASSERTION: fields[1]} if fields[1:] else {}
            label = fields[0] if fields else "problem"
            spans.append(Span(f"T{len(spans) + 1}", len(text), len(text) + len(piece), label, attributes=attributes))
        text += piece
    if done is None:
        is_annotated = {"assertions": any(span.assertion for span in spans), "relations": relations, "labels": labels}
        done = merge_tasks(("concepts",), *(task for task, present in is_annotated.items() if present))
    return Document(
        name=name,
        text=text,
        meta=meta or {},
        spans=tuple(spans),
        relations=tuple(
            Relation(f"R{number}", head, tail, label) for number, (head, label, tail) in enumerate(relations, 1)
        ),
        labels=labels or {},
        done=tuple(done),
    )
