"""Undoes any batch: an edit, a bulk fix or a schema change."""

from functools import partial

import msgspec
from django.core.exceptions import PermissionDenied
from django.db.models import F

from annotations.corpus import editing
from annotations.corpus.access import Access
from annotations.corpus.bulk_rewrite import Transform
from annotations.corpus.models import Batch, Change, Layer, SchemaChange
from annotations.corpus.schema_changes import ChangePlan, apply_schema_change
from annotations.corpus.schema_store import get_mapping_steps
from nlp_engine.document import Document
from nlp_engine.editing.schema_history import MappingStep, compose_steps, get_effective_steps
from nlp_engine.editing.schema_reversal import find_shared_names, invert_steps, revert_mapped_document, revert_schema
from nlp_engine.errors import StaleEdit
from nlp_engine.schema import Schema


def undo_batch(access: Access, batch_id: int) -> editing.BulkEditResult:
    """Revert the batch `batch_id` and keep later work. Undoing the resulting batch is a redo."""
    change = SchemaChange.objects.filter(project=access.project, pk=batch_id).select_related("batch").first()
    if change is None:
        return editing.undo_edit_batch(access, batch_id)
    if not access.can_manage:
        raise PermissionDenied("Only a manager can undo a change to the schema.")
    skipped_notes: dict[int, str] = {}
    with apply_schema_change(access, partial(_plan_undo, access, change, skipped_notes)) as result:
        result.skip_reasons = skipped_notes
        return result


def _plan_undo(access: Access, change: SchemaChange, skipped_notes: dict[int, str], schema: Schema) -> ChangePlan:
    """Plan the undo of `change`. Its transform adds to `skipped_notes` each note where a later edit depends on it."""
    if Batch.objects.filter(undoes=change.batch).exists():
        raise StaleEdit("This has been undone already.")
    later_mapping = compose_steps(_get_independent_later_steps(access, change))
    steps = invert_steps(change.steps, schema)
    mapping = compose_steps(steps)
    before, after = (
        later_mapping.map_schema(msgspec.json.decode(schema_json, type=Schema))
        for schema_json in (change.schema_before, change.schema_after)
    )

    def load_transform(note_ids: list[int]) -> Transform:
        # A filter by batch here would make SQLite scan the whole batch for each chunk.
        changes = Change.objects.filter(note__in=note_ids).alias(batch_key=F("batch") + 0).filter(batch_key=change.pk)
        deltas = {(row.layer_id, row.note_id): row.delta for row in changes}

        def revert_note(layer: Layer, note_id: int, document: Document) -> Document:
            if delta := deltas.get((layer.pk, note_id)):
                try:
                    return revert_mapped_document(document, later_mapping.map_delta(delta), mapping)
                except StaleEdit as error:
                    skipped_notes[note_id] = str(error)
            return mapping.map_document(document)

        return revert_note

    return ChangePlan(
        editing.build_undo_reason(change.batch),
        steps,
        load_transform,
        lambda mapped_schema: revert_schema(mapped_schema, before, mapping.map_schema(after)),
        undoes=change.batch,
    )


def _get_independent_later_steps(access: Access, change: SchemaChange) -> list[MappingStep]:
    """Return the steps in effect after `change`. Raise `StaleEdit` if one of them affects the same names."""
    later_steps = get_effective_steps(get_mapping_steps(access.project, change.pk))
    if shared_names := find_shared_names(change.steps, later_steps):
        raise StaleEdit(f"A later change to the schema also affects {', '.join(shared_names)}. Undo that one first.")
    return later_steps
