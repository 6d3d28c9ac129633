"""Reads and writes tables with one row per note, one column per document label, and other columns as metadata."""

from collections import Counter
from collections.abc import Iterator
from itertools import batched, islice
from typing import Any

import msgspec
from msgspec.structs import replace

from nlp_engine.document import Document, Task
from nlp_engine.formats.core import field_names
from nlp_engine.formats.core.json_annotations import (
    decode_cell,
    has_annotation_shape,
    parse_spans,
    report_unread_annotations,
)
from nlp_engine.formats.core.label_values import (
    ALL_SPELLINGS,
    ANSWERS,
    BLANKS,
    ROLE_PREFIX,
    find_label_columns,
    get_spellings,
    has_label_name,
)
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.options import Columns
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.detection import has_table_header
from nlp_engine.formats.mentions import find_mention_columns, read_mentions, write_mentions
from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import Report, quote_value
from nlp_engine.io.spool import Spool
from nlp_engine.io.tables import Row, Table, read_table, write_table

SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls")
_SAMPLED_ROW_COUNT, _SAMPLED_CELL_CHARACTERS = 5000, 50


def read(context: ReadContext) -> Iterator[Entry]:
    files = context.select_files(*SUFFIXES, ".txt")
    tables = [file for file in files if len(files) == 1 or file.suffix != ".txt" or has_table_header(file.read_head())]
    return context.read_files(tables, lambda file: _read_file(context, file))


def _read_file(context: ReadContext, file: File) -> Iterator[Entry]:
    requested = context.options.columns
    default_names = [*field_names.TEXT, *field_names.NAME, "start", "end"]
    expected_names = [name for name in (requested.text, requested.name) if name] if requested else default_names
    table = read_table(file, expected_names, report=context.report, require_full_rows=True)
    if mention_columns := find_mention_columns(table):
        if requested:
            columns = _resolve_columns(requested, table)
            mention_columns.name = columns.name or mention_columns.name
            mention_columns.text = columns.text or mention_columns.text
        context.report.add_remark("Tables read with one row per mention", table.name)
        return read_mentions(context, table, mention_columns)
    return _read_notes(context, table)


def _read_notes(context: ReadContext, table: Table) -> Iterator[Entry]:
    """Yield an entry for each row of `table`."""
    context.header = context.header or table.columns
    value_counts, span_columns = _sample_values(table)
    requested = context.options.columns
    columns = _resolve_columns(requested, table) if requested else _detect_columns(context, table, value_counts)
    context.columns = context.columns or columns
    span_column = next((column for column in span_columns if column not in (columns.text, *columns.ignored)), None)
    labels = {
        column: _describe_label(context, column, value_counts.get(column, Counter())) for column in columns.labels
    }
    role_columns = (columns.name, columns.text, span_column, *labels, *columns.ignored)
    meta_columns = [column for column in table.columns if column not in role_columns]
    unread_columns = [column for column in span_columns if column in meta_columns]
    for row in table:
        with context.catch_errors(row.location, "Rows not read"):
            note = _create_note(context, row, columns, meta_columns)
            for column, (label, spellings) in labels.items():
                _add_label(note, label, row.get(column), spellings)
            done: tuple[Task, ...] = ("labels",) if note.labels else ()
            if span_column and (cell := row.get(span_column)):
                items = decode_cell(cell)
                note.spans = parse_spans(note, items if isinstance(items, list) else [items])
                done += ("concepts",)
            if unread_columns:
                report_unread_annotations(note, {column: decode_cell(row.get(column)) for column in unread_columns})
            yield replace(note.build(done), has_inferred_tasks=True)


def _describe_label(context: ReadContext, column: str, counts: Counter[str]) -> tuple[str, dict[str, str]]:
    """Return the name of the label in `column` and the spellings of its values. The project's schema has priority."""
    name, spellings = _remove_prefix(column), get_spellings(column, counts)
    for label in context.schema.labels:
        if label.name.casefold() == name.casefold():
            if {"Y", "N"} <= set(label.values) and not ROLE_PREFIX.match(column):
                spellings = ALL_SPELLINGS | spellings
            return label.name, spellings | {value.lower(): value for value in label.values}
    return name, spellings


def _create_note(context: ReadContext, row: Row, columns: Columns, meta_columns: list[str]) -> NoteBuilder:
    name = row.get(columns.name)
    text = row.cells[columns.text] if columns.text else context.get_known_text(name, row.location)
    if not text.strip():
        raise InputError(row.location, f"its {quote_value(columns.text)} cell is empty")
    meta = {_remove_prefix(column): value for column in meta_columns if (value := row.get(column))}
    return NoteBuilder(context, name or context.generate_name(text), text, row.location, meta)


def _add_label(note: NoteBuilder, label: str, cell: str, spellings: dict[str, str]) -> None:
    lowered = cell.lower()
    if not spellings or lowered in spellings:
        note.set_label(label, spellings.get(lowered, cell), note.location)
    elif lowered not in BLANKS:
        allowed = ", ".join(dict.fromkeys(spellings.values()))
        note.report.add_loss(
            "Labels not read", note.location, f"{label} is {quote_value(cell)}, which is none of {allowed}"
        )


