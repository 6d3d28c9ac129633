"""Rewrites every layer of a project atomically, while holding the project's lock only briefly.

New rows, deltas and label counts are computed without the lock and stored in temporary tables. One transaction then
recomputes the notes that were edited meanwhile and applies the tables with set-based SQL.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import batched
from typing import Any, NamedTuple

import msgspec
from django.db import DatabaseError, connection
from django.db.models import F, Sum

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, Batch, Layer, Note, NoteLayer
from annotations.corpus.models.notes import decode_annotations, encode_task_mask
from annotations.corpus.store import encode_annotations
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from clinreview.database import format_placeholders
from nlp_engine.document import Document
from nlp_engine.editing.delta import compute_delta
from nlp_engine.editing.disagreement import count_disagreements
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import Schema

# Takes a layer, a note ID and the annotations, in a document without name or text. Returns the new annotations.
Transform = Callable[[Layer, int, Document], Document]
# Takes the note IDs of one chunk, so that the transform's own data is read with one query for each chunk.
TransformLoader = Callable[[list[int]], Transform]

_INSERT_BATCH_SIZE = 150  # rows, which keeps a statement below 999 parameters
_TABLES = {
    "staged_row": """note_id bigint, layer_id bigint, row_id bigint UNIQUE, version integer, span_count integer,
        content {binary}, PRIMARY KEY (note_id, layer_id)""",
    "staged_change": """note_id bigint, layer_id bigint, version integer, content {binary},
        PRIMARY KEY (note_id, layer_id)""",
    # Indexed columns are slow to update, so only the rows in which they change are listed.
    "staged_status": """note_id bigint, row_id bigint, is_done boolean, labels_only boolean, done_mask integer,
        disagreement integer, PRIMARY KEY (note_id, row_id)""",
    "staged_count": """note_id bigint, layer_id bigint, label text, count integer,
        PRIMARY KEY (note_id, layer_id, label)""",
}

# On SQLite, UPDATE FROM would copy all the contents once more, and CROSS JOIN fixes the join order.
_APPLY_STATEMENTS = (
    """UPDATE corpus_notelayer SET (version, span_count, content) =
       (SELECT version, span_count, content FROM staged_row WHERE row_id = corpus_notelayer.id)
       WHERE id IN (SELECT row_id FROM staged_row)""",
    """UPDATE corpus_notelayer
       SET is_done = s.is_done, labels_only = s.labels_only, done_mask = s.done_mask, disagreement = s.disagreement
       FROM staged_status s WHERE corpus_notelayer.id = s.row_id""",
    """DELETE FROM corpus_labelcount WHERE id IN (SELECT c.id FROM staged_count s CROSS JOIN corpus_labelcount c
       WHERE c.layer_id = s.layer_id AND c.label = s.label AND c.note_id = s.note_id)""",
    """INSERT INTO corpus_labelcount (note_id, layer_id, label, count)
       SELECT note_id, layer_id, label, count FROM staged_count WHERE count > 0""",
)
_LOG_STATEMENT = """INSERT INTO corpus_change (batch_id, note_id, layer_id, version, content)
                    SELECT %s, note_id, layer_id, version, content FROM staged_change"""


class _Row(NamedTuple):
    id: int
    layer: Layer
    version: int
    disagreement: int
    before: Document
    after: Document


class StagedRewrite:
    """The pending result of a transform. `used_schema` lists the entries that the rewritten layers use."""

    def __init__(self, access: Access, load_transform: TransformLoader) -> None:
        self._access = access
        self._load_transform = load_transform
        self._fingerprints: dict[int, tuple[int, int]] = {}
        self._layer_revisions: dict[int, int] | None = None
        self._note_names: dict[int, str] = {}
        self._changed_layer_ids: dict[int, list[int]] = {}  # by note ID
        self.used_schema = Schema()

    def stage(self, progress: Progress = ignore_progress) -> None:
        """Transform the notes that have changed since the previous call, or all of them on the first call."""
        layers = self._access.get_layers().in_bulk()
        layer_revisions = {layer.pk: layer.revision for layer in layers.values()}
        if layer_revisions == self._layer_revisions:
            return
        rows = NoteLayer.objects.filter(layer__in=list(layers)).values_list("note")
        # Any write, insertion or deletion changes one of a note's two sums.
        sums = rows.annotate(Sum("pk"), Sum("version"))
        fingerprints = {note_id: (id_sum, version_sum) for note_id, id_sum, version_sum in sums}
        note_ids = sorted({note_id for note_id, _ in fingerprints.items() ^ self._fingerprints.items()})
        staged_count = 0
        for chunk in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
            progress(staged_count / len(note_ids), f"Checked {staged_count:,} of {len(note_ids):,} notes")
            self._stage_chunk(list(chunk), layers)
            staged_count += len(chunk)
        self._fingerprints, self._layer_revisions = fingerprints, layer_revisions

    def apply(self, batch: Batch) -> list[int]:
        """Store and log the staged rows, and return their notes' IDs. Call `stage` under the same lock first."""
        with connection.cursor() as cursor:
            for statement in _APPLY_STATEMENTS:
                cursor.execute(statement)
            cursor.execute(_LOG_STATEMENT, [batch.pk])
        note_ids_by_layer = defaultdict(list)
        for note_id, layer_ids in self._changed_layer_ids.items():
            for layer_id in layer_ids:
                note_ids_by_layer[layer_id].append(note_id)
        layers = Layer.objects.filter(pk__in=list(note_ids_by_layer))
        layers.update(revision=F("revision") + 1)
        for layer in layers:
            note_names = [self._note_names[note_id] for note_id in note_ids_by_layer[layer.pk]]
            audit.record_event(self._access, "changed", note_names, f"{layer.name}: {batch.reason}")
        return [note_id for note_id, layer_ids in self._changed_layer_ids.items() if layer_ids]

    def _stage_chunk(self, note_ids: list[int], layers: dict[int, Layer]) -> None:
        transform = self._load_transform(note_ids)
        rows_by_note: dict[int, list[_Row]] = defaultdict(list)
        # A filter by layer here would make SQLite scan that layer's whole index for each chunk.
        stored_rows = NoteLayer.objects.filter(note__in=note_ids)
        fields = ("pk", "note", "layer", "version", "disagreement", "content")
        for row_id, note_id, layer_id, version, disagreement, content in list(stored_rows.values_list(*fields)):
            if layer := layers.get(layer_id):
                before = Document.from_annotations("", "", decode_annotations(content))
                after = transform(layer, note_id, before)
                rows_by_note[note_id].append(_Row(row_id, layer, version, disagreement, before, after))
        results = (row.after for rows in rows_by_note.values() for row in rows)
        self.used_schema = self.used_schema.extend_with(results, infer_attributes=True)
        self._note_names.update(Note.objects.filter(pk__in=note_ids).values_list("pk", "name"))

        records: dict[str, list[Sequence[Any]]] = {table: [] for table in _TABLES}
        for note_id in note_ids:
            self._changed_layer_ids[note_id] = _append_records(records, note_id, rows_by_note[note_id])
        with connection.cursor() as cursor:
            for table, table_records in records.items():
                cursor.execute(f"DELETE FROM {table} WHERE note_id IN {format_placeholders(len(note_ids))}", note_ids)
                for record_batch in batched(table_records, _INSERT_BATCH_SIZE, strict=False):
                    values = ", ".join(format_placeholders(len(record)) for record in record_batch)
                    parameters = [value for record in record_batch for value in record]
                    cursor.execute(f"INSERT INTO {table} VALUES {values}", parameters)


