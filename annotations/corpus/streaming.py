"""Reads many notes in chunks, with two queries per chunk and no open transaction."""

from collections.abc import Iterator
from itertools import batched
from math import ceil
from typing import Any

from django.db.models import QuerySet

from annotations.corpus.models import Note
from annotations.corpus.models.notes import decode_annotations
from nlp_engine.document import Annotations, Document

NOTE_BATCH_SIZE = 250
_EMPTY_ANNOTATIONS = Annotations()


def stream_documents(notes: QuerySet[Note], rows: QuerySet[Any]) -> Iterator[tuple[int, Document]]:
    """Yield (note ID, document) for `notes` in ID order, annotated from `rows`, which have `note` and `content`."""
    # All IDs are read in one query. Keyset pagination would evaluate the filter of `notes` again for each chunk.
    note_ids = list(notes.order_by("pk").values_list("pk", flat=True))
    for chunk_ids in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        contents = dict(rows.filter(note__in=chunk_ids).values_list("note", "content"))
        chunk_notes = Note.objects.filter(pk__in=chunk_ids).order_by("pk").values_list("pk", "name", "text", "meta")
        for note_id, name, text, meta in list(chunk_notes):
            annotations = decode_annotations(contents[note_id]) if note_id in contents else _EMPTY_ANNOTATIONS
            yield note_id, Document.from_annotations(name, text, annotations, meta)


def compute_shard_bounds(notes: QuerySet[Note], max_size: int) -> list[tuple[int, int]]:
    """Divide `notes` into equal shards of at most `max_size`, and return the (first ID, last ID) of each."""
    note_ids = list(notes.order_by("pk").values_list("pk", flat=True))
    if not note_ids:
        return []
    shard_count = ceil(len(note_ids) / max_size)
    if shard_count > 1:
        shard_count += shard_count % 2  # with an odd count, one of two workers would be idle during the last shard
    shard_size = ceil(len(note_ids) / shard_count)
    return [(shard[0], shard[-1]) for shard in batched(note_ids, shard_size, strict=False)]
