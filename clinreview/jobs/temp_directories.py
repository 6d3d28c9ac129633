"""Gives each command a temporary directory that is deleted even after a kill, because its files may quote notes."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


@contextmanager
def use_process_temp_directory() -> Iterator[None]:
    """Set `tempfile.tempdir` to a new directory, which stays locked while this process uses it."""
    directory = settings.HOME / ".scratch" / uuid.uuid4().hex
    previous_directory = tempfile.tempdir
    with ExitStack() as stack:
        with suppress(OSError):  # a read-only command must work on a full disk
            stack.enter_context(_lock_and_delete(directory))
            directory.mkdir()
            tempfile.tempdir = str(directory)
        try:
            yield
        finally:
            tempfile.tempdir = previous_directory


def delete_abandoned_temp_directories() -> None:
    """Delete the temporary directories that no process has locked."""
    for directory in settings.HOME.glob(".scratch/*/"):
        with suppress(Timeout), _lock_and_delete(directory):
            pass


@contextmanager
def _lock_and_delete(directory: Path) -> Iterator[None]:
    """Lock `directory`, and delete it and its lock file on exit. Raise `Timeout` if it is already locked."""
    lock_path = directory.with_suffix(".lock")
    with FileLock(lock_path, blocking=False):
        try:
            yield
        finally:
            shutil.rmtree(directory, ignore_errors=True)
            lock_path.unlink(missing_ok=True)
