"""A sparse linear classifier (SVM or logistic regression) that predicts with NumPy and is stored without pickle."""

import warnings
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from nlp_engine.errors import NotEnoughData

Learner = Literal["svm", "logistic"]
Row = Sequence[str]  # the features that an item has; one listed twice counts twice
FeatureGroup = tuple[str, Sequence[Collection[str]]]  # a prefix of feature names, and each item's endings for it

# An SVM has no probabilities of its own. At this scale an item on the margin is about 98% sure.
MARGIN_SCALE = 2.0


@dataclass(frozen=True, eq=False)
class LinearModel:
    classes: list[str]
    features: list[str]
    weights: NDArray[np.float32]  # a row per feature and a column per class, in log-odds
    bias: NDArray[np.float32]

    @classmethod
    def train(
        cls,
        rows: Sequence[Row],
        targets: Sequence[str],
        *,
        learner: Learner = "svm",
        c: float = 1.0,
        min_count: int = 1,
        balanced: bool = False,
        seed: int = 0,
    ) -> Self:
        """Train on the features that occur `min_count` times. With one class or no features, fit only the prior."""
        if not rows:
            raise NotEnoughData("There are no examples to learn from.")
        classes, class_counts = np.unique(targets, return_counts=True)
        features = _select_frequent_features(rows, min_count)
        prior = np.log(class_counts / len(rows), dtype=np.float32)
        prior_model = cls(classes.tolist(), features, np.zeros((len(features), len(classes)), np.float32), prior)
        if len(classes) == 1 or not features:
            return prior_model
        weights, bias = _fit_weights(prior_model.build_matrix(rows), targets, learner, c, balanced, seed)
        used_features = np.flatnonzero(weights.any(axis=1))
        return cls(prior_model.classes, [features[index] for index in used_features], weights[used_features], bias)

    @property
    def weight_count(self) -> int:
        """The number of nonzero weights."""
        return int(np.count_nonzero(self.weights))

    def build_matrix(self, rows: Sequence[Row]) -> Any:
        """Return `rows` as a SciPy CSR matrix, with a column for each of the model's features."""
        from scipy.sparse import csr_matrix

        columns, row_indices = self._find_columns([("", rows)], len(rows))
        row_offsets = row_indices.searchsorted(np.arange(len(rows) + 1))
        matrix = csr_matrix((np.ones(len(columns)), columns, row_offsets), shape=(len(rows), len(self.features)))
        matrix.sum_duplicates()
        return matrix

    def compute_scores(self, rows: Sequence[Row]) -> NDArray[np.float64]:
        """Return unnormalized log-probabilities, with a row per item and a column per class."""
        return self.compute_group_scores([("", rows)], len(rows))

    def compute_group_scores(self, groups: Iterable[FeatureGroup], row_count: int) -> NDArray[np.float64]:
        """Return `compute_scores` of the rows that `groups` make, without joining each prefix to its endings."""
        columns, row_indices = self._find_columns(groups, row_count)
        sums = [np.bincount(row_indices, weights[columns], row_count) for weights in self.weights.T]
        return np.array(sums, np.float64).T + self.bias

    def compute_probabilities(self, rows: Sequence[Row]) -> NDArray[np.float64]:
        return softmax(self.compute_scores(rows))

    def predict(self, rows: Sequence[Row]) -> list[str]:
        return [self.classes[class_index] for class_index in self.compute_scores(rows).argmax(axis=1)]

    def get_top_features(self, row: Iterable[str], target: str, count: int = 3) -> list[str]:
        """Return up to `count` features of `row` whose weights most favour the class `target`."""
        index = self._get_index("")
        known_names = [name for name in dict.fromkeys(row) if name in index]
        weights = self.weights[[index[name] for name in known_names]]
        margins = weights[:, self.classes.index(target)] - weights.mean(axis=1)
        return [known_names[index] for index in np.argsort(-margins, kind="stable")[:count] if margins[index] > 0]

    def save(self, path: Path) -> None:
        names = np.frombuffer(msgspec.json.encode([self.classes, self.features]), np.uint8)
        with path.open("wb") as file:
            np.savez(file, names=names, weights=self.weights, bias=self.bias)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            classes, features = msgspec.json.decode(stored["names"].tobytes())
            return cls(classes, features, stored["weights"], stored["bias"])

    @cached_property
    def _indexes(self) -> dict[str, dict[str, int]]:
        return {}

    def _get_index(self, prefix: str) -> dict[str, int]:
        """Return the column of each feature whose name starts with `prefix`, by the rest of its name."""
        if prefix not in self._indexes:
            self._indexes[prefix] = {
                name.removeprefix(prefix): column
                for column, name in enumerate(self.features)
                if name.startswith(prefix)
            }
        return self._indexes[prefix]

    def _find_columns(
        self, groups: Iterable[FeatureGroup], row_count: int
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the column and the row index of each known feature in `groups`."""
        lookups, lengths = [], array("i")
        for prefix, rows in groups:
            lookups.append(map(self._get_index(prefix).get, chain.from_iterable(rows), repeat(-1)))
            lengths.extend(map(len, rows))
        columns = np.fromiter(chain.from_iterable(lookups), np.int32)
        row_indices = np.tile(np.arange(row_count, dtype=np.int32), len(lookups)).repeat(np.asarray(lengths))
        return columns[columns >= 0], row_indices[columns >= 0]


def join_feature_groups(groups: Iterable[FeatureGroup], row_count: int) -> list[list[str]]:
    """Return the `row_count` rows of feature names that `groups` make."""
    rows: list[list[str]] = [[] for _ in range(row_count)]
    for prefix, endings_by_row in groups:
        for row, endings in zip(rows, endings_by_row, strict=True):
            row += [prefix + ending for ending in endings]
    return rows


def build_design_matrix(rows: Sequence[Row], min_count: int = 1) -> Any:
    """Return `rows` as a SciPy CSR matrix of the features that occur `min_count` times."""
    features = _select_frequent_features(rows, min_count)
    return LinearModel([], features, np.zeros((len(features), 0), np.float32), np.zeros(0, np.float32)).build_matrix(
        rows
    )


def softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _select_frequent_features(rows: Sequence[Row], min_count: int) -> list[str]:
    return sorted(name for name, count in Counter(chain.from_iterable(rows)).items() if count >= min_count)


def _fit_weights(
    matrix: Any,
    targets: Sequence[str],
    learner: Learner,
    c: float,
    balanced: bool,
    seed: int,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    options = {"class_weight": "balanced" if balanced else None, "random_state": seed, "max_iter": 300}
    model = (
        LinearSVC(C=c, dual=True, tol=0.05, **options)
        if learner == "svm"
        else LogisticRegression(alpha=1 / c, **options)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(matrix, targets)
    weights, bias = model.coef_.T, model.intercept_
    scale = MARGIN_SCALE if learner == "svm" else 1.0
    if weights.shape[1] == 1:  # two classes share one column, which a logistic model splits between them
        weights, bias = np.hstack([-weights, weights]), np.hstack([-bias, bias])
        scale = MARGIN_SCALE if learner == "svm" else 0.5
    return (weights * scale).astype(np.float32), (bias * scale).astype(np.float32)
