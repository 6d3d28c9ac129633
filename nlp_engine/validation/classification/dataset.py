"""Classification items with gold values, and their out-of-fold scores."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlp_engine.ml.linear import Row, build_design_matrix
from nlp_engine.text.tokens import Flags, Indices
from nlp_engine.validation.finding import Finding

FOLDS = 3  # steps of a full run after the first pass
UNKNOWN = -1
DEFAULT_ERROR_RATE = 0.015
MAX_ITEMS_FOR_SUBFOLDS, SUBFOLD_COUNT = 10_000, 4
Scores = NDArray[np.float32]  # item by value


@dataclass(eq=False)
class ClassificationDataset:
    """Items of one task. `gold`, `layers` and `rules` hold indices into `values`, or UNKNOWN."""

    values: list[str]
    gold: Indices
    features: Any  # a SciPy sparse matrix, item by feature
    c: float  # how closely the SVM fits
    layers: dict[str, Indices]
    rules: Indices | None = None
    peer_groups: Sequence[Indices] = ()  # ways to group the items such that those of a group tend to share a value
    allowed: Flags | None = None  # item by value
    error_rates: float | tuple[float, ...] = DEFAULT_ERROR_RATE  # from each true value to any other

    def predict_out_of_fold(self, fold: int | None) -> Scores:
        """Return out-of-fold scores for all items, or for those of `fold` and 0 for the rest.

        Items are partitioned singly, so the model does see the rest of their note, which is often decisive. In a small
        dataset, each fold is divided further.
        """
        use_subfolds = fold is not None and (self.gold != UNKNOWN).sum() <= MAX_ITEMS_FOR_SUBFOLDS
        partition_count = FOLDS * (SUBFOLD_COUNT if use_subfolds else 1)
        partitions = np.random.default_rng(int(fold is None)).permutation(len(self.gold)) % partition_count
        scores = np.zeros((len(self.gold), len(self.values)), np.float32)
        for partition in range(partition_count) if fold is None else range(fold, partition_count, FOLDS):
            is_held_out = partitions == partition
            scores[is_held_out] = self._compute_margins(~is_held_out & (self.gold != UNKNOWN), is_held_out)
        return scores

    def _compute_margins(self, is_training: Flags, is_held_out: Flags) -> Scores:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        margins = np.full((is_held_out.sum(), len(self.values)), -1, np.float32)
        seen_values = np.unique(self.gold[is_training])
        if len(seen_values) < 2 or not is_held_out.any() or not self.features.shape[1]:
            margins[:, seen_values] = 1
            return margins
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LinearSVC(C=self.c, dual=True, tol=0.1, max_iter=100, random_state=0)
            model.fit(self.features[is_training], self.gold[is_training])
        decision_values = model.decision_function(self.features[is_held_out])
        margins[:, seen_values] = (
            np.column_stack([-decision_values, decision_values]) if len(seen_values) == 2 else decision_values
        )
        return margins


class ErrorEstimates(NamedTuple):
    error_probabilities: NDArray[np.float64]  # that each item's gold is wrong
    best_alternatives: Indices  # its likeliest other value


class TaskValidator(NamedTuple):
    """The datasets of one task, and the function that turns their error estimates into findings."""

    datasets: list[ClassificationDataset]
    build_findings: Callable[[list[ErrorEstimates]], Iterable[Finding]]


def build_tfidf_matrix(rows: Sequence[Row]) -> Any:
    """Return `rows` as a TF-IDF matrix, so that a long text weighs no more than a short one."""
    from sklearn.feature_extraction.text import TfidfTransformer

    matrix = build_design_matrix(rows, 2)
    return TfidfTransformer().fit_transform(matrix) if matrix.nnz else matrix


def encode_groups(keys: Iterable[Hashable]) -> Indices:
    indices: dict[Hashable, int] = {}
    return np.array([indices.setdefault(key, len(indices)) for key in keys], np.intp)


def encode_values(answers: Iterable[str | None], values: Sequence[str]) -> Indices:
    indices: dict[str | None, int] = {value: index for index, value in enumerate(values)}
    return np.array([indices.get(answer, UNKNOWN) for answer in answers], np.intp)
