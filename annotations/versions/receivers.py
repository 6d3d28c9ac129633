"""Signal receivers that delete exported archives."""

import shutil
import time
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from annotations.corpus.models import Project
from annotations.corpus.signals import deleting_notes
from annotations.transfer.retention import EXPORT_RETENTION
from clinreview.jobs.signals import cleanup_requested


@receiver(deleting_notes)
def delete_releases(*, project: Project, **kwargs: Any) -> None:
    """Delete the archives of `project`, which may contain the text of the notes being deleted."""
    shutil.rmtree(project.directory / "releases", ignore_errors=True)


@receiver(cleanup_requested)
def delete_expired_releases(**kwargs: Any) -> None:
    for archive in settings.HOME.glob("projects/*/releases/*.zip"):
        if archive.stat().st_mtime < time.time() - EXPORT_RETENTION.total_seconds():
            archive.unlink(missing_ok=True)
