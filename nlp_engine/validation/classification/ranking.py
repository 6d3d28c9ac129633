"""The steps of a validation run, for assertions, attributes, relations and document labels."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from nlp_engine.progress import Progress
from nlp_engine.validation.classification import attributes, labels, relations
from nlp_engine.validation.classification.dataset import TaskValidator
from nlp_engine.validation.classification.noise_model import estimate_error_probabilities
from nlp_engine.validation.finding import Finding
from nlp_engine.validation.study import Study


class ClassificationRanker:
    def __init__(self, study: Study) -> None:
        self._study = study

    def train(self, fold: int | None, progress: Progress) -> list[bytes]:
        """Return the out-of-fold scores of each dataset, for `fold` or for the first pass."""
        scores = []
        for validator in self._validators:
            progress(0, "Checking assertions, relations and labels")
            scores += [dataset.predict_out_of_fold(fold).tobytes() for dataset in validator.datasets]
        return scores

    def find_errors(self, first: list[bytes], folds: Sequence[list[bytes]], progress: Progress) -> Iterator[Finding]:
        steps = zip(first, *folds, strict=True)
        for validator in self._validators:
            progress(0, "Ranking assertions, relations and labels")
            estimates = []
            for dataset in validator.datasets:
                first_scores, *fold_scores = (
                    np.frombuffer(data, np.float32).reshape(-1, len(dataset.values)) for data in next(steps)
                )
                estimates.append(
                    estimate_error_probabilities(
                        dataset, (first_scores + 3 * sum(fold_scores)) / 4 if fold_scores else first_scores
                    )
                )
            yield from validator.build_findings(estimates)

    @cached_property
    def _validators(self) -> list[TaskValidator]:
        return [
            *attributes.build_assertion_validators(self._study),
            *attributes.build_attribute_validators(self._study),
            *relations.build_relation_validators(self._study),
            *labels.build_label_validators(self._study),
        ]
