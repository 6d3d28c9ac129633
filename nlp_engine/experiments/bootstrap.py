"""A paired bootstrap interval for the difference in F1 between two systems, resampling the notes that both scored."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import NotEnoughData
from nlp_engine.experiments.trials import MatchCounts

RESAMPLE_COUNT = 2000


class Difference(FrozenStruct, frozen=True, omit_defaults=False):
    """The F1 of `second` minus that of `first`, with its 95% interval and a two-sided p-value."""

    notes: int
    first: float
    second: float
    difference: float
    low: float
    high: float
    p: float


def compute_paired_bootstrap(
    first: Mapping[str, MatchCounts], second: Mapping[str, MatchCounts], seed: int = 0
) -> Difference:
    """Compare two systems on the notes that are in both `first` and `second`, which hold counts by note name."""
    names = sorted(first.keys() & second.keys())
    if len(names) < 2:
        raise NotEnoughData("These two were not scored on the same notes, so they cannot be paired.")
    # Notes with equal counts are interchangeable, so it is enough to sample how often each distinct row is drawn.
    rows, frequencies = np.unique([(*first[name], *second[name]) for name in names], axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(names), frequencies / len(names), RESAMPLE_COUNT)
    resampled_f1 = _compute_f1((draws @ rows).reshape(-1, 2, 3))
    differences = resampled_f1[:, 1] - resampled_f1[:, 0]
    first_f1, second_f1 = _compute_f1((frequencies @ rows).reshape(2, 3)).tolist()
    low, high = np.quantile(differences, [0.025, 0.975]).tolist()
    tail_count = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    p_value = min(1.0, 2 * (tail_count + 1) / (RESAMPLE_COUNT + 1))
    return Difference(len(names), first_f1, second_f1, second_f1 - first_f1, low, high, p_value)


def _compute_f1(counts: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return the F1 of `counts`, whose last axis holds true positives, false positives and false negatives."""
    return 2 * counts[..., 0] / np.maximum(counts.sum(axis=-1) + counts[..., 0], 1)
