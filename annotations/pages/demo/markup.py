"""Reads the demo's notes, which are invented and model-labelled.

A note starts with a line such as `=== clinic-01 | patient P1005 | has Diabetes, CHF`. `has` lists the document
labels that are Y, `wrong` one that the demo's gold gets wrong, and `unannotated` leaves the note without gold.

`[words|p absent]` is a span: `p` problem, `t` test or `rx` treatment, then any of

- an assertion (a problem is `present` without one; `family` is `associated_with_someone_else`);
- a relation such as `TrAP+1` or `TeRP-2`, to the first problem after the span or the second before it;
- an injected error, which only the demo's gold has: `!missed`, `!spurious`, `!short` (the first word is left
  out), `!before` (the previous word is included), `!dose` (the next two words are), `!stop` (the next character is),
  `!cut` (the last is left out), `!join` (it and the next span are one), or `!as=` a wrong label, assertion or relation.
"""

import re
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

from msgspec.structs import replace

from nlp_engine.document import ASSERTION, ASSERTIONS, Document, FrozenStruct, Relation, Span, Task
from nlp_engine.editing.edits import (
    Edit,
    RelabelRelation,
    RelabelSpan,
    RemoveSpan,
    ResizeSpan,
    SetAttribute,
    SetLabel,
    apply_edits,
)

NOTES_DIRECTORY = Path(__file__).with_name("notes")
DEMO_TASKS: tuple[Task, ...] = ("concepts", "assertions", "relations", "labels")
DOCUMENT_LABELS = ("CHF", "Diabetes", "Hypertension")

_LABELS = {"p": "problem", "t": "test", "rx": "treatment"}
_ASSERTIONS = {name: name for name in ASSERTIONS} | {"family": "associated_with_someone_else"}
_SPAN = re.compile(r"\[([^\[\]|]+)\|([^\]]+)\]")
_RELATION = re.compile(r"([A-Za-z]+)([+-]\d)")


class DemoError(FrozenStruct, frozen=True):
    """An error in the demo's gold. A wrong document label has no offsets."""

    task: Task
    start: int | None = None
    end: int | None = None


class DemoNote(FrozenStruct, frozen=True):
    document: Document
    injected_errors: tuple[DemoError, ...] = ()


def read_demo_notes() -> Iterator[DemoNote]:
    """Yield the demo's notes, each with its injected errors applied."""
    for path in sorted(NOTES_DIRECTORY.glob("*.txt")):
        yield from starmap(_read_note, read_entries(path))


