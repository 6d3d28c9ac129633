"""Widens the words that rules found to whole noun phrases, as the i2b2 2010 guideline marks them."""

import operator
import tomllib
from enum import IntEnum
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.lexical.grammar import TAG_NUMBERS, TAGS
from nlp_engine.ml.crf.features import concatenate_ranges
from nlp_engine.text.tokens import Flags, Indices

RULE_DATA = tomllib.loads(Path(__file__).with_name("rules.toml").read_text("utf-8"))
WORD_LISTS = {name: frozenset(words.split()) for name, words in RULE_DATA["words"].items()}
WORD_LISTS |= {
    "hyphen": frozenset("-"),
    "slash": frozenset("/"),
    "colon": frozenset(":"),
    "hash": frozenset("#"),
    "possessive": frozenset(["'s"]),
    "conjunctions": frozenset(("and", "or")),
    "of": frozenset(["of"]),
    "to": frozenset(["to"]),
    "in": frozenset(["in"]),
    "determiners": frozenset(("the", "a", "an", "his", "her", "their", "both")),
}
MAX_MODIFIERS = 8  # tokens
_SHAPES = ("is_number", "is_title", "is_word", "has_dot")
_BIT_INDICES = {name: index for index, name in enumerate((*_SHAPES, *WORD_LISTS))}  # at most 64
_BITS_BY_WORD: dict[str, int] = {}
for _name, _members in WORD_LISTS.items():
    _BITS_BY_WORD |= {word: _BITS_BY_WORD.get(word, 0) | 1 << _BIT_INDICES[_name] for word in _members}
_IS_NOUN = np.isin(TAGS, ("NN", "NNS", "NNP", "FW"))
_IS_MODIFIER = np.isin(TAGS, ("NN", "NNP", "JJ", "JJR", "FW"))


class Modifiers(IntEnum):
    """What may join a concept from its left."""

    WORDS = 0
    WORDS_AND_NUMBERS = 1
    DRUG = 2
    ADVERBS = 3


