"""Writes notes and annotation rows in bulk, with their derived columns. Logged edits go through `editing`."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from typing import Any

import msgspec
from django.db import connection
from django.db.models import F

from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Batch, LabelCount, Layer, Note, NoteLayer, Project
from annotations.corpus.models.notes import decode_annotations, encode_task_mask
from clinreview.database import (
    adapt_json_bytes,
    combine_writes,
    execute_many,
    fetch_rows,
    format_placeholders,
    insert_rows,
)
from nlp_engine.document import Annotations, Document
from nlp_engine.editing.disagreement import count_disagreements

DELETE_BATCH_SIZE = 2000
MIN_NOTES_TO_ANALYZE = 500  # new notes
_UPDATED_COLUMNS = ("version", "content", "is_done", "labels_only", "done_mask", "span_count", "disagreement")

Encoder = Callable[[Annotations], bytes]


def encode_annotations(annotations: Annotations) -> bytes:
    return msgspec.json.encode(annotations.annotations if isinstance(annotations, Document) else annotations)


def compute_text_digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def add_notes(project: Project, documents: Sequence[Document], batch: Batch | None = None) -> list[int]:
    """Store the text and metadata of `documents` as new notes, and return their IDs in order."""
    batch_id = batch.pk if batch else None
    rows = [
        (project.pk, batch_id, note.name, compute_text_digest(note.text), json.dumps(note.meta), note.text)
        for note in documents
    ]
    # The search index relies on the lock: notes commit in ID order.
    with project_transaction(project.pk, savepoint=False):
        columns = "project_id", "batch_id", "name", "digest", "meta", "text"
        ids_by_name = dict(insert_rows(Note, columns, rows, "RETURNING name, id"))
    return [ids_by_name[note.name] for note in documents]


def analyze_note_table(new_note_count: int) -> None:
    """Update PostgreSQL's statistics after `new_note_count` insertions, or its plans are poor for up to a minute."""
    if connection.vendor == "postgresql" and new_note_count >= MIN_NOTES_TO_ANALYZE:
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE (SKIP_LOCKED) corpus_note (project_id)")


def write_rows(
    layer: Layer,
    annotations: Mapping[int, Annotations],
    *,
    batch: Batch | None = None,
    trained_on: Mapping[int, Sequence[str]] | None = None,
    encode: Encoder = encode_annotations,
) -> dict[int, int]:
    """Create or replace the rows of `layer` from `annotations`, by note ID, without logging. Return their versions.

    Deleted notes are skipped. `batch` marks the rows as an import's. The caller extends the schema.
    """
    with project_transaction(layer.project_id, savepoint=False), combine_writes():
        versions: dict[int, int] = {}
        disagreements: dict[int, int] = {}  # of the written rows, by note ID
        other_disagreements = []  # (count, row ID) for the other layers, when gold is written
        for note_id, row_id, layer_id, version, content in _load_rows_to_compare(layer, list(annotations)):
            versions.setdefault(note_id, 1)
            if row_id is None:
                continue
            if layer_id == layer.pk:
                versions[note_id] = version + 1
            elif layer.name == GOLD:
                count = count_disagreements(annotations[note_id], decode_annotations(content))
                other_disagreements.append((count, row_id))
            else:
                disagreements[note_id] = count_disagreements(decode_annotations(content), annotations[note_id])
        rows = [
            (
                note_id,
                layer.pk,
                json.dumps(list((trained_on or {}).get(note_id, ()))),
                batch.pk if batch else None,
                version,
                adapt_json_bytes(encode(annotations[note_id])),
                bool(annotations[note_id].done),
                set(annotations[note_id].done) == {"labels"},
                encode_task_mask(annotations[note_id].done),
                len(annotations[note_id].spans),
                disagreements.get(note_id, 0),
            )
            for note_id, version in versions.items()
        ]
        updated_columns = ("batch_id", *_UPDATED_COLUMNS) if batch else _UPDATED_COLUMNS
        assignments = ", ".join(f"{column} = excluded.{column}" for column in updated_columns)
        columns = "note_id", "layer_id", "trained_on", "batch_id", *_UPDATED_COLUMNS
        insert_rows(NoteLayer, columns, rows, f"ON CONFLICT (note_id, layer_id) DO UPDATE SET {assignments}")
        _update_label_counts(layer, annotations, versions)
        execute_many("UPDATE corpus_notelayer SET disagreement = %s WHERE id = %s", other_disagreements)
        increment_revision(layer)
    return versions


