"""Maintains the corrected copy of a layer: the editable layer that holds its findings and takes its fixes.

Checking a layer other than gold never changes it, so its scores and its agreement still describe what produced it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched, count

from django.db.models import Exists, OuterRef, Q
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.layer_provenance import LayerProvenance, get_provenance, save_provenance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Change, Layer, Membership, NoteLayer
from annotations.corpus.schema_store import refresh_schema
from annotations.corpus.store import write_rows
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.review.finding_state import load_documents_by_id
from annotations.transfer.models import MergedRow
from nlp_engine.document import Task
from nlp_engine.editing.label_mapping import restrict_to_schema
from nlp_engine.progress import Progress
from nlp_engine.tasks import sort_tasks

MAX_STEM_LENGTH = 130  # of the original's name in the copy's name, which has at most 150 characters


def get_copy_names(access: Access) -> dict[str, str]:
    """Return the name of each corrected copy, by the name of its original layer."""
    layers = access.get_layers().filter(kind=Layer.Kind.IMPORTED)
    return {original_name: layer.name for layer in layers if (original_name := get_provenance(layer).corrects)}


def get_reviewed_layer_name(access: Access, name: str) -> str:
    """Return the name of the corrected copy of layer `name`, or `name` itself if it has none."""
    return name if name == GOLD else get_copy_names(access).get(name, name)


def list_layer_aliases(access: Access, name: str) -> set[str]:
    """Return the names that select the same findings as `name`: those of a layer and of its corrected copy."""
    pairs = () if name == GOLD else get_copy_names(access).items()
    return {name}.union(*(pair for pair in pairs if name in pair))


def get_original_layer(access: Access, name: str) -> Layer:
    """Return the layer that layer `name` is a corrected copy of, or that layer itself if it has no original."""
    layer = access.get_layer(name)
    return access.get_layers().filter(name=get_provenance(layer).corrects).first() or layer


def prepare_reviewed_layer(access: Access, name: str, progress: Progress) -> Layer:
    """Return the layer to validate for `name`: gold, or a corrected copy, which is first created or updated.

    The copy takes the original's current annotations on every note that nobody has corrected in it.
    """
    original = get_original_layer(access, name)
    if original.name == GOLD or get_provenance(original).corrects:
        return original
    copy, given_tasks = _get_or_create_copy(access, original), get_provenance(original).given
    # A task that was copied from gold must not be scored while any row of the copy may hold it.
    with project_transaction(access.project.pk):
        _save_given_tasks(copy, {*get_provenance(copy).given, *given_tasks})
    while True:  # a rename skips a hidden layer, so the pass is repeated if there was one
        schema_revision = access.project.schema_revision
        copied_count = _update_copy(access, original, copy, progress)
        with project_transaction(access.project.pk):
            refresh_schema(access.project)
            if access.project.schema_revision != schema_revision:
                continue
            copy.refresh_from_db()
            if not copy.published:
                copy.name, copy.published = _choose_copy_name(access, original.name), True
                copy.save(update_fields=["name", "published"])
            if copied_count == NoteLayer.objects.filter(layer=copy).count():
                _save_given_tasks(copy, given_tasks)
            return copy


def _save_given_tasks(copy: Layer, tasks: Iterable[Task]) -> None:
    save_provenance(copy, replace(get_provenance(copy), given=sort_tasks(tasks)))


def _get_or_create_copy(access: Access, original: Layer) -> Layer:
    """Return the corrected copy of `original`. It is hidden until it is complete, so an interrupted one is reused."""
    with project_transaction(access.project.pk):
        for layer in Layer.objects.filter(project=access.project, kind=Layer.Kind.IMPORTED):
            if get_provenance(layer).corrects == original.name:
                return layer
        name = _choose_copy_name(access, original.name)
        copy = Layer.objects.create(project=access.project, name=name, kind=Layer.Kind.IMPORTED, published=False)
        save_provenance(copy, LayerProvenance(corrects=original.name))
        return copy


def _choose_copy_name(access: Access, original_name: str) -> str:
    """Return the first of `NAME-corrected`, `NAME-corrected-2`, ... that names no layer and no member."""
    member_names = Membership.objects.filter(project=access.project).values_list("user__username", flat=True)
    used_names = {*access.get_layers().values_list("name", flat=True), *member_names}
    stem = f"{original_name[:MAX_STEM_LENGTH]}-corrected"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in used_names)


def _update_copy(access: Access, original: Layer, copy: Layer, progress: Progress) -> int:
    """Copy the notes of `original` that nobody has corrected in `copy`, and return their number."""
    rows = access.get_annotation_rows().filter(layer=original)
    note_ids = list(rows.order_by("note").values_list("note", flat=True))
    copied_count = 0
    for index, id_batch in enumerate(batched(note_ids, NOTE_BATCH_SIZE, strict=False)):
        progress(index * NOTE_BATCH_SIZE / len(note_ids), "Copying the layer")
        with project_transaction(access.project.pk):
            uncorrected_ids = set(id_batch) - _find_corrected_notes(copy, id_batch)
            _copy_notes(access, original, copy, uncorrected_ids)
        copied_count += len(uncorrected_ids)
    return copied_count


def _find_corrected_notes(copy: Layer, note_ids: Sequence[int]) -> set[int]:
    """Return those of `note_ids` that have an edit in `copy` that is not undone, or an import into it."""
    # An undo can skip some notes of its batch.
    is_undone = Exists(Change.objects.filter(note=OuterRef("note"), layer=copy, batch__undoes=OuterRef("batch")))
    changes = Change.objects.filter(~is_undone, note__in=note_ids, layer=copy, batch__schema_change=None)
    edits = changes.filter(Q(batch__undoes=None) | Q(batch__reason__startswith="Redo"))
    merges = MergedRow.objects.filter(layer_id=copy.pk, note_id__in=note_ids)
    return {*edits.values_list("note", flat=True), *merges.values_list("note_id", flat=True)}


def _copy_notes(access: Access, original: Layer, copy: Layer, note_ids: set[int]) -> None:
    """Write the annotations of `note_ids` from `original` to `copy`, where they differ. The caller holds the lock."""
    schema = refresh_schema(access.project)
    documents, existing = (load_documents_by_id(access, layer, note_ids) for layer in (original, copy))
    if original.kind == Layer.Kind.MODEL:
        documents = {note_id: restrict_to_schema(document, schema) for note_id, document in documents.items()}
    previous_marks = dict(NoteLayer.objects.filter(layer=copy, note__in=note_ids).values_list("note", "trained_on"))
    changed, ids_by_origin = {}, defaultdict(list)
    rows = NoteLayer.objects.filter(layer=original, note__in=note_ids)
    for note_id, batch_id, note_batch_id, trained_on in rows.values_list("note", "batch", "note__batch", "trained_on"):
        # Cached scores depend on `trained_on` too, and only a write invalidates them.
        if (documents[note_id], trained_on) != (existing[note_id], previous_marks.get(note_id)):
            changed[note_id] = documents[note_id]
        # A copied row belongs to an import, so that undoing the import removes it unless it has been corrected.
        ids_by_origin[batch_id or note_batch_id, tuple(trained_on)].append(note_id)
    if changed:
        write_rows(copy, changed)
    for (batch_id, trained_on), ids in ids_by_origin.items():
        NoteLayer.objects.filter(layer=copy, note__in=ids).update(batch=batch_id, trained_on=list(trained_on))
