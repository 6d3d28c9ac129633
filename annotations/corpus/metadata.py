"""Filters, sorts and dates notes by their metadata, which is immutable and so is cached for a whole project."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from django.db.models import Count, Max

from annotations.corpus.access import Access
from annotations.corpus.models import Note
from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.errors import UserError
from nlp_engine.evaluation.holdout import get_patient_id
from nlp_engine.text.dates import DateOrder, Period, infer_date_order, parse_period

SAMPLE_SIZE = 200  # notes, from each end of the import order
ROW_BATCH_SIZE = 2000
MIN_PARSED_FRACTION = 0.5  # of a field's distinct values, for it to count as dates or numbers

# The names of fields that may date a note, best first. They are matched in lower case, with "_" between words.
_DATE_FIELD_PATTERNS = tuple(
    map(
        re.compile,
        (
            r"^(note|document|doc|report|chart)?_?(date_?time|time)$",
            r"^(note|document|doc|report|chart)?_?(date|dt|dttm)$",
            r"(encounter|visit|service|exam|study|authored|created|signed)_?(date|time|dt|at|on)|date_of_(service|visit)",
            r"(?<!up)(?<!vali)(?<!candi)date|time_?stamp|(^|_)(dt|dttm|dos|time|when|created)($|_)|(admit|disch|store)time",
        ),
    )
)
_OTHER_DATE_FIELD = re.compile(r"birth|death|(^|_)(dob|dod)($|_)")
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:\.\d+)?")
_COMPARISON = re.compile(r"([<>]=?)\s*(.+)")

type _Bounds = tuple[float, float] | Period  # the least and the greatest value that a text stands for


class MetadataFields(msgspec.Struct):
    names: list[str]  # the patient and the date come first
    patient: str | None
    dates: list[str]


class _ParsedColumn(NamedTuple):
    """A field's distinct values that are dates or numbers, and the parser for a value to compare them with."""

    bounds: dict[str, Any]
    parse: Callable[[str], _Bounds | None]
    noun: str


