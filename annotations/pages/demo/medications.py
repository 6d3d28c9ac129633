"""Reads the notes of the demo's medication study, which are invented and model-labelled.

They use the markup of `markup.py` with the labels of the `medications` template. `[words|drug held]` gives a drug's
status, which is `taking` by default. Every other span is related to the drug before it.
"""

from collections.abc import Iterator
from pathlib import Path

from annotations.pages.demo.markup import read_entries, split_marks
from nlp_engine.document import Document, Relation, Span, merge_tasks

NOTES_PATH = Path(__file__).with_name("medication-notes.txt")


def read_medication_notes() -> Iterator[Document]:
    for name, fields, body in read_entries(NOTES_PATH):
        text, marks = split_marks(body)
        spans: list[Span] = []
        relations: list[Relation] = []
        drug_id = ""
        for number, (start, end, (label, *statuses)) in enumerate(marks, 1):
            attributes = {"status": next(iter(statuses), "taking")} if label == "drug" else {}
            spans.append(Span(f"T{number}", start, end, label, attributes=dict(attributes)))
            if label == "drug":
                drug_id = f"T{number}"
            else:
                relations.append(Relation(f"R{len(relations) + 1}", drug_id, f"T{number}", f"has_{label}"))
        yield Document(
            name=name,
            text=text,
            meta={"patient": fields["patient"], "date": fields["date"]},
            spans=tuple(spans),
            relations=tuple(relations),
            done=() if "unannotated" in fields else merge_tasks(("concepts",), "attributes", "relations"),
        )
