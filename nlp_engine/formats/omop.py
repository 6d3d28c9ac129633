"""Reads the NOTE and NOTE_NLP tables of OMOP CDM 5.4, and writes NOTE_NLP."""

import datetime
import re
from collections.abc import Iterator
from urllib.parse import unquote

from nlp_engine.document import ASSERTION, Document, Link, Span
from nlp_engine.formats.core.assertions import infer_assertion
from nlp_engine.formats.core.links import format_links, parse_links
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.raw_annotations import RawSpan, format_flag, parse_flag
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.mentions import get_surrounding_text
from nlp_engine.formats.spreadsheet import SUFFIXES
from nlp_engine.io.files import File, InputError
from nlp_engine.io.spool import KeyedSpool
from nlp_engine.io.tables import Row, Table, iter_csv_lines, read_table

_NLP_COLUMNS = (
    "note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant", "note_nlp_concept_id",
    "note_nlp_source_concept_id", "nlp_system", "nlp_date", "nlp_datetime", "term_exists", "term_temporal",
    "term_modifiers",
)  # fmt: skip
_MAX_QUOTE_CHARACTERS, _MAX_MODIFIERS_CHARACTERS = 250, 2000
_SOURCE = "OMOP"
_Mention = tuple[str, RawSpan]  # the system that found it, and the span


def read(context: ReadContext) -> Iterator[Entry]:
    mentions, note_tables = KeyedSpool(tuple[str, RawSpan]), []
    for file in context.select_files(*SUFFIXES):
        with context.catch_errors(file.name, "Files not read in full"):
            table = _open_table(context, file)
            if table.find_column("lexical_variant"):
                _spool_mentions(context, table, mentions)
            else:
                note_tables.append(table)
    for table in note_tables:
        with context.catch_errors(table.name, "Files not read in full"):
            id_column, text_column = table.require_column("note_id"), table.require_column("note_text")
            for row in table:
                meta = {
                    name.lower(): row.get(name)
                    for name in table.columns
                    if name not in (id_column, text_column) and row.get(name)
                }
                with context.catch_errors(row.location, "Rows not read"):
                    yield from _iter_entries(
                        context,
                        _get_note_id(row, id_column),
                        row.cells[text_column],
                        row.location,
                        meta,
                        mentions.pop(_get_note_id(row, id_column)),
                    )
    for name, note_mentions in mentions:
        with context.catch_errors(location := str(note_mentions[0][1].source), "Rows not read"):
            yield from _iter_entries(context, name, context.get_known_text(name, location), location, {}, note_mentions)


def _get_note_id(row: Row, column: str) -> str:
    """Return the note ID in `column`. IDs are integers, which some tools write as 12.0."""
    return row.get(column).removesuffix(".0")


def _open_table(context: ReadContext, file: File) -> Table:
    return read_table(file, ("note_id", "note_text", "lexical_variant"), report=context.report, require_full_rows=True)


def _iter_entries(
    context: ReadContext, name: str, text: str, location: str, meta: dict[str, str], mentions: list[_Mention]
) -> Iterator[Entry]:
    """Yield an entry for each system in `mentions`. A note without mentions may be unprocessed, so it is not done."""
    for system in dict.fromkeys(system for system, _ in mentions) or [""]:
        note = NoteBuilder(context, name, text, location, meta)
        note.spans = [span for mention_system, span in mentions if mention_system == system]
        yield note.build(None if mentions else (), author=system)


def _spool_mentions(context: ReadContext, table: Table, mentions: KeyedSpool[_Mention]) -> None:
    key = table.require_column("note_id")
    columns = {name: table.find_column(name) or "" for name in _NLP_COLUMNS}
    for row in table:
        with context.catch_errors(row.location, "Rows not read"):
            mentions.add(_get_note_id(row, key), (row.get(columns["nlp_system"]), _parse_span(row, columns)))


