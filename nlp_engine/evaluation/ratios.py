"""Precision, recall and F1."""

from typing import Any


def compute_f_scores(tp: int, fp: int, fn: int) -> dict[str, Any]:
    """Return precision, recall and F1, with the counts `tp`, `fp` and `fn`. A zero denominator gives 0."""
    ratios = {"precision": (tp, tp + fp), "recall": (tp, tp + fn), "f1": (2 * tp, 2 * tp + fp + fn)}
    scores = {
        name: numerator / denominator if denominator else 0.0 for name, (numerator, denominator) in ratios.items()
    }
    return scores | {"tp": tp, "fp": fp, "fn": fn, "support": tp + fn}
