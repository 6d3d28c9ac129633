"""Signal receivers of the coding app."""

from typing import Any

from django.dispatch import receiver

from annotations.coding.phrase_index import clear_phrase_indexes
from annotations.corpus.signals import deleting_notes


@receiver(deleting_notes)
def release_phrase_indexes(**kwargs: Any) -> None:
    """Release the phrases of the deleted notes from memory. Another process stops serving them at its next refresh."""
    clear_phrase_indexes()
