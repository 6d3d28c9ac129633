"""Applies and logs all changes to annotations. Each write increments the row's version and stores a delta."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched
from typing import NamedTuple
from uuid import UUID

import msgspec
from django.core.exceptions import PermissionDenied
from django.db import connection, transaction
from django.db.models import UUIDField

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.active_tasks import activate_edited_tasks, find_active_tasks
from annotations.corpus.annotation_cache import decode_cached, encode_and_cache
from annotations.corpus.assistance import record_assistance, toggle_assistance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Batch, Change, Layer, NoteLayer
from annotations.corpus.projects import ensure_layer
from annotations.corpus.schema_store import check_edits, extend_schema, get_label_mapping, refresh_schema
from annotations.corpus.signals import note_finished
from annotations.corpus.store import Encoder, encode_annotations, write_rows
from annotations.corpus.streaming import NOTE_BATCH_SIZE, stream_documents
from clinreview.database import combine_writes, fetch_rows, insert_instance, insert_rows, serialized_transaction
from nlp_engine.document import Annotations, Document
from nlp_engine.editing.delta import Delta, compute_delta, revert_delta
from nlp_engine.editing.edits import Edit, EditSession, ForbiddenRelation, SetDone, apply_edits
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.schema import Schema

# Takes a note ID and its document. Returns the new document.
Rewrite = Callable[[int, Document], Document]


@dataclass
class BulkEditResult:
    """The result of `batch`: the IDs of the notes that it changed, and by note ID the reason for each skip."""

    batch: Batch
    changed_ids: list[int] = field(default_factory=list)
    skip_reasons: dict[int, str] = field(default_factory=dict)


class SavedEdits(NamedTuple):
    """The `batch` of some edits to one note, and the `version` and `annotations` of its layer after them."""

    batch: Batch
    version: int
    annotations: Annotations


def create_batch(access: Access, reason: str, *, key: UUID | None = None, undoes: Batch | None = None) -> Batch:
    """Create a batch for the user of `access`. The project stays locked until the caller's transaction ends."""
    batch = Batch(project=access.project, user=access.user, reason=reason[:200], key=key, undoes=undoes)
    with project_transaction(access.project.pk, savepoint=False):
        insert_instance(batch)
    return batch


def edit_note(
    access: Access,
    note_id: int,
    layer_name: str,
    edits: Sequence[Edit],
    *,
    version: int | None = None,
    reason: str = "",
    key: UUID | None = None,
    sources: Collection[str] = (),
) -> SavedEdits:
    """Apply `edits` to one note atomically. Raise `StaleEdit` if `version` is given and is not the current one.

    A repeated idempotency `key` returns the existing batch. `sources` names the layers that the edits were copied from.
    """
    with serialized_transaction(), project_transaction(access.project.pk, savepoint=False):
        layer = get_editable_layer(access, layer_name)
        if key and (existing_batch := _find_batch(key)):
            if existing_batch.changes.exclude(note=note_id, layer=layer).exists():
                raise UserError("This key was already used for another edit.")
            return SavedEdits(existing_batch, *_load_annotations(note_id, layer))
        schema = refresh_schema(access.project)
        check_edits(schema, edits)
        note = access.get_note(note_id)
        stored_version, annotations = _load_annotations(note_id, layer)
        if version not in (None, stored_version):
            raise StaleEdit("Someone has changed this note since you opened it. Nothing was saved.")
        before = Document.from_annotations(note.name, note.text, annotations)
        source_names = [access.get_layer(name).name for name in set(sources)]
        after = _apply_interactive_edits(access, note_id, layer, before, edits, schema)
        batch = create_batch(access, reason, key=key)
        changed_ids = _save_changes(access, batch, layer, {note_id: (before, after)}, encode_and_cache)
        record_assistance(batch, layer, changed_ids, source_names)
        if not sources:
            activate_edited_tasks(access, edits)
        if any(isinstance(edit, SetDone) and edit.done for edit in edits):
            note_finished.send(None, project=access.project, user=access.user, note_id=note_id, layer=layer.name)
        return (
            SavedEdits(batch, stored_version + 1, after) if changed_ids else SavedEdits(batch, stored_version, before)
        )


