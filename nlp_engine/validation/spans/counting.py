"""Counts by hashed keys, with array operations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlp_engine.ml.crf.features import HASH_MULTIPLIER, Hashes, combine_hashes
from nlp_engine.text.tokens import Indices

Floats = NDArray[np.float64]
_INVERSE_SCRAMBLE = np.uint64(pow(int(HASH_MULTIPLIER), -1, 2**64))


class RangeHasher:
    """Hashes any range of a sequence in constant time. Equal subsequences have equal hashes, and zeros hash to 0."""

    def __init__(self, values: NDArray[np.integer]) -> None:
        powers = np.full(len(values), HASH_MULTIPLIER).cumprod()
        self._sums = np.append(np.uint64(0), (values.astype(np.uint64) * powers).cumsum())
        self._inverse_powers = np.full(len(values) + 1, _INVERSE_SCRAMBLE).cumprod()

    def hash_ranges(self, starts: Indices, ends: Indices) -> Hashes:
        return (self._sums[ends] - self._sums[starts]) * self._inverse_powers[starts]


class KeyCounter:
    """The count of each key, or the sum of its `weights`."""

    def __init__(self, keys: Hashes, weights: NDArray | None = None) -> None:
        distinct, inverse = np.unique(keys, return_inverse=True)
        self._keys = np.append(distinct, np.uint64(2**64 - 1))
        self._sums = np.bincount(inverse, weights, len(self._keys)).astype(np.float64)

    def get_counts(self, keys: Hashes) -> Floats:
        indices = self._keys.searchsorted(keys)
        return np.where(self._keys[indices] == keys, self._sums[indices], 0.0)


class Votes(NamedTuple):
    other_notes: Floats  # each note has one vote, which its occurrences divide
    same_note: Floats  # one vote for each occurrence


class VoteCounter:
    """Occurrences that each have a key (such as a phrase), a note and a value (such as how it is annotated)."""

    def __init__(self, keys: Hashes, notes: Indices, values: Hashes | Indices) -> None:
        note_keys = combine_hashes(keys, notes)
        self._in_note = KeyCounter(note_keys)
        weights = 1 / self._in_note.get_counts(note_keys)
        self._values_in_note = KeyCounter(combine_hashes(note_keys, values))
        self._values = KeyCounter(combine_hashes(keys, values), weights)

    def count_votes(self, keys: Hashes, notes: Indices, values: Hashes | Indices) -> Votes:
        note_keys = combine_hashes(keys, notes)
        same_note = self._values_in_note.get_counts(combine_hashes(note_keys, values))
        own_vote = same_note / self._in_note.get_counts(note_keys).clip(min=1)
        return Votes((self._values.get_counts(combine_hashes(keys, values)) - own_vote).clip(min=0), same_note)


def sum_by_key(keys: Hashes, weights: NDArray | None = None) -> Floats:
    """Return for each item the number of items with its key, or the sum of their `weights`."""
    inverse = np.unique(keys, return_inverse=True)[1]
    return np.bincount(inverse, weights)[inverse].astype(np.float64)


def compress_count(counts: Floats) -> Floats:
    return np.log1p(2 * counts.clip(min=0))


def compute_logit(probabilities: Floats, smoothing: float = 1e-3) -> Floats:
    return np.log((probabilities + smoothing) / ((1 - probabilities).clip(min=0) + smoothing))