def _parse_span(row: Row, columns: dict[str, str]) -> RawSpan:
    """Return the span in a NOTE_NLP `row`. `columns` maps the standard names to the table's."""
    span = RawSpan(text=row.cells[columns["lexical_variant"]], source=row.location)
    if offset := row.get(columns["offset"]):
        if not (start := re.match(r"[\[(]?([0-9]{1,9})\b", offset)):
            raise InputError(row.location, f"the offset {offset} is not a number")
        span.start, span.end = int(start[1]), int(start[1]) + len(span.text or "")
    pairs = (
        pair.partition("=" if "=" in pair else ":")
        for pair in re.split("[;,]", row.get(columns["term_modifiers"]))
        if pair.strip()
    )
    modifiers = {unquote(name.strip()): unquote(value.strip()) or "true" for name, _, value in pairs}
    span.links = parse_links(modifiers.pop("concepts", ""))
    if (concept := row.get(columns["note_nlp_concept_id"])) not in ("", "0") and not span.links:
        span.links = (Link(_SOURCE, concept),)
    if temporal := row.get(columns["term_temporal"]):
        modifiers["term_temporal"] = temporal
    if ASSERTION not in modifiers:
        span.assertion = infer_assertion(modifiers | {"term_exists": row.get(columns["term_exists"])})
    span.label = modifiers.pop("label", "concept")
    span.attributes = {name: parse_flag(value) for name, value in modifiers.items()}
    return span


def write(context: WriteContext) -> None:
    today = datetime.date.today().isoformat()

    def iter_rows() -> Iterator[list[object]]:
        for document in context.iter_documents("spans", "assertions", "attributes", "concept links"):
            key = str(document.meta.get("note_id", document.name))
            if document.spans and not key.isdecimal():
                context.report.add_remark("Notes whose id is not a number, as OMOP wants", f"note {document.name}")
            yield from ([key, *_build_cells(context, document, span, today)] for span in document.spans)

    with context.open_text_file() as file:
        file.writelines(
            iter_csv_lines(_NLP_COLUMNS, ([row_id, *row] for row_id, row in enumerate(iter_rows(), 1)), with_bom=False)
        )


def _build_cells(context: WriteContext, document: Document, span: Span, today: str) -> list[object]:
    """Return the NOTE_NLP cells of `span`, from `section_concept_id` on."""
    quote = document.text[span.start : span.end]
    before, after = get_surrounding_text(document.text, span, 60)
    snippet = f"{before} {' '.join(quote.split())} {after}".lstrip("=+-@＝＋－＠' ")[:_MAX_QUOTE_CHARACTERS].strip()
    pairs = {"label": span.label, "concepts": format_links(span.links)}
    attributes = {name: format_flag(value) for name, value in span.attributes.items() if name not in pairs}
    temporal = attributes.pop("term_temporal", "")
    exists = attributes.pop("term_exists", "")  # earlier imports stored it as an attribute
    pairs |= attributes
    modifiers = ";".join(
        f"{_escape_modifier(name)}={_escape_modifier(value)}" for name, value in pairs.items() if value
    )
    context.report_omitted(
        "the ends of long quotes or modifiers",
        document,
        len(quote) > _MAX_QUOTE_CHARACTERS or len(modifiers) > _MAX_MODIFIERS_CHARACTERS,
    )
    concept = _find_concept_id(context, span)
    if span.links and not concept:
        cause = "import Athena's vocabularies into the lexicon to map ICD, SNOMED CT, RxNorm and LOINC codes"
        context.report.add_remark("Codes with no OMOP concept ID", f"note {document.name}", cause)
    exists = {None: exists, "present": "Y"}.get(span.assertion, "N")
    return [
        *(0, snippet, span.start, quote[:_MAX_QUOTE_CHARACTERS], concept, 0),
        *("clinreview", today, "", exists, temporal, modifiers[:_MAX_MODIFIERS_CHARACTERS]),
    ]


def _find_concept_id(context: WriteContext, span: Span) -> str | int:
    """Return the ID in the OMOP link of `span`, else the concept that its first link maps to, else 0."""
    if concept_id := next((link.id for link in span.links if link.source == _SOURCE and link.id.isdecimal()), None):
        return concept_id
    return (context.find_omop_concept_id(span.links[0]) or 0) if span.links and context.find_omop_concept_id else 0


def _escape_modifier(value: str) -> str:
    return re.sub(r"[%;,=]", lambda match: f"%{ord(match[0]):02X}", value)
