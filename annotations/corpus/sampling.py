"""Samples the notes that training may use, for previews that respond while someone types."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.db.models.functions import Length

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.corpus.training_data import get_trainable_notes
from nlp_engine.document import Document

MAX_SAMPLE_NOTES = 3_000


class NoteSample(NamedTuple):
    documents: dict[int, Document]  # with their gold, by note ID
    population_size: int


def sample_trainable_notes(access: Access, max_characters: int) -> NoteSample:
    """Return notes with at most `max_characters` in total. Finished notes come first, then the order of the digests."""
    notes = get_trainable_notes(access.project)
    is_done = Exists(access.get_annotation_rows().filter(layer__name=GOLD, is_done=True, note=OuterRef("pk")))
    ranked_notes = notes.alias(done=is_done).order_by("-done", "digest")
    ranked_ids = list(ranked_notes.values_list("pk", flat=True)[:MAX_SAMPLE_NOTES])
    lengths = dict(access.get_notes().filter(pk__in=ranked_ids).values_list("pk", Length("text")))
    remaining, sampled_ids = max_characters, []
    for note_id in ranked_ids:
        if (length := lengths.get(note_id, 0)) <= remaining:
            remaining -= length
            sampled_ids.append(note_id)
    documents = dict(access.iterate_documents(GOLD, access.get_notes().filter(pk__in=sampled_ids)))
    return NoteSample(documents, len(ranked_ids) if len(ranked_ids) < MAX_SAMPLE_NOTES else notes.count())
