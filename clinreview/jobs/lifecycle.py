"""Performs every job status transition. Each update is conditional, so duplicate messages and races have no effect."""

from collections.abc import Collection
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinreview.jobs.cleanup import clean_up_job, get_cleanup_lock
from clinreview.jobs.models import ACTIVE_STATUSES, Job, Queue, Status
from clinreview.jobs.registry import Chord, get_job_definition
from clinreview.jobs.runners import get_runner_id
from nlp_engine.errors import UserError


def enqueue_job(job: Job) -> None:
    """Mark `job` as queued. Unless a command executes it, notify the workers after the commit."""
    Job.objects.filter(pk=job.pk).update(status=Status.QUEUED, queued=timezone.now())
    if not job.in_command:
        transaction.on_commit(lambda: notify_workers(job.pk))


def notify_workers(job_id: int) -> None:
    """Send `job_id` to its queue. If the message is lost, the job stays queued and an idle worker resends it."""
    from clinreview.celery import send_job  # Celery is slow to import

    for queue in Job.objects.filter(pk=job_id).values_list("queue", flat=True):
        send_job(job_id, queue)


def claim_job(job_id: int, queues: Collection[str]) -> Job | None:
    """Mark the job `job_id` as running in this process and return it. Return None if it is not queued on `queues`.

    A duplicate message can arrive after the job has moved to another queue.
    """
    queued_job = Job.objects.filter(pk=job_id, status=Status.QUEUED, queue__in=queues)
    if queued_job.update(status=Status.RUNNING, runner=get_runner_id()):
        return Job.objects.select_related("project", "user", "parent").filter(pk=job_id).first()
    return None


@transaction.atomic
def start_chord(job: Job, chord: Chord) -> None:
    """Queue the subtasks of `chord`, and make `job` wait for them before it executes the chord's callback."""
    if _lock_root_job(job).cancel_asked:
        finish_job(job, Status.CANCELLED)
        return
    updated_count = _filter_running(job).update(
        status=Status.WAITING,
        interruptions=0,
        function=chord.callback.function,
        parameters=chord.callback.parameters,
        queue=chord.callback.queue,
        step=chord.step,
        progress=job.progress,
        parts_end_at=chord.end_progress,
    )
    if not updated_count:
        return
    job.parts.all().delete()
    job.directory.mkdir(parents=True, exist_ok=True)
    job.resume_marker.touch()
    subtasks = Job.objects.bulk_create(
        Job(
            title=job.title,
            kind=job.kind,
            function=signature.function,
            parameters=signature.parameters,
            queue=signature.queue,
            project_id=job.project_id,
            user=job.user,
            parent=job,
            in_command=job.in_command,
        )
        for signature in chord.subtasks
    )
    for next_job in subtasks or [job]:
        enqueue_job(next_job)


@transaction.atomic
def finish_job(job: Job, status: Status, *, result: Any = None, error: str = "") -> None:
    """Record the final `status` of a running job or subtask. The last subtask to finish advances its parent."""
    root_job = _lock_root_job(job)
    is_root = job.parent_id is None
    fields = {"result": msgspec.to_builtins(result), "progress": 1} if status == Status.DONE else {"error": error}
    if not _filter_running(job).update(status=status, finished=timezone.now(), untidy=is_root, **fields):
        return
    if is_root:
        transaction.on_commit(lambda: clean_up_job(job.pk))
        return
    if status != Status.DONE:
        _cancel_subtasks(root_job)
    _advance_root_job(root_job)


@transaction.atomic
def cancel_job(job: Job) -> None:
    """Request the cancellation of `job`. A running function stops at its next progress report."""
    job = _lock_root_job(job)
    if job.status not in ACTIVE_STATUSES:
        return
    if not get_job_definition(job.kind).cancellable:
        raise UserError(f"The job “{job.title}” cannot be stopped half-way. Let it end.")
    Job.objects.filter(pk=job.pk).update(cancel_asked=True)
    if job.status == Status.QUEUED:
        _abort_root_job(job, Status.CANCELLED)
    elif job.status == Status.WAITING:
        _cancel_subtasks(job)
        _advance_root_job(job)


