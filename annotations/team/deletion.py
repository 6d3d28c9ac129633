"""Deletes notes and projects, with every copy of their text."""

import shutil

from django.db.models import QuerySet

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Membership, Note, Project
from annotations.corpus.signals import deleting_notes
from annotations.corpus.store import increment_revision
from annotations.team.jobs import purge_search_index, remove_project
from annotations.team.purge import delete_note_rows
from annotations.training.models import TrainedModel
from annotations.training.provenance import find_models_that_read
from annotations.versions.version_counts import subtract_deleted_notes
from clinreview.jobs import lifecycle
from clinreview.jobs.models import ACTIVE_STATUSES, Job
from nlp_engine.errors import StaleEdit


def delete_notes(access: Access, notes: QuerySet[Note]) -> list[TrainedModel]:
    """Delete `notes`. Return the models that were trained on them, which are not deleted."""
    project = access.project
    models = find_models_that_read(project, notes)
    with project_transaction(project.pk):
        if active_job := _get_active_jobs(project).first():
            raise StaleEdit(
                f"The job “{active_job.title}” may hold a copy of the text. Let it end, or cancel it, first."
            )
        deleting_notes.send(None, project=project, user=access.user, notes=notes)
        audit.record_event(access, "deleted", notes.values_list("name", flat=True))
        subtract_deleted_notes(project, notes)
        delete_note_rows(list(notes.values_list("pk", flat=True)))
        for layer in access.get_layers():
            increment_revision(layer)
        shutil.rmtree(project.directory / "jobs", ignore_errors=True)
        Job.objects.filter(project=project).exclude(error="").update(error="The details went with a deleted note.")
        Job.objects.filter(project=project).exclude(parent=None).delete()
        purge_search_index.enqueue(None, None)
    return models


def delete_project(access: Access) -> Job:
    """Revoke all access to the project at once, and return the job that removes its rows and files."""
    project = access.project
    with project_transaction(project.pk):
        for active_job in _get_active_jobs(project):
            lifecycle.cancel_job(active_job)
        Membership.objects.filter(project=project).delete()
        Project.objects.filter(pk=project.pk).update(name=f"(being deleted) {project.key.hex}")
        return remove_project.enqueue(None, access.user, project_id=project.pk)


def _get_active_jobs(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, parent=None, status__in=ACTIVE_STATUSES)
