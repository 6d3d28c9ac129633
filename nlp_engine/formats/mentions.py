"""Reads and writes a table with one row per mention."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from msgspec import Struct

from nlp_engine.document import ASSERTION, Document, Link, Span
from nlp_engine.formats.core import field_names
from nlp_engine.formats.core.links import format_link
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.raw_annotations import RawRelation, RawSpan, parse_flag
from nlp_engine.formats.core.read_context import Entry, ReadContext, derive_note_name
from nlp_engine.formats.core.tags import DEFAULT_LABEL
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.io.files import InputError
from nlp_engine.io.report import Report, quote_value
from nlp_engine.io.spool import KeyedSpool
from nlp_engine.io.tables import Row, Table, write_table

_CONTEXT_CHARACTERS = 80  # on each side
_HEADER = (
    "note", "id", "start", "end", "label", "assertion", "before", "text", "after",
    "fragments", "attributes", "concepts", "relations", "remarks", "score", "note done",
)  # fmt: skip
_SUPPORTED_PARTS = (
    "spans", "gaps in spans", "assertions", "attributes", "concept links", "remarks", "scores", "relations",
    "status of unfinished notes",
)  # fmt: skip
_OFFSET = re.compile(r"([0-9]{1,9})(?:\.0+)?")
_RELATION = re.compile(r"(.+?) (\S+) \(")
_SAMPLED_ROW_COUNT = 200


@dataclass
class MentionColumns:
    """The role of each column in a table of mentions."""

    start: str
    end: str
    name: str | None
    text: str | None  # of the whole note
    quote: str | None
    label: str | None
    annotator: str | None
    is_native: bool  # the table was written by `write_mentions`


class _Mention(Struct):
    """A row, spooled until all rows of its note are read."""

    location: str
    cells: dict[str, str]


def find_mention_columns(table: Table) -> MentionColumns | None:
    """Return the columns of `table` if it has one row per mention, or else None."""
    start, end = table.find_column(*field_names.START), table.find_column(*field_names.END)
    if start is None or end is None:
        return None
    report, table.report = table.report, Report()
    rows = [row for row in islice(table, _SAMPLED_ROW_COUNT) if row.get(start) or row.get(end)]
    table.report = report
    ranges = [(row, _OFFSET.fullmatch(row.get(start)), _OFFSET.fullmatch(row.get(end))) for row in rows]
    numeric_rows = [(row, int(left[1]), int(right[1])) for row, left, right in ranges if left and right]
    label, quote = table.find_column(*field_names.SPAN_LABEL), table.find_column(*field_names.QUOTE)
    if rows and len(numeric_rows) < len(rows) / 4:
        return None
    if all(table.find_column(column) for column in ("note", "before", "after", "text")):
        return MentionColumns(
            start, end, table.find_column("note"), None, table.find_column("text"), label, None, is_native=True
        )
    text = table.find_column(*field_names.TEXT)
    if text and 2 * sum(len(row.cells[text]) == right - left for row, left, right in numeric_rows) > len(numeric_rows):
        quote, text = text, table.find_column(*(name for name in field_names.TEXT if table.find_column(name) != text))
    if not (label or quote or (text and numeric_rows)):
        return None
    name = table.find_column(*field_names.NAME[1:6], "filename", "file", "doc", *field_names.NAME)
    if text and 2 * sum(len(row.cells[text]) < right for row, _, right in numeric_rows) > len(numeric_rows):
        if not quote:  # the offsets do not refer to this text, so they may be times or positions in another file
            return None
        name, text = (text if table.find_column("note", "document") == text else name), None
    return MentionColumns(start, end, name, text, quote, label, table.find_column("annotator"), is_native=False)


def read_mentions(context: ReadContext, table: Table, columns: MentionColumns) -> Iterator[Entry]:
    """Yield an entry for each note and annotator in `table`."""
    if not (columns.name or columns.text):
        table.require_column("note_id")
    mentions = KeyedSpool(_Mention)
    for row in table:
        name = row.get(columns.name) or (derive_note_name(row.cells[columns.text]) if columns.text else "")
        mentions.add(name, _Mention(row.location, row.cells))
    for name, note_mentions in mentions:
        rows = [Row(mention.location, 0, mention.cells) for mention in note_mentions]
        with context.catch_errors(rows[0].location, "Rows not read"):
            text = _get_note_text(context, name, rows, columns)
            for author in dict.fromkeys(row.get(columns.annotator) for row in rows):
                note = NoteBuilder(context, name, text, rows[0].location)
                for row in rows:
                    if row.get(columns.annotator) == author:
                        _add_mention(note, row, columns)
                is_done = not columns.is_native or rows[0].get("note done") != "N"
                yield note.build(None if is_done else (), author=author, keep_ids=columns.is_native)


def _get_note_text(context: ReadContext, name: str, rows: list[Row], columns: MentionColumns) -> str:
    texts = (row.cells[columns.text] for row in rows if columns.text and row.get(columns.text))
    text = next(texts, None) or context.known_text(name)
    if text is None:
        cause = f"this table of mentions lacks the notes' text, and there is no note named {quote_value(name)}"
        raise InputError(rows[0].location, f"{cause}. Import the notes first, or export JSON Lines, which holds both")
    return text


def _add_mention(note: NoteBuilder, row: Row, columns: MentionColumns) -> None:
    """Add the span in `row` to `note`. A row without offsets, label and quote stands for a note with no mention."""
    if not any(map(row.get, (columns.start, columns.end, columns.label, columns.quote))):
        return
    if columns.text and row.get(columns.text) and row.cells[columns.text] != note.text:
        note.reject(row.location, f"its text differs from that in the first row of note {note.name}")
        return
    start, end = _OFFSET.fullmatch(row.get(columns.start)), _OFFSET.fullmatch(row.get(columns.end))
    if not (start and end):
        note.reject(
            row.location, f"its {quote_value(columns.start)} and {quote_value(columns.end)} are not both whole numbers"
        )
        return
    label = row.get(columns.label) if columns.label else DEFAULT_LABEL
    span = RawSpan(
        start=int(start[1]), end=int(end[1]), label=label, text=row.get(columns.quote) or None, source=row.location
    )
    if columns.is_native:
        _add_native_details(note, span, row)
    else:
        role_columns = vars(columns).values()
        for column in row.cells:
            if (
                column not in role_columns
                and row.get(column)
                and not re.search(r"(^|[_ ])id$|^column \d", column.lower())
            ):
                span.attributes[ASSERTION if column.lower() == ASSERTION else column] = parse_flag(row.get(column))
    note.spans.append(span)


def _add_native_details(note: NoteBuilder, span: RawSpan, row: Row) -> None:
    """Fill `span` and its relations from the columns that `write_mentions` adds."""

    def split_cell(column: str) -> list[str]:
        return list(filter(None, row.get(column).split("; ")))

    span.id, span.assertion = row.get("id") or None, row.get("assertion") or None
    if fragments := re.findall(r"([0-9]{1,9}) to ([0-9]{1,9})", row.get("fragments")):
        span.set_ranges([(int(start), int(end)) for start, end in fragments])
    for name, _, value in (pair.partition("=") for pair in split_cell("attributes")):
        span.attributes[name] = {"True": True, "False": False}.get(value, value)
    span.links = tuple(
        Link(source, code) for source, _, code in (link.partition(":") for link in split_cell("concepts"))
    )
    span.remarks = (row.get("remarks"),) if row.get("remarks") else ()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?(e-[0-9]+)?", row.get("score")):
        span.score = float(row.get("score"))
    for description in row.get("relations").split("); "):
        if span.id and (match := _RELATION.match(description)):
            note.relations.append(RawRelation(head=span.id, tail=match[2], label=match[1], source=row.location))


def write_mentions(context: WriteContext) -> None:
    def iter_rows() -> Iterator[list[object]]:
        for document in context.iter_documents(*_SUPPORTED_PARTS):
            context.report_omitted("notes with no mention", document, not document.spans)
            yield from _iter_mention_rows(document)

    write_table(context.path, _HEADER, iter_rows(), report=context.report)


def get_surrounding_text(text: str, span: Span, width: int = _CONTEXT_CHARACTERS) -> tuple[str, str]:
    """Return up to `width` characters before and after `span`, each on one line."""
    before, after = text[max(span.start - width, 0) : span.start], text[span.end : span.end + width]
    return " ".join(before.split()), " ".join(after.split())


def _iter_mention_rows(document: Document) -> Iterator[list[object]]:
    text, spans = document.text, {span.id: span for span in document.spans}
    relations = defaultdict(list)
    for relation in document.relations:
        relations[relation.head].append(f"{relation.label} {relation.tail} ({spans[relation.tail].quote(text)})")
    for span in sorted(document.spans, key=lambda span: (span.start, span.end)):
        before, after = get_surrounding_text(text, span)
        yield [
            *(document.name, span.id, span.start, span.end, span.label, span.assertion),
            *(before, span.quote(text), after),
            "; ".join(f"{start} to {end}" for start, end in span.fragments),
            "; ".join(f"{name}={value}" for name, value in span.attributes.items() if name != ASSERTION),
            "; ".join(map(format_link, span.links)),
            "; ".join(relations.get(span.id, ())),
            "; ".join(span.remarks),
            span.score,
            "Y" if "concepts" in document.done else "N",
        ]
