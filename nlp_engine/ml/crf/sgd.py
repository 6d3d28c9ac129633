"""Fits a linear-chain CRF's weights by AdaGrad with attribute dropout. The time is about linear in the tag count."""

import math
from typing import Any, NamedTuple

import numpy as np

from nlp_engine.ml.crf.features import concatenate_ranges
from nlp_engine.ml.crf.lattice import Lattice, Scores
from nlp_engine.ml.crf.minibatches import AttributeRows, Parameter, group_sentences, iterate_epochs
from nlp_engine.progress import Progress
from nlp_engine.text.tokens import Indices

# A small corpus is underfitted at the rate that suits a large one. Rates are interpolated by log token count.
TOKEN_COUNTS, LEARNING_RATES = (2000, 60_000), (0.3, 0.15)
TRANSITION_LEARNING_RATE = 0.7
DROPOUT_RATE = 0.3
MIN_UPDATE_COUNT = 240  # a small corpus gets more epochs, to reach this many updates
MIN_COUNTED_BATCHES = 12  # limits those epochs, on a corpus of a few sentences
PROGRESS_INTERVAL = 100  # updates


class _Batch(NamedTuple):
    rows: AttributeRows
    sentence_offsets: Indices
    tags: Indices
    transition_counts: Scores  # in the gold, from by to


def fit_weights(
    matrix: Any,
    bounds: Indices,
    tags: Indices,
    *,
    epoch_count: int,
    l1: float,
    l2: float,
    seed: int,
    progress: Progress,
) -> tuple[Scores, Scores]:
    """Return the weights (attribute by tag) and transitions for the binary token by attribute `matrix`.

    `bounds` are the sentence offsets. `tags` count from 0, without gaps.
    """
    random, tag_count = np.random.default_rng(seed), int(tags.max()) + 1
    batches = [
        _build_batch(matrix, bounds, tags, sentences, tag_count)
        for sentences in group_sentences(bounds, np.arange(len(bounds) - 1), random)
    ]
    # An attribute's penalty is divided among the batches that have it.
    batch_counts = np.bincount(np.concatenate([batch.rows.attributes for batch in batches]))
    penalty_fractions = (1 / batch_counts).astype(np.float32)[:, None]
    weights = Parameter(np.zeros((matrix.shape[1], tag_count), np.float32))
    transitions = Parameter(np.zeros((tag_count, tag_count), np.float32))
    epoch_count = max(epoch_count, math.ceil(MIN_UPDATE_COUNT / max(len(batches), MIN_COUNTED_BATCHES)))
    learning_rate = float(np.interp(math.log(len(tags)), np.log(TOKEN_COUNTS), LEARNING_RATES))
    epochs = iterate_epochs([batch.rows for batch in batches], epoch_count, DROPOUT_RATE, random)
    for epoch, (rate_factor, batch_indices) in enumerate(epochs):
        for update, index in enumerate(batch_indices):
            if update % PROGRESS_INTERVAL == 0:
                progress((epoch + update / len(batches)) / epoch_count, "Training the CRF")
            (batch_matrix, attributes), offsets, batch_tags, transition_counts = batches[index]
            batch_weights, fractions = weights.values.take(attributes, axis=0), penalty_fractions[attributes]
            lattice = Lattice(batch_matrix @ batch_weights, transitions.values, offsets)
            residuals = lattice.marginals.copy()
            residuals[np.arange(len(batch_tags)), batch_tags] -= 1
            gradient = batch_matrix.T @ residuals
            if l2:
                gradient += batch_weights * (2 * l2 * fractions)
            weights.update(gradient, learning_rate * rate_factor, attributes, l1 * fractions if l1 else None)
            transitions.update(
                lattice.compute_expected_transitions() - transition_counts, TRANSITION_LEARNING_RATE * rate_factor
            )
    return weights.values, transitions.values


def _build_batch(matrix: Any, bounds: Indices, tags: Indices, sentences: Indices, tag_count: int) -> _Batch:
    lengths = bounds[sentences + 1] - bounds[sentences]
    tokens, offsets = concatenate_ranges(bounds[sentences], lengths), np.append(0, lengths.cumsum())
    batch_tags, counts = tags[tokens], np.zeros((tag_count, tag_count), np.float32)
    followers = np.delete(np.arange(len(tokens)), offsets[:-1])
    np.add.at(counts, (batch_tags[followers - 1], batch_tags[followers]), 1)
    return _Batch(AttributeRows.select(matrix, tokens), offsets, batch_tags, counts)
