"""Words that resemble a label's trigger terms without matching one, as "cardiac enlargement" does "cardiomegaly"."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from nlp_engine.labels.preprocessing import PreprocessedNote
from nlp_engine.labels.terms import stem

NGRAM_LENGTH = 5


class RelatedWords:
    """A word is related if it shares a character n-gram with a word of `terms`."""

    def __init__(self, terms: Iterable[str]) -> None:
        words = re.findall(r"\w+", " ".join(terms).lower())
        ngrams = {ngram for word in words for ngram in _split_ngrams(stem(word))}
        self._is_related = cache(lambda word: not ngrams.isdisjoint(_split_ngrams(word)))

    def find_stems(self, note: PreprocessedNote) -> list[str]:
        """Return the stems of the related words that `note` affirms."""
        return list(filter(self._is_related, note.affirmed_stems))


def compute_rates(stems_by_note: Sequence[list[str]]) -> dict[str, float]:
    """Return the fraction of the notes that have each stem."""
    counts = Counter(word for stems in stems_by_note for word in stems)
    return {word: count / len(stems_by_note) for word, count in counts.items()}


def suggest_terms(note: PreprocessedNote, stems: Sequence[str]) -> tuple[str, ...]:
    """Return trigger terms for the first of `stems`: with another of them from its sentence, if any, and alone."""
    wording = note.resolved
    indices = [index for index, word in enumerate(wording.words) if note.affirmed[index] and stem(word) in stems]
    anchor = next(index for index in indices if stem(wording.words[index]) == stems[0])
    others = [
        index
        for index in indices
        if index != anchor and wording.get_sentence_index(index) == wording.get_sentence_index(anchor)
    ]
    if not others:
        return (wording.words[anchor],)
    left, right = sorted((anchor, min(others, key=lambda index: abs(index - anchor))))
    separator = " " if right == left + 1 else " + "
    return separator.join((wording.words[left], wording.words[right])), wording.words[anchor]


def _split_ngrams(word: str) -> set[str]:
    return {word[start : start + NGRAM_LENGTH] for start in range(len(word) - NGRAM_LENGTH + 1)}
