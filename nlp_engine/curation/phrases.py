"""Finds noun phrases that may be clinical terms, but that the lexicon and the rules do not cover."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from nlp_engine.concepts.batch import TokenBatch, TokenSpans
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.rules import find_concepts
from nlp_engine.lexical import Lexicon, WordInfo
from nlp_engine.lexical.grammar import TAG_NUMBERS
from nlp_engine.ml.crf.features import concatenate_ranges
from nlp_engine.text.tokens import Flags, Indices, Tokens

MAX_SPECIALIZED_FREQUENCY = 3.7  # on the Zipf scale: a word above it is everyday English
MIN_WORD_LENGTH = 4


class NounPhrases:
    """The noun phrases, term matches and rule predictions of some notes, as arrays over their tokens."""

    def __init__(self, notes: list[Tokens], lexicon: Lexicon) -> None:
        self.batch = TokenBatch([], notes)
        self.lookups = LexiconLookups(self.batch, lexicon)

    @cached_property
    def predictions(self) -> TokenSpans:
        return find_concepts(self.lookups)

    @cached_property
    def is_modifier(self) -> Flags:
        """Whether each token is a noun or an adjective."""
        return self._has_tag("NN", "NNS", "NNP", "JJ")

    @cached_property
    def uncovered_heads(self) -> Indices:
        """The last noun of each run of nouns, unless it is in a term, a prediction or a heading."""
        is_noun = self._has_tag("NN", "NNS", "NNP")
        is_head = is_noun & ~(np.roll(is_noun, -1) & ~self.batch.is_sentence_start[1:])
        for spans in (self.predictions, self.lookups.terms[0]):
            is_head[concatenate_ranges(spans.token_starts, spans.token_ends - spans.token_starts)] = False
        kinds, section_indices = self.lookups.sections
        return np.flatnonzero(is_head & np.array([kind != "heading" for kind in kinds])[section_indices])

    def _has_tag(self, *tags: str) -> Flags:
        return np.isin(self.lookups.grammar.tags, [TAG_NUMBERS[tag] for tag in tags])


def find_candidate_phrases(notes: list[Tokens], lexicon: Lexicon) -> Iterator[tuple[int, int, int]]:
    """Yield the note index and token range of each uncovered phrase in `notes` that has a specialized word.

    A specialized head noun is a phrase by itself. A common head noun needs a specialized modifier: `bladder spasm`.
    """
    if not any(notes):
        return
    phrases = NounPhrases(notes, lexicon)
    batch, infos, heads = phrases.batch, phrases.lookups.word_infos, phrases.uncovered_heads
    words = list(zip(batch.words, infos, strict=True))
    is_specialized = np.array([_is_specialized(word, info) for word, info in words])[batch.word_ids]
    ends_term = np.array([_is_dictionary_word(word, info) and bool(info.ends) for word, info in words])[batch.word_ids]
    is_pair = ends_term[heads] & (is_specialized & phrases.is_modifier)[heads - 1] & ~batch.is_sentence_start[heads]
    is_candidate = is_specialized[heads] | is_pair
    token_starts, token_ends = (heads - ~is_specialized[heads])[is_candidate], heads[is_candidate] + 1
    note_indices = batch.get_note_indices(token_starts)
    note_offsets = batch.document_offsets[note_indices]
    yield from zip(
        note_indices.tolist(), (token_starts - note_offsets).tolist(), (token_ends - note_offsets).tolist(), strict=True
    )


def _is_dictionary_word(word: str, info: WordInfo) -> bool:
    return info.status in ("word", "term") and len(word) >= MIN_WORD_LENGTH and word.isalpha()


def _is_specialized(word: str, info: WordInfo) -> bool:
    return _is_dictionary_word(word, info) and info.frequency < MAX_SPECIALIZED_FREQUENCY
