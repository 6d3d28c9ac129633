"""Pools the trials of a candidate into its result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from nlp_engine.document import FrozenStruct
from nlp_engine.evaluation import scores_of
from nlp_engine.evaluation.scores import Counts
from nlp_engine.experiments.design import Candidate
from nlp_engine.experiments.trials import Costs, MatchCounts, Trial
from nlp_engine.schema import Schema

Scores = dict[str, dict[str, Any]]


class Result(FrozenStruct, frozen=True, omit_defaults=False):
    """The scores of a candidate. `test`, `trained_on` and `costs` describe the model trained on all the notes."""

    candidate: Candidate
    scores: Scores
    test: Scores
    trained_on: int
    costs: Costs

    def get_f1(self, score_key: str, *, on_test: bool = False) -> float:
        """Return the F1 under `score_key`, or else the first one. It is cross-validated unless `on_test` is set."""
        scores = self.test if on_test else self.scores
        return (scores.get(score_key) or next(iter(scores.values()), {"f1": 0.0}))["f1"]


def pool_trials(candidate: Candidate, fold_trials: Sequence[Trial], final_trial: Trial, schema: Schema) -> Result:
    """Score the summed counts of `fold_trials`, and those of `final_trial`, which was trained on all the notes."""
    counts: Counts = Counter()
    for trial in fold_trials:
        counts.update(trial.counts)
    assert final_trial.costs
    test_scores = scores_of(final_trial.counts, schema)
    return Result(candidate, scores_of(counts, schema), test_scores, final_trial.trained_on, final_trial.costs)


def merge_note_counts(trials: Sequence[Trial]) -> dict[str, dict[str, MatchCounts]]:
    """Return the counts of all `trials` by task and note name."""
    merged: dict[str, dict[str, MatchCounts]] = {}
    for trial in trials:
        for task, counts_by_note in trial.notes.items():
            merged.setdefault(task, {}).update(counts_by_note)
    return merged


def find_pareto_front(points: Mapping[int, tuple[float, float]]) -> list[int]:
    """Return the keys of the (cost, score) `points` that no other point dominates, by ascending cost."""
    front: list[int] = []
    for key in sorted(points, key=lambda key: (points[key][0], -points[key][1])):
        if not front or points[key][1] > points[front[-1]][1]:
            front.append(key)
    return front
