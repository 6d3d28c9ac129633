"""Tracks which processes that execute jobs are alive: by process ID on this host, and by a lease on other hosts."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import psutil
from django.db import connection
from django.utils import timezone

from clinreview.jobs.models import Runner

LEASE_DURATION = timedelta(seconds=60)
SHUTDOWN_TIMEOUT_SECONDS = 5  # for a worker to requeue its job before it is killed


def get_runner_id() -> str:
    """Return the `Runner.identity` of this process."""
    return _format_runner_id(psutil.Process())


def is_runner_alive(runner: Runner) -> bool:
    host, pid, _ = runner.identity.rsplit(" ", 2)
    if host != socket.gethostname():
        return timezone.now() - runner.seen < LEASE_DURATION
    try:
        process = psutil.Process(int(pid))
        return _format_runner_id(process) == runner.identity and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def list_live_workers() -> list[Runner]:
    return [runner for runner in Runner.objects.all() if runner.queues and is_runner_alive(runner)]


def get_served_queues() -> set[str]:
    """Return the queues that a live worker serves."""
    return {queue for worker in list_live_workers() for queue in worker.queues}


def renew_lease(queues: Sequence[str] = ()) -> None:
    """Register this process as a runner, or renew its lease once a sixth of `LEASE_DURATION` has elapsed.

    A worker passes the `queues` that it serves. A command serves none.
    """
    now = timezone.now()
    runner_id = get_runner_id()
    if not Runner.objects.filter(identity=runner_id, seen__gt=now - LEASE_DURATION / 6).exists():
        Runner.objects.update_or_create(identity=runner_id, defaults={"seen": now, "queues": list(queues)})


@contextmanager
def run_periodically(
    callback: Callable[[], None], interval_seconds: float, *, run_immediately: bool = True
) -> Iterator[None]:
    """Call `callback` every `interval_seconds` in a thread. Only the first of consecutive errors is logged."""
    stop_event = threading.Event()

    def run_loop() -> None:
        delay_seconds = 0 if run_immediately else interval_seconds
        is_failing = False
        while not stop_event.wait(delay_seconds):
            try:
                callback()
                is_failing = False
            except Exception as error:  # noqa: BLE001 - the loop must survive an outage
                if not is_failing:
                    message = "The database, broker or disk is unavailable (%s); retrying."
                    logging.getLogger(__name__).warning(message, type(error).__name__)
                is_failing = True
                connection.close()
            delay_seconds = interval_seconds
        connection.close()

    threading.Thread(target=run_loop, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()


def _format_runner_id(process: psutil.Process) -> str:
    # The start time since boot distinguishes a reused PID, and is unaffected by changes to the system clock.
    return f"{socket.gethostname()} {process.pid} {process.create_time() - psutil.boot_time():.1f}"
