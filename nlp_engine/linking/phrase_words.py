"""Turns a phrase into weighted words, each with the stems of a terminology that it may match."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from nlp_engine.lexical import Lexicon
from nlp_engine.linking.name_index import NameIndex
from nlp_engine.linking.scoring import EXCLUDED_MARK, OPTIONAL_WEIGHT_FACTOR, PhraseWord, list_marked_stems
from nlp_engine.linking.stems import (
    ENDINGS,
    MODIFIER_STEMS,
    PARAPHRASES,
    PREPOSITIONS,
    RELATED_STEMS,
    ROOTS,
    get_stem,
    is_specific,
)

MODIFIER_WEIGHT_FACTOR = 0.4
HEAD_WEIGHT_FACTOR = 1.5
EVERYDAY_FREQUENCY = 3.5  # on the Zipf scale
EVERYDAY_WEIGHT_FACTOR = 0.7  # for an everyday word that no name contains
MIN_FUZZY_LENGTH = 5
MIN_PREFIX_FRACTION = 0.7  # of the longer of two stems, for them to count as derived from each other
DERIVED_SIMILARITY = 0.8
MISSPELLING_SIMILARITY = 0.88
MAX_COMPARED_STEMS = 500
MAX_FUZZY_MATCHES = 3
MIN_COMPOUND_PART_LENGTH = 4
_PREFIXES = ("non", *ROOTS)


class PhraseAnalyzer:
    """Weights come from the first of `indexes`, and stems from all of them."""

    def __init__(self, indexes: Sequence[NameIndex], lexicon: Lexicon) -> None:
        self._indexes, self._lexicon = indexes, lexicon
        self._stems = (
            indexes[0].stem_ids.keys() if len(indexes) == 1 else {stem for index in indexes for stem in index.stems}
        )
        self.get_weight = lru_cache(maxsize=1 << 17)(self._compute_weight)
        self._get_word = lru_cache(maxsize=1 << 16)(self._build_word)

    def build_words(self, words: Sequence[str], *, is_fuzzy: bool = True) -> list[PhraseWord]:
        """Return one item for each distinct stem of the lower-case `words`. The head noun weighs more.

        Unless `is_fuzzy`, a word matches only its own stem and listed synonyms, which takes no search.
        """
        stems = list_marked_stems(words)
        phrase_words = {
            stem: self._get_word(word, stem, is_fuzzy) for word, stem in zip(words, stems, strict=True) if stem
        }
        if len(phrase_words) < 2:
            return list(phrase_words.values())
        head_stem = ""
        for word, stem in zip(words, stems, strict=True):
            if head_stem and (word in PREPOSITIONS or word in (",", "(", "without")):
                break
            if len(stem) > 2 and is_specific(stem):
                head_stem = stem
        if head := phrase_words.get(head_stem):
            phrase_words[head_stem] = PhraseWord(
                head.text, head.stem, head.weight * HEAD_WEIGHT_FACTOR, head.similarities
            )
        return list(phrase_words.values())

    def list_segmentations(self, words: list[str]) -> Iterator[list[str]]:
        """Yield `words` with two neighbors joined or one word written as several, where names have the result."""
        for index, (left, right) in enumerate(pairwise(words)):
            if left.isalpha() and right.isalpha() and get_stem(right) and get_stem(left + right) in self._stems:
                yield [*words[:index], left + right, *words[index + 2 :]]
        for index, word in enumerate(words):
            if parts := PARAPHRASES.get(get_stem(word)) or self._split_compound(word):
                yield [*words[:index], *parts, *words[index + 1 :]]

    def _split_compound(self, word: str) -> tuple[str, str] | None:
        is_unknown = len(word) > MIN_FUZZY_LENGTH and get_stem(word) not in self._stems
        if not is_unknown and not word.startswith(_PREFIXES):
            return None
        for length in range(3, len(word) - 2):
            left, right = word[:length], word[length:]
            is_prefix = left in _PREFIXES
            if is_prefix or (is_unknown and min(length, len(right)) >= MIN_COMPOUND_PART_LENGTH):
                left, right = ROOTS.get(left, left), ENDINGS.get(right, right)
                if get_stem(left) in self._stems and get_stem(right) in self._stems:
                    return left, right
        return None

    def _compute_weight(self, stem: str) -> float:
        return self._indexes[0].get_weight(stem.removeprefix(EXCLUDED_MARK))

    def _build_word(self, word: str, stem: str, is_fuzzy: bool) -> PhraseWord:
        weight = self.get_weight(stem)
        if stem[0] == EXCLUDED_MARK:
            return PhraseWord(word, stem, weight * OPTIONAL_WEIGHT_FACTOR, {})
        similarities = {stem: 1.0} | RELATED_STEMS.get(stem, {})
        if stem in MODIFIER_STEMS:
            weight *= MODIFIER_WEIGHT_FACTOR
        if not is_fuzzy:
            return PhraseWord(word, stem, weight, similarities)
        if stem not in MODIFIER_STEMS and len(stem) >= MIN_FUZZY_LENGTH and stem.isalpha():
            similarities = self._find_derived_stems(stem) | similarities
        if stem not in self._stems:
            info = self._lexicon.get_word_info(word)
            # A correctly spelled word is never read as a similar one: hydralazine is not hydroxyzine.
            if info.status == "unknown" and len(word) >= MIN_FUZZY_LENGTH:
                similarities |= self._find_similar_spellings(stem)
            elif info.frequency >= EVERYDAY_FREQUENCY:
                weight *= EVERYDAY_WEIGHT_FACTOR
        ranked = sorted((item for item in similarities.items() if item[0] in self._stems), key=lambda item: -item[1])
        if ranked and ranked[0][0] != stem and stem not in MODIFIER_STEMS:
            weight = self.get_weight(ranked[0][0])
        return PhraseWord(word, stem, weight, dict(ranked))

    def _find_derived_stems(self, stem: str) -> dict[str, float]:
        """Return the stems that extend `stem` by a few letters, or that it extends."""
        min_length = max(math.ceil(len(stem) * MIN_PREFIX_FRACTION), MIN_FUZZY_LENGTH)
        derived_stems = [stem[:length] for length in range(min_length, len(stem)) if stem[:length] in self._stems]
        for index in self._indexes:
            extensions = index.list_stems_with_prefix(stem, 20)
            derived_stems += [other for other in extensions if len(other) * MIN_PREFIX_FRACTION <= len(stem)]
        return dict.fromkeys(derived_stems[: MAX_FUZZY_MATCHES + 1], DERIVED_SIMILARITY)

    def _find_similar_spellings(self, stem: str) -> dict[str, float]:
        """Compare with the stems that share the first letters, and try one edit within those letters."""
        options = [
            other for index in self._indexes for other in index.list_stems_with_prefix(stem[:3], MAX_COMPARED_STEMS)
        ]
        for position in range(3):
            start, end = stem[:position], stem[position:]
            options += [start + end[1:], start + end[1:2] + end[:1] + end[2:]]
            options += [start + letter + rest for letter in "aeiouyhckfs" for rest in (end, end[1:])]
        matches = process.extract(stem, options, scorer=OSA.distance, score_cutoff=1 + len(stem) // 9, limit=None)
        distances = {other: distance for other, distance, _ in matches if distance and other in self._stems}
        return {
            other: MISSPELLING_SIMILARITY**distance for other, distance in list(distances.items())[:MAX_FUZZY_MATCHES]
        }
