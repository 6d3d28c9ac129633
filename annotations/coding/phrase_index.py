"""An in-memory index of a layer's distinct phrases. Each process updates its own from the rows that have changed."""

from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from uuid import UUID

import numpy as np

from annotations.corpus.access import Access
from annotations.corpus.holdout import get_held_out_ids
from annotations.corpus.models import Layer, NoteLayer
from annotations.corpus.streaming import NOTE_BATCH_SIZE, stream_documents
from nlp_engine.document import Document, Link, Span
from nlp_engine.lexical.entries import MAX_FORM_LENGTH
from nlp_engine.linking import normalize_phrase

type RowState = tuple[int, int]  # a row's ID and version


@dataclass(slots=True)
class PhraseCounts:
    """The mentions of one label that have the same `key`. `variants` counts them by wording and first link."""

    label: str
    key: str
    mention_count: int = 0
    linked_count: int = 0
    variants: dict[int, int] = field(default_factory=dict)  # by variant ID


class PhraseIndex:
    """Excludes the notes that locked test splits hold out, because the lexicon must not learn from them."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.phrases: dict[tuple[str, str], PhraseCounts] = {}  # by label and key; a count can be 0
        self.note_count = self.pending_note_count = self.held_out_note_count = 0
        self._layer_state: object = None
        self._row_states: dict[int, RowState] = {}  # by note ID
        self._note_variants: dict[int, array[int]] = {}  # by note ID: the variant ID of each span
        self._variant_ids: dict[tuple[str, str, Link | None], int] = {}
        self._variants: list[tuple[PhraseCounts, str, Link | None]] = []

    def refresh(self, access: Access, layer: Layer, max_note_count: int | None) -> None:
        """Read the changed rows of `layer`, up to `max_note_count` of them. The rest count as pending."""
        held_out_ids = get_held_out_ids(access.project)
        layer_state = layer.revision, access.get_notes().count(), held_out_ids
        if layer_state == self._layer_state and not self.pending_note_count:
            return
        rows = access.get_annotation_rows().filter(layer=layer).values_list("note", "pk", "version")
        all_states = {note_id: (row_id, version) for note_id, row_id, version in rows}
        row_states = {note_id: state for note_id, state in all_states.items() if note_id not in held_out_ids}
        for note_id in [note_id for note_id, state in self._row_states.items() if row_states.get(note_id) != state]:
            self._count_variants(self._note_variants.pop(note_id), -1)
            del self._row_states[note_id]
        pending_ids = sorted(row_states.keys() - self._row_states.keys())
        selected_ids = pending_ids[:max_note_count]
        for start in range(0, len(selected_ids), NOTE_BATCH_SIZE):
            notes = access.get_notes().filter(pk__in=selected_ids[start : start + NOTE_BATCH_SIZE])
            for note_id, document in stream_documents(notes, NoteLayer.objects.filter(layer=layer)):
                self._note_variants[note_id] = array("i", self._intern_variants(document))
                self._row_states[note_id] = row_states[note_id]
                self._count_variants(self._note_variants[note_id], 1)
        self.note_count, self.pending_note_count = len(row_states), len(pending_ids) - len(selected_ids)
        self.held_out_note_count = len(all_states) - len(row_states)
        self._layer_state = layer_state

    def get_wording(self, phrase: PhraseCounts) -> str:
        """Return the commonest wording of `phrase`."""
        counts = Counter[str]()
        for variant_id, count in phrase.variants.items():
            counts[self._variants[variant_id][1]] += count
        return max(counts, key=lambda wording: (counts[wording], wording))

    def count_links(self, phrase: PhraseCounts) -> list[tuple[Link, int]]:
        """Return each distinct code that mentions of `phrase` have as first link, with their count, commonest first."""
        counts, links = Counter[str](), dict[str, Link]()
        for variant_id, count in phrase.variants.items():
            if link := self._variants[variant_id][2]:
                counts[link.key] += count
                links.setdefault(link.key, link)
        return [(links[key], count) for key, count in counts.most_common()]

    def find_note_ids(self, phrase: PhraseCounts) -> list[int]:
        """Return the ID of the note of each mention of `phrase`, in ascending order."""
        variant_ids = np.frombuffer(b"".join(self._note_variants.values()), np.intc)
        is_selected = np.zeros(len(self._variants), np.bool_)
        is_selected[list(phrase.variants)] = True
        note_ends = np.fromiter(map(len, self._note_variants.values()), np.intp).cumsum()
        positions = note_ends.searchsorted(np.flatnonzero(is_selected[variant_ids]), side="right")
        return sorted(np.fromiter(self._note_variants, np.int64)[positions].tolist())

    def _intern_variants(self, document: Document) -> Iterator[int]:
        for span in document.spans:
            if not 0 < len(wording := get_span_wording(span, document.text)) <= MAX_FORM_LENGTH:
                continue
            link = span.links[0] if span.links else None
            variant_id = self._variant_ids.setdefault((span.label, wording, link), len(self._variants))
            if variant_id == len(self._variants):
                key = normalize_phrase(wording)
                phrase = self.phrases.setdefault((span.label, key), PhraseCounts(span.label, key))
                self._variants.append((phrase, wording, link))
            yield variant_id

    def _count_variants(self, variant_ids: array[int], increment: int) -> None:
        for variant_id in variant_ids:
            phrase, _, link = self._variants[variant_id]
            phrase.mention_count += increment
            if link:
                phrase.linked_count += increment
            if count := phrase.variants.get(variant_id, 0) + increment:
                phrase.variants[variant_id] = count
            else:
                del phrase.variants[variant_id]


def get_span_wording(span: Span, text: str) -> str:
    """Return the part of `text` that `span` covers, with single spaces."""
    return " ".join((span.quote(text) if span.fragments else text[span.start : span.end]).split())


@contextmanager
def open_phrase_index(access: Access, layer: Layer, max_note_count: int | None = None) -> Iterator[PhraseIndex]:
    """Lock, refresh and yield the index of `layer`. Call this before a transaction's writes, which may roll back."""
    index = _get_index(access.project.key, access.project.schema_revision, layer.pk)
    with index.lock:
        index.refresh(access, layer, max_note_count)
        yield index


def clear_phrase_indexes() -> None:
    """Release this process's indexes, which contain words of notes."""
    _get_index.cache_clear()


@lru_cache(maxsize=4)
def _get_index(project_key: UUID, schema_revision: int, layer_id: int) -> PhraseIndex:
    """The parameters only key the cache."""
    return PhraseIndex()
