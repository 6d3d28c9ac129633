"""Defines the background jobs of the corpus app."""

from typing import Any

from django.db import transaction

from annotations.corpus.access import get_current_access
from annotations.corpus.copying import copy_layer
from annotations.corpus.label_renaming import LabelRename
from annotations.corpus.models import GOLD, NoteLayer
from annotations.corpus.schema_changes import apply_schema_change
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from nlp_engine.editing.label_mapping import ConflictPolicy, Kind
from nlp_engine.errors import UserError


@job("corpus.copy_to_gold", "Copy to gold")
def copy_to_gold(
    context: JobContext, *, layer: str, overwrite: bool = False, mark_done: bool = False
) -> dict[str, Any]:
    """Copy `layer` into gold. Existing gold is kept unless `overwrite`. Copied notes are done only if `mark_done`."""
    if layer == GOLD:
        raise UserError("Choose a layer other than gold.")
    access = get_current_access(context.project, context.user)
    source = access.get_layer(layer)
    gold = access.get_layer(GOLD)
    note_ids = list(NoteLayer.objects.filter(layer=source).order_by("note").values_list("note", flat=True))
    context.report_progress(0, f"Copying {len(note_ids):,} notes")
    with transaction.atomic():
        result = copy_layer(access, source, gold, note_ids, overwrite=overwrite, mark_done=mark_done)
        return context.finish(
            {"batch": result.batch.pk, "copied": len(result.changed_ids), "kept": len(result.skip_reasons)}
        )


@job("corpus.rename_label", "Change a label")
def rename_label(
    context: JobContext, *, kind: Kind, old: str, new: str | None, keep: ConflictPolicy | None = None
) -> dict[str, Any]:
    """Rename `old` to `new`, which is a merge if `new` exists and a deletion if it is None."""
    access = get_current_access(context.project, context.user)
    rename = LabelRename(access, kind, old, new, keep)
    with apply_schema_change(access, rename.build_plan, context.report_progress) as result:
        return context.finish({"batch": result.batch.pk, "changed": rename.use_count, "notes": len(result.changed_ids)})
