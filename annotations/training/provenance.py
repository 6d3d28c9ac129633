"""Records which notes a model was trained on, and finds the notes on which it must not be scored."""

from collections.abc import Collection, Sequence
from itertools import batched

import numpy as np
from django.db.models import F, Min, QuerySet
from msgspec.structs import replace

from annotations.corpus.holdout import NoteSignatures
from annotations.corpus.layer_provenance import get_provenance, save_provenance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Layer, Note, NoteLayer, Project
from annotations.corpus.store import increment_revision
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.training.models import TrainedModel
from nlp_engine.evaluation.holdout import Signatures

SIGNATURES_FILE_NAME = "training-signatures.npz"


def find_models_that_read(project: Project, notes: QuerySet[Note]) -> list[TrainedModel]:
    """Return the models of `project` that may hold words of `notes`, whether or not those were annotated.

    A model of format version 1 did not record its unannotated notes, so it counts for every note that preceded it.
    """
    digests = set(notes.values_list("digest", flat=True))
    has_undated_note = notes.filter(batch=None).exists()
    first_import = notes.aggregate(first=Min("batch__created"))["first"]

    def has_read_notes(model: TrainedModel) -> bool:
        is_unrecorded = model.unlabelled_digests is None and model.reads_unlabelled_notes
        is_later = has_undated_note or (first_import is not None and first_import <= model.created)
        return (is_unrecorded and is_later) or not digests.isdisjoint(model.all_digests)

    return list(filter(has_read_notes, TrainedModel.objects.filter(project=project).order_by("pk")))


def has_read_any_note(models: Sequence[TrainedModel], note_ids: Collection[int]) -> bool:
    """Return whether one of `models` has read the text of a note in `note_ids`."""
    digests = frozenset[str]().union(*(model.all_digests for model in models))
    return any(
        not digests.isdisjoint(Note.objects.filter(pk__in=chunk).values_list("digest", flat=True))
        for chunk in batched(note_ids, NOTE_BATCH_SIZE, strict=False)
    )


def save_training_signatures(model: TrainedModel, signatures: Signatures) -> None:
    """Store `signatures` with `model`, so that they outlast the training notes."""
    np.savez(model.directory / SIGNATURES_FILE_NAME, patients=signatures.patients, texts=signatures.texts)


def find_leaked_note_ids(project: Project, models: Sequence[TrainedModel]) -> dict[str, frozenset[int]]:
    """Return, by task, the notes of `project` that are related to a note whose gold that task's model learned."""
    if not (models := [model for model in models if model.notes]):
        return {}
    notes = NoteSignatures(project)
    related_ids = notes.find_related_ids([_load_training_signatures(model, notes) for model in models])
    return {model.task: note_ids for model, note_ids in zip(models, related_ids, strict=True)}


def upgrade_training_marks(project: Project) -> None:
    """Extend `trained_on` to related notes in each layer of `project` that was predicted in format version 1."""
    for layer in Layer.objects.filter(project=project, kind=Layer.Kind.MODEL):
        provenance = get_provenance(layer)
        if provenance.marks_related_notes or not provenance.models:
            continue
        leaked_ids = find_leaked_note_ids(project, list(TrainedModel.objects.filter(pk__in=provenance.model_ids)))
        with project_transaction(project.pk):
            add_training_marks(layer, leaked_ids)
            save_provenance(layer, replace(provenance, marks_related_notes=True))
            increment_revision(layer)


def add_training_marks(layer: Layer, leaked_ids: dict[str, frozenset[int]]) -> None:
    """Add each task in `leaked_ids` to the `trained_on` of its notes in `layer`."""
    ids_by_marks: dict[tuple[str, ...], list[int]] = {}
    for note_id, tasks in NoteLayer.objects.filter(layer=layer).values_list("note", "trained_on"):
        if new_tasks := [task for task, note_ids in leaked_ids.items() if note_id in note_ids and task not in tasks]:
            ids_by_marks.setdefault((*tasks, *new_tasks), []).append(note_id)
    for marks, note_ids in ids_by_marks.items():
        for chunk in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
            NoteLayer.objects.filter(layer=layer, note__in=chunk).update(trained_on=marks, version=F("version") + 1)


def _load_training_signatures(model: TrainedModel, project_notes: NoteSignatures) -> Signatures:
    """Load the signatures of the training notes of `model`. Format version 1 has no file, so it uses their digests."""
    if (path := model.directory / SIGNATURES_FILE_NAME).exists():
        with np.load(path, allow_pickle=False) as arrays:
            return Signatures(arrays["patients"], arrays["texts"])
    digests = np.array(list(model.training_digests), "S32")
    sources = NoteSignatures(model.project), project_notes
    return Signatures.concatenate(*(notes.signatures.select(np.isin(notes.digests, digests)) for notes in sources))
