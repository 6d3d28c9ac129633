"""Classifies full stops and closing brackets: the end of a sentence, of an abbreviation, or of a list item's number."""

import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

type WordPredicate = Callable[[str], bool]

STOPS = ".?!"
_WORD_LISTS = {
    name: frozenset(words.split())
    for name, words in tomllib.loads(Path(__file__).with_name("sentences.toml").read_text("utf-8")).items()
}
LEADING, OPENERS, DANGLING = _WORD_LISTS["leading"], _WORD_LISTS["openers"], _WORD_LISTS["dangling"]
COMPOUND_PREFIXES, COMPOUND_SUFFIXES = _WORD_LISTS["compound_prefixes"], _WORD_LISTS["compound_suffixes"]
_ABBREVIATIONS, _UNITS = _WORD_LISTS["abbreviations"], _WORD_LISTS["units"]
_MODIFIERS, _CLASSIFIERS = _WORD_LISTS["shortened_modifiers"], _WORD_LISTS["classifiers"]
_SHORTENED = LEADING | _ABBREVIATIONS | _UNITS | _MODIFIERS | _WORD_LISTS["shortened_nouns"]
_COMPLETE_ENDINGS = ("a", "e", "s", "y", "ing", "ion", "ed", "sm", "um", "or", "er", "ment")
_CLOSERS = frozenset(")]}\"'")
_NEVER_FIRST = frozenset(".?!,;:)]}")
_NUMBERINGS = (list(map(str, range(1, 41))), list("abcdefgh"), ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii"])
_NEXT_NUMBER = {
    case(number): case(next_word)
    for numbering in _NUMBERINGS
    for number, next_word in zip(numbering, [*numbering[1:], ""], strict=True)
    for case in (str.lower, str.upper)
}


class StopClassifier:
    """Adds sentence boundaries to `sentence_starts`, a set of token indices. Call `add_boundaries` in text order."""

    def __init__(
        self,
        words: list[str],
        starts: NDArray[np.intp],
        ends: NDArray[np.intp],
        sentence_starts: set[int],
        is_shortened: WordPredicate | None,
    ) -> None:
        self._words, self._starts, self._ends = words, starts, ends
        self._sentence_starts, self._is_shortened = sentence_starts, is_shortened
        self._next_marker: tuple[str, str, bool] | None = None  # number, punctuation, and whether it is bracketed

    def add_boundaries(self, index: int, *, has_gap: bool) -> None:
        """Classify the token at `index`, which is not the last. `has_gap` says whether white space follows it."""
        words = self._words
        word = words[index - 1]
        if (
            words[index] == "."
            and has_gap
            and len(word) > 4
            and words[index + 1].istitle()
            and word.lower() not in _SHORTENED
        ):
            self._sentence_starts.add(index + 1)  # fast path for the most common case
            return
        if index and words[index - 1] in _NEXT_NUMBER and self._consume_list_marker(index):
            return
        if words[index] == ")":
            return
        if not has_gap and words[index + 1] in _CLOSERS:
            if index + 2 < len(words) and words[index + 2].istitle() and words[index] in STOPS:
                self._sentence_starts.add(index + 2)
        elif self._ends_sentence(index, has_gap):
            self._sentence_starts.add(index + 1)

    def _consume_list_marker(self, index: int) -> bool:
        """Return whether `index` closes a marker such as `2.` or `(b)`. A marker starts a sentence."""
        words, number, punctuation = self._words, self._words[index - 1], self._words[index]
        if punctuation not in ".)" or words[index + 1] in _NEVER_FIRST:
            return False
        is_bracketed = punctuation == ")" and self._get_previous_word(index - 1) == "("
        start = index - 1 - is_bracketed
        previous_word = self._get_previous_word(start)
        if punctuation == "." and number.isupper() and words[index + 1].lower() in _WORD_LISTS["species"]:
            return False
        if previous_word and not (previous_word == ":" and number in ("1", "a", "i")):
            is_spaced = self._starts[start] > self._ends[start - 1]
            is_value = previous_word in _CLASSIFIERS or (
                not is_bracketed and previous_word in DANGLING and previous_word != ","
            )
            if self._next_marker != (number, punctuation, is_bracketed) or not is_spaced or is_value:
                return False
        self._next_marker = _NEXT_NUMBER[number], punctuation, is_bracketed
        self._sentence_starts.add(start)
        return True

    def _ends_sentence(self, index: int, has_gap: bool) -> bool:
        stop, next_word = self._words[index], self._words[index + 1]
        if next_word in _NEVER_FIRST:
            return False
        if stop == "?":  # "?pneumonia" is a hedge, and "Smoker? no" is one line of a form
            is_prefix = not has_gap and self._starts[index] > self._ends[index - 1]
            return next_word[0].isupper() and not is_prefix and index not in self._sentence_starts
        if len(stop) > 1:  # a dotted abbreviation
            is_final = stop in _WORD_LISTS["final_dotted"] and next_word.istitle()
            return is_final or (stop.lower() not in LEADING and _is_sentence_opener(next_word))
        if not index:
            return has_gap
        if self._words[index - 1] == "." and self._words[max(index - 3, 0) : index] == [".", ".", "."]:
            return False  # a row of dots leads to a form's answer
        word = self._words[index - 1]
        if stop == "." and word.replace("'", "").isalpha():
            if len(word) == 1:
                return self._ends_after_letter(index - 1, next_word, has_gap)
            if word.lower() in _SHORTENED:
                return self._ends_after_abbreviation(index - 1, next_word)
            if not next_word.istitle() and self._is_unlisted_abbreviation(index - 1, next_word):
                return False
        if has_gap:
            return not (word.isdecimal() and len(word) < 3 and index - 1 in self._sentence_starts)
        return _ends_without_gap(word, next_word)

    def _ends_after_letter(self, index: int, next_word: str, has_gap: bool) -> bool:
        """Return whether the stop after the letter at `index` ends a sentence, as in `hepatitis B.`.

        It does not after an initial (`Dr. A. Lee`), a genus (`E. coli`) or a side (`L. knee`).
        """
        previous_word = self._get_previous_word(index)
        if next_word.lower() in _WORD_LISTS["species"] or not previous_word:
            return False
        if previous_word in _CLASSIFIERS:
            return next_word[0].isalpha() and next_word not in DANGLING - OPENERS
        if not next_word[0].isupper():
            return False
        if _is_sentence_opener(next_word):
            return True
        is_forename = self._words[index - 1].istitle() and index - 1 not in self._sentence_starts
        is_initial = is_forename or previous_word in _WORD_LISTS["before_names"] or len(next_word) == 1
        is_side = self._words[index] in "LR" and previous_word in _WORD_LISTS["before_modifiers"]
        return not (is_initial or is_side) and (has_gap or self._words[index].isupper())

    def _ends_after_abbreviation(self, index: int, next_word: str) -> bool:
        word, previous_word = self._words[index], self._get_previous_word(index)
        key = word.lower()
        if next_word[0].islower():
            return key not in LEADING and self._starts_lowercase_sentence(index, next_word)
        if not next_word[0].isupper():
            return False
        if key in LEADING:
            is_acronym = word.isupper() and key in _WORD_LISTS["acronyms"]
            is_title = not previous_word or previous_word in _WORD_LISTS["before_names"]
            if is_acronym:  # "Mild MR.", but "MR. LEE"
                is_shouted = next_word.isupper() and self._words[index - 1].isupper()
                return _is_sentence_opener(next_word) or not (is_title or (is_shouted and previous_word in DANGLING))
            return word in ("ms", "mr", "st") and not is_title
        if _is_sentence_opener(next_word) or key in _UNITS:
            return True
        if key in _MODIFIERS:  # it needs a noun after "no", and takes an acronym as one anywhere
            is_predicate = previous_word in _WORD_LISTS["before_predicates"]
            needs_noun = not previous_word or previous_word in _WORD_LISTS["before_modifiers"]
            return is_predicate or not (needs_noun or next_word.isupper())
        if key in _ABBREVIATIONS:
            is_patient = key == "pt" and next_word.istitle()
            return (word.isupper() or is_patient) and bool(previous_word)
        is_history = key == "hx" and previous_word in ("no", "denies", "")
        return bool(previous_word) and not is_history and next_word.lower() not in _WORD_LISTS["continuations"]

    def _is_unlisted_abbreviation(self, index: int, next_word: str) -> bool:
        word = self._words[index]
        if next_word in _WORD_LISTS["continuations"]:
            return True
        if not (self._is_truncated_word(index, next_word) or (self._is_shortened and self._is_shortened(word))):
            return False
        if next_word.isupper():
            return (
                not _is_sentence_opener(next_word) and self._get_previous_word(index) in _WORD_LISTS["before_modifiers"]
            )
        return not self._starts_lowercase_sentence(index, next_word)

    def _is_truncated_word(self, index: int, next_word: str) -> bool:
        """Return whether the word at `index` is truncated, as in `No retroperit. hematoma`.

        The evidence is that the writer capitalizes sentences and that the word lacks a noun ending.
        """
        word = self._words[index]
        if not (
            next_word.islower() and word.islower() and self._get_previous_word(index) in _WORD_LISTS["before_modifiers"]
        ):
            return False
        is_complete = word in _WORD_LISTS["complete_words"] or word.endswith(_COMPLETE_ENDINGS)
        return self._words[index - 1].istitle() and not is_complete

    def _starts_lowercase_sentence(self, index: int, next_word: str) -> bool:
        """Return whether `next_word` starts a sentence after the abbreviation at `index`: `soft abd. no masses`."""
        is_subject = index in self._sentence_starts or self._words[index].lower() in ("pt", "pts")
        return next_word in _WORD_LISTS["lowercase_openers"] and not is_subject

    def _get_previous_word(self, index: int) -> str:
        """Return the lower-cased token before `index`, or "" at the start of a sentence."""
        return "" if index in self._sentence_starts else self._words[index - 1].lower()


def _is_sentence_opener(word: str) -> bool:
    return word[0].isupper() and word.lower() in OPENERS


def _ends_without_gap(word: str, next_word: str) -> bool:
    """Return whether a stop with no space after it ends a sentence, as in `No fever.COPD stable`."""
    if next_word.isdecimal():
        return word.isalpha() and len(word) > 3
    if not next_word[0].isalpha() or next_word.lower() in _WORD_LISTS["suffixes"] or word.lower() == "www":
        return False
    if next_word[0].isupper():
        return len(next_word) > 1 or (next_word in "AI" and len(word) > 2)
    return word.isalpha() and len(word) > 2 and (len(next_word) > 2 or next_word in OPENERS)