def set_importing(project: Project, batch: Batch | None) -> None:
    """Hide the notes of the running import `batch`. With None, make the hidden notes visible atomically."""
    with project_transaction(project.pk, savepoint=False):
        if batch is None and project.importing:
            written_layers = NoteLayer.objects.filter(batch=project.importing).values("layer")
            Layer.objects.filter(pk__in=written_layers).update(revision=F("revision") + 1)
        project.importing = batch.pk if batch else None
        project.save(update_fields=["importing"])


def increment_revision(layer: Layer) -> None:
    execute_many("UPDATE corpus_layer SET revision = revision + 1 WHERE id = %s", [(layer.pk,)])


def delete_layer_rows(layer: Layer, note_ids: Sequence[int]) -> None:
    """Delete the annotations of `note_ids` in `layer`, and the data derived from them, without logging."""
    with project_transaction(layer.project_id):
        NoteLayer.objects.filter(layer=layer, note__in=note_ids).delete()
        LabelCount.objects.filter(layer=layer, note__in=note_ids).delete()
        if layer.name == GOLD:
            NoteLayer.objects.filter(note__in=note_ids).update(disagreement=0)
        increment_revision(layer)


def delete_layer(layer: Layer) -> None:
    """Hide `layer`, and then delete it in short transactions."""
    Layer.objects.filter(pk=layer.pk).update(published=False)
    note_ids = list(NoteLayer.objects.filter(layer=layer).values_list("note", flat=True))
    for chunk_ids in batched(note_ids, DELETE_BATCH_SIZE, strict=False):
        delete_layer_rows(layer, chunk_ids)
    layer.delete()


def _update_label_counts(layer: Layer, annotations: Mapping[int, Annotations], versions: Mapping[int, int]) -> None:
    replaced_keys = [(note_id, layer.pk) for note_id, version in versions.items() if version > 1]
    # The unary plus makes SQLite use the index on note_id.
    execute_many("DELETE FROM corpus_labelcount WHERE note_id = %s AND +layer_id = %s", replaced_keys)
    label_counts = [
        (note_id, layer.pk, label, count)
        for note_id in versions
        for label, count in Counter([span.label for span in annotations[note_id].spans]).items()
    ]
    insert_rows(LabelCount, ("note_id", "layer_id", "label", "count"), label_counts)


def _load_rows_to_compare(layer: Layer, note_ids: Sequence[int]) -> list[tuple[Any, ...]]:
    """Return (note ID, row ID, layer ID, version, content) for the rows of `note_ids` in `layer` and its counterparts.

    The counterparts of gold are all published layers, and that of any other layer is gold. A note without such a row
    is returned once, with nulls. A deleted note is not returned. The content of a row of `layer` itself is null.
    """
    if not note_ids:
        return []
    # The unary plus makes SQLite use the index on note_id.
    statement = f"""SELECT n.id, r.id, r.layer_id, r.version, CASE WHEN r.layer_id <> %s THEN r.content END
                    FROM corpus_note n
                    LEFT JOIN corpus_notelayer r ON r.note_id = n.id AND +r.layer_id IN (
                        SELECT id FROM corpus_layer
                        WHERE project_id = %s AND (id = %s OR name = %s OR (%s AND published)))
                    WHERE n.id IN {format_placeholders(len(note_ids))} ORDER BY n.id"""
    return fetch_rows(statement, [layer.pk, layer.project_id, layer.pk, GOLD, layer.name == GOLD, *note_ids])
