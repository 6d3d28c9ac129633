"""Connects the corpus app to the signals that it receives."""

from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from annotations.corpus.audit import store_account_event
from annotations.corpus.models import Note, Project
from annotations.corpus.search_index import purge_index
from annotations.corpus.signals import deleting_notes
from clinreview.accounts.signals import credentials_changed
from clinreview.backups.signals import backup_restored

credentials_changed.connect(store_account_event)


@receiver(deleting_notes)
def purge_signature_cache(*, project: Project, notes: QuerySet[Note], **signal: Any) -> None:
    from annotations.corpus.holdout import delete_cached_signatures  # NumPy is slow to import

    delete_cached_signatures(project=project, notes=notes)


@receiver(backup_restored)
def recheck_search_index(**signal: Any) -> None:
    """Compare any existing index with the restored notes, since it lacks those that were deleted after the backup."""
    purge_index()
