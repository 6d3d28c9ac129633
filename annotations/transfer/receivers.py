"""Updates transfers after note deletions, label renames, expiry and crashes. Every command loads this module."""

from contextlib import suppress
from itertools import batched
from typing import Any

from django.dispatch import receiver
from filelock import Timeout

from annotations.corpus.models import Project
from annotations.corpus.signals import deleting_notes, previewing_deletion, schema_changed
from annotations.transfer import retention
from annotations.transfer.models import Export, Import, MergedRow
from clinreview.jobs.signals import cleanup_requested, recovery_requested
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.io.markup import format_count
from nlp_engine.schema import Schema


@receiver(deleting_notes)
def purge_note_copies(sender: object, project: Project, **signal: Any) -> None:
    """Delete the exports of `project`. Unless an import is being undone, also purge its uploads and reports."""
    retention.delete_exports(project)
    if sender is not Import:
        retention.purge_imports(project)


@receiver(schema_changed)
def rename_merged_labels(project: Project, mapping: LabelMapping, previous: Schema, **signal: Any) -> None:
    """Apply the renames in `mapping` to the labels that imports added, so that an undo still finds them.

    A label that is merged into an existing one no longer belongs to its import.
    """
    if not mapping.labels:
        return
    existing_names = {label.name for label in previous.labels} - mapping.labels.keys()
    rows = MergedRow.objects.filter(record__project=project)
    updates = []
    for old_names in rows.values_list("label_names", flat=True).distinct():
        new_names = [
            mapping.labels.get(name) or name for name in old_names if mapping.labels.get(name) not in existing_names
        ]
        if new_names != old_names:
            updates.append((list(rows.filter(label_names=old_names).values_list("pk", flat=True)), new_names))
    for row_ids, new_names in updates:
        for chunk in batched(row_ids, 10_000, strict=False):
            MergedRow.objects.filter(pk__in=chunk).update(label_names=new_names)


@receiver(previewing_deletion)
def describe_lost_exports(project: Project, **signal: Any) -> list[str]:
    export_count = Export.objects.filter(project=project).count()
    return [f"{format_count(export_count, 'export')} will be deleted from the server."] if export_count else []


@receiver(cleanup_requested)
def clean_up_transfers(**signal: Any) -> None:
    retention.delete_expired_transfers()


@receiver(recovery_requested)
def roll_back_interrupted_imports(**signal: Any) -> None:
    """Roll back each import that is storing although no process holds its project's import lock."""
    for record in Import.objects.filter(status=Import.Status.STORING).select_related("project"):
        # These load the format readers, which would slow down every command's start.
        from annotations.corpus.access import Access
        from annotations.transfer.importing import create_import_lock
        from annotations.transfer.undo import roll_back_unfinished

        with suppress(Timeout), create_import_lock(record.project).acquire(blocking=False):
            roll_back_unfinished(Access.for_system(record.project))
