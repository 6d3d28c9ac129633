"""Supplies words so that the vocabulary of generated notes grows as that of corpora/notes does (Heaps' law)."""

import csv
import gzip
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from random import Random
from statistics import linear_regression
from string import ascii_lowercase
from typing import NamedTuple

from benchmarks.harness import require_shared_path

WORD = re.compile(r"[A-Za-z]+")
ABSENT_LETTERS = "qz"  # no note has this pair
_MISSPELLING_LETTERS = [letter for letter in ascii_lowercase if letter not in ABSENT_LETTERS]
_MIN_FITTED_WORD_COUNT = 50_000  # the curve is steeper before that


class HeapsLaw(NamedTuple):
    """A corpus of n words has `coefficient * n ** exponent` distinct ones."""

    coefficient: float
    exponent: float

    def predict_vocabulary_size(self, word_count: int) -> float:
        return self.coefficient * math.pow(word_count, self.exponent)


def fit_heaps_law(texts: Iterable[str]) -> tuple[HeapsLaw, set[str]]:
    """Fit the law to `texts` by least squares on logarithms. Also return their distinct words, in lower case."""
    vocabulary: set[str] = set()
    word_count, log_counts, log_sizes = 0, [], []
    for text in texts:
        vocabulary.update(words := WORD.findall(text.lower()))
        if (word_count := word_count + len(words)) >= _MIN_FITTED_WORD_COUNT:
            log_counts.append(math.log(word_count))
            log_sizes.append(math.log(len(vocabulary)))
    slope, intercept = linear_regression(log_counts, log_sizes)
    return HeapsLaw(math.exp(intercept), slope), vocabulary


@cache
def fit_reference_corpus() -> tuple[HeapsLaw, set[str]]:
    """Apply `fit_heaps_law` to corpora/notes, shuffled because the file is sorted by specialty."""
    with gzip.open(require_shared_path("corpora/notes/notes.csv.gz"), "rt", encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    Random(0).shuffle(texts)
    return fit_heaps_law(texts)


class WordSampler:
    """Draws rare words for a corpus that also has `common_words`.

    A word is new while the vocabulary is below the law's size: a word of the reference corpus at first, and then a
    misspelling. Otherwise it repeats an earlier draw, which gives a Zipf distribution (Simon's model).
    """

    def __init__(self, common_words: Iterable[str], random: Random) -> None:
        self._law, reference_words = fit_reference_corpus()
        self._random, self._vocabulary = random, set(common_words)
        self._word_count, self._target_size = 0, 0.0
        # Both are by word length.
        self._draws: dict[int, list[str]] = defaultdict(list)
        self._unused_words: dict[int, list[str]] = defaultdict(list)
        for word in random.sample(unused_words := sorted(reference_words - self._vocabulary), len(unused_words)):
            self._unused_words[len(word)].append(word)

    def add_word_count(self, word_count: int) -> None:
        """Record that the corpus has grown by `word_count` words."""
        self._word_count += word_count
        self._target_size = self._law.predict_vocabulary_size(self._word_count)

    def draw_word(self, original: str) -> str:
        """Return a word with the length and the initial case of `original`."""
        draws = self._draws[len(original)]
        word = self._random.choice(draws) if draws else original.lower()
        if len(self._vocabulary) < self._target_size:
            unused_words = self._unused_words[len(word)]
            word = unused_words.pop() if unused_words else self._misspell_word(word)
        self._vocabulary.add(word)
        draws.append(word)
        return word if original.islower() else word.upper() if original.isupper() else word.capitalize()

    def _misspell_word(self, word: str) -> str:
        index = self._random.randrange(len(word))
        return word[:index] + self._random.choice(_MISSPELLING_LETTERS) + word[index + 1 :]
