"""Inference in a linear-chain CRF over many sentences at once: Viterbi decoding, marginals and log-likelihoods."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlp_engine.ml.blas import use_one_blas_thread
from nlp_engine.ml.crf.features import compute_sentence_positions
from nlp_engine.text.tokens import Indices

Scores = NDArray[np.float32]

MIN_EMISSION = -40.0  # relative to a token's best tag; prevents underflow in single precision
MAX_LOG_DRIFT = 30.0  # how far the messages may grow or shrink between two normalizations
MAX_UNTHREADED_CELLS = 20_000  # tokens times tags; BLAS starts no threads for a smaller lattice
MIN_MESSAGE = np.finfo(np.float32).tiny


class _StepOrder(NamedTuple):
    """Tokens reordered as every sentence's first, then every second, and so on, with the longest sentences first."""

    positions: Indices  # of each token in that order
    reverse_positions: Indices  # the same, with every sentence reversed
    links: list[tuple[slice, slice]]  # the tokens of one step that have a next token, and those next tokens


class _Messages(NamedTuple):
    """Forward and backward messages by row and tag. Each row has an arbitrary scale."""

    incoming: Scores  # from the neighbouring token
    outgoing: Scores  # `incoming` times the token's exp(emissions)
    forward_rows: Indices  # by token
    backward_rows: Indices


@dataclass(frozen=True, eq=False)
class Lattice:
    """Emission and transition scores. Tokens are numbered across sentences, and tags by their index in the model."""

    emissions: Scores  # token by tag
    transitions: Scores  # from by to
    sentence_offsets: Indices

    def decode_viterbi(self) -> Indices:
        """Return the most probable tag sequence of every sentence."""
        steps = self._steps
        scores = np.empty(self.emissions.T.shape, np.float32)
        scores[:, steps.positions] = self.emissions.T
        for previous, current in steps.links:
            best_scores = scores[0, previous] + self.transitions[0, :, None]
            for tag in range(1, len(scores)):
                np.maximum(best_scores, scores[tag, previous] + self.transitions[tag, :, None], out=best_scores)
            scores[:, current] += best_scores
        tags = scores.argmax(axis=0)
        for previous, current in reversed(steps.links):
            tags[previous] = (scores[:, previous] + self.transitions[:, tags[current]]).argmax(axis=0)
        return tags[steps.positions]

    @cached_property
    def marginals(self) -> Scores:
        """The probability of each tag at each token."""
        with use_one_blas_thread() if self.emissions.size > MAX_UNTHREADED_CELLS else nullcontext():
            incoming, outgoing, forward_rows, backward_rows = self._messages
            marginals = outgoing.take(forward_rows, axis=0)
            marginals *= incoming.take(backward_rows, axis=0)
            marginals /= marginals @ np.ones(self.transitions.shape, np.float32)  # faster than `sum` on short rows
        return marginals

    def compute_transition_probabilities(self, tokens: Indices, tags: Indices, next_tags: Indices) -> Scores:
        """Return P(the next token has `next_tags` | `tokens` have `tags`), which is 0 where a sentence ends."""
        incoming, outgoing, _, backward_rows = self._messages
        next_messages = outgoing[self._next_rows[tokens], next_tags]
        return self._transition_weights[tags, next_tags] * next_messages / incoming[backward_rows[tokens], tags]

    def compute_expected_transitions(self) -> Scores:
        """Return the expected number of each transition, from by to, over all sentences."""
        incoming, outgoing, forward_rows, backward_rows = self._messages
        forward = outgoing.take(forward_rows, axis=0)
        forward /= np.einsum("ij,ij->i", forward, incoming.take(backward_rows, axis=0))[:, None]
        return (forward.T @ outgoing.take(self._next_rows, axis=0)) * self._transition_weights

    def compute_log_probabilities(self, tags: Indices) -> NDArray[np.float64]:
        """Return the natural logarithm of the probability of `tags`, for each sentence."""
        probabilities, starts = np.empty(len(tags)), self.sentence_offsets[:-1]
        probabilities[1:] = self.compute_transition_probabilities(np.arange(len(tags) - 1), tags[:-1], tags[1:])
        probabilities[starts] = self.marginals[starts, tags[starts]]
        return np.add.reduceat(np.log(probabilities.clip(MIN_MESSAGE, 1)), starts)

    @cached_property
    def _next_rows(self) -> Indices:
        """The row of the backward message of each token's successor. At the end of a sentence, it is a row of zeros."""
        rows = np.empty(len(self.emissions), np.intp)
        rows[:-1] = self._messages.backward_rows[1:]
        rows[self.sentence_offsets[1:] - 1] = -1
        return rows

    @cached_property
    def _transition_weights(self) -> Scores:
        return np.exp(self.transitions)

    @cached_property
    def _steps(self) -> _StepOrder:
        lengths = self.sentence_offsets[1:] - self.sentence_offsets[:-1]
        ranks = (-lengths).argsort(kind="stable").argsort().repeat(lengths)
        steps, reverse_steps = compute_sentence_positions(self.sentence_offsets)
        counts = np.bincount(steps).tolist()  # of the sentences that reach each step
        starts = list(accumulate(counts, initial=0))
        links = [
            (slice(previous, previous + count), slice(current, current + count))
            for previous, current, count in zip(starts, starts[1:], counts[1:], strict=False)
        ]
        step_starts = np.array(starts)
        return _StepOrder(step_starts.take(steps) + ranks, step_starts.take(reverse_steps) + ranks, links)

    @cached_property
    def _messages(self) -> _Messages:
        """Run the forward and backward passes side by side, as one recursion with a block-diagonal matrix."""
        steps, (token_count, tag_count) = self._steps, self.emissions.shape
        potentials = np.array(self.emissions.T, order="C")  # reductions over short rows are slow
        potentials -= potentials.max(axis=0)
        np.exp(np.maximum(potentials, MIN_EMISSION, out=potentials), out=potentials)
        forward_rows, backward_rows = 2 * steps.positions, 2 * steps.reverse_positions + 1
        tokens = np.zeros(2 * token_count + 2, np.intp)  # with a last pair of rows, for zeros
        tokens[forward_rows] = tokens[backward_rows] = np.arange(token_count)
        outgoing = np.ascontiguousarray(potentials.T).take(tokens if token_count else tokens[:0], axis=0)
        outgoing[-2:] = 0
        incoming = np.ones(outgoing.shape, np.float32)

        weights, totals = np.zeros((2, 2 * tag_count, 2 * tag_count), np.float32)
        weights[:tag_count, :tag_count] = self._transition_weights
        weights[tag_count:, tag_count:] = self._transition_weights.T
        totals[:tag_count, :tag_count] = totals[tag_count:, tag_count:] = 1
        interval = max(1, int(MAX_LOG_DRIFT / (abs(self.transitions).max() + math.log(tag_count + 1))))
        incoming_pairs, outgoing_pairs = incoming.reshape(-1, 2 * tag_count), outgoing.reshape(-1, 2 * tag_count)
        for step, (previous, current) in enumerate(steps.links, 1):
            messages = outgoing_pairs[current]
            messages *= outgoing_pairs[previous].dot(weights, incoming_pairs[current])
            if step % interval == 0:
                messages /= messages.dot(totals)
        return _Messages(incoming, outgoing, forward_rows, backward_rows)