@contextmanager
def stage_rewrite(access: Access, load_transform: TransformLoader, progress: Progress) -> Iterator[StagedRewrite]:
    """Stage a rewrite of every published layer. Call this outside a transaction, and apply the result inside one."""
    _drop_tables()
    try:
        with connection.cursor() as cursor:
            for table, columns in _TABLES.items():
                binary_type = connection.data_types["BinaryField"]
                cursor.execute(f"CREATE TEMPORARY TABLE {table} ({columns.format(binary=binary_type)})")
        rewrite = StagedRewrite(access, load_transform)
        rewrite.stage(progress)
        rewrite.stage()  # a prediction published during the first pass is not left for the locked one
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(f"ANALYZE {', '.join(_TABLES)}")
        yield rewrite
    finally:
        with suppress(DatabaseError):  # the tables also end with the connection
            _drop_tables()


def _append_records(records: dict[str, list[Sequence[Any]]], note_id: int, rows: list[_Row]) -> list[int]:
    """Append the staging records of one note to `records`, and return the IDs of the layers in which it changes."""
    deltas = {
        row.id: delta for row in rows if row.after != row.before and (delta := compute_delta(row.before, row.after))
    }
    if not deltas:
        return []
    gold = next((row.after for row in rows if row.layer.name == GOLD), None)
    for row in rows:
        after = row.after
        disagreement = 0 if gold is None or row.layer.name == GOLD else count_disagreements(gold, after)
        if row.id in deltas:
            key, version = (note_id, row.layer.pk), row.version + 1
            records["staged_row"].append((*key, row.id, version, len(after.spans), encode_annotations(after)))
            records["staged_change"].append((*key, version, msgspec.json.encode(deltas[row.id])))
            old_counts, new_counts = (Counter(span.label for span in side.spans) for side in (row.before, after))
            records["staged_count"] += [
                (*key, label, new_counts[label])
                for label in old_counts | new_counts
                if old_counts[label] != new_counts[label]
            ]
        if (disagreement, after.done) != (row.disagreement, row.before.done):
            status = (bool(after.done), set(after.done) == {"labels"}, encode_task_mask(after.done), disagreement)
            records["staged_status"].append((note_id, row.id, *status))
    return [row.layer.pk for row in rows if row.id in deltas]


def _drop_tables() -> None:
    with connection.cursor() as cursor:
        for table in _TABLES:
            cursor.execute(f"DROP TABLE IF EXISTS {table}")
