"""Signal receivers that update the inbox when notes are imported or deleted.

They import the jobs late, because those load the validation engine, which most commands do not need.
"""

import shutil
from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.dispatch import receiver

from annotations.corpus.models import GOLD, NoteLayer, Project
from annotations.corpus.signals import deleting_notes, notes_imported
from annotations.review.models import Listing
from clinreview.jobs import lifecycle
from clinreview.jobs.models import Job, Status


@receiver(notes_imported)
def check_after_import(
    project: Project, user: User | None, layers: Collection[str], in_command: bool, **kwargs: Any
) -> None:
    """Check the gold if `layers` includes it: inline if `in_command`, and otherwise as a background job."""
    from annotations.review.jobs import check_imported

    if GOLD not in layers or not NoteLayer.objects.filter(layer__project=project, layer__name=GOLD).exists():
        return
    if in_command:
        check_imported.run_inline(project, user)
    else:
        check_imported.enqueue(project, user)


@receiver(deleting_notes)
def delete_derived_text(project: Project, **kwargs: Any) -> None:
    """Delete the consistency table and the files of unfinished validations in `project`, since they quote notes.

    Findings are deleted with their note by cascade.
    """
    from annotations.review.jobs import count_phrases, validate_layer

    jobs = Job.objects.filter(project=project, parent=None, kind__in=[validate_layer.name, count_phrases.name])
    for job in jobs.exclude(status=Status.DONE):
        lifecycle.cancel_job(job)
        shutil.rmtree(job.directory, ignore_errors=True)
    Listing.objects.filter(layer__project=project, stage=Listing.Stage.PHRASES).delete()
