"""Selects the gold notes that prompts may show, and finds the notes that can therefore not be scored."""

from collections.abc import Collection

import numpy as np
from django.db.models import F, QuerySet

from annotations.corpus.access import Access
from annotations.corpus.holdout import NoteSignatures
from annotations.corpus.models import GOLD, Note, Project
from annotations.corpus.models.notes import encode_task_mask
from annotations.corpus.training_data import get_gold_rows, get_trainable_notes
from nlp_engine.document import Document
from nlp_engine.editing.label_mapping import restrict_to_schema
from nlp_engine.llm.reply_format import ReplyFormat

MAX_EXAMPLE_NOTES = 2000  # the candidates that are searched for similar ones


def get_finished_notes(project: Project, reply_format: ReplyFormat) -> QuerySet[Note]:
    """Return the notes that are not held out and whose gold is done for what `reply_format` asks, by digest."""
    task_mask = F("done_mask").bitand(encode_task_mask(reply_format.example_tasks))
    rows = get_gold_rows(project, "").alias(task_mask=task_mask).filter(task_mask__gt=0)
    return get_trainable_notes(project).filter(pk__in=rows.values("note")).order_by("digest", "pk")


def load_examples(
    project: Project, reply_format: ReplyFormat, excluded_ids: Collection[int] = ()
) -> dict[int, Document]:
    """Return by note ID the gold from which examples are chosen, without the notes in `excluded_ids`."""
    finished_ids = get_finished_notes(project, reply_format).values_list("pk", flat=True)
    note_ids = [note_id for note_id in finished_ids if note_id not in excluded_ids][:MAX_EXAMPLE_NOTES]
    documents = Access.for_system(project).iterate_documents(GOLD, Note.objects.filter(pk__in=note_ids))
    return {note_id: restrict_to_schema(document, reply_format.schema) for note_id, document in documents}


def find_related_ids(project: Project, note_ids: Collection[int]) -> frozenset[int]:
    """Return `note_ids`, with the IDs of their near-copies and of their patients' other notes."""
    if not note_ids:
        return frozenset()
    notes = NoteSignatures(project)
    return notes.find_related_ids([notes.signatures.select(np.isin(notes.note_ids, list(note_ids)))])[0]
