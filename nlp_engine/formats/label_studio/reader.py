"""Reads Label Studio's tasks. Each annotation is one person's layer, and each prediction is a model's."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from nlp_engine.formats.core import field_names, json_records, round_trip
from nlp_engine.formats.core.choices import add_choices
from nlp_engine.formats.core.json_annotations import report_unread_annotations
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.offsets import remove_whitespace
from nlp_engine.formats.core.raw_annotations import Id, RawRelation, RawSpan, parse_flag
from nlp_engine.formats.core.read_context import DRAFT_AUTHOR, Entry, ReadContext
from nlp_engine.formats.label_studio.flat_tasks import convert_flat_task, decode_row, find_choice_keys
from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import quote_value
from nlp_engine.io.tables import read_table

_SAMPLED_RECORD_COUNT = 500
_URL = re.compile(r"(https?://|s3://|gs://|azure-blob://|/data/)\S+")


class Answer(Struct, omit_defaults=True, gc=False):
    start: int | str | None = None  # an XPath in an HTML task
    end: int | str | None = None
    text: str | list[str] | None = None
    labels: list[str] = []
    choices: list[str] = []
    taxonomy: list[list[str]] = []
    rating: int | None = None
    number: float | None = None
    datetime: str | None = None
    score: float | None = None


class RegionMeta(Struct, gc=False):
    text: list[str] | None = None


class Result(Struct, omit_defaults=True, gc=False):
    type: str
    id: Id | None = None
    from_name: str = ""
    to_name: str = ""
    value: Answer | None = None
    meta: RegionMeta | None = None
    score: float | None = None
    from_id: Id = ""
    to_id: Id = ""
    direction: str = ""
    labels: list[str] | None = None


class Annotation(Struct):
    result: list[Any] | None = None
    completed_by: Id | dict[str, Any] | None = None
    was_cancelled: bool = False
    model_version: str | None = None
    lead_time: float | UnsetType | None = UNSET  # seconds spent in the editor


class Task(Struct):
    data: dict[str, Any]
    id: Id | None = None
    annotations: list[Annotation] = []
    completions: list[Annotation] = []  # an old name, from when offsets were UTF-16 units
    predictions: list[Annotation | int] = []  # an ordinary export has only their IDs


def read(context: ReadContext) -> Iterator[Entry]:
    return context.read_files(
        context.select_files(*json_records.SUFFIXES, ".csv", ".tsv"), partial(_read_file, context)
    )


def _read_file(context: ReadContext, file: File) -> Iterator[Entry]:
    records = _iter_records(context, file)
    first_records = list(islice(records, 1))
    if first_records and _is_flat(first_records[0][0]):
        first_records += islice(records, _SAMPLED_RECORD_COUNT)
    choice_keys = find_choice_keys(value for value, _ in first_records if _is_flat(value))
    for value, location in chain(first_records, records):
        with context.catch_errors(location):
            task = convert_flat_task(value, choice_keys) if _is_flat(value) else value
            yield from _read_task(context, msgspec.convert(task, Task), location)


def _iter_records(context: ReadContext, file: File) -> Iterator[tuple[Any, str]]:
    """Yield each JSON record or table row of `file` with its location. A syntax error is reported and ends them."""
    with context.catch_errors(file.name, "Files not read in full"):
        if file.suffix in (".csv", ".tsv"):
            table = read_table(
                file, ("annotation_id", "annotator", "id"), report=context.report, require_full_rows=True
            )
            yield from ((decode_row(row), row.location) for row in table)
        else:
            yield from json_records.iter_records(context, file)


def _is_flat(record: Any) -> bool:
    return isinstance(record, dict) and not isinstance(record.get("data"), dict)


def _read_task(context: ReadContext, task: Task, location: str) -> Iterator[Entry]:
    """Yield an entry for each annotation and prediction of `task`, or else one for its text."""
    meta = dict(task.data)
    text = meta.pop(_find_text_key(task, location))
    round_trip_data = round_trip.pop_data(meta)
    name = round_trip_data.name if round_trip_data else context.generate_name(text) if task.id is None else task.id
    if _URL.fullmatch(text):
        text = context.get_known_text(str(name), f"{location} (its text is at an address, which is never fetched)")
    text = text or context.known_text(str(name)) or ""

    def create_note(annotation: Annotation) -> NoteBuilder:
        note = NoteBuilder(context, name, text, location, meta)
        _add_results(context, note, note.parse_items(annotation.result or [], Result, "result"))
        if task.completions:
            note.convert_from_utf16()
        return note

    all_annotations = [*task.annotations, *task.completions]
    annotations = [annotation for annotation in all_annotations if not annotation.was_cancelled]
    context.report.add_remark(
        "Cancelled annotations passed over", location, count=len(all_annotations) - len(annotations)
    )
    predictions = [prediction for prediction in task.predictions if isinstance(prediction, Annotation)]
    for annotation in annotations:
        note = create_note(annotation)
        is_submitted = _is_submitted(annotation, round_trip_data)
        done = round_trip.get_done_tasks(round_trip_data, note)
        author = _get_author_name(annotation.completed_by)
        yield note.build(done, author=author, normalize=_normalize_quote, complete=is_submitted)
    for prediction in predictions:
        if prediction.model_version != DRAFT_AUTHOR:
            author = prediction.model_version or ""
            yield create_note(prediction).build(author=author, predicted=True, normalize=_normalize_quote)
        elif not annotations:
            yield create_note(prediction).build((), author=DRAFT_AUTHOR, normalize=_normalize_quote)
    if not annotations and not predictions:
        note = NoteBuilder(context, name, text, location, meta)
        if round_trip_data is None:
            report_unread_annotations(note, meta)
        yield note.build(())


def _is_submitted(annotation: Annotation, round_trip_data: round_trip.RoundTripData | None) -> bool:
    """Return whether a person submitted `annotation` in Label Studio, as opposed to it being imported there."""
    if round_trip_data is None or round_trip_data.done is None or round_trip_data.draft:
        return True
    if annotation.lead_time is UNSET:
        return annotation.completed_by is not None and not round_trip_data.done
    return bool(annotation.lead_time)


def _find_text_key(task: Task, location: str) -> str:
    """Return the key of the annotated text in the data of `task`. The project's configuration is not exported."""
    texts = {key: value for key, value in task.data.items() if isinstance(value, str)}
    if not texts:
        raise InputError(
            location, f"it has no text. Its data has {', '.join(map(quote_value, task.data)) or 'no keys'}"
        )
    if "text" in texts:
        return "text"
    results = [
        result for annotation in task.annotations for result in annotation.result or () if isinstance(result, dict)
    ]
    values = [result["value"] for result in results if isinstance(result.get("value"), dict)]
    quotes = [value["text"] for value in values if isinstance(value.get("text"), str)]
    target_names = [result.get("to_name") for result in results]

    def rank_key(key: str) -> tuple[int, ...]:
        has_usual_name = field_names.find_key([key], field_names.TEXT) is not None
        quote_count = sum(quote in texts[key] for quote in quotes[:20])
        return key in target_names, quote_count, has_usual_name, len(texts[key].split()), len(texts[key])

    return max(texts, key=rank_key)