def retry_job(job: Job) -> None:
    """Queue a failed or cancelled `job` again. A resumable job resumes if the output of its subtasks still exists."""
    with get_cleanup_lock(), transaction.atomic():
        job = _lock_root_job(job)
        if job.status not in (Status.FAILED, Status.CANCELLED):
            raise UserError("Only a failed or cancelled job can be run again.")
        if not (job.resume_marker.exists() and get_job_definition(job.kind).resumable):
            job.parts.all().delete()
            Job.objects.filter(pk=job.pk).update(
                function=job.kind, parameters=job.request, queue=Queue.DEFAULT, progress=0, step=""
            )
        unfinished_subtasks = list(job.parts.exclude(status=Status.DONE))
        Job.objects.filter(pk__in=[job.pk, *(subtask.pk for subtask in unfinished_subtasks)]).update(
            status=Status.WAITING,
            in_command=False,
            untidy=False,
            cancel_asked=False,
            interruptions=0,
            error="",
            finished=None,
            runner="",
        )
        for next_job in unfinished_subtasks or [job]:
            next_job.in_command = False
            enqueue_job(next_job)


@transaction.atomic
def interrupt_job(job: Job, *, is_shutdown: bool = False) -> None:
    """Handle a `job` whose process has exited or lost its database connection.

    A command's job fails. A worker's job is queued again: always if `is_shutdown`, and only once after a crash.
    """
    root_job = _lock_root_job(job)
    if job.in_command:
        if root_job.in_command and root_job.status in ACTIVE_STATUSES:
            root_job.parts.filter(status__in=ACTIVE_STATUSES).update(status=Status.CANCELLED)
            _abort_root_job(root_job, Status.FAILED, "The command that ran this job was stopped.")
        return
    stored_job = _filter_running(job).first()
    if stored_job is None:
        return
    if stored_job.cancel_asked or root_job.cancel_asked:
        finish_job(job, Status.CANCELLED)
    elif stored_job.interruptions and not is_shutdown:
        finish_job(
            job, Status.FAILED, error="The job was interrupted twice. Its worker may be short of memory or disk."
        )
    else:
        crash_count = stored_job.interruptions if is_shutdown else stored_job.interruptions + 1
        _filter_running(job).update(interruptions=crash_count, step="Interrupted; starting again")
        enqueue_job(job)


def _filter_running(job: Job) -> QuerySet[Job]:
    """Return a queryset that matches `job` only while its runner is still executing it."""
    return Job.objects.filter(pk=job.pk, status=Status.RUNNING, runner=job.runner)


def _lock_root_job(job: Job) -> Job:
    """Lock and return the root of `job`. If its project was deleted, return `job`, whose updates then match no row."""
    return Job.objects.select_for_update().filter(pk=job.parent_id or job.pk).first() or job


def _cancel_subtasks(root_job: Job) -> None:
    root_job.parts.filter(status=Status.QUEUED).update(status=Status.CANCELLED)
    root_job.parts.filter(status=Status.RUNNING).update(cancel_asked=True)


def _advance_root_job(root_job: Job) -> None:
    """Fail, cancel or queue `root_job` according to the status of its subtasks, once none is active."""
    if root_job.parts.filter(status__in=ACTIVE_STATUSES).exists():
        return
    if failed_subtask := root_job.parts.filter(status=Status.FAILED).first():
        _abort_root_job(root_job, Status.FAILED, failed_subtask.error)
    elif root_job.cancel_asked or root_job.parts.filter(status=Status.CANCELLED).exists():
        _abort_root_job(root_job, Status.CANCELLED)
    else:
        Job.objects.filter(pk=root_job.pk).update(progress=root_job.parts_end_at)
        enqueue_job(root_job)


def _abort_root_job(root_job: Job, status: Status, error: str = "") -> None:
    Job.objects.filter(pk=root_job.pk).update(status=status, error=error, finished=timezone.now(), untidy=True)
    transaction.on_commit(lambda: clean_up_job(root_job.pk))
