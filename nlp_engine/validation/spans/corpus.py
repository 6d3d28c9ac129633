"""The notes and their gold spans as arrays over all tokens. Spans are ranges of token indices."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nlp_engine.concepts.batch import TokenBatch, TokenSpans
from nlp_engine.concepts.flattening import flatten_spans, remove_offsets_inside_spans
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.scheme import TagScheme
from nlp_engine.document import Document
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.definitions import find_definitions
from nlp_engine.ml.crf.features import Hashes, combine_hashes, concatenate_ranges, hash_strings
from nlp_engine.text.tokens import Flags, Indices
from nlp_engine.validation.finding import Occurrence
from nlp_engine.validation.spans.counting import RangeHasher

NONE = -1
MAX_ACRONYM_LENGTH = 4  # up to this length, a word in capitals differs from the same word in lower case
MAX_SENTENCE_TOKENS = 200


class Corpus:
    def __init__(self, documents: Sequence[Document], lexicon: Lexicon) -> None:
        texts = [document.text for document in documents]
        self.documents = documents
        self.batch = TokenBatch(texts, lexicon.tokenize_all(texts))
        self.lookups = LexiconLookups(self.batch, lexicon)
        self.note_indices = np.arange(len(documents)).repeat(np.diff(self.batch.document_offsets))

    @cached_property
    def words(self) -> Hashes:
        """The normalized form of each token: "Tumors" equals "tumor", but "ALL" does not equal "all"."""
        hashes = hash_strings(map(_normalize_word, self.batch.words))
        return combine_hashes(hashes, hashes)[self.batch.word_ids]

    @cached_property
    def word_ids(self) -> Indices:
        return np.unique(self.words, return_inverse=True)[1]

    @cached_property
    def phrases(self) -> RangeHasher:
        return RangeHasher(self.words)

    @cached_property
    def bracket_depths(self) -> Indices:
        """The number of open brackets before each token."""
        steps = self.batch.match_words(frozenset("([{")).astype(np.intp) - self.batch.match_words(frozenset(")]}"))
        return np.append(0, steps.cumsum())

    @cached_property
    def definitions(self) -> tuple[TokenSpans, TokenSpans]:
        """The short forms that the notes define, and their long forms."""
        short_forms, long_forms = [], []
        for tokens, offset in zip(self.batch.notes, self.batch.document_offsets.tolist(), strict=False):
            for short_range, long_range, *_ in find_definitions(tokens).values():
                short_forms.append((offset + short_range[0], offset + short_range[1], NONE))
                long_forms.append((offset + long_range[0], offset + long_range[1], NONE))
        return TokenSpans.from_triples(short_forms), TokenSpans.from_triples(long_forms)

    def get_text(self, start: int, end: int) -> str:
        return self.documents[self.note_indices[start]].text[self.batch.starts[start] : self.batch.ends[end - 1]]

    def get_place(self, start: int, end: int, label: str = "") -> Occurrence:
        name = self.documents[self.note_indices[start]].name
        return Occurrence(name, int(self.batch.starts[start]), int(self.batch.ends[end - 1]), label)

    def find_occurrences(self, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
        """Return every range in the corpus that has the same words as one of these ranges."""
        all_starts, all_ends, word_ids = [starts[:0]], [ends[:0]], self.word_ids
        for length in np.unique(ends - starts).tolist():
            sought = starts[ends - starts == length]
            matches = np.flatnonzero(np.isin(word_ids[: len(word_ids) - length + 1], word_ids[sought], kind="table"))
            phrases = self.phrases.hash_ranges(matches, matches + length)
            matches = matches[np.isin(phrases, self.phrases.hash_ranges(sought, sought + length))]
            matches = matches[self.note_indices[matches] == self.note_indices[matches + length - 1]]
            all_starts.append(matches)
            all_ends.append(matches + length)
        return np.concatenate(all_starts), np.concatenate(all_ends)

    def count_covered_tokens(self, ranges: Sequence[tuple[int, int, int]]) -> Indices:
        """Return the cumulative count of tokens that overlap one of the (note index, start, end) character ranges."""
        is_covered = np.zeros(len(self.batch), np.bool_)
        for note, start, end in ranges:
            is_covered[self.batch.document_offsets[note] :][
                slice(*self.batch.notes[note].find_token_range(start, end))
            ] = True
        return np.append(0, is_covered.cumsum())


class LabelGroup:
    """The gold spans of labels that rarely overlap, in text order and without overlaps."""

    def __init__(self, corpus: Corpus, labels: tuple[str, ...]) -> None:
        self.corpus, self.labels = corpus, labels
        self.spans, self.source_spans, losses = flatten_spans(corpus.batch, corpus.documents, labels)
        self._unrepresentable_counts = corpus.count_covered_tokens(
            [(note, span.start, span.end) for note, span, _ in losses]
        )
        self.scheme = TagScheme(labels, "BIES")
        self.tags = self.scheme.encode(self.spans, len(corpus.batch))
        self.taggings = RangeHasher(self.tags)
        lengths = self.spans.token_ends - self.spans.token_starts
        self.span_indices = np.full(len(corpus.batch), NONE)  # by token
        self.span_indices[concatenate_ranges(self.spans.token_starts, lengths)] = np.arange(len(lengths)).repeat(
            lengths
        )
        self.token_labels = np.append(self.spans.labels, NONE)[self.span_indices]
        bounds = corpus.batch.sentence_offsets
        long_sentences = np.flatnonzero(np.diff(bounds) > MAX_SENTENCE_TOKENS)
        cuts = [np.arange(bounds[index], bounds[index + 1], MAX_SENTENCE_TOKENS) for index in long_sentences]
        self.bounds = remove_offsets_inside_spans(np.unique(np.concatenate([bounds, *cuts])), self.spans)

    def get_exact_labels(self, starts: Indices, ends: Indices) -> Indices:
        """Return the label of the gold span with exactly each range, or NONE."""
        indices = self.span_indices[starts]
        is_exact = (self.spans.token_starts[indices] == starts) & (self.spans.token_ends[indices] == ends)
        return np.where(is_exact, self.token_labels[starts], NONE)

    def is_nested(self, starts: Indices, ends: Indices) -> Flags:
        """Return whether each range lies within a longer gold span."""
        indices = self.span_indices[starts]
        is_longer = (self.spans.token_ends - self.spans.token_starts)[indices] > ends - starts
        return (indices != NONE) & (indices == self.span_indices[ends - 1]) & is_longer

    def is_representable(self, starts: Indices, ends: Indices) -> Flags:
        """Return whether each range is clear of gold spans that are nested, discontinuous or end inside a token."""
        return self._unrepresentable_counts[starts] == self._unrepresentable_counts[ends]


def build_spans(starts: Indices, ends: Indices, labels: Indices | int) -> TokenSpans:
    return TokenSpans(starts, ends, np.broadcast_to(labels, len(starts)), np.ones(len(starts), np.float32))


def select_disjoint(starts: Indices, ends: Indices, scores: np.ndarray) -> Indices:
    """Return the indices, in text order, that greedy non-maximum suppression keeps."""
    return TokenSpans(starts, ends, np.arange(len(starts)), scores).remove_overlaps().labels


def _normalize_word(word: str) -> str:
    if len(word) > 3 and word[-1] == "s":
        word = word[:-1]
    return word if len(word) <= MAX_ACRONYM_LENGTH and word.isupper() and word != "A" else word.lower()
