"""Concatenates the tokens of many notes, so that each step of tagging is a few array operations."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlp_engine.document import Document
from nlp_engine.ml.crf.features import build_boundary_mask, concatenate_ranges
from nlp_engine.text.tokens import Flags, Indices, Tokens, factorize_words, tokenize_all

CHARACTERS_PER_BATCH = 400_000  # few enough for a batch's arrays to stay in the processor's cache


class TokenBatch:
    """The tokens of many notes.

    Note n holds the tokens `document_offsets[n]` to `document_offsets[n + 1]`. Token i is `words[word_ids[i]]`, with
    typography folded.
    """

    def __init__(self, texts: Sequence[str], tokens: list[Tokens] | None = None) -> None:
        self.notes = tokens or tokenize_all(texts)
        self.document_offsets = np.array([0, *map(len, self.notes)]).cumsum()
        self.words, self.word_ids = factorize_words(self.notes)
        self.starts = _concatenate_indices([note.starts for note in self.notes])
        self.ends = _concatenate_indices([note.ends for note in self.notes])
        sentence_starts = [
            note.sentences[:-1] + offset for note, offset in zip(self.notes, self.document_offsets, strict=False)
        ]
        self.sentence_offsets = _concatenate_indices([*sentence_starts, self.document_offsets[-1:]])

    def __len__(self) -> int:
        return len(self.word_ids)

    @cached_property
    def lowered(self) -> list[str]:
        """The distinct words in lower case."""
        return " ".join(self.words).lower().split()

    def get_sentence_indices(self, notes: Sequence[int]) -> Indices:
        """Return the sentence indices of `notes`, in that order."""
        sentence_offsets, note_indices = (
            self.sentence_offsets.searchsorted(self.document_offsets),
            np.array(notes, np.intp),
        )
        return concatenate_ranges(
            sentence_offsets[note_indices], sentence_offsets[note_indices + 1] - sentence_offsets[note_indices]
        )

    def get_note_indices(self, tokens: Indices) -> Indices:
        return self.document_offsets.searchsorted(tokens, side="right") - 1

    @cached_property
    def is_sentence_start(self) -> Flags:
        """Whether a sentence begins at each token. One more entry, True, stands for the end."""
        return build_boundary_mask(self.sentence_offsets)

    def match_words(self, words: frozenset[str], tokens: Indices | slice = slice(None)) -> Flags:
        """Return whether each of `tokens`, in lower case, is in `words`."""
        word_ids = self.word_ids[tokens]
        if not words:
            return np.zeros(len(word_ids), np.bool_)
        if len(word_ids) < len(self.words):
            lowered = map(str.lower, map(self.words.__getitem__, word_ids.tolist()))
            return np.fromiter(map(words.__contains__, lowered), np.bool_, len(word_ids))
        return np.fromiter(map(words.__contains__, self.lowered), np.bool_)[word_ids]


class TokenSpans(NamedTuple):
    """Spans as parallel arrays of token indices. `labels` are indices into a list of label names."""

    token_starts: Indices
    token_ends: Indices
    labels: Indices
    scores: NDArray[np.floating]

    def take(self, selection: NDArray) -> TokenSpans:
        indices = selection.nonzero()[0] if selection.dtype.kind == "b" else selection
        token_starts, token_ends, labels, scores = self
        return TokenSpans(token_starts[indices], token_ends[indices], labels[indices], scores[indices])

    @classmethod
    def concatenate(cls, parts: Sequence[TokenSpans]) -> TokenSpans:
        return cls(*map(np.concatenate, zip(NO_SPANS, *parts, strict=True)))

    @classmethod
    def from_triples(cls, triples: Sequence[tuple[int, int, int]]) -> TokenSpans:
        starts, ends, labels = np.array(triples, np.intp).reshape(-1, 3).T
        return cls(starts, ends, labels, np.ones(len(triples), np.float32))

    def remove_overlaps(self) -> TokenSpans:
        """Return the spans in text order, keeping the higher score wherever two overlap."""
        spans = self.take(self.token_starts.argsort(kind="stable"))
        overlaps = np.zeros(len(spans.token_starts), np.bool_)
        overlaps[1:] = spans.token_starts[1:] < np.maximum.accumulate(spans.token_ends)[:-1]
        overlaps[:-1] |= spans.token_ends[:-1] > spans.token_starts[1:]
        overlapping = overlaps.nonzero()[0]
        if not len(overlapping):
            return spans
        overlapping = overlapping[(-spans.scores[overlapping]).argsort(kind="stable")]
        covered_tokens: set[int] = set()
        for span_index, start, end in zip(
            *(values.tolist() for values in (overlapping, *spans.take(overlapping)[:2])), strict=True
        ):
            if covered_tokens.isdisjoint(range(start, end)):
                covered_tokens.update(range(start, end))
                overlaps[span_index] = False
        return spans.take(~overlaps)


NO_SPANS = TokenSpans.from_triples([])


def split_into_batches(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    """Yield consecutive slices of `documents` of about CHARACTERS_PER_BATCH characters."""
    start = character_count = 0
    for end, document in enumerate(documents, 1):
        character_count += len(document.text)
        if character_count > CHARACTERS_PER_BATCH or end == len(documents):
            yield documents[start:end]
            start, character_count = end, 0


def _concatenate_indices(parts: list[Indices]) -> Indices:
    return np.concatenate([np.empty(0, np.intp), *parts])
