"""Selects the items that are probably wrong, with the nearest neighbours and the layers that contradict their gold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nlp_engine.validation.classification.dataset import UNKNOWN, ClassificationDataset, ErrorEstimates
from nlp_engine.validation.finding import MAX_PLACES, MIN_FINDING_SCORE

MAX_FEATURE_FREQUENCY = 300  # items; a feature that more have says little about which are alike, and is slow to compare
MAX_SUSPECT_FRACTION, MIN_SUSPECT_LIMIT = 0.1, 30  # the limit is this fraction of the annotations, or that count
SIMILARITY_BATCH_SIZE = 500


class Suspect(NamedTuple):
    item: int
    score: float
    value: str  # the likelier one
    supporting_neighbours: list[int]  # the most similar items that have that value
    neighbour_count: int  # how many similar items those were found among
    layers: list[str]  # that give that value

    def build_reason(self, plural_noun: str, verb: str, value: str = "") -> str:
        value = value or self.value
        if 2 * len(self.supporting_neighbours) > self.neighbour_count:
            support_count = len(self.supporting_neighbours)
            sentence = f"{support_count} of the {self.neighbour_count} most similar {plural_noun} {verb} {value}."
        else:
            sentence = f"Going by their wording, {plural_noun} like this {verb} usually {value}."
        return " ".join([sentence, *(f"Layer {name} agrees." for name in self.layers)])


def select_suspects(
    dataset: ClassificationDataset, estimates: ErrorEstimates, annotation_count: int | None = None
) -> Iterator[Suspect]:
    """Yield the items of `dataset` with the highest error probability.

    `annotation_count` is the number of annotations that people made, if that is less than one for each item.
    """
    from sklearn.preprocessing import normalize

    max_count = max(
        MIN_SUSPECT_LIMIT, int(MAX_SUSPECT_FRACTION * (annotation_count or (dataset.gold != UNKNOWN).sum()))
    )
    items = np.argsort(-estimates.error_probabilities, kind="stable")[
        : min(max_count, (estimates.error_probabilities >= MIN_FINDING_SCORE).sum())
    ]
    if not len(items):
        return
    vectors = dataset.features.sign()
    counts = np.bincount(vectors.indices, minlength=vectors.shape[1])
    vectors.data *= (np.log(len(dataset.gold) / counts.clip(min=1)) * (counts <= MAX_FEATURE_FREQUENCY))[
        vectors.indices
    ]
    vectors.eliminate_zeros()
    vectors = normalize(vectors) if vectors.nnz else vectors
    labelled_items = np.flatnonzero(dataset.gold != UNKNOWN)
    columns = vectors[labelled_items].T.tocsr()
    for item_batch in np.split(items, range(SIMILARITY_BATCH_SIZE, len(items), SIMILARITY_BATCH_SIZE)):
        similarities = vectors[item_batch] @ columns
        for item, row_start, row_end in zip(
            item_batch.tolist(), similarities.indptr, similarities.indptr[1:], strict=False
        ):
            nearest = labelled_items[
                similarities.indices[row_start:row_end][
                    np.argsort(-similarities.data[row_start:row_end])[: MAX_PLACES + 1]
                ]
            ]
            nearest, value = nearest[nearest != item][:MAX_PLACES], estimates.best_alternatives[item]
            yield Suspect(
                item,
                float(estimates.error_probabilities[item]),
                dataset.values[value],
                nearest[dataset.gold[nearest] == value].tolist(),
                len(nearest),
                [name for name, answers in dataset.layers.items() if answers[item] == value],
            )