def _get_author_name(user: Id | dict[str, Any] | None) -> str:
    if isinstance(user, dict):
        return str(user.get("email") or user.get("id") or "")
    return "" if user is None else str(user)


def _normalize_quote(quote: str) -> str:
    """Remove white space from `quote`, including line ends, which Label Studio writes as a backslash and "n"."""
    return remove_whitespace(quote).replace("\\n", "")


def _add_results(context: ReadContext, note: NoteBuilder, results: list[Result]) -> None:
    """Add `results` to `note`. Results that share an ID describe one region."""
    regions: dict[Id | None, list[RawSpan]] = {}
    details = []
    for result in results:
        answer = result.value
        if result.type == "relation":
            _add_relation(note, result)
        elif answer is None or isinstance(answer.start, str) or isinstance(answer.end, str):
            note.reject(RawSpan(id=result.id), "it has no value, or marks a position in HTML and not in plain text")
        elif result.type == "labels":
            region = regions.setdefault(result.id, [])
            for label in answer.labels or [""]:
                span = RawSpan(id=None if region else result.id, start=answer.start, end=answer.end, label=label)
                span.text = answer.text if isinstance(answer.text, str) else None
                span.score = answer.score if result.score is None else result.score
                if result.meta and result.meta.text:
                    span.remarks = tuple(result.meta.text)
                region.append(span)
                note.spans.append(span)
        else:
            details.append((result, answer))
    for result, answer in details:
        _add_detail(context, note, result, answer, [] if result.id is None else regions.get(result.id, []))


def _add_detail(context: ReadContext, note: NoteBuilder, result: Result, answer: Answer, spans: list[RawSpan]) -> None:
    """Add a choice, text or number as an attribute of `spans`, or as a document label if there are none."""
    question = result.from_name
    choices = [*answer.choices, *("/".join(path) for path in answer.taxonomy)]
    values = answer.text if isinstance(answer.text, list) else []
    values = values + [str(value) for value in (answer.rating, answer.number, answer.datetime) if value is not None]
    if not (choices or values) or (not spans and answer.start is not None):
        note.reject(RawSpan(id=result.id), f"a {result.type} result that has no value, or is on no labelled span")
    elif spans:
        context.choices.record_answer(f"region {question}", choices)
        is_multiple_choice = f"region {question}" in context.multiple_choices
        attributes = (
            dict.fromkeys(choices, True)
            if is_multiple_choice
            else {question: parse_flag("|".join(sorted(choices or values)))}
        )
        for span in spans:
            span.attributes |= attributes
    elif choices:
        add_choices(context, note, question, choices)
    elif result.type == "textarea":
        note.meta = note.meta | {question: "|".join(sorted(values))}
    else:
        note.set_label(question, values[0])


def _add_relation(note: NoteBuilder, result: Result) -> None:
    forward, backward = (result.from_id, result.to_id), (result.to_id, result.from_id)
    for head, tail in {"left": [backward], "bi": [forward, backward]}.get(result.direction, [forward]):
        for label in result.labels or ["related"]:
            note.relations.append(RawRelation(head=head, tail=tail, label=label, score=result.score))
