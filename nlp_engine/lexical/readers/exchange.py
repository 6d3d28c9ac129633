"""Reads and writes the lexicon's export table, which holds entries, cues and unlicensed terminologies without loss."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from nlp_engine.errors import UserError
from nlp_engine.io.tables import Table
from nlp_engine.lexical.cues import Cue, validate_cue
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.entry_validation import validate_entry
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext

COLUMNS = (
    *("kind", "form", "value", "pos", "case", "plural", "weight", "hints", "source"),
    *("terminology", "preferred", "semantic_types", "group", "reach", "limit", "contexts"),
)
YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
REMOVED_CUE = "removed cue"


@dataclass(frozen=True)
class RemovedCue:
    """A starter cue that the exported lexicon does not have."""

    cue: Cue


Record = Entry | Term | Cue | RemovedCue


def build_export_rows(records: Iterable[Record], terminology: str = "") -> Iterator[list[object]]:
    """Yield a row of `COLUMNS` for each of `records`, which belong to `terminology` if it is given."""
    for record in records:
        cells = _serialize_record(record) | {"terminology": terminology}
        yield [cells.get(column, "") for column in COLUMNS]


def read_export(table: Table, title: str, context: VocabularyReadContext) -> list[Vocabulary]:
    """Return the entries and cues of `table`, then each terminology. Each terminology reads `table` again."""
    columns = {name: table.find_column(name) for name in COLUMNS}

    def read_records(
        selected_terminology: str | None, error_context: VocabularyReadContext
    ) -> Iterator[tuple[str, Record]]:
        table.report = error_context.report
        for row in table:
            is_term = row.get(columns["kind"]).lower() == "term"
            terminology = row.get(columns["terminology"]) or (title if is_term else "")
            if selected_terminology in (None, terminology):
                try:
                    yield terminology, _parse_record({name: row.get(column) for name, column in columns.items()})
                except UserError as error:
                    error_context.reject_row(row.location, error)

    def read_terminology(terminology: str) -> Iterator[Entry | Term]:
        return (
            record
            for _, record in read_records(terminology, VocabularyReadContext())
            if isinstance(record, Entry | Term)
        )

    entries: list[Entry | Term] = []
    cues: list[Cue] = []
    removed_cues: list[Cue] = []
    titles: dict[str, None] = {}
    for terminology, record in read_records(None, context):
        if isinstance(record, Cue):
            cues.append(record)
        elif isinstance(record, RemovedCue):
            removed_cues.append(record.cue)
        elif terminology:
            titles[terminology] = None
        else:
            entries.append(record)
    editable = Vocabulary(entries, cues=cues, removed_cues=removed_cues, is_export=True)
    return [editable, *(Vocabulary(read_terminology(name), name) for name in titles)]


def _serialize_record(record: Record) -> dict[str, object]:
    if isinstance(record, RemovedCue):
        return _serialize_record(record.cue) | {"kind": REMOVED_CUE}
    if isinstance(record, Cue):
        return {
            "kind": "cue",
            "form": record.phrase,
            "value": record.label,
            "reach": record.reach,
            "limit": record.limit,
        }
    if isinstance(record, Term):
        cells = {"kind": "term", "form": record.name, "value": record.concept, "source": record.source}
        types = " ".join(record.semantic_types)
        return {**cells, "preferred": _format_boolean(record.preferred), "semantic_types": types, "group": record.group}
    cells = {name: getattr(record, name) for name in ("kind", "form", "value", "pos", "source")}
    if record.kind != "abbreviation":
        return {**cells}
    sense = {"case": record.case, "plural": _format_boolean(record.plural), "hints": " ".join(record.hints)}
    contexts = " | ".join(map(" ".join, record.contexts))
    return {**cells, **sense, "weight": record.weight, "contexts": contexts}


def _parse_record(cells: dict[str, str]) -> Record:
    """Return the record in the `cells` of one row. Raise `UserError` if it is invalid."""
    kind, form, value = cells["kind"].lower(), cells["form"], cells["value"]
    if kind in ("cue", REMOVED_CUE):
        reach, limit = cells["reach"].lower() or "forward", int(_parse_number(cells["limit"], "limit", 0))
        validate_cue(cue := Cue(form, value.lower(), reach, limit))  # type: ignore[arg-type]
        return cue if kind == "cue" else RemovedCue(cue)
    if kind == "term":
        if not (form and value):
            raise UserError("A term needs a form, and its concept's id as the value.")
        types = tuple(cells["semantic_types"].upper().split())
        return Term(
            form, value, cells["source"], _parse_boolean(cells["preferred"], default=False), types, cells["group"]
        )
    kind = {"acronym": "abbreviation", "non-word": "nonword"}.get(kind, kind)
    sense = (
        _parse_boolean(cells["plural"], default=True),
        _parse_number(cells["weight"], "weight", 1),
        tuple(cells["hints"].split()),
    )
    case = cells["case"].lower() or "auto"
    contexts = tuple(tuple(context.split()) for context in cells["contexts"].split("|"))
    return validate_entry(Entry(kind, form, value, cells["pos"].lower(), case, *sense, cells["source"], contexts))  # type: ignore[arg-type]


def _format_boolean(flag: bool) -> str:
    return "yes" if flag else "no"


def _parse_boolean(cell: str, *, default: bool) -> bool:
    if cell and cell.lower() not in YES + NO:
        raise UserError(f"{cell[:80]!r} is neither yes nor no.")
    return cell.lower() in YES if cell else default


def _parse_number(cell: str, column_name: str, default: float) -> float:
    try:
        if 0 <= (number := float(cell.replace(",", ".") or default)) <= 1000:
            return number
    except ValueError:
        pass
    raise UserError(f"The {column_name} {cell[:80]!r} is not a number from 0 to 1000.")
