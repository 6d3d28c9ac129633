"""Measures review progress: the expected errors in the list, the acceptance rate, and recall on injected errors."""

from itertools import accumulate
from random import Random
from typing import Any

import msgspec
import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.review.corrected_copies import get_reviewed_layer_name
from annotations.review.decisions import get_active_decisions
from annotations.review.listings import MIN_LIKELY_SCORE
from annotations.review.models import Verdict
from annotations.review.studies import build_study, load_done_documents
from nlp_engine.errors import NotEnoughData
from nlp_engine.progress import Progress, scale_progress

MIN_WINDOW_SIZE = 20
CURVE_POINT_COUNT = 200
MAX_INJECTION_NOTES = 2000


class AcceptanceRate(msgspec.Struct):
    """The acceptance rate of the findings. A pattern counts as one decision.

    Each point of `curve` is (decisions made, fraction accepted among the last `window`).
    """

    looks: int
    accepted: int
    window: int
    curve: list[tuple[int, float]]


class StoppingAdvice(msgspec.Struct):
    """The first `likely_count` findings score at least `min_score`. Error counts are sums of recalibrated scores."""

    min_score: float
    likely_count: int
    likely_errors: float
    remaining_errors: float


def compute_stopping_advice(scores: NDArray[np.float64]) -> StoppingAdvice:
    """Return the expected errors above and below `MIN_LIKELY_SCORE`, given the open findings' `scores`."""
    is_likely = scores >= MIN_LIKELY_SCORE
    likely_errors, remaining_errors = float(scores[is_likely].sum()), float(scores[~is_likely].sum())
    return StoppingAdvice(MIN_LIKELY_SCORE, int(is_likely.sum()), likely_errors, remaining_errors)


def compute_acceptance_rate(access: Access, layer_name: str) -> AcceptanceRate:
    """Return the moving acceptance rate of the decisions on the findings of layer `layer_name`."""
    layer = access.get_layer(get_reviewed_layer_name(access, layer_name))
    decisions = get_active_decisions().filter(layer=layer, against="", on_findings=True)
    verdicts = decisions.order_by("pk").values_list("verdict", flat=True)
    accepted_totals = [0, *accumulate(int(verdict == Verdict.ACCEPTED) for verdict in verdicts)]
    decision_count = len(accepted_totals) - 1
    window = max(MIN_WINDOW_SIZE, min(decision_count // 10, 5 * MIN_WINDOW_SIZE))
    curve = [
        (count, (accepted_totals[count] - accepted_totals[max(count - window, 0)]) / min(count, window))
        for count in _downsample_range(decision_count)
    ]
    return AcceptanceRate(decision_count, accepted_totals[-1], window, curve)


def measure_error_detection(access: Access, seed: int, progress: Progress) -> dict[str, Any]:
    """Inject errors into an in-memory copy of the gold with `seed`, and score validation's first list on them."""
    from nlp_engine.validation import error_injection, steps

    progress(0, "Planting errors in a copy")
    notes = list(load_done_documents(access, access.get_layer(GOLD)).values())
    if len(notes) > MAX_INJECTION_NOTES:
        notes = Random(seed).sample(notes, MAX_INJECTION_NOTES)
    corrupted_notes, injected_errors = error_injection.inject_errors(notes, access.project.schema, seed=seed)
    if not injected_errors:
        raise NotEnoughData("There are too few annotations to plant errors among. A drill needs about a hundred.")
    study = build_study(access.project, corrupted_notes, {})
    first_result = steps.first_pass(study, scale_progress(progress, 0.05, 0.8))
    findings = steps.combine(study, first_result, (), scale_progress(progress, 0.8, 1))
    score = error_injection.score_findings(findings, injected_errors)
    early_ranks = [rank for rank in score.ranks if rank <= 5 * score.planted]
    curve = [(early_ranks[count - 1], count / score.planted) for count in _downsample_range(len(early_ranks))]
    result = {name: value for name, value in msgspec.to_builtins(score).items() if name != "ranks"}
    return result | {"curve": curve, "notes": len(notes), "at": timezone.now()}


def _downsample_range(count: int) -> list[int]:
    """Return about `CURVE_POINT_COUNT` evenly spaced integers from 1 to `count`, including `count`."""
    return sorted(range(count, 0, -max(1, count // CURVE_POINT_COUNT)))
