"""Stochastic gradient descent over minibatches of sentences: batching, attribute dropout and AdaGrad."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nlp_engine.ml.crf.lattice import Scores
from nlp_engine.text.tokens import Indices

MIN_BATCH_TOKENS, MAX_BATCH_TOKENS, MIN_BATCH_COUNT = 100, 1000, 24


class AttributeRows(NamedTuple):
    """Some rows of a binary token by attribute matrix, without the columns that they do not use."""

    matrix: Any  # a SciPy CSR matrix: token by the attributes in `attributes`
    attributes: Indices

    @classmethod
    def select(cls, matrix: Any, tokens: Indices) -> AttributeRows:
        rows = matrix[tokens]
        is_used = np.bincount(rows.indices) > 0
        columns = (is_used.cumsum(dtype=np.int32) - 1)[rows.indices]
        shape = len(tokens), np.count_nonzero(is_used)
        values = np.broadcast_to(np.float32(1), len(columns))  # takes no memory; dropout replaces it
        return cls(type(rows)((values, columns, rows.indptr), shape), np.flatnonzero(is_used))


class Parameter:
    """An array that AdaGrad updates."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values.astype(np.float32, copy=False)
        self._squared_gradients = np.ones_like(self.values)

    def update(
        self, gradient: Scores, learning_rate: float, rows: Indices | None = None, l1: Scores | None = None
    ) -> None:
        """Take one step on `rows`, or on all rows, with the L1 penalty `l1`. `gradient` is overwritten."""
        rows = np.arange(len(gradient)) if rows is None else rows
        squares = self._squared_gradients.take(rows, axis=0)
        squares += gradient * gradient
        self._squared_gradients[rows] = squares
        gradient /= np.sqrt(squares, out=squares)
        gradient *= -learning_rate
        gradient += self.values.take(rows, axis=0)
        if l1 is not None:
            thresholds = np.divide(l1 * learning_rate, squares, out=squares)
            gradient -= np.maximum(np.minimum(gradient, thresholds), -thresholds)
        self.values[rows] = gradient


def group_sentences(bounds: Indices, sentences: Indices, random: np.random.Generator) -> list[Indices]:
    """Divide `sentences` into minibatches, each of sentences of similar length."""
    lengths = np.diff(bounds)[sentences]
    order = np.argsort(lengths * random.uniform(0.8, 1.25, len(lengths)))
    batch_tokens = np.clip(lengths.sum() // MIN_BATCH_COUNT, MIN_BATCH_TOKENS, MAX_BATCH_TOKENS)
    return split_sentences(bounds, sentences[order], batch_tokens)


def split_sentences(bounds: Indices, sentences: Indices, batch_tokens: int) -> list[Indices]:
    """Split `sentences` into consecutive runs of about `batch_tokens` tokens."""
    cuts = np.flatnonzero(np.diff(np.diff(bounds)[sentences].cumsum() // batch_tokens)) + 1
    return np.split(sentences, cuts) if len(sentences) else []


def iterate_epochs(
    batches: Sequence[AttributeRows], epoch_count: int, dropout_rate: float, random: np.random.Generator
) -> Iterator[tuple[float, Iterator[int]]]:
    """Yield for each epoch the factor of its learning rate, and the shuffled indices of `batches`.

    Before an index is yielded, a new dropout mask is written into that batch's matrix.
    """
    max_size = max([1, *(batch.matrix.nnz for batch in batches)])
    dropout = (random.random(2 * max_size) >= dropout_rate).astype(np.float32) / (1 - dropout_rate)

    def iterate_batches() -> Iterator[int]:
        for index in random.permutation(len(batches)).tolist():
            matrix, offset = batches[index].matrix, random.integers(max_size)
            matrix.data = dropout[offset : offset + matrix.nnz]
            yield index

    for epoch in range(epoch_count):
        yield min(1, 2 * (epoch_count - epoch) / (epoch_count + 1)), iterate_batches()
