"""Waits for a file lock inside a job, which stays cancellable meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from nlp_engine.progress import Progress

POLL_SECONDS = 0.5


@contextmanager
def hold_file_lock(lock: FileLock, progress: Progress, waiting_message: str) -> Iterator[None]:
    """Hold `lock`. While another process has it, report `waiting_message` to `progress`."""
    while not lock.is_locked:
        try:
            lock.acquire(POLL_SECONDS)
        except Timeout:
            progress(0, waiting_message)
    try:
        yield
    finally:
        lock.release()
