"""Deletes the rows and files of notes and projects."""

import shutil
from collections.abc import Sequence
from itertools import batched

from django.contrib.auth.models import User

from annotations.corpus.access import Access
from annotations.corpus.models import Note, Project
from annotations.corpus.search_index import purge_index
from annotations.corpus.signals import deleting_notes
from annotations.training.models import TrainedModel
from nlp_engine.progress import Progress

DELETE_BATCH_SIZE = 500


def purge_project(project_id: int, user: User | None, progress: Progress) -> dict[str, int]:
    """Delete project `project_id` on behalf of `user`, and return its counts of notes and models. Safe to repeat."""
    project = Project.objects.filter(pk=project_id).first()
    if project is None:
        purge_index()  # an earlier attempt may have been interrupted just before this step
        return {"notes": 0, "models": 0}
    notes = Access.for_system(project).get_notes()
    note_ids = list(notes.values_list("pk", flat=True))
    model_count = TrainedModel.objects.filter(project=project).count()
    deleting_notes.send(None, project=project, user=user, notes=notes)
    for batch_index, id_batch in enumerate(batched(note_ids, DELETE_BATCH_SIZE, strict=False)):
        progress(batch_index * DELETE_BATCH_SIZE / len(note_ids), "Deleting notes")
        delete_note_rows(id_batch)
    shutil.rmtree(project.directory, ignore_errors=True)
    project.delete()
    purge_index()
    return {"notes": len(note_ids), "models": model_count}


def delete_note_rows(note_ids: Sequence[int]) -> None:
    """Delete the notes in `note_ids` and the rows that refer to them, without loading their text."""
    for id_batch in batched(note_ids, DELETE_BATCH_SIZE, strict=False):
        Note.objects.filter(pk__in=id_batch).only("pk").delete()
