"""Confidence intervals for precision, recall and F1 that treat notes, not spans, as the sampled units.

Each score is a ratio of sums over notes. Its cluster variance gives an effective number of spans, and the interval is
Wilson's for that number, adjusted for few notes as by Korn and Graubard (1998). The sums add up across groups of notes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from math import sqrt
from statistics import NormalDist

from nlp_engine.document import FrozenStruct, Task
from nlp_engine.evaluation.matching import EXACT, Cell

UPPER_QUANTILE = 0.975
ALL_CLASSES = ""

Interval = tuple[float, float]
# Sums over notes, by task, class and term. A term is "n", one of "t", "p" and "m" (true positives, false positives and
# misses), or two of those letters for their product.
Moments = Counter[tuple[Task, str, str]]


class ScoreIntervals(FrozenStruct, frozen=True):
    """95% intervals. One is absent if its score is undefined, or rests on fewer than two notes."""

    precision: Interval | None = None
    recall: Interval | None = None
    f1: Interval | None = None
    by_class: dict[str, ScoreIntervals] = {}


def count_note_moments(counts: Mapping[Cell, int]) -> Moments:
    """Return the terms that one note's exact-match `counts` add to the sums."""
    outcomes: dict[tuple[Task, str], Counter[str]] = defaultdict(Counter)
    for (task, measure, gold, predicted), count in counts.items():
        if measure == EXACT and task != "labels":
            for name, term in [(gold, "t")] if gold == predicted else [(predicted, "p"), (gold, "m")]:
                if name:
                    outcomes[task, name][term] += count
                    outcomes[task, ALL_CLASSES][term] += count
    moments: Moments = Counter()
    for (task, name), terms in outcomes.items():
        moments[task, name, "n"] = 1
        for term, count in terms.items():
            moments[task, name, term] = count
        for left, right in product(terms, repeat=2):
            moments[task, name, left + right] = terms[left] * terms[right]
    return moments


def compute_intervals(moments: Iterable[tuple[tuple[Task, str, str], int]]) -> dict[Task, ScoreIntervals]:
    """Return the intervals of each task from the items of any number of `Moments`."""
    sums: dict[Task, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for (task, name, term), value in moments:
        sums[task][name][term] += value
    intervals = {}
    for task, classes in sums.items():
        by_class = {name: _compute_class_intervals(terms, {}) for name, terms in sorted(classes.items()) if name}
        if classes[ALL_CLASSES]["n"] > 1:
            intervals[task] = _compute_class_intervals(classes[ALL_CLASSES], by_class)
    return intervals


def _compute_class_intervals(sums: Counter[str], by_class: dict[str, ScoreIntervals]) -> ScoreIntervals:
    jaccard = _compute_ratio_interval(sums, "tpm")  # F1 is an increasing function of the Jaccard index
    f1 = (2 * jaccard[0] / (1 + jaccard[0]), 2 * jaccard[1] / (1 + jaccard[1])) if jaccard else None
    return ScoreIntervals(_compute_ratio_interval(sums, "tp"), _compute_ratio_interval(sums, "tm"), f1, by_class)


def _compute_ratio_interval(sums: Counter[str], terms: str) -> Interval | None:
    """Return the interval of the true positives divided by the total of `terms`."""
    from scipy.special import stdtrit

    note_count, total = sums["n"], sum(sums[term] for term in terms)
    if note_count < 2 or not total:
        return None
    ratio = sums["t"] / total
    squared_totals = sum(sums[left + right] for left, right in product(terms, repeat=2))
    squared_residuals = sums["tt"] - 2 * ratio * sum(sums[f"t{term}"] for term in terms) + ratio**2 * squared_totals
    variance = note_count / (note_count - 1) * squared_residuals / total**2
    size = min(total, ratio * (1 - ratio) / variance) if variance > 0 else total
    normal_quantile = NormalDist().inv_cdf(UPPER_QUANTILE)
    size *= (normal_quantile / float(stdtrit(note_count - 1, UPPER_QUANTILE))) ** 2
    weight = normal_quantile**2 / size
    center, margin = ratio + weight / 2, sqrt(weight * ratio * (1 - ratio) + weight**2 / 4)
    return max(min((center - margin) / (1 + weight), ratio), 0.0), min(
        max((center + margin) / (1 + weight), ratio), 1.0
    )
