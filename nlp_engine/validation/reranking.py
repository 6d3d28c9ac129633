"""Recalibrates and re-ranks findings from the reviewer's decisions, without retraining.

A logistic regression on the decisions adjusts the log-odds of each score. It has an intercept and a slope for each task
(Platt scaling), and an offset for each kind, label, pattern and note. Every coefficient has a zero-mean Gaussian prior,
so a value with no decisions changes nothing.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

# The prior variance of the offset for each of `_get_categories`. Findings of one pattern mostly get the same verdict.
OFFSET_VARIANCES = (0.3, 0.3, 0.3, 6.0, 0.3)
TASK_COLUMN, PATTERN_COLUMN = 0, 3
SLOPE_VARIANCE = 0.05
MIN_SLOPE_CHANGE = -0.8  # keeps the calibration curve increasing
# Reviewers decide high scores first, so the slope is not extrapolated below these log-odds.
SLOPE_ORIGIN = math.log(0.1 / 0.9)
MAX_SCORE = 0.99  # scores are clipped, so that decisions can move every one
ITERATION_COUNT = 25

Floats = NDArray[np.float64]


class Scored(Protocol):
    """The fields of a finding that recalibration reads. `score` is the one that validation gave."""

    @property
    def score(self) -> float: ...
    @property
    def task(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def pattern(self) -> str: ...
    @property
    def note(self) -> Hashable: ...


class CategoricalColumn(NamedTuple):
    """A dictionary-encoded column: `codes` has one entry for each row."""

    code_by_value: dict[Hashable, int]
    codes: NDArray[np.int32]

    @classmethod
    def encode(cls, values: Iterable[Hashable]) -> CategoricalColumn:
        code_by_value: dict[Hashable, int] = {}
        codes = np.fromiter((code_by_value.setdefault(value, len(code_by_value)) for value in values), np.int32)
        return cls(code_by_value, codes)

    def look_up(self, coefficients: dict[Hashable, float]) -> Floats:
        """Return each row's entry in `coefficients`, or zero."""
        by_code = np.zeros(len(self.code_by_value))
        for value, coefficient in coefficients.items():
            if (code := self.code_by_value.get(value)) is not None:
                by_code[code] = coefficient
        return by_code[self.codes]


class FindingFeatures:
    """The scores and categories of `findings` as arrays, which can be rescored many times."""

    def __init__(self, findings: Sequence[Scored]) -> None:
        self.scores = np.array([finding.score for finding in findings], np.float64)
        rows = [_get_categories(finding) for finding in findings]
        self.columns = [CategoricalColumn.encode(row[index] for row in rows) for index in range(len(OFFSET_VARIANCES))]
        clipped = np.clip(self.scores, 1 - MAX_SCORE, MAX_SCORE)
        self.log_odds = np.log(clipped / (1 - clipped))
        self.slope_inputs = np.maximum(self.log_odds - SLOPE_ORIGIN, 0)


class _Term:
    """One coefficient for each value of `column`, multiplied by `inputs`."""

    def __init__(self, column: CategoricalColumn, inputs: Floats, variance: float, minimum: float = -math.inf) -> None:
        self._column, self._inputs, self._variance, self._minimum = column, inputs, variance, minimum
        self._coefficients = np.zeros(len(column.code_by_value))

    def update(self, log_odds: Floats, accepted: Floats, weights: Floats) -> Floats:
        """Take one bounded Newton step on the log posterior, and return the change in `log_odds`."""
        codes, inputs, probabilities = self._column.codes, self._inputs, 1 / (1 + np.exp(-log_odds))
        gradient = (
            np.bincount(codes, weights * inputs * (accepted - probabilities)) - self._coefficients / self._variance
        )
        curvature = np.bincount(codes, weights * inputs**2 * probabilities * (1 - probabilities)) + 1 / self._variance
        max_step = 1 / max(inputs.max(), 1)
        step = np.maximum(np.clip(gradient / curvature, -max_step, max_step), self._minimum - self._coefficients)
        self._coefficients += step
        return np.asarray(step[codes] * inputs)

    def get_coefficients(self) -> dict[Hashable, float]:
        return dict(zip(self._column.code_by_value, self._coefficients.tolist(), strict=True))


class Recalibration:
    """The regression fitted to `decisions`: findings, each with whether it was accepted."""

    def __init__(self, decisions: Iterable[tuple[Scored, bool]]) -> None:
        decisions = list(decisions)
        features = FindingFeatures([finding for finding, _ in decisions])
        accepted = np.array([is_accepted for _, is_accepted in decisions], np.float64)
        # The findings of a pattern are not independent observations, and are often decided in bulk.
        patterns = features.columns[PATTERN_COLUMN].codes
        pattern_sizes = np.bincount(patterns)[patterns]
        offsets = [
            _Term(column, np.ones(len(decisions)), variance)
            for column, variance in zip(features.columns, OFFSET_VARIANCES, strict=True)
        ]
        slopes = _Term(features.columns[TASK_COLUMN], features.slope_inputs, SLOPE_VARIANCE, MIN_SLOPE_CHANGE)
        log_odds = features.log_odds.copy()
        # In a joint fit, the offsets of decided patterns would absorb the miscalibration and leave it in new ones.
        for terms, weights in (
            ([*offsets[:PATTERN_COLUMN], slopes], 1 / pattern_sizes),
            (offsets[PATTERN_COLUMN:], 1 / np.sqrt(pattern_sizes)),
        ):
            for _ in range(ITERATION_COUNT if decisions else 0):
                for term in terms:
                    log_odds += term.update(log_odds, accepted, weights)
        self._offsets, self._slopes = [term.get_coefficients() for term in offsets], slopes.get_coefficients()

    def predict(self, features: FindingFeatures) -> Floats:
        change = features.columns[TASK_COLUMN].look_up(self._slopes) * features.slope_inputs
        for column, offsets in zip(features.columns, self._offsets, strict=True):
            change += column.look_up(offsets)
        scores = np.minimum(features.scores, MAX_SCORE)
        weighted = scores * np.exp(change)
        return np.where(change == 0, features.scores, weighted / (weighted + 1 - scores))


def rescore(findings: Sequence[Scored], decisions: Iterable[tuple[Scored, bool]]) -> list[float]:
    """Return new scores for `findings`, given earlier findings and whether each was accepted."""
    return Recalibration(decisions).predict(FindingFeatures(findings)).tolist()


def _get_categories(finding: Scored) -> tuple[Hashable, ...]:
    task, kind = finding.task, finding.kind
    return task, (task, kind), (task, kind, finding.label), finding.pattern, finding.note
