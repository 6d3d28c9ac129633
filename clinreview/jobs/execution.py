"""Executes a job's function, in a worker or in a command's process."""

import logging
import threading
from collections.abc import Callable, Collection
from typing import Any

from django.db import InterfaceError, OperationalError, close_old_connections

from clinreview.jobs import lifecycle
from clinreview.jobs.context import JobCancelled, JobContext
from clinreview.jobs.models import Job, Queue, Status
from clinreview.jobs.registry import Chord, get_job_definition
from clinreview.jobs.runners import renew_lease, run_periodically
from nlp_engine.errors import UserError
from nlp_engine.progress import Progress, ignore_progress, scale_progress

logger = logging.getLogger(__name__)
_is_executing = threading.Event()
_is_shutting_down = threading.Event()


class WorkerShutdown(BaseException):
    """Unwinds the running job of a worker that has received a shutdown signal."""


def execute_job(job_id: int, progress: Progress = ignore_progress, queues: Collection[str] = tuple(Queue)) -> None:
    """Execute the job or subtask `job_id` if it is queued on one of `queues` and no other process claims it first.

    Its progress is also reported to `progress`. An error is recorded on the job and then raised again.
    """
    job = lifecycle.claim_job(job_id, queues)
    if job is None:
        return
    try:
        result = get_job_definition(job.function).function(JobContext(job, progress), **job.parameters)
        if isinstance(result, Chord):
            lifecycle.start_chord(job, result)
        else:
            lifecycle.finish_job(job, Status.DONE, result=result)
    except JobCancelled:
        lifecycle.finish_job(job, Status.CANCELLED)
    except WorkerShutdown:
        lifecycle.interrupt_job(job, is_shutdown=True)
    except KeyboardInterrupt:
        lifecycle.finish_job(job, Status.CANCELLED)
        raise
    except OperationalError, InterfaceError:
        close_old_connections()
        lifecycle.interrupt_job(job)
        raise
    except Exception as error:
        lifecycle.finish_job(job, Status.FAILED, error=_format_error(error))
        raise


def execute_in_worker(job_id: int, queues: Collection[str] = tuple(Queue)) -> None:
    """Execute `job_id` if it is on one of `queues`, and log any error instead of raising it."""
    try:
        _is_executing.set()
        # During shutdown, Celery delivers messages until its queue is empty. The next worker resends those jobs.
        if not _is_shutting_down.is_set():
            execute_job(job_id, queues=queues)
    except WorkerShutdown:
        logger.info("Job %s was not running at shutdown", job_id)
    except UserError:
        logger.info("Job %s rejected its input", job_id)
    except Exception:
        logger.exception("Job %s failed", job_id)
    finally:
        _is_executing.clear()


def requeue_on_shutdown(**signal: Any) -> None:
    """Interrupt the running job from the SIGTERM and SIGINT handler. Celery would otherwise wait for it to finish."""
    _is_shutting_down.set()
    if _is_executing.is_set():
        _is_executing.clear()
        raise WorkerShutdown


def execute_inline(create_job: Callable[[], Job], progress: Progress) -> Any:
    """Execute the job that `create_job` returns, with its subtasks, in this process. Return its result."""
    with run_periodically(renew_lease, interval_seconds=15, run_immediately=False):
        renew_lease()
        job = create_job()
        while job.status == Status.QUEUED:
            execute_job(job.pk, progress)
            job.refresh_from_db()
            _execute_subtasks(job, progress)
            job.refresh_from_db()
    if job.status != Status.DONE:
        raise UserError(job.error or "The job was cancelled.")
    return job.result


def _execute_subtasks(job: Job, progress: Progress) -> None:
    subtask_ids = list(job.parts.filter(status=Status.QUEUED).order_by("pk").values_list("pk", flat=True))
    subtask_fraction = (job.parts_end_at - job.progress) / max(1, len(subtask_ids))
    for index, subtask_id in enumerate(subtask_ids):
        start_fraction = job.progress + index * subtask_fraction
        end_fraction = job.progress + (index + 1) * subtask_fraction
        execute_job(subtask_id, scale_progress(progress, start_fraction, end_fraction))


def _format_error(error: Exception) -> str:
    """Return the message that users see for `error`. An unexpected error's message is omitted: it may quote a note."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"A file could not be read or written: {error.strerror}."
    return f"An unexpected {type(error).__name__} stopped the job. The worker's log says where."
