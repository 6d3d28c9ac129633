"""Reads and writes Prodigy's JSON Lines. A text that recurs for several tasks or annotators is one note."""

from collections.abc import Iterator
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct, field

from nlp_engine.document import Document, Span
from nlp_engine.formats.core import json_records, round_trip
from nlp_engine.formats.core.choices import add_encoded_choices, encode_choices
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.raw_annotations import Id, RawAttributes, RawRelation, RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext, derive_note_name
from nlp_engine.formats.core.tokenization import Tokens, split_tokens
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.io.spool import KeyedSpool

_SUPPORTED_PARTS = ("spans", "assertions", "attributes", "scores", "relations", "document labels", *round_trip.PARTS)
_JUDGMENT_VIEWS = ("ner", "spans", "pos", "dep", "classification", "choice", "text", "html")


class Example(Struct):
    text: str
    spans: list[Any] = []
    relations: list[Any] = []
    accept: list[Id] = []
    label: str | None = None
    answer: str = "accept"
    meta: dict[str, Any] | None = None
    session: str | None = field(name="_session_id", default=None)
    annotator: str | None = field(name="_annotator_id", default=None)
    round_trip_data: round_trip.RoundTripData | None = field(name=round_trip.KEY, default=None)
    options: list[dict[str, Any]] = []
    config: dict[str, Any] = {}
    view: str | None = field(name="_view_id", default=None)
    timestamp: float | None = field(name="_timestamp", default=None)
    location: str = ""

    @property
    def is_annotated_in_full(self) -> bool:
        """Whether the annotator could edit all spans, instead of judging one suggestion or choosing classes."""
        if self.view is not None:
            return self.view not in _JUDGMENT_VIEWS
        if self.label or self.options:
            return self.round_trip_data is not None
        return not (len(self.spans) == 1 and (self.meta or {}).keys() & {"score", "pattern"})


class ProdigySpan(Struct):
    start: int
    end: int
    label: str | None = None
    text: str | None = None
    score: float | None = None
    attributes: RawAttributes = {}
    answer: str = "accept"

    @property
    def key(self) -> str:
        return f"{self.start}-{self.end} {self.label}"


class ProdigyRelation(Struct):
    label: str
    head_span: ProdigySpan
    child_span: ProdigySpan
    score: float | None = None


def read(context: ReadContext) -> Iterator[Entry]:
    examples = KeyedSpool(Example)

    def spool_example(value: Any, location: str) -> list[Entry]:
        example = msgspec.convert(value, Example)
        example.location = location
        examples.add(
            example.round_trip_data.name if example.round_trip_data else derive_note_name(example.text), example
        )
        return []

    yield from json_records.read_records(context, context.select_files(*json_records.SUFFIXES), spool_example)
    for name, note_examples in examples:
        answers_by_author: dict[tuple[str, str], list[Example]] = {}
        for example in note_examples:
            # In a classification task, "reject" is the answer no.
            if example.answer == "accept" or (example.answer == "reject" and example.label):
                answers_by_author.setdefault((example.text, _get_author(example)), []).append(example)
            else:
                context.report.add_remark(
                    "Answers that are not gold", example.location, f"the answer is {example.answer}"
                )
        for (_, author), answers in answers_by_author.items() or [(("", ""), [])]:
            first = (answers or note_examples)[0]
            with context.catch_errors(first.location):
                yield _build_entry(context, name, first, answers, author)


def _get_author(example: Example) -> str:
    """Return the annotator of `example`. A session that is named after its start time has none."""
    name = example.annotator or example.session or ""
    return "" if name[:4].isdigit() and name[4:5] == "-" else name


