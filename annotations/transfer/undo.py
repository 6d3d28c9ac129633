"""Undoes an import. Whatever someone has worked on since then is preserved."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import batched
from typing import Any, cast

import msgspec
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from msgspec import Struct

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Batch, Change, Layer, Note, NoteLayer, Project, VersionedNote
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.schema_store import refresh_schema, store_schema
from annotations.corpus.search_index import purge_index
from annotations.corpus.signals import deleting_notes, previewing_deletion
from annotations.corpus.store import delete_layer_rows, increment_revision, set_importing, write_rows
from annotations.transfer.models import Import, MergedRow
from nlp_engine.document import Annotations
from nlp_engine.formats import Report
from nlp_engine.formats.merging import Addition, keep_additions, remove_addition
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import Schema

_CHUNK_SIZE = 200
_EDITED_REMARK = "Annotations kept, because they have been edited since"


class UndoPreview(Struct):
    notes: int  # the number that would be deleted
    consequences: list[str]  # what would go with them


def preview_undo(access: Access, record: Import) -> UndoPreview:
    """Count the notes that undoing `record` would delete, and describe what would be deleted with them."""
    if record.batch_id is None:
        return UndoPreview(0, [])
    notes = _select_removable_notes(record.batch_id)
    if not (note_count := notes.count()):
        return UndoPreview(0, [])
    replies: list[Any] = previewing_deletion.send(Import, project=access.project, user=access.user, notes=notes)
    return UndoPreview(note_count, [sentence for _, sentences in replies for sentence in sentences])


def undo_import(access: Access, record: Import, progress: Progress = ignore_progress) -> Report:
    """Undo `record`, and return a report of what was removed. The caller holds the import lock. This is idempotent."""
    report = _remove_imported_data(access, record, progress)
    with transaction.atomic():
        if record.status == Import.Status.STORING:
            set_importing(access.project, None)
        record.status, record.report = Import.Status.UNDONE, report.to_json()
        record.save(update_fields=["status", "report"])
        audit.record_event(access, "import undone", detail=report.summary)
    return report


def roll_back_unfinished(access: Access) -> None:
    """Roll back the project's imports that are still storing.

    The caller holds the import lock, so they have stopped.
    """
    for record in Import.objects.filter(project=access.project, status=Import.Status.STORING):
        _remove_imported_data(access, record, ignore_progress)
        with transaction.atomic():
            set_importing(access.project, None)
            batch, record.batch, record.status = record.batch, None, Import.Status.UPLOADED
            record.save(update_fields=["batch", "status"])
            if batch:
                batch.delete()
            if record.job_id is None:
                record.delete()


def _remove_imported_data(access: Access, record: Import, progress: Progress) -> Report:
    """Remove the notes, layer rows, layers and labels that `record` stored, and report them."""
    report = Report()
    if record.batch_id is None:
        return report
    _split_merged_rows(record, report)
    rows, notes = NoteLayer.objects.filter(batch=record.batch_id), Note.objects.filter(batch=record.batch_id)
    if (removable_notes := _select_removable_notes(record.batch_id)).exists():
        deleting_notes.send(Import, project=access.project, user=access.user, notes=removable_notes)
    note_ids = sorted({*rows.values_list("note", flat=True), *notes.values_list("pk", flat=True)})
    for chunk_index, chunk in enumerate(batched(note_ids, _CHUNK_SIZE, strict=False)):
        progress(_CHUNK_SIZE * chunk_index / len(note_ids), "Removing what was imported")
        with project_transaction(access.project.pk):
            _remove_chunk(access, record, chunk, report)
    with project_transaction(access.project.pk):
        _restore_project(access.project, record)
    purge_index()  # even if no note was left to delete: an earlier attempt may have been killed before this step
    return report


def _split_merged_rows(record: Import, report: Report) -> None:
    """Remove the annotations of `record` from the layer rows that it shares with earlier or later work."""
    merges = MergedRow.objects.filter(Q(record=record) | Q(previous_batch_id=record.batch_id))
    for layer in Layer.objects.filter(project=record.project, pk__in=merges.values("layer_id")):
        note_ids = sorted(set(merges.filter(layer_id=layer.pk).values_list("note_id", flat=True)))
        for chunk in batched(note_ids, _CHUNK_SIZE, strict=False):
            with project_transaction(record.project_id):
                _split_merged_chunk(record, layer, chunk, report)


def _split_merged_chunk(record: Import, layer: Layer, note_ids: Sequence[int], report: Report) -> None:
    batch_id = cast("int", record.batch_id)
    merges_by_note: dict[int, list[MergedRow]] = defaultdict(list)
    merges = MergedRow.objects.filter(record__project=record.project, layer_id=layer.pk, note_id__in=note_ids)
    for merge in merges.order_by("pk"):
        merges_by_note[merge.note_id].append(merge)
    rows = NoteLayer.objects.filter(layer=layer, note__in=note_ids)
    contents: dict[int, Annotations] = {}
    note_ids_by_batch: dict[int | None, list[int]] = defaultdict(list)
    obsolete_ids = []
    for note_id, name, content, row_batch_id, edited in _annotate_edited(rows, batch_id).values_list(
        "note", "note__name", "content", "batch", "edited"
    ):
        if edited:
            if row_batch_id != batch_id:
                report.add_remark(_EDITED_REMARK, f"note {name}")
            continue
        note_merges = merges_by_note[note_id]
        own_merges = [merge for merge in note_merges if merge.record_id == record.pk]
        later_merges = [merge for merge in note_merges if merge.record_id != record.pk]
        successors = [merge for merge in later_merges if merge.previous_batch_id == batch_id]
        if own_merges and own_merges[0].previous_batch_id != batch_id:
            contents[note_id] = reduce(remove_addition, map(_build_addition, own_merges), decode_annotations(content))
            if row_batch_id == batch_id:
                note_ids_by_batch[own_merges[0].previous_batch_id].append(note_id)
            if successors:
                merges.filter(note_id=note_id, previous_batch_id=batch_id).update(
                    previous_batch_id=own_merges[0].previous_batch_id
                )
        elif successors:
            # This import created the row, which now belongs to the next one.
            contents[note_id] = keep_additions(decode_annotations(content), list(map(_build_addition, later_merges)))
            obsolete_ids += [merge.pk for merge in successors]
        obsolete_ids += [merge.pk for merge in own_merges]
    if contents:
        write_rows(layer, contents)
        report.counts["annotation layers"] += len(contents)
    for previous_batch_id, batch_note_ids in note_ids_by_batch.items():
        rows.filter(note__in=batch_note_ids).update(batch=previous_batch_id)
    MergedRow.objects.filter(pk__in=obsolete_ids).delete()


def _build_addition(merge: MergedRow) -> Addition:
    return Addition(merge.has_spans, tuple(merge.label_names), tuple(merge.done_tasks))


def _annotate_edited(rows: QuerySet[NoteLayer], batch_id: int) -> QuerySet[Any]:
    """Annotate `rows` with `edited`: whether someone changed the row after the batch `batch_id`.

    A schema change does not count, unless it may have restored the note from a version.
    """
    changes = Change.objects.filter(note=OuterRef("note"), layer=OuterRef("layer"), batch__gt=batch_id)
    is_versioned = Exists(VersionedNote.objects.filter(note=OuterRef("note")))
    edits = changes.filter(Q(batch__schema_change__isnull=True) | is_versioned)
    return rows.annotate(edited=Exists(edits))


def _select_removable_notes(batch_id: int) -> QuerySet[Note]:
    """Return the notes of an import that no later work and no gold version refers to."""
    rows = NoteLayer.objects.filter(note=OuterRef("pk")).exclude(layer__kind=Layer.Kind.MODEL)
    later_work = _annotate_edited(rows, batch_id).exclude(batch=batch_id, edited=False)
    versions = VersionedNote.objects.filter(note=OuterRef("pk"))
    return Note.objects.filter(batch=batch_id).exclude(Exists(later_work)).exclude(Exists(versions))


def _remove_chunk(access: Access, record: Import, note_ids: Sequence[int], report: Report) -> None:
    """Remove the unedited layer rows and the removable notes that `record` stored among `note_ids`."""
    project, batch_id = access.project, cast("int", record.batch_id)
    rows = _annotate_edited(NoteLayer.objects.filter(batch=batch_id, note__in=note_ids), batch_id)
    unedited_note_ids: dict[int, list[int]] = defaultdict(list)
    for note_id, name, layer_id, edited in rows.values_list("note", "note__name", "layer", "edited"):
        if edited:
            report.add_remark(_EDITED_REMARK, f"note {name}")
        else:
            unedited_note_ids[layer_id].append(note_id)
    for layer in Layer.objects.filter(project=project):  # an unfinished corrected copy is hidden
        if layer.pk in unedited_note_ids:
            delete_layer_rows(layer, unedited_note_ids[layer.pk])
            report.counts["annotation layers"] += len(unedited_note_ids[layer.pk])
        else:
            increment_revision(layer)
    removable_names = dict(_select_removable_notes(batch_id).filter(pk__in=note_ids).values_list("pk", "name"))
    if record.status == Import.Status.DONE:  # nobody has seen the notes of an unfinished import
        audit.record_event(access, "deleted", removable_names.values(), "import undone")
    Note.objects.filter(pk__in=removable_names).only("pk").delete()
    report.counts["notes"] += len(removable_names)
    for name in Note.objects.filter(batch=batch_id, pk__in=note_ids).values_list("name", flat=True):
        report.add_remark("Notes kept, because later work or a gold version has them", f"note {name}")


def _restore_project(project: Project, record: Import) -> None:
    """Delete the empty layers that `record` created, and restore the schema if nothing later can have used it."""
    Layer.objects.filter(pk__in=record.new_layers).exclude(
        Exists(NoteLayer.objects.filter(layer=OuterRef("pk")))
    ).delete()
    has_stored_data = Exists(Change.objects.filter(batch=OuterRef("pk"))) | Exists(
        NoteLayer.objects.filter(batch=OuterRef("pk"))
    )
    if (
        record.schema_before
        and not Batch.objects.filter(has_stored_data, project=project, pk__gte=record.batch_id).exists()
    ):
        schema = refresh_schema(project)
        if project.schema_json == record.schema_after:
            store_schema(project, msgspec.json.decode(record.schema_before, type=Schema), schema)