def read_entries(path: Path) -> Iterator[tuple[str, dict[str, str], str]]:
    """Yield the name, the header fields and the marked-up body of each note in the file `path`."""
    for entry in re.split(r"^=== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        header, _, body = entry.partition("\n")
        name, *header_fields = header.split(" | ")
        yield name, dict(field.partition(" ")[::2] for field in header_fields), body.rstrip() + "\n"


def split_marks(body: str) -> tuple[str, list[tuple[int, int, list[str]]]]:
    """Return the plain text of `body`, and the start, end and markup tokens of each span."""
    text, *segments = _SPAN.split(body)
    marks = []
    for quote, mark, following in zip(segments[::3], segments[1::3], segments[2::3], strict=True):
        marks.append((len(text), len(text) + len(quote), mark.split()))
        text += quote + following
    return text, marks


def _read_note(name: str, fields: dict[str, str], body: str) -> DemoNote:
    """Parse the note `name` from its header `fields` and marked-up `body`."""
    meta = {"patient": fields["patient"], "type": name.rpartition("-")[0]}
    if "unannotated" in fields:
        return DemoNote(Document(name=name, text=body, meta=meta))

    text, marks = _parse_spans(body)
    spans = tuple(span for span, _ in marks)
    labels = {label: "Y" if label in fields["has"].split(", ") else "N" for label in DOCUMENT_LABELS}
    relations = tuple(_parse_relations(marks))
    reference = Document(
        name=name, text=text, meta=meta, spans=spans, relations=relations, labels=labels, done=DEMO_TASKS
    )

    injections = [
        _build_error(reference, span, word[1:]) for span, words in marks for word in words if word.startswith("!")
    ]
    if wrong_label := fields.get("wrong"):
        injections.append((DemoError("labels"), [SetLabel(wrong_label, "N" if labels[wrong_label] == "Y" else "Y")]))
    return DemoNote(
        apply_edits(reference, [edit for _, edits in injections for edit in edits]),
        tuple(error for error, _ in injections),
    )


def _parse_spans(body: str) -> tuple[str, list[tuple[Span, list[str]]]]:
    """Return the plain text of `body`, and each span with the markup tokens that follow its label."""
    text, ranges = split_marks(body)
    marks: list[tuple[Span, list[str]]] = []
    for start, end, (code, *words) in ranges:
        assertion = next((_ASSERTIONS[word] for word in words if word in _ASSERTIONS), "present")
        span = Span(f"T{len(marks) + 1}", start, end, _LABELS[code])
        marks.append((replace(span, attributes={ASSERTION: assertion}) if code == "p" else span, words))
    return text, marks


def _parse_relations(marks: list[tuple[Span, list[str]]]) -> Iterator[Relation]:
    """Yield the relations that the markup tokens in `marks` specify."""
    problems = [span for span, _ in marks if span.label == "problem"]
    relation_marks = [(span, match) for span, words in marks for word in words if (match := _RELATION.fullmatch(word))]
    for number, (head, match) in enumerate(relation_marks, 1):
        problem_offset = int(match[2])
        before = [span for span in problems if span.start < head.start]
        after = [span for span in problems if span.start > head.start]
        yield Relation(
            f"R{number}",
            head.id,
            (after[problem_offset - 1] if problem_offset > 0 else before[problem_offset]).id,
            match[1],
        )


def _build_error(reference: Document, span: Span, directive: str) -> tuple[DemoError, list[Edit]]:
    """Return the error that `directive` injects at `span` of `reference`, and the edits that apply it."""
    wrong_value = directive.removeprefix("as=")
    if wrong_value in _ASSERTIONS:
        edit = SetAttribute(id=span.id, name=ASSERTION, value=_ASSERTIONS[wrong_value])
        return DemoError("assertions", span.start, span.end), [edit]
    if wrong_value != directive and wrong_value not in _LABELS:
        relation = next(relation for relation in reference.relations if relation.head == span.id)
        return DemoError("relations", span.start, span.end), [RelabelRelation(relation.id, wrong_value)]

    error = DemoError("concepts", span.start, span.end)
    if wrong_value in _LABELS:
        return error, [RelabelSpan(id=span.id, label=_LABELS[wrong_value])]
    if directive == "join":
        following = reference.spans[reference.spans.index(span) + 1]
        return error, [RemoveSpan(id=following.id), ResizeSpan(id=span.id, start=span.start, end=following.end)]
    text = reference.text
    second_word = span.end - len(span.quote(text).split(maxsplit=1)[-1])
    previous_word = len(re.sub(r"\w+ \Z", "", text[: span.start]))
    dose_end = len(text) - len(re.sub(r"\A \w+ \w+", "", text[span.end :]))
    edits: dict[str, list[Edit]] = {
        "spurious": [],
        "missed": [RemoveSpan(id=span.id)],
        "short": [ResizeSpan(id=span.id, start=second_word, end=span.end)],
        "before": [ResizeSpan(id=span.id, start=previous_word, end=span.end)],
        "dose": [ResizeSpan(id=span.id, start=span.start, end=dose_end)],
        "stop": [ResizeSpan(id=span.id, start=span.start, end=span.end + 1)],
        "cut": [ResizeSpan(id=span.id, start=span.start, end=span.end - 1)],
    }
    return error, edits[directive]
