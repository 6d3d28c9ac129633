"""Creates directories atomically, even when several processes create the same one concurrently."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def create_staging_directory(parent_directory: Path) -> Iterator[Path]:
    """Yield a hidden directory in `parent_directory`. It is deleted on exit unless it has been published."""
    parent_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=parent_directory) as temporary_directory:
        (staging_directory := Path(temporary_directory) / "content").mkdir()
        yield staging_directory


def publish_directory(staging_directory: Path, directory: Path) -> None:
    """Rename `staging_directory` to `directory`. If that exists, keep it: its name is a hash of the same content."""
    try:
        staging_directory.rename(directory)
    except OSError:
        if not directory.is_dir():
            raise


def link_directory(source: Path, target: Path) -> None:
    """Copy the immutable files of `source` to `target`, as hard links if both are on one file system."""
    shutil.copytree(source, target, copy_function=_link_or_copy)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
