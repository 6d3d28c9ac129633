"""Builds the three tables of a study: the mentions of one label, all notes, and the data dictionary."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, batched, islice
from typing import Any

import msgspec
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.metadata import load_metadata_table
from annotations.corpus.models import Note
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.tables.schemas import TableCounts, TableName, TableRow, TableSelection
from annotations.tables.sources import MentionSources, NoteSource
from nlp_engine.mention_table import Cell, Column, MentionLayout
from nlp_engine.text.tokens import tokenize_all

NoteCallback = Callable[[list[str]], None]

_NOTE_COLUMN = Column("note", "text", "The note's name, which joins the two tables.")
_SOURCE_COLUMNS = (
    Column("checked", "0 or 1", "1 if a person has marked the note's spans done."),
    Column("checked_tasks", "text", "The tasks that a person has marked done. Other values may be predictions."),
    Column("layer", "category", "The layer that the note's spans come from. Empty if no layer has annotated it."),
)
_DICTIONARY_COLUMNS = [
    Column("table", "category", "The table that has the column.", ("mentions", "notes")),
    Column("column", "text", "The column's name."),
    Column("type", "category", "The kind of value."),
    Column("values", "text", "The possible values, if they are fixed."),
    Column("description", "text", "What the column holds."),
]


class StudyTables:
    """The tables for `selection`. Rows are read as they are consumed, so only a summary of each note is in memory."""

    def __init__(self, access: Access, selection: TableSelection) -> None:
        self._layout = MentionLayout(access.project.schema, selection.label)
        self._sources = MentionSources(access, selection)
        self._metadata_keys = list(load_metadata_table(access).columns)
        self._mention_sources = [source for source in self._sources.notes if source.mention_count]
        self._mention_offsets = list(accumulate((source.mention_count for source in self._mention_sources), initial=0))
        self.description = f"{selection.label} table from {', else '.join(map(str, self._sources.layers))}"
        self.counts = TableCounts(
            mentions=self._mention_offsets[-1],
            notes=len(self._sources.notes),
            notes_with_mentions=len(self._mention_sources),
            checked_notes=sum(source.is_checked for source in self._sources.notes),
            unannotated_notes=sum(source.layer is None for source in self._sources.notes),
        )

    @cached_property
    def columns(self) -> dict[TableName, list[Column]]:
        """The columns of each table. A name that is taken gets a number, and a metadata key has one name in both."""
        description = f"The note's mentions of {self._layout.label}. Empty if it is not annotated, or not finished."
        count_column = Column("mention_count", "integer", description)
        fixed_columns = [_NOTE_COLUMN, count_column, *_SOURCE_COLUMNS]
        taken_names = {column.name.casefold() for column in fixed_columns}
        mention_columns = _make_names_unique(self._layout.columns, taken_names)
        metadata_columns = (
            Column(f"meta_{key}" if key.casefold() in taken_names else key, "text", f"The note's metadata field {key}.")
            for key in self._metadata_keys
        )
        note_columns = [_NOTE_COLUMN, *_make_names_unique(list(metadata_columns), taken_names)]
        return {
            "mentions": [*note_columns, *mention_columns, *_SOURCE_COLUMNS],
            "notes": [*note_columns, count_column, *_SOURCE_COLUMNS],
            "dictionary": _DICTIONARY_COLUMNS,
        }

    def count_rows(self, table: TableName) -> int:
        if table == "dictionary":
            return len(self.columns["mentions"]) + len(self.columns["notes"])
        return self.counts.mentions if table == "mentions" else self.counts.notes

    def iterate_rows(
        self, table: TableName, on_read: NoteCallback, start: int = 0, stop: int | None = None
    ) -> Iterator[TableRow]:
        """Yield the rows of `table` from `start` to `stop`. `on_read` first gets the names of notes that they quote."""
        if table == "dictionary":
            return islice(self._iterate_dictionary_rows(), start, stop)
        if table == "notes":
            return self._iterate_note_rows(self._sources.notes[start:stop])
        offsets = self._mention_offsets
        start_index = bisect_right(offsets, start) - 1
        stop_index = None if stop is None else bisect_right(offsets, stop - 1)
        rows = self._iterate_mention_rows(self._mention_sources[start_index:stop_index], on_read)
        return islice(rows, start - offsets[start_index], None if stop is None else stop - offsets[start_index])

    def _iterate_mention_rows(self, sources: Sequence[NoteSource], on_read: NoteCallback) -> Iterator[TableRow]:
        for batch in self._sources.iterate_document_batches(sources):
            on_read([document.name for _, document in batch])
            tokenized = tokenize_all([document.text for _, document in batch])
            for (source, document), tokens in zip(batch, tokenized, strict=True):
                note_cells = self._build_note_cells(document.name, document.meta)
                source_cells = _build_source_cells(source)
                for span, cells in self._layout.iterate_rows(document, tokens):
                    yield TableRow([*note_cells, *cells, *source_cells], source.note_id, span.start, span.end)

    def _iterate_note_rows(self, sources: Sequence[NoteSource]) -> Iterator[TableRow]:
        for batch in batched(sources, NOTE_BATCH_SIZE, strict=False):
            sources_by_id = {source.note_id: source for source in batch}
            notes = Note.objects.filter(pk__in=sources_by_id).order_by("pk")
            for note_id, name, meta in list(notes.values_list("pk", "name", "meta")):
                source = sources_by_id[note_id]
                count = source.mention_count if source.is_done or source.mention_count else None
                yield TableRow([*self._build_note_cells(name, meta), count, *_build_source_cells(source)], note_id)

    def _iterate_dictionary_rows(self) -> Iterator[TableRow]:
        table: TableName
        for table in ("mentions", "notes"):
            for column in self.columns[table]:
                yield TableRow([table, column.name, column.type, "; ".join(column.values), column.description])

    def _build_note_cells(self, name: str, meta: dict[str, Any]) -> list[Cell]:
        return [name, *(_format_metadata(meta.get(key)) for key in self._metadata_keys)]


def _make_names_unique(columns: Iterable[Column], taken_names: set[str]) -> list[Column]:
    """Return `columns` with names that are not in `taken_names`, ignoring case, and add those names to it."""
    renamed = []
    for column in columns:
        name, number = column.name, 1
        while name.casefold() in taken_names:
            number += 1
            name = f"{column.name}_{number}"
        taken_names.add(name.casefold())
        renamed.append(replace(column, name=name))
    return renamed


def _build_source_cells(source: NoteSource) -> list[Cell]:
    return [
        int(source.is_checked),
        "; ".join(source.checked_tasks) or None,
        source.layer.name if source.layer else None,
    ]


def _format_metadata(value: object) -> Cell:
    """Return `value` as a cell. An integer that a spreadsheet would round, such as a long patient ID, becomes text."""
    if value is None or isinstance(value, str | float) or (type(value) is int and abs(value) < 10**15):
        return value
    return msgspec.json.encode(value).decode()
