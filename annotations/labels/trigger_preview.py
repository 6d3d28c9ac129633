"""Previews and suggests triggers on a sample of the notes that is small enough to respond while someone types."""

import hashlib
from collections.abc import Iterable
from functools import cached_property, lru_cache

import msgspec

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.sampling import sample_trainable_notes
from annotations.labels.schemas import (
    PreviewList,
    TermSuggestion,
    TopicState,
    TriggerExcerpt,
    TriggerPreview,
    TriggerPreviewRow,
)
from annotations.labels.settings import load_saved_triggers
from annotations.labels.topics import get_topic_labels, get_trigger_version, list_topics, validate_triggers
from lexicon.snapshots import get_project_snapshot
from nlp_engine.labels.default_triggers import derive_default_triggers
from nlp_engine.labels.preprocessing import MAX_CACHED_CHARACTERS, get_preprocessor
from nlp_engine.labels.preview import Preview, PreviewRow
from nlp_engine.labels.reasons import explain_case
from nlp_engine.labels.sources import Example, build_triggers, get_configured_triggers, suggest_terms
from nlp_engine.labels.terms import Triggers
from nlp_engine.text.excerpts import build_excerpt

PAGE_SIZE = 25
CONTEXT_LENGTH = 90  # characters quoted on each side of a trigger


class TriggerWorkbench:
    """Tests the triggers of `topic` on the notes that training may use, so never on a locked test split."""

    def __init__(self, access: Access, topic: str) -> None:
        self.access, self.topic = access, topic
        self.labels = get_topic_labels(access.project, topic)

    def get_state(self) -> TopicState:
        """Return the topic with its current triggers and their version."""
        project = self.access.project
        version = get_trigger_version(project, self.topic)
        topic = next(topic for topic in list_topics(project) if topic.name == self.topic)
        return TopicState(topic, version, self.get_current_triggers())

    def get_current_triggers(self) -> Triggers:
        """Return the triggers that training would use now. Automatic terms are mined from the sample."""
        saved = load_saved_triggers(self.access.project)
        source, triggers = get_configured_triggers(self.topic, saved)
        if source != "automatic":
            return triggers
        sample = self._sample
        inputs = msgspec.json.encode([self.access.project.key, self.topic, self.labels, saved, sample.cache_key])
        cached = _get_cache_slot(hashlib.blake2b(inputs).digest())
        if not cached:
            cached.append(build_triggers(self.labels, saved, sample.examples, sample.lexicon)[self.topic])
        return cached[0]

    def preview_triggers(
        self, before: Triggers, after: Triggers, show: PreviewList | None, page: int
    ) -> TriggerPreview:
        """Score the triggers `before` and `after`, and return one `page` of the list `show`.

        By default, that is the first list that is not empty.
        """
        sample = self._sample
        saved = load_saved_triggers(self.access.project)
        before, after = validate_triggers(before), validate_triggers(after)
        preview = Preview(self.topic, self.labels, saved, before, after, sample.examples, sample.lexicon)
        lists: dict[PreviewList, list[PreviewRow]] = {
            "changed": _select_row_per_note(row for row in preview.rows if row.is_changed),
            "wrong": _select_row_per_note(row for row in preview.rows if row.is_wrong),
            "found": _select_row_per_note(filter(preview.is_found, preview.rows)),
        }
        show = show or next((name for name, rows in lists.items() if rows), "found")
        results = [sample.serialize_row(row) for row in lists[show][(page - 1) * PAGE_SIZE : page * PAGE_SIZE]]
        audit.record_views(self.access, (row.name for row in results), "triggers")
        return TriggerPreview(
            notes=len(sample.examples),
            total=sample.population_size,
            before=preview.compute_scores("before"),
            after=preview.compute_scores("after"),
            terms=[use._asdict() for use in preview.count_term_uses()],
            counts={name: len(rows) for name, rows in lists.items()},
            show=show,
            results=results,
        )

    def suggest_terms(self, triggers: Triggers) -> list[TermSuggestion]:
        """Return terms to add to `triggers`: first those mined from the sample, then those of the terminologies."""
        sample, triggers = self._sample, validate_triggers(triggers)
        mined = suggest_terms(self.topic, triggers, self.labels, sample.examples)
        suggestions = [TermSuggestion(proposal.term, "notes", proposal.gained, proposal.lost) for proposal in mined]
        known_terms = {term.lower() for term in (*triggers.terms, *(proposal.term for proposal in mined))}
        for term in derive_default_triggers(self.labels[0], self.topic, sample.lexicon).terms:
            if term.lower() not in known_terms:
                suggestions.append(TermSuggestion(term, "terminology"))
        return suggestions

    @cached_property
    def _sample(self) -> _NoteSample:
        return _NoteSample(self.access)


@lru_cache(maxsize=64)
def _get_cache_slot(inputs_digest: bytes) -> list[Triggers]:
    """Return the list that holds the triggers mined from the inputs with `inputs_digest`. It is empty at first."""
    return []


class _NoteSample:
    """A sample of the trainable notes, preprocessed for the rules."""

    def __init__(self, access: Access) -> None:
        documents, self.population_size = sample_trainable_notes(access, MAX_CACHED_CHARACTERS)
        self.lexicon = get_project_snapshot(access.project)
        self._ids_and_names = [(note_id, document.name) for note_id, document in documents.items()]
        self._texts = [document.text for document in documents.values()]
        self._gold_labels = [document.labels if "labels" in document.done else {} for document in documents.values()]
        self.cache_key = self.lexicon.name, self._ids_and_names, self._gold_labels  # a note's text is immutable

    @cached_property
    def examples(self) -> list[Example]:
        notes = get_preprocessor(self.lexicon).preprocess_texts(self._texts, cache=True)
        return list(zip(notes, self._gold_labels, strict=True))

    def serialize_row(self, row: PreviewRow) -> TriggerPreviewRow:
        """Return `row` with its note's name, the reason for its value, and an excerpt around its first match."""
        old_case, new_case = row.before.case, row.after.case
        case = new_case if new_case.hits else old_case
        ranges, cue = (case.hits[0].ranges, case.hits[0].cue) if case.hits else ((), ())
        context_length = CONTEXT_LENGTH if ranges else 2 * CONTEXT_LENGTH
        offset, text = build_excerpt(case.note.tokens.text, ranges, context_length, max_length=3 * CONTEXT_LENGTH)
        quote = TriggerExcerpt(text, offset, ranges, cue)
        reason = "No longer found." if old_case.hits and not new_case.hits else explain_case(new_case)
        if row.after.value is None and new_case.value is not None:
            reason += f" The rules abstain: their confidence in {new_case.value} is too low."
        note_id, name = self._ids_and_names[row.note_index]
        return TriggerPreviewRow(
            note_id, name, row.label.name, row.gold, row.before.value, row.after.value, reason, quote
        )


def _select_row_per_note(rows: Iterable[PreviewRow]) -> list[PreviewRow]:
    """Return the first of `rows` for each note, in note order."""
    rows_by_note: dict[int, PreviewRow] = {}
    for row in rows:
        rows_by_note.setdefault(row.note_index, row)
    return [rows_by_note[note_index] for note_index in sorted(rows_by_note)]
