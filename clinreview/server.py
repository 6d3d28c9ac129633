"""Runs the embedded server: waitress on the loopback interface, with workers as child processes."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import waitress
from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from clinreview.data_directory import save_server_url
from clinreview.jobs.models import Queue
from clinreview.jobs.queues import is_encoder_worker_missing
from clinreview.jobs.runners import SHUTDOWN_TIMEOUT_SECONDS
from nlp_engine.encoder import is_extra_installed
from nlp_engine.errors import UserError

MAX_REQUEST_BYTES = 16 * 2**30
ENCODER_POLL_SECONDS = 1
BROKER_DELAY_SECONDS = 0.5  # so that the first page does not compete with loading Celery


def run_server(port: int, worker_count: int, on_ready: Callable[[str], None]) -> None:
    """Serve on `port` until interrupted. `on_ready` receives the URL once connections are accepted.

    `worker_count` workers serve the default queue. Unless it is 0, another starts when the encoder queue needs one.
    """
    from clinreview.wsgi import application  # loads every view

    try:
        server = waitress.create_server(
            application,
            host="127.0.0.1",
            port=port,
            threads=8,
            max_request_body_size=MAX_REQUEST_BYTES,
            **_get_proxy_options(),
        )
    except (OSError, OverflowError, ValueError) as error:
        advice = "Choose another with --port N, or with `make demo PORT=N`."
        raise UserError(f"Port {port} cannot be used ({error}). {advice}") from error
    for signal_number in (signal.SIGINT, signal.SIGTERM):  # a shell's background job inherits an ignored SIGINT
        signal.signal(signal_number, signal.default_int_handler)
    stop_event = threading.Event()
    supervisors = [
        threading.Thread(target=_supervise_worker, args=(stop_event, Queue.DEFAULT)) for _ in range(worker_count)
    ]
    if worker_count and is_extra_installed():
        supervisors.append(threading.Thread(target=_supervise_encoder_worker, args=(stop_event,)))
    try:
        for supervisor in supervisors:
            supervisor.start()
        url = f"http://127.0.0.1:{server.effective_port}"
        save_server_url(settings.HOME, url)  # for the links that `user` prints
        on_ready(url)
        threading.Thread(target=_prepare_broker, args=(stop_event,), daemon=True).start()
        server.run()
    finally:
        stop_event.set()
        for supervisor in supervisors:
            supervisor.join()


def _get_proxy_options() -> dict[str, Any]:
    """Return the waitress options that keep the X-Forwarded-* headers, which it strips from untrusted peers."""
    if not settings.PROXY_COUNT:
        return {}
    return {
        "trusted_proxy": "*",  # every peer is on loopback
        "trusted_proxy_count": settings.PROXY_COUNT,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }


def _prepare_broker(stop_event: threading.Event) -> None:
    """Load Celery in the background. It would otherwise delay the first job's request by half a second."""
    if not stop_event.wait(BROKER_DELAY_SECONDS):
        from clinreview.celery import prepare_sending

        prepare_sending()


def _supervise_encoder_worker(stop_event: threading.Event) -> None:
    """Wait until an encoder job has no worker, and then supervise one until `stop_event` is set."""
    while not stop_event.wait(ENCODER_POLL_SECONDS):
        try:
            if is_encoder_worker_missing():
                break
        except DatabaseError, InterfaceError:
            connection.close()
    connection.close()
    _supervise_worker(stop_event, Queue.ENCODER)


def _supervise_worker(stop_event: threading.Event, queue: Queue) -> None:
    """Run a worker for `queue`, restarting it whenever it exits, until `stop_event` is set."""
    command = [sys.executable, "-m", "clinreview", "worker", "--queue", queue.value, "--parent", str(os.getpid())]
    while not stop_event.is_set():
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as worker:
            while not stop_event.wait(0.5) and worker.poll() is None:
                pass
            worker.terminate()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(SHUTDOWN_TIMEOUT_SECONDS)
            worker.kill()
