"""Clusters words by their contexts, so that unlabelled notes help with words that the gold lacks."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nlp_engine.concepts.batch import TokenBatch
from nlp_engine.ml.blas import use_one_blas_thread
from nlp_engine.ml.crf.features import Hashes, factorize, hash_strings
from nlp_engine.text.tokens import Indices

CONTEXT_WORD_COUNT = 200  # the most frequent words, which are the context features
MIN_WORD_COUNT = 4
MAX_WORDS = 20_000
MAX_CHARACTERS = 10_000_000  # of more text, an even sample is read
CLUSTER_COUNTS = (24, 120)  # coarse and fine
ITERATION_COUNT = 8


class WordClusters(NamedTuple):
    keys: Hashes  # of the words, sorted
    numbers: Indices  # word by size; clusters count from 1

    @classmethod
    def fit(cls, texts: Sequence[str], seed: int) -> WordClusters:
        batch = TokenBatch(texts[:: 1 + sum(map(len, texts)) // MAX_CHARACTERS])
        words, lowercase_ids = factorize(batch.lowered)
        counts = np.bincount(lowercase_ids[batch.word_ids], minlength=len(words))
        order = np.argsort(-counts, kind="stable")
        word_count = min(int((counts >= MIN_WORD_COUNT).sum()), MAX_WORDS)
        vectors = _build_context_vectors(np.argsort(order)[lowercase_ids[batch.word_ids]], word_count)
        keys = hash_strings(words)[order[:word_count]]
        with use_one_blas_thread():
            cluster_ids = np.column_stack([_run_k_means(vectors, count, seed) for count in CLUSTER_COUNTS]) + 1
        return cls(np.sort(keys), cluster_ids[np.argsort(keys)])

    def get_cluster_ids(self, words: Hashes) -> Indices:
        """Return the coarse and fine cluster ID of each of the hashed `words`, or zeros for an unknown word."""
        if not len(self.keys):
            return np.zeros((len(words), len(CLUSTER_COUNTS)), np.intp)
        indices = self.keys[:-1].searchsorted(words)
        return self.numbers.take(indices, axis=0) * (self.keys[indices] == words)[:, None]

    def save(self, path: Path) -> None:
        np.savez(path, keys=self.keys, numbers=self.numbers)

    @classmethod
    def load(cls, path: Path) -> WordClusters:
        with np.load(path) as stored:
            return cls(stored["keys"], stored["numbers"])


def _build_context_vectors(ranks: Indices, word_count: int) -> np.ndarray:
    """Return unit vectors of left and right neighbour counts, for the `word_count` most frequent words."""
    sides = []
    for words, neighbours in ((ranks[1:], ranks[:-1]), (ranks[:-1], ranks[1:])):
        cells = (words * CONTEXT_WORD_COUNT + neighbours)[(words < word_count) & (neighbours < CONTEXT_WORD_COUNT)]
        sides.append(
            np.bincount(cells, minlength=word_count * CONTEXT_WORD_COUNT).reshape(word_count, CONTEXT_WORD_COUNT)
        )
    counts = np.hstack(sides).astype(np.float32)
    vectors = np.sqrt(counts / np.sqrt(counts.sum(axis=0) + 1))
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def _run_k_means(vectors: np.ndarray, cluster_count: int, seed: int) -> Indices:
    """Return the cluster of each of `vectors` by spherical k-means. Importing scikit-learn's takes longer than this."""
    centres = np.random.default_rng(seed).permutation(vectors)[:cluster_count]
    nearest = np.zeros(len(vectors), np.intp)
    for _ in range(ITERATION_COUNT if len(vectors) else 0):
        nearest = (vectors @ centres.T).argmax(axis=1)
        centres = np.eye(len(centres), dtype=np.float32)[nearest].T @ vectors
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    return nearest
