"""Records which annotations users copied from another layer, and which are therefore not independent of it."""

from collections.abc import Collection, Iterable, Sequence

from django.db.models import Exists, OuterRef, QuerySet

from annotations.corpus.layer_provenance import get_provenance
from annotations.corpus.models import GOLD, Batch, GoldVersion, Layer, Project, Seeding


def get_assistance(project: Project, source_name: str | None = None) -> QuerySet[Seeding]:
    """Return the copies from the layer `source_name`, or from any layer, that have not been undone."""
    records = Seeding.objects.filter(note__project=project, is_undone=False)
    return records if source_name is None else records.filter(layer=source_name)


def record_assistance(batch: Batch, target: Layer, note_ids: Iterable[int], source_names: Collection[str]) -> None:
    """Record that `batch` copied annotations of `note_ids` from each of `source_names` into `target`.

    A copy from a corrected copy is also one from its original layer.
    """
    if not source_names:
        return
    sources = Layer.objects.filter(project=target.project_id, name__in=source_names, published=True)
    source_names = {*source_names, *filter(None, (get_provenance(layer).corrects for layer in sources))}
    records = [
        Seeding(note_id=note_id, layer=source_name, target=target.name, batch=batch)
        for note_id in note_ids
        for source_name in source_names
        if source_name != target.name
    ]
    Seeding.objects.bulk_create(records, batch_size=2000)


def toggle_assistance(batch: Batch, undo_batch: Batch, target: Layer, note_ids: Sequence[int]) -> None:
    """Withdraw the records of `batch` now that `undo_batch` has reverted it on `note_ids`, or reinstate them on a redo.

    A record stays if the copied annotations may survive elsewhere: in a gold version, or in a copy made from `target`.
    """
    records = Seeding.objects.filter(batch=batch, target=target.name, note__in=note_ids)
    records.filter(is_undone=True).update(is_undone=False, batch=undo_batch)
    if target.name == GOLD and GoldVersion.objects.filter(project=batch.project_id, created__gt=batch.created).exists():
        return
    later_copies = Seeding.objects.filter(note=OuterRef("note"), layer=target.name, batch__gt=batch, is_undone=False)
    records.exclude(Exists(later_copies)).update(is_undone=True, batch=undo_batch)
