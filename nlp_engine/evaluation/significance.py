"""Significance tests and confidence intervals. Only the t-test imports `scipy.stats`, which takes over a second."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import NotEnoughData

MIN_DEVIATION = 1e-12
Z_95 = NormalDist().inv_cdf(0.975)


class TTest(FrozenStruct, frozen=True):
    """The result of a t-test. `t` and `p` are None if all runs gave the same score."""

    runs: int
    mean: float
    deviation: float
    baseline: float
    t: float | None
    p: float | None


def run_t_test(scores: Sequence[float], baseline: float) -> TTest:
    """Test `scores` against `baseline` with Student's two-sided test. For paired runs, test differences against 0."""
    from scipy.stats import ttest_1samp

    if len(scores) < 2:
        raise NotEnoughData("A t-test needs at least two runs.")
    mean, deviation = fmean(scores), stdev(scores)
    if deviation < MIN_DEVIATION:
        return TTest(len(scores), mean, 0.0, baseline, None, None)
    result = ttest_1samp(scores, baseline)
    return TTest(len(scores), mean, deviation, baseline, float(result.statistic), float(result.pvalue))


def compute_wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return the 95% Wilson interval of `successes / trials`, which holds for small counts and near 0 or 1."""
    center, scale = successes + Z_95**2 / 2, trials + Z_95**2
    margin = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    return (center - margin) / scale if successes else 0.0, (center + margin) / scale if successes < trials else 1.0
