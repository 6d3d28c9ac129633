"""Cleans up after finished jobs. `Job.untidy` records a pending cleanup, so a crash only delays it."""

import logging
import shutil
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.db.models import Q
from django.utils import timezone
from filelock import FileLock

from clinreview.jobs.models import Job, Status
from clinreview.jobs.registry import get_job_definition

OUTPUT_RETENTION = timedelta(days=7)  # how long a failed or cancelled job can be resumed


def get_cleanup_lock() -> FileLock:
    """Return the lock that serializes cleanups and retries. It is reentrant, since a cleanup may cancel other jobs."""
    return FileLock(settings.HOME / "cleanup.lock", is_singleton=True)


def clean_up_job(job_id: int) -> None:
    """Run the pending cleanup of `job_id`: delete its intermediate output if it is done, else call its `cleanup`."""
    pending_jobs = Job.objects.filter(pk=job_id, untidy=True).select_related("project")
    with suppress(OperationalError, InterfaceError, OSError):  # the cleanup stays pending, and a worker retries it
        if not (job := pending_jobs.first()):
            return
        if job.status == Status.DONE:
            job.parts.all().delete()
            shutil.rmtree(job.directory, ignore_errors=True)
            pending_jobs.update(untidy=False)
            return
        with get_cleanup_lock():
            if job := pending_jobs.first():
                _call_cleanup_hook(job)
                pending_jobs.update(untidy=False)


def delete_expired_job_output() -> None:
    """Delete the directories and subtasks of jobs that ended before `OUTPUT_RETENTION`. A retry then restarts them."""
    cutoff_time = timezone.now() - OUTPUT_RETENTION
    directories = [*settings.HOME.glob("jobs/*"), *settings.HOME.glob("projects/*/jobs/*")]
    recent_jobs = Job.objects.filter(Q(finished=None) | Q(finished__gt=cutoff_time), parent=None)
    retained_names = {key.hex for key in recent_jobs.exclude(status=Status.DONE).values_list("key", flat=True)}
    for directory in directories:
        with suppress(FileNotFoundError):
            if directory.name not in retained_names and directory.stat().st_mtime < cutoff_time.timestamp():
                shutil.rmtree(directory, ignore_errors=True)
    Job.objects.filter(parent__finished__lte=cutoff_time).delete()


def _call_cleanup_hook(job: Job) -> None:
    try:
        if cleanup := get_job_definition(job.kind).cleanup:
            cleanup(job)
    except OperationalError, InterfaceError:
        raise
    except Exception:
        logging.getLogger(__name__).exception("Cleaning up after job %s failed", job.pk)
