"""Matches token patterns against a whole batch, without backtracking.

The state is one bit mask for each position between tokens. Bit k is set if the part of the pattern that has been read
matches the k tokens before that position. Each word or class updates all positions at once, so the time is
proportional to the pattern's step count times the token count, whatever the text.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from nlp_engine.concepts.batch import TokenBatch, TokenSpans
from nlp_engine.lexical.entries import fold_form
from nlp_engine.pattern_syntax import Alternation, Concatenation, Node, Pattern, Phrase, Repetition, TokenClass
from nlp_engine.text.tokens import Flags, Indices, tokenize

type State = NDArray[np.uint32]

MAX_MATCH_TOKENS = 31  # the highest bit of a state
_EMPTY_MATCH = np.uint32(1)
_LAST_CHARACTER = chr(0x10FFFF)


class PatternMatcher:
    """Matches patterns within the sentences of `batch`. `get_class_spans` returns the disjoint spans of a class."""

    def __init__(self, batch: TokenBatch, get_class_spans: Callable[[str], TokenSpans]) -> None:
        self._batch, self._get_class_spans = batch, get_class_spans
        # At a sentence boundary only an empty match continues.
        self._boundary_mask = np.where(batch.is_sentence_start, _EMPTY_MATCH, ~np.uint32(0))
        self._find_tokens = lru_cache(maxsize=128)(self._compute_token_indices)

    def find_matches(self, patterns: Iterable[Pattern]) -> TokenSpans:
        """Return the longest match of each of `patterns` at each end position. The matches may overlap."""
        return TokenSpans.concatenate([self._match_pattern(pattern) for pattern in patterns])

    def _match_pattern(self, pattern: Pattern) -> TokenSpans:
        initial_state = np.ones(len(self._boundary_mask), np.uint32)
        state = initial_state
        if pattern.before:
            state = ((self._advance(pattern.before, state) & self._boundary_mask) != 0).astype(np.uint32)
        state = self._advance(pattern.target, state)
        if pattern.after:
            state = state * self._flag_starts(self._advance(pattern.after, initial_state))
        ends = np.flatnonzero(state > _EMPTY_MATCH)
        return build_spans(ends - (np.frexp(state[ends])[1] - 1), ends)

    def _flag_starts(self, state: State) -> Flags:
        """Flag the positions at which a match in `state` starts and continues the sentence before it."""
        flags = np.zeros(len(state), np.bool_)
        ends = np.flatnonzero(state > _EMPTY_MATCH)
        for length in range(1, int(state.max()).bit_length()):
            flags[ends[(state[ends] >> length) & 1 == 1] - length] = True
        return (flags & ~self._batch.is_sentence_start) | (state & _EMPTY_MATCH == 1)

    def _advance(self, node: Node, state: State) -> State:
        """Return the state after reading `node` from `state`, which is not modified."""
        match node:
            case Phrase():
                *leading_words, last_word = _tokenize_phrase(node.text)
                for word in leading_words:
                    state = self._advance_by_token(frozenset([Phrase(word)]), state)
                return self._advance_by_token(frozenset([Phrase(last_word, node.is_prefix)]), state)
            case TokenClass(name):
                spans = self._get_class_spans(name)
                return self._advance_by_ranges(spans.token_starts, spans.token_ends, state)
            case Concatenation(items):
                for item in items:
                    state = self._advance(item, state)
                return state
            case Alternation(items):
                words, other_items = _split_single_words(items)
                result = self._advance_by_token(words, state)
                for item in other_items:
                    result |= self._advance(item, state)
                return result
            case Repetition(item, min_count, max_count):
                result = np.zeros_like(state) if min_count else state.copy()
                for count in range(1, max_count + 1):
                    state = self._advance(item, state)
                    if count >= min_count:
                        result |= state
                return result

    def _advance_by_token(self, words: frozenset[Phrase], state: State) -> State:
        starts = self._find_tokens(words)
        return self._advance_by_ranges(starts, starts + 1, state)

    def _advance_by_ranges(self, starts: Indices, ends: Indices, state: State) -> State:
        result = np.zeros_like(state)
        result[ends] = (state[starts] & self._boundary_mask[starts]) << (ends - starts).astype(np.uint32)
        return result

    def _compute_token_indices(self, words: frozenset[Phrase]) -> Indices:
        """Return the tokens that match one of `words`, each of which is a single folded token."""
        is_member, keys = np.zeros(len(self._batch.words), np.bool_), self._sorted_keys
        for word in words:
            matching_keys = [word.text]
            if word.is_prefix:
                matching_keys = keys[bisect_left(keys, word.text) : bisect_left(keys, word.text + _LAST_CHARACTER)]
            is_member[[word_id for key in matching_keys for word_id in self._word_ids_by_key.get(key, ())]] = True
        return np.flatnonzero(is_member[self._batch.word_ids]) if is_member.any() else np.empty(0, np.intp)

    @cached_property
    def _word_ids_by_key(self) -> dict[str, list[int]]:
        word_ids = defaultdict(list)
        for word_id, word in enumerate(self._batch.lowered):
            word_ids[fold_form(word)].append(word_id)
        return word_ids

    @cached_property
    def _sorted_keys(self) -> list[str]:
        return sorted(self._word_ids_by_key)


def build_spans(starts: Indices, ends: Indices) -> TokenSpans:
    """Return the ranges as spans of label 0, scored by length, so that `remove_overlaps` keeps the longest."""
    return TokenSpans(starts, ends, np.zeros(len(starts), np.intp), (ends - starts).astype(np.float32))


@lru_cache(maxsize=20_000)
def _tokenize_phrase(text: str) -> tuple[str, ...]:
    """Return the folded tokens of `text`. If it has none, return one that matches nothing."""
    return tuple(map(fold_form, tokenize(text).lowered)) or (" ",)


def _split_single_words(items: Iterable[Node]) -> tuple[frozenset[Phrase], list[Node]]:
    """Return the phrases of one token among `items`, which are looked up together, and the other items."""
    words, other_items = set(), []
    for item in items:
        if isinstance(item, Phrase) and len(tokens := _tokenize_phrase(item.text)) == 1:
            words.add(Phrase(tokens[0], item.is_prefix))
        else:
            other_items.append(item)
    return frozenset(words), other_items