@transaction.atomic
def edit_notes(
    access: Access,
    groups: Mapping[int, Sequence[Sequence[Edit]]],
    reason: str,
    layer_name: str = GOLD,
    *,
    sources: Collection[str] = (),
) -> tuple[BulkEditResult, list[tuple[int, int]]]:
    """Apply a bulk fix. `groups` maps a note ID to groups of edits; each group is atomic, and is skipped if stale.

    Also return (note ID, group index) for each skipped group. `sources` names the layers that the edits came from.
    """
    result = BulkEditResult(create_batch(access, reason))
    schema = refresh_schema(access.project)
    check_edits(schema, (edit for note_groups in groups.values() for group in note_groups for edit in group))
    skipped_groups = {(note_id, index) for note_id in groups for index in range(len(groups[note_id]))}

    def apply_groups(note_id: int, document: Document) -> Document:
        session = EditSession(document, schema)
        for index, group in enumerate(groups[note_id]):
            try:
                session.apply(group)
            except StaleEdit, ForbiddenRelation:
                continue
            skipped_groups.remove((note_id, index))
        return session.finish()

    layer = get_editable_layer(access, layer_name)
    rewrite_notes(access, result, layer, groups, apply_groups)
    record_assistance(result.batch, layer, result.changed_ids, sources)
    return result, sorted(skipped_groups)


@transaction.atomic(savepoint=False)
def rewrite_notes(
    access: Access, result: BulkEditResult, layer: Layer, note_ids: Iterable[int], rewrite: Rewrite
) -> None:
    """Apply `rewrite` to `note_ids` in `layer`, and log the changes in `result`. `StaleEdit` skips a note."""
    for chunk_ids in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        document_pairs = {}
        notes = access.get_notes().filter(pk__in=chunk_ids)
        for note_id, before in stream_documents(notes, NoteLayer.objects.filter(layer=layer)):
            try:
                document_pairs[note_id] = before, rewrite(note_id, before)
            except StaleEdit as error:
                result.skip_reasons[note_id] = str(error)
        if layer.kind in (Layer.Kind.GOLD, Layer.Kind.ANNOTATOR):
            extend_schema(access.project, [after for before, after in document_pairs.values() if after is not before])
        result.changed_ids += _save_changes(access, result.batch, layer, document_pairs)


def undo_edit_batch(access: Access, batch_id: int) -> BulkEditResult:
    """Revert the batch `batch_id` on each note where no later edit depends on it. Undoing the result is a redo."""
    with project_transaction(access.project.pk):
        refresh_schema(access.project)
        batches = Batch.objects.filter(project=access.project)
        visible_batches = batches if access.can_read_all else batches.filter(user=access.user)
        batch = visible_batches.get(pk=batch_id)
        if batches.filter(undoes=batch).exists():
            raise StaleEdit("This has been undone already.")
        result = BulkEditResult(create_batch(access, build_undo_reason(batch), undoes=batch))
        for layer in Layer.objects.filter(pk__in=batch.changes.values("layer")):
            if not (access.can_edit(layer.name, layer.kind) or (access.can_manage and batch.user == access.user)):
                raise PermissionDenied(f"You cannot change the layer {layer.name}.")
            _revert_layer(access, result, batch, layer)
        if not result.changed_ids:
            raise StaleEdit(next(iter(result.skip_reasons.values()), "There is nothing to undo."))
        return result


def get_editable_layer(access: Access, name: str) -> Layer:
    """Return the layer `name`, creating it if needed. Raise `PermissionDenied` if the user may not edit it."""
    if access.can_edit(name):
        layer = ensure_layer(access.project, name)
        if access.can_edit(name, layer.kind):
            return layer
    raise PermissionDenied(f"You cannot change the layer {name}.")


