"""Estimates how many errors a layer holds, from a stratified random sample of its passages.

The finder's scores only decide the strata and their sample sizes. The estimate is unbiased whatever those scores are.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import NotEnoughData

CONFIDENCE_LEVEL = 0.9
MAX_STRATUM_COUNT = 4
MIN_STRATUM_SAMPLE_SIZE = 2  # a variance needs two observations
PASSAGES_PER_STRATUM = 10  # a smaller sample gets fewer strata
# The finder misses errors, so this fraction of the mean score is added to every passage's score.
BACKGROUND_RATE = 0.5


class StratifiedSample(FrozenStruct, frozen=True):
    stratum_sizes: tuple[int, ...]  # passages in the population
    passages: tuple[tuple[int, int], ...]  # (passage index, stratum), in random order


class Interval(FrozenStruct, frozen=True):
    """An estimated error count with its confidence interval. `observed` errors were found in the sample."""

    observed: int
    estimate: float
    lower: float
    upper: float


class ErrorEstimate(FrozenStruct, frozen=True):
    total: Interval
    by_label: dict[str, Interval]


def draw_sample(scores: NDArray[np.float64], sample_size: int, rng: np.random.Generator) -> StratifiedSample:
    """Draw `sample_size` passages, or all if there are fewer.

    `scores` holds each passage's expected error count. NaN marks a passage that the finder did not read.
    """
    is_scored = ~np.isnan(scores)
    mean_score = (float(scores[is_scored].mean()) if is_scored.any() else 0) or 1
    # The standard deviation of a Poisson count, to which Neyman allocation is proportional.
    deviations = np.sqrt(np.where(is_scored, scores, mean_score) + BACKGROUND_RATE * mean_score)
    ranked = np.flatnonzero(is_scored)[np.argsort(scores[is_scored], kind="stable")]
    stratum_count = min(MAX_STRATUM_COUNT, max(1, sample_size // PASSAGES_PER_STRATUM))
    thresholds = deviations[ranked].sum() * np.arange(1, stratum_count) / stratum_count
    strata = [*np.split(ranked, np.searchsorted(np.cumsum(deviations[ranked]), thresholds)), np.flatnonzero(~is_scored)]
    strata = [stratum for stratum in strata if len(stratum)]
    stratum_sizes = [len(stratum) for stratum in strata]
    allocation = _allocate_sample([float(deviations[stratum].sum()) for stratum in strata], stratum_sizes, sample_size)
    passages = [
        (int(index), number)
        for number, (stratum, count) in enumerate(zip(strata, allocation, strict=True))
        for index in rng.choice(stratum, count, replace=False)
    ]
    return StratifiedSample(tuple(stratum_sizes), tuple(passages[index] for index in rng.permutation(len(passages))))


def estimate_errors(
    stratum_sizes: Sequence[int], observations: Iterable[tuple[int, Mapping[str, int]]], labels: Iterable[str] = ()
) -> ErrorEstimate:
    """Estimate the errors in all passages. Each observation is a passage's stratum and its error count by label.

    The result also covers the `labels` that no observation mentions.
    """
    by_stratum: dict[int, list[Counter[str]]] = defaultdict(list)
    all_labels = dict.fromkeys(labels)
    for stratum, counts in observations:
        by_stratum[stratum].append(Counter(counts))
        all_labels.update(dict.fromkeys(counts))
    if missing := [stratum for stratum in range(len(stratum_sizes)) if stratum not in by_stratum]:
        raise NotEnoughData(f"Stratum {missing[0]} of the sample has no checked passage.")
    samples = [by_stratum[stratum] for stratum in range(len(stratum_sizes))]
    return ErrorEstimate(
        total=_compute_interval(stratum_sizes, [[counts.total() for counts in sample] for sample in samples]),
        by_label={
            label: _compute_interval(stratum_sizes, [[counts[label] for counts in sample] for sample in samples])
            for label in all_labels
        },
    )


def _allocate_sample(weights: Sequence[float], stratum_sizes: Sequence[int], sample_size: int) -> list[int]:
    """Return the exact integer Neyman allocation: each next passage goes where it reduces the variance most."""
    allocation = [min(MIN_STRATUM_SAMPLE_SIZE, size) for size in stratum_sizes]
    priorities = (
        (weights[stratum] / math.sqrt(count * (count + 1)), stratum)
        for stratum, size in enumerate(stratum_sizes)
        for count in range(allocation[stratum], min(size, sample_size))
    )
    for _, stratum in heapq.nlargest(sample_size - sum(allocation), priorities):
        allocation[stratum] += 1
    return allocation


def _compute_interval(stratum_sizes: Sequence[int], samples: Sequence[Sequence[int]]) -> Interval:
    """Return the observed count plus a gamma interval for the unsampled passages.

    A normal interval would have zero width for a label with no observed error. The upper limit of this one allows
    for one more error of the highest sampling weight.
    """
    observed, mean, variance, max_weight = 0, 0.0, 0.0, 0.0
    for size, sample in zip(stratum_sizes, samples, strict=True):
        weight = size / len(sample) - 1  # unsampled passages for each sampled one
        squares = len(sample) * float(np.var(sample, ddof=1)) if len(sample) > 1 else float(sample[0] ** 2)
        observed += sum(sample)
        mean += weight * sum(sample)
        variance += weight * (weight + 1) * max(squares, sum(sample))  # at least the Poisson variance
        max_weight = max(max_weight, weight)
    tail = (1 - CONFIDENCE_LEVEL) / 2
    lower = _compute_gamma_quantile(tail, mean, variance)
    upper = _compute_gamma_quantile(1 - tail, mean + max_weight, variance + max_weight * (max_weight + 1))
    return Interval(observed, observed + mean, observed + lower, observed + upper)


def _compute_gamma_quantile(probability: float, mean: float, variance: float) -> float:
    from scipy.special import gammaincinv

    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean if mean else 0.0
