"""Computes prefix, suffix and word shape features for all distinct words at once."""

import numpy as np

from nlp_engine.ml.crf.features import Hashes

MAX_WORD_LENGTH = 24  # letters; the rest of a longer word is ignored
HASH_BASE = np.uint64(1_000_003)
_POWERS = HASH_BASE ** np.arange(MAX_WORD_LENGTH + 2, dtype=np.uint64)
PREFIX_LENGTHS, SUFFIX_LENGTHS = (3, 4, 6), (2, 3, 4, 6)
MAX_AFFIX_LENGTH = max(PREFIX_LENGTHS + SUFFIX_LENGTHS)
# Each affix's multipliers for the first, or the last, `MAX_AFFIX_LENGTH` letters of a word.
_PREFIX_POWERS = np.array([np.pad(_POWERS[:length], (0, MAX_AFFIX_LENGTH - length)) for length in PREFIX_LENGTHS])
_SUFFIX_POWERS = np.array([np.pad(_POWERS[:length], (MAX_AFFIX_LENGTH - length, 0)) for length in SUFFIX_LENGTHS])
_SHAPES = np.array(
    [ord("a" if c.islower() else "A" if c.isupper() else "0" if c.isdigit() else c) for c in map(chr, range(128))]
    + [ord("é")],
    np.uint8,
)


class OrthographicFeatures:
    def __init__(self, words: list[str], lowered: list[str]) -> None:
        self._cased = _to_code_points(words)
        self._letters = _to_code_points(lowered).astype(np.uint64)
        self.lengths = (self._letters != 0).sum(axis=1)

    def hash_prefixes(self) -> Hashes:
        """Return a row of hashes for each of `PREFIX_LENGTHS`. A word that is no longer than that has the hash 0."""
        return (_PREFIX_POWERS @ self._letters[:, :MAX_AFFIX_LENGTH].T) * np.less.outer(PREFIX_LENGTHS, self.lengths)

    def hash_suffixes(self) -> Hashes:
        """Return a row of hashes for each of `SUFFIX_LENGTHS`. A word that is no longer than that has the hash 0."""
        ends = np.arange(0, self._letters.size, MAX_WORD_LENGTH) + self.lengths
        last_letters = self._letters.take(np.add.outer(np.arange(-MAX_AFFIX_LENGTH, 0), ends))
        return (_SUFFIX_POWERS @ last_letters) * np.less.outer(SUFFIX_LENGTHS, self.lengths)

    def hash_shapes(self) -> Hashes:
        """Return a hash of each word's shape: `HbA1c` and `HgbA1c` both have the shape `AaA0a`."""
        character_classes = _SHAPES.take(self._cased, mode="clip")
        is_class_change = np.ones(character_classes.shape, np.bool_)
        is_class_change[:, 1:] = character_classes[:, 1:] != character_classes[:, :-1]
        return (_POWERS.take(is_class_change.cumsum(axis=1)) * (character_classes * is_class_change)).sum(axis=1)


def _to_code_points(words: list[str]) -> np.ndarray:
    return np.array(words, f"U{MAX_WORD_LENGTH}").view(np.uint32).reshape(len(words), MAX_WORD_LENGTH)