def build_undo_reason(batch: Batch) -> str:
    """Return the reason of `batch` with the prefix "Undo", or with "Redo" if `batch` is itself an undo."""
    prefix, _, original_reason = batch.reason.partition(": ")
    if batch.undoes_id:
        return f"{'Redo' if prefix == 'Undo' else 'Undo'}: {original_reason}".removesuffix(": ")
    return f"Undo: {batch.reason}".removesuffix(": ")


def _apply_interactive_edits(
    access: Access, note_id: int, layer: Layer, document: Document, edits: Sequence[Edit], schema: Schema
) -> Document:
    """Apply `edits` that a user made while viewing the note, as opposed to those of a bulk fix.

    `SetDone` without tasks completes the user's active tasks. A span that is added or relabelled gets the
    defaults of the tasks that are done, as it would have on completion.
    """
    if SetDone() in edits:
        edited = apply_edits(document, [edit for edit in edits if edit != SetDone()], schema)
        completion = SetDone(tasks=find_active_tasks(access, note_id, layer.name, document, edited))
        edits = [completion if edit == SetDone() else edit for edit in edits]
    session = EditSession(document, schema)
    session.apply(edits)
    result = session.finish()
    if not {"assertions", "attributes"}.intersection(result.done):
        return result
    old_labels = {span.id: span.label for span in document.spans}
    session.store_defaults((span.id for span in result.spans if old_labels.get(span.id) != span.label), result.done)
    return session.finish()


def _revert_layer(access: Access, result: BulkEditResult, batch: Batch, layer: Layer) -> None:
    changes = batch.changes.filter(layer=layer)
    mapping = get_label_mapping(access.project, batch.pk)
    note_ids = list(changes.order_by("note").values_list("note", flat=True))
    for chunk_ids in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        deltas = {change.note_id: mapping.map_delta(change.delta) for change in changes.filter(note__in=chunk_ids)}
        previous_count = len(result.changed_ids)
        rewrite_notes(access, result, layer, deltas, partial(_revert_note, deltas, access.project.schema))
        toggle_assistance(batch, result.batch, layer, result.changed_ids[previous_count:])


def _revert_note(deltas: Mapping[int, Delta], schema: Schema, note_id: int, document: Document) -> Document:
    return revert_delta(document, deltas[note_id], schema)


def _save_changes(
    access: Access,
    batch: Batch,
    layer: Layer,
    document_pairs: Mapping[int, tuple[Document, Document]],
    encode: Encoder = encode_annotations,
) -> list[int]:
    """Store and log each (before, after) of `document_pairs` that differs. Return the IDs of those notes."""
    deltas = {
        note_id: delta for note_id, (before, after) in document_pairs.items() if (delta := compute_delta(before, after))
    }
    if not deltas:
        return []
    with combine_writes():
        versions = write_rows(layer, {note_id: document_pairs[note_id][1] for note_id in deltas}, encode=encode)
        changes = [
            (batch.pk, note_id, layer.pk, versions[note_id], msgspec.json.encode(delta))
            for note_id, delta in deltas.items()
        ]
        insert_rows(Change, ("batch_id", "note_id", "layer_id", "version", "content"), changes)
        detail = f"{layer.name}: {batch.reason}".removesuffix(": ")
        audit.record_event(access, "changed", [document_pairs[note_id][0].name for note_id in deltas], detail)
    return list(deltas)


def _find_batch(key: UUID) -> Batch | None:
    stored_key = UUIDField().get_db_prep_value(key, connection)
    rows = fetch_rows('SELECT id FROM corpus_batch WHERE "key" = %s', [stored_key])
    return Batch.objects.get(pk=rows[0][0]) if rows else None


def _load_annotations(note_id: int, layer: Layer) -> tuple[int, Annotations]:
    """Return the version and annotations of `note_id` in `layer`. Without a row, they are 0 and empty."""
    statement = "SELECT version, content FROM corpus_notelayer WHERE note_id = %s AND layer_id = %s"
    for version, content in fetch_rows(statement, [note_id, layer.pk]):
        return version, decode_cached(content)
    return 0, Annotations()
