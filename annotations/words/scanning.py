"""Counts the words in a project's notes, and stores the resulting word queue."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import msgspec
from django.utils import timezone

from annotations.corpus.locking import project_transaction
from annotations.corpus.models import NoteLayer, Project
from annotations.corpus.streaming import NOTE_BATCH_SIZE, stream_documents
from annotations.corpus.training_data import get_trainable_notes
from annotations.words.models import Scan, Sighting, Word
from clinreview.database import insert_rows
from lexicon.snapshots import get_project_snapshot
from nlp_engine.curation.phrases import find_candidate_phrases
from nlp_engine.curation.ranking import QueueItem, build_queue
from nlp_engine.errors import UserError
from nlp_engine.lexical.word_counts import CorpusWordCounts
from nlp_engine.progress import Progress, scale_progress

MAX_VOCABULARY_SIZE = 20_000


def count_words(project: Project, first_id: int, last_id: int, progress: Progress) -> CorpusWordCounts:
    """Return the word counts of the trainable notes of `project` with IDs from `first_id` to `last_id`."""
    word_counts = CorpusWordCounts(get_project_snapshot(project), find_candidate_phrases)
    notes = get_trainable_notes(project).filter(pk__range=(first_id, last_id))
    for batch in batched(stream_documents(notes, NoteLayer.objects.none()), NOTE_BATCH_SIZE, strict=False):
        progress((batch[0][0] - first_id) / (last_id - first_id + 1), "Reading the notes")
        word_counts.add_notes([(note_id, document.text) for note_id, document in batch])
    return word_counts


def rebuild_queues(project: Project, shard_paths: list[Path], progress: Progress) -> dict[str, Any]:
    """Merge the word counts in `shard_paths`, store the queues of `project`, and return the totals."""
    word_counts = CorpusWordCounts(get_project_snapshot(project))
    for path in shard_paths:
        progress(0.8, "Grouping variants")
        if not path.exists():
            raise UserError("Notes were deleted while this scan ran. Start a new one.")
        try:
            word_counts.merge(path.read_bytes())
        except msgspec.ValidationError as error:
            raise UserError("This scan was started by an earlier release. Start a new one.") from error
    items = build_queue(word_counts, partial(_read_texts, project), scale_progress(progress, 0.8, 0.98))
    _store_queue(project, word_counts, items)
    return {"notes": word_counts.notes, "words": word_counts.words, "unknown": len(word_counts.tallies["unknown"])}


def _read_texts(project: Project, note_ids: set[int]) -> Iterator[tuple[int, str]]:
    notes = get_trainable_notes(project).order_by("pk").values_list("pk", "text")
    for id_batch in batched(sorted(note_ids), 500, strict=False):
        yield from notes.filter(pk__in=id_batch)


def _store_queue(project: Project, word_counts: CorpusWordCounts, items: list[QueueItem]) -> None:
    """Replace the open words with `items`. A word that has been skipped, named, settled or sent keeps that state."""
    lexicon = word_counts.lexicon
    frequent = word_counts.vocabulary.most_common(MAX_VOCABULARY_SIZE)
    vocabulary = {
        word: count
        for word, count in frequent
        if lexicon.get_word_info(word).gazetteers or lexicon.get_word_info(word).inside
    }
    with project_transaction(project.pk):
        note_ids = set(
            get_trainable_notes(project).values_list("pk", flat=True)
        )  # a split may have been locked meanwhile
        items = [item for item in items if any(occurrence.note in note_ids for occurrence in item.tally.sample)]
        words = Word.objects.filter(project=project)
        words.filter(state=Word.State.OPEN, sent_by="").delete()
        retained = {(word.queue, word.key): word for word in words}
        rows = [_build_word(project, item, retained.get((item.category, item.key))) for item in items]
        for id_batch in batched((row.pk for row in rows if row.pk), NOTE_BATCH_SIZE, strict=False):
            words.filter(pk__in=id_batch).delete()
        words.update(count=0, effect=0)  # decisions on words that this scan did not find
        Word.objects.bulk_create(rows, batch_size=500)
        occurrence_rows = [
            (row.pk, *occurrence[:3], occurrence is item.long_form, json.dumps(occurrence.context_ranges))
            for row, item in zip(rows, items, strict=True)
            for occurrence in (*item.tally.sample, item.long_form)
            if occurrence and occurrence.note in note_ids
        ]
        insert_rows(Sighting, ("word_id", "note_id", "start", "end", "is_long_form", "context_ranges"), occurrence_rows)
        totals = {"notes": word_counts.notes, "words": word_counts.words, "unknown_words": word_counts.unknown_words}
        fields = totals | {"vocabulary": vocabulary, "lexicon": lexicon.name, "finished": timezone.now()}
        Scan.objects.update_or_create(project=project, defaults=fields)


def _build_word(project: Project, item: QueueItem, previous: Word | None) -> Word:
    word = Word(project=project, queue=item.category, key=item.key, written=item.written, head=item.head)
    word.count, word.notes, word.effect = item.tally.count, item.tally.notes, item.effect
    if item.proposal:
        word.proposed_action = item.proposal.action
        # An expansion is note text: it is read through its stored occurrence, and so is deleted with its note.
        word.proposed_value = "" if item.proposal.action == "expand" else item.proposal.value
    if previous:
        word.pk, word.state, word.sent_by = previous.pk, previous.state, previous.sent_by
    return word
