"""A CRF for non-overlapping spans that trains in about a second, for cross-validation with many folds.

Each label has the tags B, I, E and S, and only transitions that form spans are allowed. Inference is therefore linear
in the number of labels. A tag's score is the sum of factors that all labels share and one factor of its label.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nlp_engine.ml.crf.lattice import Scores
from nlp_engine.ml.crf.minibatches import AttributeRows, Parameter, group_sentences, iterate_epochs, split_sentences
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.text.tokens import Flags, Indices

BEGIN, INSIDE, END, SINGLE = range(4)
# The shared factors (in a span, starts one, ends one, is one) by the tags B, I, E and S.
SHARED_FACTORS = np.array([[1, 1, 1, 1], [1, 0, 0, 1], [0, 0, 1, 1], [0, 0, 0, 1]], np.float32)
SHARED_COUNT = len(SHARED_FACTORS)
MIN_SCORE = -30.0  # relative to a token's best tag; prevents underflow in single precision
PADDING_SCORE = -1000.0

LEARNING_RATE, BIAS_LEARNING_RATE, OUTPUT_LEARNING_RATE = 0.06, 0.5, 0.03
DROPOUT_RATE = 0.5
INFERENCE_BATCH_CELLS = 100_000  # tokens x labels


class TagScores(NamedTuple):
    """The log-potentials of all tags, relative to the tag O."""

    factors: Scores  # token by factor: the shared factors, then one for each label
    biases: Scores  # BEGIN, INSIDE, END, SINGLE by label

    def score_spans(self, starts: Indices, ends: Indices, labels: Indices) -> np.ndarray:
        """Return the log-odds of each span against the tag O on its tokens."""
        totals = np.zeros((len(self.factors) + 1, len(self.biases.T)))
        np.cumsum(self.factors[:, SHARED_COUNT:] + self.factors[:, :1], axis=0, dtype=np.float64, out=totals[1:])
        biases, lengths = self.biases[:, labels], ends - starts
        scores = totals[ends, labels] - totals[starts, labels] + self.factors[starts, 1] + self.factors[ends - 1, 2]
        single_scores = self.factors[starts, 3] + biases[SINGLE]
        return scores + np.where(
            lengths == 1, single_scores, biases[BEGIN] + biases[END] + (lengths - 2) * biases[INSIDE]
        )

    def find_spans(self, bounds: Indices, min_probability: float) -> Iterator[tuple[Indices, Indices, Indices]]:
        """Yield (starts, ends, labels) of the spans whose marginal probability exceeds `min_probability`."""
        lengths, batch_tokens = np.diff(bounds), INFERENCE_BATCH_CELLS // len(self.biases.T)
        for sentences in split_sentences(bounds, np.argsort(lengths), batch_tokens):
            tokens, mask = _pad_sentences(bounds, sentences)
            marginals = compute_marginals(self.factors[tokens[mask]], self.biases, mask)
            steps, labels, columns = np.nonzero(marginals[:, SINGLE] > min_probability)
            yield tokens[steps, columns], tokens[steps, columns] + 1, labels
            steps, labels, columns = np.nonzero(marginals[:, BEGIN] > min_probability)
            starts, prefixes = tokens[steps, columns], marginals[steps, BEGIN, labels, columns]
            while len(steps):
                steps = steps + 1
                inside, end = (marginals[steps, part, labels, columns] for part in (INSIDE, END))
                prefixes = prefixes / (inside + end)
                closed = prefixes * end > min_probability
                yield starts[closed], tokens[steps, columns][closed] + 1, labels[closed]
                prefixes *= inside
                is_open = prefixes > min_probability
                steps, labels, columns, starts, prefixes = (
                    values[is_open] for values in (steps, labels, columns, starts, prefixes)
                )


def compute_marginals(factors: Scores, biases: Scores, mask: Flags) -> Scores:
    """Run forward-backward, and return the marginals as step by part by label by sentence.

    `mask` (step by sentence) marks the cells that hold a token, and `factors` has a row for each of those.
    """
    padded = np.zeros((*mask.shape, factors.shape[1]), np.float32)
    padded[..., 0] = PADDING_SCORE
    padded[mask] = factors
    shared = (padded[..., :SHARED_COUNT] @ SHARED_FACTORS).transpose(0, 2, 1)
    potentials = np.add(shared[:, :, None], padded[..., SHARED_COUNT:].transpose(0, 2, 1)[:, None], order="C")
    potentials += biases[..., None]
    top = potentials.max(axis=(1, 2), initial=0)
    potentials -= top[:, None, None]
    np.exp(np.maximum(potentials, MIN_SCORE, out=potentials), out=potentials)
    begin, inside, end, single = potentials.transpose(1, 0, 2, 3)
    stay = np.exp(np.maximum(-top, MIN_SCORE)) + single.sum(axis=1)

    # Between two tokens the state is either closed, or open within a span of some label.
    step_count, label_count, sentence_count = begin.shape
    closed, closed_after, scales = np.ones((3, step_count + 1, sentence_count), np.float32)
    opened, opened_after = np.zeros((2, step_count + 1, label_count, sentence_count), np.float32)
    for step in range(step_count):
        now_closed = closed[step] * stay[step] + (opened[step] * end[step]).sum(axis=0)
        now_opened = closed[step] * begin[step] + opened[step] * inside[step]
        scale = scales[step] = now_closed + now_opened.sum(axis=0)
        closed[step + 1], opened[step + 1] = now_closed / scale, now_opened / scale
    potentials /= scales[:-1, None, None]
    stay /= scales[:-1]
    closed_after[-1] /= closed[-1]
    for step in reversed(range(step_count)):
        closed_after[step] = closed_after[step + 1] * stay[step] + (opened_after[step + 1] * begin[step]).sum(axis=0)
        opened_after[step] = closed_after[step + 1] * end[step] + opened_after[step + 1] * inside[step]
    begin *= closed[:-1, None] * opened_after[1:]
    inside *= opened[:-1] * opened_after[1:]
    end *= opened[:-1] * closed_after[1:, None]
    single *= (closed[:-1] * closed_after[1:])[:, None]
    return potentials


class _Batch(NamedTuple):
    rows: AttributeRows
    mask: Flags
    gold_cells: tuple[Indices, ...]  # of the marginals


class SpanCrf:
    """Factors are linear in a token's attributes, plus the output of `hidden_size` rectified linear units."""

    def __init__(self, attribute_count: int, label_count: int, hidden_size: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._factor_count = SHARED_COUNT + label_count
        weights = np.zeros((attribute_count, self._factor_count + hidden_size), np.float32)
        weights[:, self._factor_count :] = self._random.uniform(-0.08, 0.08, (attribute_count, hidden_size))
        self._weights = Parameter(weights)
        self._output_weights = Parameter(self._random.normal(0, 0.2, (hidden_size, self._factor_count)))
        self._biases = Parameter(np.full((len(SHARED_FACTORS.T), label_count), -2))

    def fit(
        self,
        matrix: Any,
        bounds: Indices,
        tags: Indices,
        sentences: Indices,
        epochs: int,
        progress: Progress = ignore_progress,
    ) -> None:
        """Train on `sentences` of the binary token by attribute `matrix`. `tags` follow a BIES `Scheme`."""
        batches = [
            _build_batch(matrix, bounds, tags, batch) for batch in group_sentences(bounds, sentences, self._random)
        ]
        schedule = iterate_epochs([batch.rows for batch in batches], epochs, DROPOUT_RATE, self._random)
        for epoch, (rate_factor, batch_indices) in enumerate(schedule):
            progress(epoch / epochs, "Training the taggers")
            for index in batch_indices:
                self._update(batches[index], LEARNING_RATE * rate_factor)

    def predict(self, matrix: Any) -> TagScores:
        return TagScores(self._compute_layers(matrix @ self._weights.values)[1], self._biases.values)

    def _compute_layers(self, sums: Scores) -> tuple[Scores, Scores]:
        hidden = np.maximum(sums[:, self._factor_count :], 0)
        output: Scores = np.matmul(hidden, self._output_weights.values)
        return hidden, sums[:, : self._factor_count] + output

    def _update(self, batch: _Batch, learning_rate: float) -> None:
        matrix, attributes = batch.rows
        hidden, factors = self._compute_layers(matrix @ self._weights.values.take(attributes, axis=0))
        residuals = compute_marginals(factors, self._biases.values, batch.mask)
        residuals[batch.gold_cells] -= 1
        by_part, by_label = (residuals.sum(axis=axis).transpose(0, 2, 1)[batch.mask] for axis in (2, 1))
        by_factor = np.hstack([by_part @ SHARED_FACTORS.T, by_label])
        by_hidden = (by_factor @ self._output_weights.values.T) * (hidden > 0)
        self._biases.update(residuals.sum(axis=(0, 3)), BIAS_LEARNING_RATE)
        self._output_weights.update(hidden.T @ by_factor, OUTPUT_LEARNING_RATE)
        self._weights.update(matrix.T @ np.hstack([by_factor, by_hidden]), learning_rate, attributes)


def _build_batch(matrix: Any, bounds: Indices, tags: Indices, sentences: Indices) -> _Batch:
    tokens, mask = _pad_sentences(bounds, sentences)
    steps, sentence_indices = np.nonzero(mask & (tags.take(tokens, mode="clip") > 0))
    labels, parts = np.divmod(tags[tokens[steps, sentence_indices]] - 1, len(SHARED_FACTORS.T))
    return _Batch(AttributeRows.select(matrix, tokens[mask]), mask, (steps, parts, labels, sentence_indices))


def _pad_sentences(bounds: Indices, sentences: Indices) -> tuple[Indices, Flags]:
    """Return the token indices of `sentences` as step by sentence, and the mask of the cells that are not padding."""
    lengths = bounds[sentences + 1] - bounds[sentences]
    steps = np.arange(lengths.max())[:, None]
    return bounds[sentences] + steps, steps < lengths
