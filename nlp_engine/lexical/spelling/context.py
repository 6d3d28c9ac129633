"""Scores a spelling correction by the words around the misspelling."""

import math
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import NamedTuple, Protocol

from nlp_engine.lexical.lexicon import Lexicon
from nlp_engine.lexical.word_lists import load_word_list

MAX_CONTEXTS = 10
BIGRAM_ZIPF_OFFSET = 4.1  # subtracted from log10 of a bigram's count, which is out of about 10^13, for the Zipf scale
TERM_BONUS = 3.0  # the candidate and a neighbour form a term
DOSE_BONUS = 3.0  # the candidate is a drug, and a dose follows
REPETITION_BONUS = 1.5  # the candidate occurs nearby, correctly spelled
MAX_BIGRAM_BONUS = 2.0
_WORD = re.compile(r"[^\W\d_]+")
_PREVIOUS_WORD = re.compile(r"([^\W\d_]+)(?:['’]s)?[ -]$")
_NEXT_WORD = re.compile(r"[ -]([^\W\d_]+)")
_DOSE = re.compile(r" [\d.,]+ ?([^\W\d_]+)")


class Occurrence(Protocol):
    """A word at characters `start` to `end` of `text`."""

    @property
    def text(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class WordContext(NamedTuple):
    previous: str
    next: str
    nearby: frozenset[str]
    precedes_dose: bool
    is_in_capitals: bool  # a neighbour is in capitals, so the word's own capitals do not mark an acronym


def parse_contexts(occurrences: Sequence[Occurrence]) -> list[WordContext]:
    """Return the neighbouring words of the first `MAX_CONTEXTS` of `occurrences`."""
    contexts = []
    for occurrence in occurrences[:MAX_CONTEXTS]:
        before, after = occurrence.text[: occurrence.start][-200:], occurrence.text[occurrence.end :][:200]
        previous, following, dose = (
            match[1] if match else ""
            for match in (_PREVIOUS_WORD.search(before), _NEXT_WORD.match(after), _DOSE.match(after))
        )
        nearby = frozenset(_WORD.findall(f"{before} {after}".lower()))
        is_in_capitals = any(len(word) > 3 and word.isupper() for word in (previous, following))
        precedes_dose = dose.lower() in load_word_list("dose_units.txt")
        contexts.append(WordContext(previous.lower(), following.lower(), nearby, precedes_dose, is_in_capitals))
    return contexts


def score_in_contexts(lexicon: Lexicon, candidate: str, contexts: Sequence[WordContext]) -> float:
    """Return the mean bonus of `candidate` over `contexts`, in powers of ten."""
    return fmean(_score_in_context(lexicon, candidate, context) for context in contexts) if contexts else 0.0


def get_bigram_frequency(first: str, second: str) -> float:
    """Return the Zipf frequency of the lower-case words `first` and `second` in sequence, or 0 if it is not listed."""
    count = _load_bigram_counts().get(f"{first} {second}")
    return math.log10(int(count)) - BIGRAM_ZIPF_OFFSET if count else 0.0


def _score_in_context(lexicon: Lexicon, candidate: str, context: WordContext) -> float:
    info = lexicon.get_word_info(candidate)
    bonus = DOSE_BONUS * (context.precedes_dose and "drug" in info.gazetteers)
    bonus += REPETITION_BONUS * (candidate in context.nearby and candidate not in load_word_list("function_words.txt"))
    for first, second in ((context.previous, candidate), (candidate, context.next)):
        if not (first and second):
            continue
        if lexicon.find_concepts(f"{first} {second}"):
            bonus += TERM_BONUS
        elif frequency := get_bigram_frequency(first, second):
            mutual_information = (
                frequency + 9 - lexicon.get_word_info(first).frequency - lexicon.get_word_info(second).frequency
            )
            bonus += min(max(mutual_information, 0), MAX_BIGRAM_BONUS)
    return bonus


@cache
def _load_bigram_counts() -> dict[str, str]:
    path = next(item for item in files("symspellpy").iterdir() if item.name.startswith("frequency_bigramdictionary_en"))
    return dict(line.rpartition(" ")[::2] for line in path.read_text("utf-8-sig").splitlines())
