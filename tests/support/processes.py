"""Starts and stops real clinreview processes."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

from tests.support.shared import ROOT

MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.05, 0.3  # a poll is often a request, which takes CPU time from the awaited job


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout=120):
    """Poll `condition` until it returns a true value, and return that value. Fail after `timeout` seconds."""
    deadline, delay = time.monotonic() + timeout, MIN_POLL_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} s"
        time.sleep(delay)
        delay = min(delay * 1.5, MAX_POLL_SECONDS)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def build_environment(**variables):
    return os.environ | {"DJANGO_SETTINGS_MODULE": "clinreview.settings", "PYTHONPATH": str(ROOT)} | variables


def build_test_database_environment():
    """Return the environment in which a subprocess uses the tests' data directory and database."""
    from django.db import connection

    database = connection.settings_dict
    if connection.vendor == "sqlite":
        return build_environment(
            DJANGO_SETTINGS_MODULE="tests.support.worker_settings", DATABASE_URL=f"sqlite:///{database['NAME']}"
        )
    return build_environment(
        DJANGO_SETTINGS_MODULE="tests.support.worker_settings",
        DATABASE_URL=f"{os.environ['TEST_DATABASE_URL'].rpartition('/')[0]}/{database['NAME']}",
    )


def build_cli_command(*arguments):
    return [sys.executable, "-m", "clinreview", *map(str, arguments)]


def kill_process_tree(process):
    with suppress(psutil.NoSuchProcess):
        for tree_process in (psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                tree_process.kill()
    process.wait()


@contextmanager
def run_process(command, env=None, **options):
    with subprocess.Popen(command, env=env, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_process_tree(process)