def format_value(value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return msgspec.json.encode(value).decode()


def parse_conditions(conditions: str, parameter: str) -> dict[str, str]:
    """Decode `conditions`, the value of the query `parameter`, as a JSON object of strings."""
    try:
        return msgspec.json.decode(conditions, type=dict[str, str])
    except msgspec.DecodeError as error:
        cause = describe_decode_error(error, dict[str, str])
        raise UserError(f"`{parameter}` must be a JSON object of names and values: {cause}.") from error


def sample_metadata_fields(access: Access) -> MetadataFields:
    """Return the metadata fields of the first and last notes, at a cost that is independent of the project's size."""
    rows = access.get_notes().values_list("pk", "meta")
    sample = dict(chain(rows.order_by("pk")[:SAMPLE_SIZE], rows.order_by("-pk")[:SAMPLE_SIZE]))
    table = MetadataTable(sample.items())
    patient = next((field for field in table.columns if get_patient_id({field: "id"})), None)
    names = dict.fromkeys([*filter(None, [patient]), *table.date_fields[:1], *table.columns])
    return MetadataFields(list(names), patient, table.date_fields)


def load_metadata_table(access: Access) -> MetadataTable:
    """Return the metadata of the project's notes. The caller selects the visible ones."""
    state = Note.objects.filter(project=access.project).aggregate(note_count=Count("pk"), last_note_id=Max("pk"))
    return _read_metadata_table(access.project.pk, access.project.key, **state)


class MetadataTable:
    """`columns` maps each field to its non-empty values by note ID, and `patients` maps note IDs to patient IDs."""

    def __init__(self, rows: Iterable[tuple[int, Mapping[str, Any]]]) -> None:
        self.columns: dict[str, dict[int, str]] = {}
        self.patients: dict[int, str] = {}
        self._parsed_columns: dict[tuple[str, DateOrder, bool], _ParsedColumn | None] = {}
        for note_id, meta in rows:
            if patient := get_patient_id(meta):
                self.patients[note_id] = patient
            for field, value in meta.items():
                if text := format_value(value):
                    self.columns.setdefault(field, {})[note_id] = text

    @cached_property
    def date_fields(self) -> list[str]:
        """The fields whose names and values suggest the date of a note, best first."""
        names = {field: _normalize_field_name(field) for field in self.columns}
        fields = (
            field
            for pattern in _DATE_FIELD_PATTERNS
            for field, name in names.items()
            if pattern.search(name) and not _OTHER_DATE_FIELD.search(name)
        )
        return [field for field in dict.fromkeys(fields) if _has_dates(self.columns[field].values())]

    def get_dates(self, field: str, order: DateOrder) -> dict[int, datetime]:
        """Return the date in `field` of each note that has a readable one. Raise `UserError` if few or none do."""
        if not (parsed := self._parse_column(field, order, is_date=True)):
            raise UserError(f"The metadata field {field!r} does not hold dates. Write them like 2020-03-31.")
        bounds = parsed.bounds
        return {note_id: bounds[text].start for note_id, text in self.columns[field].items() if text in bounds}

    def parse_date(self, text: str, field: str, order: DateOrder) -> Period:
        """Parse `text`, which a user typed, in the date order of `field`. Raise `UserError` if it is not a date."""
        if period := _parse_typed_date(text, order or self._infer_order(field)):
            return period
        raise UserError(f"{text[:60]!r} is not a date. Write it like 2020-03-31.")

    def filter_notes(self, note_ids: list[int], field: str, condition: str, order: DateOrder) -> list[int]:
        """Return the `note_ids` whose `field` satisfies `condition`.

        A condition is a value, a prefix (`card*`), a comparison (`>= 65`), a range (`2020-01 .. 2020-06`), or several
        of these joined by `OR`. An empty one matches the notes that lack the field.
        """
        column = self._get_column(field)
        if not condition.strip():
            return [note_id for note_id in note_ids if note_id not in column]
        texts, matching_texts = set(column.values()), set[str]()
        for alternative in (condition, *re.split(r"\sOR\s|\|", condition)):
            value = alternative.strip().casefold()
            if exact_matches := {text for text in texts if text.casefold() == value}:
                matching_texts |= exact_matches
            elif value and not re.search(r"\sOR\s|\|", alternative):
                matching_texts.update(self._match_values(texts, field, alternative.strip(), order))
        return [note_id for note_id in note_ids if column.get(note_id) in matching_texts]

    def sort_notes(
        self, note_ids: list[int], field: str, order: DateOrder, *, is_descending: bool = False
    ) -> list[int]:
        """Sort `note_ids` by `field`, as dates, numbers or text. Notes without a readable value come last."""
        column, parsed = self._get_column(field), self._parse_column(field, order)
        texts = {column[note_id] for note_id in note_ids if note_id in column}
        keys = parsed.bounds if parsed else {text: _get_natural_key(text) for text in texts}
        sortable_ids = [note_id for note_id in note_ids if column.get(note_id) in keys]
        sortable_ids.sort(key=lambda note_id: keys[column[note_id]], reverse=is_descending)
        return sortable_ids + [note_id for note_id in note_ids if column.get(note_id) not in keys]

    def _get_column(self, field: str) -> dict[int, str]:
        if field not in self.columns:
            fields = ", ".join(list(self.columns)[:30]) or "none"
            raise UserError(f"No note has the metadata field {field[:100]!r}. The fields: {fields}.")
        return self.columns[field]

    def _match_values(self, texts: set[str], field: str, condition: str, order: DateOrder) -> Iterable[str]:
        """Return the `texts` of `field` that satisfy `condition`, which is not equal to any of them."""
        if condition.endswith("*"):
            return (text for text in texts if text.casefold().startswith(condition[:-1].casefold()))
        comparison = _COMPARISON.fullmatch(condition)
        operands = [comparison[2]] if comparison else condition.split("..", 1)
        is_equality = not comparison and len(operands) == 1
        if not (parsed := self._parse_column(field, order)):
            if is_equality:
                return ()
            raise UserError(f"The metadata field {field!r} holds neither numbers nor dates, so it has no ranges.")
        limits = [limit for operand in operands if (limit := parsed.parse(operand.strip()))]
        if len(limits) < len(operands):
            raise UserError(f"The condition {condition[:60]!r} on {field!r} needs {parsed.noun}.")
        low: Any = limits[0][0]
        high: Any = limits[-1][1]
        predicates: dict[str, Callable[[Any], bool]] = {
            "<": low.__gt__,
            "<=": high.__ge__,
            ">": high.__lt__,
            ">=": low.__le__,
            "": lambda value: low <= value <= high,
        }
        is_match = predicates[comparison[1] if comparison else ""]
        return (text for text, bounds in parsed.bounds.items() if is_match(bounds[0]))

    def _infer_order(self, field: str) -> DateOrder:
        return infer_date_order(set(self._get_column(field).values()), f"The dates in the metadata field {field!r}")

    def _parse_column(self, field: str, order: DateOrder, *, is_date: bool = False) -> _ParsedColumn | None:
        """Parse `field` as numbers or dates, or with `is_date` only as dates. Return None if it has neither."""
        if (key := (field, order, is_date or field in self.date_fields)) in self._parsed_columns:
            return self._parsed_columns[key]
        texts = set(self._get_column(field).values())
        numbers = {} if key[2] else {text: number for text in texts if (number := _parse_number(text))}
        parsed = None
        if len(numbers) > MIN_PARSED_FRACTION * len(texts):
            parsed = _ParsedColumn(numbers, _parse_number, "a number")
        elif _has_dates(self.columns[field].values()):
            order = order or self._infer_order(field)
            periods = {text: period for text in texts if (period := parse_period(text, order))}
            parsed = _ParsedColumn(periods, lambda text: _parse_typed_date(text, order), "a date such as 2020-03-31")
        self._parsed_columns[key] = parsed
        return parsed


def _has_dates(texts: Collection[str]) -> bool:
    sample = set(list(texts)[:: 1 + len(texts) // SAMPLE_SIZE])
    return sum(parse_period(text) is not None for text in sample) >= MIN_PARSED_FRACTION * len(sample)


def _parse_typed_date(text: str, order: DateOrder) -> Period | None:
    return parse_period(text, order or infer_date_order([text.strip()], "Dates like the one that you typed"))


def _parse_number(text: str) -> tuple[float, float] | None:
    return (float(text), float(text)) if _NUMBER.fullmatch(text) else None


def _get_natural_key(text: str) -> list[int | str]:
    """Return a sort key for `text` in which `p9` comes before `p10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,18})", text.casefold()))]


def _normalize_field_name(field: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field).lower()))


@lru_cache(maxsize=4)
def _read_metadata_table(
    project_id: int, project_key: UUID, note_count: int, last_note_id: int | None
) -> MetadataTable:
    """Read the metadata of `project_id`. The other arguments only key the cache."""
    rows = Note.objects.filter(project=project_id).exclude(meta={}).order_by("pk").values_list("pk", "meta")
    return MetadataTable(rows.iterator(ROW_BATCH_SIZE))
