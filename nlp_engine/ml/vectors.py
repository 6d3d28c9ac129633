"""Word and concept embeddings, and their estimation from a project's notes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

WINDOW = 5
MAX_CONTEXTS = 5_000
MAX_ITEMS = 2_000_000  # of running text; more changes the vectors little and costs time


@dataclass(frozen=True, eq=False)
class Vectors:
    keys: list[str]
    matrix: np.ndarray  # a float32 row per key

    @property
    def dimension(self) -> int:
        return self.matrix.shape[1]


def fit_vectors(sequences: Iterable[Sequence[str]], requested_keys: Iterable[str], dimension: int) -> Vectors:
    """Return unit vectors of `dimension` for `requested_keys`, from their contexts in `sequences`.

    They factorize the positive pointwise mutual information, which word2vec's skip-gram approximates. This is faster,
    and deterministic.
    """
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    keys, sample, item_count = sorted(set(requested_keys)), [], 0
    for sequence in sequences:
        sample.append(sequence)
        if (item_count := item_count + len(sequence)) > MAX_ITEMS:
            break
    # A little noise keeps apart the keys that never occur, or occur only in the same contexts.
    matrix = np.random.default_rng(0).normal(0, 0.3 / np.sqrt(dimension), (len(keys), dimension))
    if keys and item_count and (ppmi := _compute_ppmi(sample, keys)).nnz:
        left_vectors, singular_values, _ = randomized_svd(ppmi, min(dimension, *ppmi.shape), n_iter=2, random_state=0)
        matrix[:, : len(singular_values)] += (
            normalize(left_vectors * np.sqrt(singular_values)) * (ppmi.getnnz(axis=1) > 0)[:, None]
        )
    return Vectors(keys, (normalize(matrix) if keys else matrix).astype(np.float32))


def _compute_ppmi(sequences: Sequence[Sequence[str]], keys: Sequence[str]) -> Any:
    """Return the sparse positive pointwise mutual information, with a row per key and a column per context."""
    from scipy.sparse import coo_matrix

    contexts = Counter(chain.from_iterable(sequences)).most_common(MAX_CONTEXTS)
    row_by_key, column_by_key = (
        {key: index for index, key in enumerate(keys)},
        {key: index for index, (key, _) in enumerate(contexts)},
    )
    items = [item for sequence in sequences for item in chain(sequence, [""] * WINDOW)]
    rows, columns = (
        np.array([lookup.get(item, -1) for item in items], np.int32) for lookup in (row_by_key, column_by_key)
    )
    positions = np.flatnonzero(rows >= 0)
    neighbours = np.concatenate([columns[positions + step] for step in range(-WINDOW, WINDOW + 1) if step])
    pairs = np.tile(rows[positions], 2 * WINDOW)[neighbours >= 0], neighbours[neighbours >= 0]
    counts = coo_matrix((np.ones(len(pairs[0]), np.float32), pairs), (len(keys), len(contexts))).tocsr().tocoo()
    smoothed = np.array([count for _, count in contexts]) ** 0.75
    expected = np.bincount(counts.row, counts.data)[counts.row] * (smoothed / smoothed.sum())[counts.col]
    counts.data = np.maximum(np.log(counts.data / expected), 0).astype(np.float32)
    counts.eliminate_zeros()
    return counts.tocsr()