class PhraseGrammar:
    """Word classes of a batch's tokens. Every array has one more entry, False, for the end and for index -1."""

    def __init__(self, lookups: LexiconLookups, anatomy: TokenSpans) -> None:
        batch, tags = lookups.batch, lookups.grammar.tags
        self._rows, self.opens = np.append(batch.word_ids, len(batch.words)), batch.is_sentence_start
        bits = np.array([*map(_compute_word_bits, batch.words), 0], "<u8").take(self._rows)
        self._byte_planes = bits.view(np.uint8).reshape(-1, 8).T.copy()  # a test then reads one byte per token
        self.is_number, self.is_title, self.is_word = map(self.is_in, ("is_number", "is_title", "is_word"))
        self.is_anatomy = mark_tokens(anatomy, len(batch))
        is_allowed = ~self.is_in("not_modifiers", "has_dot")
        self.is_noun = np.append(_IS_NOUN[tags], False) & is_allowed
        self.is_gerund = np.append(tags == TAG_NUMBERS["VBG"], False)
        is_listed = self.is_in("modifiers", "abnormal", "problem_adjectives", "coordinated")
        self.is_modifier = (np.append(_IS_MODIFIER[tags], False) | is_listed | self.is_anatomy) & is_allowed
        is_tight = np.append(batch.starts[1:] == batch.ends[:-1], [False, False])[: len(batch) + 1]
        self.is_joiner = self.is_in("hyphen", "slash") & self.follows(is_tight)
        self.is_joiner &= is_tight | self.is_in("hyphen")  # a line may end at a hyphen
        for note, offset in zip(batch.notes, batch.document_offsets.tolist(), strict=False):
            for index in note.clause_dashes:
                self.is_joiner[offset + index] = False
        is_coordinated = self.is_in("coordinated")
        self.is_conjunction = self.is_in("conjunctions") & self.follows(is_coordinated) & self.precedes(is_coordinated)

    def spread_words(self, flags: list[bool] | Flags) -> Flags:
        """Turn a flag for each distinct word into one for each token."""
        return np.append(np.asarray(flags, np.bool_), False).take(self._rows)

    def is_in(self, *list_names: str) -> Flags:
        positions = (divmod(_BIT_INDICES[name], 8) for name in list_names)
        return reduce(operator.or_, (self._byte_planes[byte] & (1 << bit) > 0 for byte, bit in positions))

    def follows(self, flags: Flags) -> Flags:
        """Return whether each token comes just after a flagged one in its sentence."""
        return np.concatenate([flags[-1:], flags[:-1]]) & ~self.opens

    def precedes(self, flags: Flags) -> Flags:
        """Return whether each token comes just before a flagged one in its sentence."""
        return np.concatenate([flags[1:] & ~self.opens[1:], [False]])

    def extend_left(self, firsts: Indices, kinds: Indices, is_taken: Flags) -> Indices:
        """Return where each phrase starts, given its `Modifiers` in `kinds`. It takes in no token of `is_taken`."""
        masks, is_inner = self._build_masks()
        masks &= ~is_taken
        cursors, starts = firsts.copy(), firsts.copy()
        active = np.arange(len(firsts))
        for _ in range(MAX_MODIFIERS):
            active = active[masks[kinds[active], cursors[active] - 1] & ~self.opens[cursors[active]]]
            cursors[active] -= 1
            starts[active] = np.where(is_inner[cursors[active]], starts[active], cursors[active])
        return starts

    def find_complement_ends(self, firsts: Indices, is_taken: Flags) -> Indices:
        """Return the end of the noun phrase that starts at each of `firsts`, or -1 if there is none or it is taken."""
        is_part = (self.is_modifier | self.is_noun | self.is_joiner) & ~self.opens
        starts = firsts + (self.is_in("determiners") & ~self.opens)[firsts]
        boundaries = np.flatnonzero(~is_part | is_taken)
        ends = boundaries[boundaries.searchsorted(starts)]
        is_complete = (self.is_noun | self.is_anatomy)[ends - 1] & ~(is_taken & ~self.opens)[ends]
        return np.where(is_complete & (ends > starts) & (ends - starts <= MAX_MODIFIERS), ends, -1)

    def _build_masks(self) -> tuple[Flags, Flags]:
        """Return a row of tokens for each of `Modifiers`, and the tokens that cannot start a phrase."""
        is_hyphen = self.is_joiner & self.is_in("hyphen")
        is_adverb = self.is_in("adverbs")
        is_eponym = self.is_in("possessive") & self.follows(self.is_title & self.is_modifier)
        is_compound = self.is_word & (self.precedes(is_hyphen) | self.follows(is_hyphen))
        words = self.is_modifier | is_compound | is_hyphen | self.is_conjunction | is_eponym
        words |= is_adverb & self.precedes(self.is_modifier & ~self.is_noun)
        is_unit = self.is_in("after_number") & self.follows(self.is_number | is_hyphen)
        is_next_to_unit = self.precedes(is_unit | self.is_joiner) | self.follows(self.is_joiner)
        numbers = self.is_number & (is_next_to_unit | self.follows(self.is_in("before_number")))
        numbers |= is_unit | (self.is_joiner & self.follows(self.is_number))
        is_percentage = is_unit & ~self.is_word
        drug = (
            self.is_in("drug_modifiers") | is_hyphen | is_percentage | (self.is_number & self.precedes(is_percentage))
        )
        masks = np.stack([words & ~is_unit, words | numbers, drug, is_adverb])
        return masks, self.is_joiner | self.is_conjunction | is_eponym | is_unit


@lru_cache(maxsize=100_000)
def _compute_word_bits(word: str) -> int:
    """Return the bits of the word lists that contain `word` and of its `_SHAPES`, which are the lowest."""
    is_word = word[0].isalpha()
    shape_bits = (word[-1].isdecimal() and not is_word) | word.istitle() << 1 | is_word << 2 | ("." in word) << 3
    return shape_bits | _BITS_BY_WORD.get(word.lower(), 0)


def mark_tokens(spans: TokenSpans, token_count: int) -> Flags:
    """Return whether each token is in one of `spans`, and one more False."""
    flags = np.zeros(token_count + 1, np.bool_)
    flags[concatenate_ranges(spans.token_starts, spans.token_ends - spans.token_starts)] = True
    return flags


def contain_any(spans: TokenSpans, flags: Flags) -> Flags:
    """Return whether each span has a flagged token."""
    flagged = np.flatnonzero(flags)
    return flagged.searchsorted(spans.token_ends) > flagged.searchsorted(spans.token_starts)