def _build_entry(context: ReadContext, name: str, first: Example, answers: list[Example], author: str) -> Entry:
    """Merge the `answers` of one `author` into an entry with the text and metadata of `first`."""
    round_trip_data = first.round_trip_data
    meta = (first.meta or {}) | (round_trip_data.meta if round_trip_data else {})
    note = NoteBuilder(context, name, first.text, first.location, meta)
    accepted = [example for example in answers if example.answer == "accept"]
    for example in answers:
        _add_labels(context, note, example)
    _add_spans_and_relations(note, accepted)
    complete_answers = [example for example in accepted if example.is_annotated_in_full]
    if round_trip_data and not any(example.view or example.timestamp for example in answers):
        return note.build(round_trip.get_done_tasks(round_trip_data, note) if answers else (), author=author)
    done = round_trip_data.done or () if round_trip_data else ()
    if note.labels:
        done += ("labels",)
    if note.spans and not complete_answers:
        context.report.add_remark("Notes with only accepted suggestions, which are not marked as done", first.location)
    return note.build(done, author=author, complete=bool(complete_answers))


def _add_labels(context: ReadContext, note: NoteBuilder, example: Example) -> None:
    if example.label:
        note.set_label(example.label, "Y" if example.answer == "accept" else "N")
    if example.answer == "accept":
        if example.config.get("choice_style") == "multiple":
            context.choices.mark_multiple_choice("accept")
        offered = [str(option["id"]) for option in example.options if "id" in option]
        add_encoded_choices(context, note, "accept", map(str, example.accept), offered)


def _add_spans_and_relations(note: NoteBuilder, examples: list[Example]) -> None:
    """Add the distinct spans and relations of `examples` to `note`."""
    spans: dict[str, RawSpan] = {}
    relations: dict[tuple[str, str, str], RawRelation] = {}
    for example in examples:
        for span in note.parse_items(example.spans, ProdigySpan, "span"):
            # A classification task highlights pattern matches as spans without a label.
            if span.answer == "accept" and (span.label or not (example.label or example.options)):
                spans[span.key] = RawSpan(
                    id=span.key,
                    start=span.start,
                    end=span.end,
                    label=span.label or "",
                    text=span.text,
                    score=span.score,
                    attributes=span.attributes,
                )
        for relation in note.parse_items(example.relations, ProdigyRelation, "relation"):
            head, tail, label = relation.head_span.key, relation.child_span.key, relation.label
            relations[head, tail, label] = RawRelation(head=head, tail=tail, label=label, score=relation.score)
    note.spans, note.relations = list(spans.values()), list(relations.values())


def write(context: WriteContext) -> None:
    with context.path.open("wb") as file:
        for document in context.iter_documents(*_SUPPORTED_PARTS):
            distinct = {(span.start, span.end, span.label) for span in document.spans}
            context.report_omitted("spans that repeat another", document, len(document.spans) - len(distinct))
            file.write(msgspec.json.encode(_build_example(document)) + b"\n")


def _build_example(document: Document) -> dict[str, Any]:
    text, tokens = document.text, split_tokens(document.text, document.spans)
    spans = {span.id: _build_span(span, text, tokens) for span in document.spans}
    meta = round_trip.build_metadata(document, lambda key, value: True)
    example = {
        "text": text,
        "_input_hash": crc32(text.encode()) - (1 << 31),
        round_trip.KEY: meta.pop(round_trip.KEY),
        "meta": meta,
        "spans": list(spans.values()),
        "relations": [
            {
                "label": relation.label,
                "head": spans[relation.head].get("token_end"),
                "child": spans[relation.tail].get("token_end"),
                "head_span": spans[relation.head],
                "child_span": spans[relation.tail],
            }
            | ({} if relation.score is None else {"score": relation.score})
            for relation in document.relations
        ],
        "tokens": [
            {"text": text[start:end], "start": start, "end": end, "id": index, "ws": text[end : end + 1].isspace()}
            for index, (start, end) in enumerate(zip(tokens.starts, tokens.ends, strict=True))
        ],
    }
    if choices := encode_choices(document):
        example |= {"accept": choices, "options": [{"id": choice, "text": choice} for choice in choices]}
    return example if document.is_blank else example | {"answer": "accept"}


def _build_span(span: Span, text: str, tokens: Tokens) -> dict[str, Any]:
    record: dict[str, Any] = {
        "start": span.start,
        "end": span.end,
        "label": span.label,
        "text": text[span.start : span.end],
    }
    if indexes := tokens.get_token_range(span):
        record |= {"token_start": indexes[0], "token_end": indexes[-1]}
    if span.attributes:
        record["attributes"] = span.attributes
    return record if span.score is None else record | {"score": span.score}
