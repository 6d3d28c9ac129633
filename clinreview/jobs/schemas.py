"""Serializes jobs for the API."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Avg, Max
from django.utils import timezone
from msgspec import Struct

from clinreview.jobs.models import ACTIVE_STATUSES, Job, Queue, Status
from clinreview.jobs.runners import get_served_queues

# `serve` starts its encoder worker only once a job needs it.
WORKER_STARTUP_TIMEOUTS: dict[str, timedelta] = {
    Queue.DEFAULT: timedelta(seconds=3),
    Queue.ENCODER: timedelta(seconds=10),
}


class JobStatus(Struct):
    id: int
    title: str
    kind: str
    status: str
    progress: float
    step: str
    result: Any
    error: str
    no_worker: bool  # no live worker serves `queue`
    created: datetime
    finished: datetime | None
    queue: str = Queue.DEFAULT  # of its current step


def serialize_job(job: Job) -> JobStatus:
    """Reload `job` from the database, and serialize it."""
    job.refresh_from_db()
    return serialize_jobs([job])[0]


def serialize_jobs(jobs: Sequence[Job]) -> list[JobStatus]:
    """Serialize `jobs` with a constant number of queries."""
    waiting_ids = [job.pk for job in jobs if job.status == Status.WAITING]
    subtasks = Job.objects.filter(parent__in=waiting_ids)
    subtask_progress = dict(subtasks.values_list("parent").annotate(Avg("progress")))
    # While subtasks are on several queues, `encoder` sorts last. Their workers are the more likely to be missing.
    active_subtasks = subtasks.filter(status__in=ACTIVE_STATUSES).values_list("parent")
    queues, queued_times = {job.pk: job.queue for job in jobs}, {job.pk: job.queued or job.created for job in jobs}
    for job_id, queue, queued_time in active_subtasks.annotate(Max("queue"), Max("queued")):
        queues[job_id], queued_times[job_id] = queue, queued_time or queued_times[job_id]
    now = timezone.now()
    overdue_ids = {
        job.pk
        for job in jobs
        if job.status in ACTIVE_STATUSES
        and not job.in_command
        and now - queued_times[job.pk] > WORKER_STARTUP_TIMEOUTS[queues[job.pk]]
    }
    served_queues = get_served_queues() if overdue_ids else set()
    return [
        JobStatus(
            id=job.pk,
            title=job.title,
            kind=job.kind.rpartition(".")[2],
            status=Status.RUNNING if job.status == Status.WAITING else job.status,
            progress=job.progress + (job.parts_end_at - job.progress) * subtask_progress.get(job.pk, 0),
            step="Cancelling" if job.cancel_asked and job.status in ACTIVE_STATUSES else job.step,
            result=job.result,
            error=job.error,
            no_worker=job.pk in overdue_ids and queues[job.pk] not in served_queues,
            created=job.created,
            finished=job.finished,
            queue=queues[job.pk],
        )
        for job in jobs
    ]