def _sample_values(table: Table) -> tuple[dict[str, Counter[str]], list[str]]:
    """Return the counts of each plain column's values in the first rows, and the columns that hold lists of spans."""
    value_counts: dict[str, Counter[str]] = {column: Counter() for column in table.columns}
    span_columns: list[str] = []
    report, table.report = table.report, Report()
    for rows in batched(islice(table, _SAMPLED_ROW_COUNT), 100, strict=False):
        for column, counts in value_counts.items():
            cell_counts = Counter([row.cells[column] for row in rows])
            for cell, count in cell_counts.items():
                value = cell[:_SAMPLED_CELL_CHARACTERS].strip().lower()
                counts[value] = counts.get(value, 0) + count
            lists = (decode_cell(cell) for cell in cell_counts if cell[:1] == "[")
            if column not in span_columns and any(map(has_annotation_shape, lists)):
                span_columns.append(column)
    for counts in value_counts.values():
        for blank in BLANKS:
            del counts[blank]
    table.report = report
    span_columns.sort(key=lambda column: not field_names.find_key([column], field_names.SPANS))
    return {column: counts for column, counts in value_counts.items() if column not in span_columns}, span_columns


def _detect_columns(context: ReadContext, table: Table, value_counts: dict[str, Counter[str]]) -> Columns:
    text, name = table.find_column(*field_names.TEXT), table.find_column(*field_names.NAME)
    candidates = {column: counts for column, counts in value_counts.items() if column not in (text, name)}
    declared_names = {label.name.casefold() for label in context.schema.labels}
    detected_labels = find_label_columns(candidates)
    labels = tuple(column for column in candidates if column in detected_labels or column.casefold() in declared_names)
    has_prose = any(len(value) > 40 and " " in value for counts in value_counts.values() for value in counts)
    has_annotations = bool(labels) or len(value_counts) < len(table.columns)
    if text is None and (name is None or not has_annotations or has_prose):
        table.require_column(*field_names.TEXT)
    if text is None:
        column_list = f"the columns found are {', '.join(map(quote_value, table.columns))}"
        context.report.add_remark(
            'Tables with no "text" column, read as labels for known notes', table.name, column_list
        )
    if labels:
        context.report.add_remark("Columns read as document labels", table.name, ", ".join(labels), count=len(labels))
    return Columns(name, text, labels)


def _resolve_columns(requested: Columns, table: Table) -> Columns:
    """Return the `requested` columns as `table` spells them. Raise `InputError` if a required one is missing."""
    if not (requested.name or requested.text):
        raise InputError(table.name, "choose the column that holds the text, or the one that names the notes")
    name, text = (table.require_column(column) if column else None for column in (requested.name, requested.text))
    ignored = tuple(filter(None, map(table.find_column, requested.ignored)))
    return Columns(name, text, tuple(map(table.require_column, requested.labels)), ignored)


def _remove_prefix(column: str) -> str:
    return column[prefix.end() :] if (prefix := ROLE_PREFIX.match(column)) else column


def write(context: WriteContext) -> None:
    """Write one row per mention, or one per note if the format or a schema without span labels calls for it."""
    if context.schema.spans and not context.format.startswith("notes"):
        write_mentions(context)
        return
    documents = Spool(Document)
    label_titles: dict[str, str] = {label.name: label.name for label in context.schema.labels}
    meta_titles: dict[str, str] = {}
    for document in context.iter_documents("document labels", "metadata", "status of unfinished notes"):
        documents.add(Document(name=document.name, text=document.text, meta=document.meta, labels=document.labels))
        for name, value in document.labels.items():
            if value not in ANSWERS.values() or not _is_plain_header(name):
                label_titles[name] = f"label:{name}"
            label_titles.setdefault(name, name)
        for name, value in document.meta.items():
            if (
                str(value).lower() in ALL_SPELLINGS
                or not _is_plain_header(name)
                or name in label_titles
                or has_label_name(name)
            ):
                meta_titles[name] = f"meta:{name}"
            meta_titles.setdefault(name, name)
    rows = (
        [
            document.name,
            document.text,
            *map(document.labels.get, label_titles),
            *(_encode_cell(document.meta.get(name)) for name in meta_titles),
        ]
        for document in documents
    )
    write_table(
        context.path, ["id", "text", *label_titles.values(), *meta_titles.values()], rows, report=context.report
    )


def _is_plain_header(name: str) -> bool:
    """Return whether a column called `name` needs no `label:` or `meta:` prefix to keep its role."""
    return bool(name) and name.lower() not in ("id", "text") and not ROLE_PREFIX.match(name)


def _encode_cell(value: Any) -> object:
    return msgspec.json.encode(value).decode() if isinstance(value, dict | list | bool) else value
