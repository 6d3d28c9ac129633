"""Runs a Celery worker, which executes one job at a time and maintains the queue in background threads."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Sequence

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from django.db import close_old_connections

from clinreview import celery
from clinreview.jobs.execution import execute_in_worker, requeue_on_shutdown
from clinreview.jobs.recovery import recover_interrupted_jobs, requeue_lost_jobs, run_periodic_cleanup
from clinreview.jobs.registry import list_job_definitions
from clinreview.jobs.runners import SHUTDOWN_TIMEOUT_SECONDS, get_runner_id, renew_lease, run_periodically

_execution_lock = threading.Lock()  # held while this worker executes a job


def run_worker(queues: Sequence[str], parent_pid: int | None = None) -> None:
    """Execute the jobs on `queues` until a shutdown signal arrives or the process `parent_pid` exits.

    Each periodic task has its own thread, so that none blocks another.
    """

    @celery.app.task(name=celery.TASK_NAME)
    def run_job(job_id: int) -> None:
        with _execution_lock:
            close_old_connections()
            renew_lease(queues)
            execute_in_worker(job_id, queues)

    def exit_if_orphaned() -> None:
        if parent_pid and os.getppid() != parent_pid:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(SHUTDOWN_TIMEOUT_SECONDS)
            os.kill(os.getpid(), signal.SIGKILL)

    os.nice(5)  # web requests have priority
    warnings.simplefilter("ignore", SecurityWarning)  # about running as root with pickle, which is never accepted
    worker_shutting_down.connect(requeue_on_shutdown)
    with (
        run_periodically(exit_if_orphaned, interval_seconds=0.5),
        run_periodically(lambda: renew_lease(queues), interval_seconds=2),
        run_periodically(lambda: _recover_jobs(queues), interval_seconds=1),
        run_periodically(_delete_expired_data, interval_seconds=600),
    ):
        list_job_definitions()  # imports the job modules, so that the first job starts at once
        celery.declare_queues()
        celery.app.Worker(
            queues=[celery.get_broker_queue_name(queue) for queue in queues],
            pool="solo",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()


def _recover_jobs(queues: Sequence[str]) -> None:
    recover_interrupted_jobs()
    if _execution_lock.acquire(blocking=False):
        try:
            requeue_lost_jobs(get_runner_id(), queues)
        finally:
            _execution_lock.release()


def _delete_expired_data() -> None:
    celery.delete_delivered_messages()
    run_periodic_cleanup()
