"""Recovers jobs whose process or message was lost, and triggers the periodic deletion of expired data."""

from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from clinreview.jobs import lifecycle
from clinreview.jobs.cleanup import clean_up_job, delete_expired_job_output
from clinreview.jobs.models import ACTIVE_STATUSES, Job, Runner, Status
from clinreview.jobs.runners import is_runner_alive
from clinreview.jobs.signals import cleanup_requested, recovery_requested
from clinreview.jobs.temp_directories import delete_abandoned_temp_directories

DELIVERY_TIMEOUT = timedelta(seconds=6)
RESEND_BATCH_SIZE = 50


def recover_interrupted_jobs() -> None:
    """Interrupt the jobs of dead runners, complete pending cleanups, and send `recovery_requested`."""
    # Jobs are read before runners, because a runner always registers before it claims a job.
    worker_jobs = list(Job.objects.filter(status=Status.RUNNING, in_command=False))
    command_jobs = list(Job.objects.filter(status__in=ACTIVE_STATUSES, in_command=True, parent=None))
    is_alive_by_id = {runner.identity: is_runner_alive(runner) for runner in Runner.objects.all()}
    for job in worker_jobs + command_jobs:
        if not is_alive_by_id.get(job.runner):
            lifecycle.interrupt_job(job)
    if dead_runner_ids := [runner_id for runner_id, is_alive in is_alive_by_id.items() if not is_alive]:
        Runner.objects.filter(identity__in=dead_runner_ids).delete()
    for job_id in list(Job.objects.filter(untidy=True).values_list("pk", flat=True)):
        clean_up_job(job_id)
    recovery_requested.send(None)
    delete_abandoned_temp_directories()


def run_periodic_cleanup() -> None:
    """Delete expired job output, and send `cleanup_requested`."""
    delete_expired_job_output()
    cleanup_requested.send_robust(None)


def requeue_lost_jobs(runner_id: str, queues: Collection[str]) -> None:
    """Requeue the jobs still marked as running in the idle worker `runner_id`, and resend those on its `queues`."""
    for job in Job.objects.filter(status=Status.RUNNING, runner=runner_id):
        lifecycle.interrupt_job(job)
    cutoff_time = timezone.now() - DELIVERY_TIMEOUT
    overdue_jobs = Job.objects.filter(status=Status.QUEUED, in_command=False, queue__in=queues, queued__lt=cutoff_time)
    for job_id in overdue_jobs.order_by("pk").values_list("pk", flat=True)[:RESEND_BATCH_SIZE]:
        if overdue_jobs.filter(pk=job_id).update(queued=timezone.now()):
            lifecycle.notify_workers(job_id)
