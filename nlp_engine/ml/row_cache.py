"""Caches an array row for each word, so that a batch computes only the rows of its new words."""

from collections.abc import Callable
from itertools import repeat
from threading import Lock

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 40_000_000
ENTRY_OVERHEAD_BYTES = 150

_lock = Lock()  # not an attribute, so that a model with a cache can be copied


class RowCache:
    """Holds rows of type `dtype`. It starts again when they exceed `MAX_BYTES`. Threads may share it."""

    def __init__(self, dtype: np.dtype) -> None:
        self._dtype = dtype
        self._rows = np.empty(0, dtype)
        self._index_by_word: dict[str, int] = {}

    def get_rows(self, words: list[str], compute_rows: Callable[[list[str]], NDArray]) -> NDArray:
        """Return the rows of the distinct `words`. `compute_rows` is called once, with those that are not cached."""
        with _lock:
            if len(self._index_by_word) * (self._dtype.itemsize + ENTRY_OVERHEAD_BYTES) > MAX_BYTES:
                self._index_by_word = {}
            indices = np.fromiter(map(self._index_by_word.get, words, repeat(-1)), np.intp, len(words))
            if len(missing := (indices < 0).nonzero()[0]):
                new_words = list(map(words.__getitem__, missing.tolist()))
                indices[missing] = self._append_rows(new_words, compute_rows(new_words))
            return self._rows.take(indices, axis=0)

    def _append_rows(self, words: list[str], rows: NDArray) -> NDArray[np.intp]:
        """Store the `rows` of `words`, and return their indices."""
        start = len(self._index_by_word)
        stop = start + len(words)
        if stop > len(self._rows):
            grown_rows = np.empty(2 * stop, self._dtype)
            grown_rows[:start] = self._rows[:start]
            self._rows = grown_rows
        self._rows[start:stop] = rows
        self._index_by_word.update(zip(words, range(start, stop), strict=True))
        return np.arange(start, stop)
