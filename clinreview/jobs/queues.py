"""Decides which queues a worker serves, and whether the encoder queue can be served at all."""

from clinreview.jobs.models import Job, Queue, Status
from clinreview.jobs.runners import get_served_queues
from nlp_engine.encoder import is_extra_installed, require_extra


def select_worker_queues(queue: str | None) -> list[str]:
    """Return `queue` in a list, or by default each queue whose libraries are installed."""
    if queue == Queue.ENCODER:
        require_extra()
    if queue:
        return [queue]
    return list(Queue.values) if is_extra_installed() else [Queue.DEFAULT]


def can_run_encoders() -> bool:
    """Return whether a worker of this installation, or a live one on another host, can serve the encoder queue."""
    return is_extra_installed() or Queue.ENCODER in get_served_queues()


def require_queue_support(queue: Queue) -> None:
    """Raise `UserError`, which says what to install, if no worker can serve `queue`."""
    if queue == Queue.ENCODER and not can_run_encoders():
        require_extra()


def is_encoder_worker_missing() -> bool:
    """Return whether a job is waiting on the encoder queue, and no live worker serves it."""
    waiting_jobs = Job.objects.filter(status=Status.QUEUED, queue=Queue.ENCODER, in_command=False)
    return waiting_jobs.exists() and Queue.ENCODER not in get_served_queues()
