"""Fits the gold's conventions for articles and punctuation at span boundaries, and applies them to predictions."""

import tomllib
from pathlib import Path

import numpy as np

from nlp_engine.concepts.batch import TokenBatch, TokenSpans
from nlp_engine.document import FrozenStruct

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
LEADING_WORD_SETS, PUNCTUATION_SETS = (
    [frozenset(line.split()) for line in _WORDS[name]] for name in ("openers", "marks")
)
MIN_CASE_COUNT = 5
MIN_CONVENTION_FRACTION = 0.85  # the fraction of cases that makes a convention


class Conventions(FrozenStruct, frozen=True):
    taken_in: tuple[str, ...] = ()  # when they come just before a span
    never_first: tuple[str, ...] = ()
    never_last: tuple[str, ...] = ()

    @classmethod
    def fit(cls, batch: TokenBatch, gold: TokenSpans) -> Conventions:
        taken_in, never_first, never_last = set[str](), set[str](), set[str]()
        for words in (*LEADING_WORD_SETS, *PUNCTUATION_SETS):
            flags = np.append(batch.match_words(words), False)
            inside_count, preceding_count = flags[gold.token_starts].sum(), flags[gold.token_starts - 1].sum()
            if words in LEADING_WORD_SETS and _is_convention(inside_count, preceding_count):
                taken_in |= words
            if _is_convention(preceding_count, inside_count):
                never_first |= words
            if words in PUNCTUATION_SETS and _is_convention(
                flags[gold.token_ends].sum(), flags[gold.token_ends - 1].sum()
            ):
                never_last |= words
        return cls(*(tuple(sorted(words)) for words in (taken_in, never_first, never_last)))

    def apply(self, batch: TokenBatch, spans: TokenSpans) -> TokenSpans:
        """Adjust the boundaries of `spans`, which are in text order and do not overlap, before and after.

        A capital letter, as in "A fib", is not trimmed.
        """
        starts, ends = spans.token_starts.copy(), spans.token_ends.copy()
        trimmed = (batch.match_words(frozenset(self.never_first), starts) & (ends - starts > 1)).nonzero()[0]
        for index in trimmed.tolist():
            starts[index] += not batch.words[batch.word_ids[starts[index]]].isupper()
        ends -= batch.match_words(frozenset(self.never_last), ends - 1) & (ends - starts > 1)
        if self.taken_in:
            can_extend = (starts > np.append(0, ends[:-1])) & ~batch.is_sentence_start[starts]
            starts -= batch.match_words(frozenset(self.taken_in), starts - 1) & can_extend
        if "patient's" in self.taken_in:  # three tokens: "the patient's"
            is_possessed = starts - 3 >= np.append(0, ends[:-1])
            for offset, word in enumerate(("'s", "patient", "the"), 1):
                is_possessed &= batch.match_words(frozenset([word]), np.maximum(starts - offset, 0))
            starts -= 3 * is_possessed
        return spans._replace(token_starts=starts, token_ends=ends)


def _is_convention(conforming_count: int, violating_count: int) -> bool:
    return conforming_count >= MIN_CASE_COUNT and conforming_count >= MIN_CONVENTION_FRACTION * (
        conforming_count + violating_count
    )
