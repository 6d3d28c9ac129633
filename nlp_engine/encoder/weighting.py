"""Chooses the encoder's weight in the average, on training notes that are held out from both models."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from nlp_engine.document import Document
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import split_folds
from nlp_engine.evaluation.ratios import compute_f_scores

WEIGHTS = (0, 0.25, 0.5, 0.75, 1)
DEFAULT_WEIGHT = 0.5
VALIDATION_FOLD_COUNT = 10  # one fold is held out
MIN_VALIDATION_ITEMS = 20
# The F1 that a weight must gain for each unit of distance from the default, since a small validation set is noisy.
DISTANCE_PENALTY = 0.03

type ItemLister = Callable[[Document], set[Hashable]]


def split_validation_notes(
    gold: Sequence[Document], list_items: ItemLister, seed: int
) -> tuple[list[Document], list[Document]]:
    """Return the training notes and the validation notes of `gold`. Too little gold has no validation notes."""
    item_count = sum(len(list_items(note)) for note in gold)
    try:
        splits = list(split_folds(gold, VALIDATION_FOLD_COUNT, seed))
    except NotEnoughData:
        splits = []
    for training, validation in splits:
        if MIN_VALIDATION_ITEMS <= sum(len(list_items(note)) for note in validation) <= item_count / 4:
            return training, validation
    return list(gold), []


def compute_f1(gold: Sequence[Document], predictions: Sequence[Document], list_items: ItemLister) -> float:
    """Return the micro-averaged F1 of the items of `predictions`."""
    pairs = [(list_items(note), list_items(prediction)) for note, prediction in zip(gold, predictions, strict=True)]
    return compute_f_scores(
        sum(len(expected & actual) for expected, actual in pairs),
        sum(len(actual - expected) for expected, actual in pairs),
        sum(len(expected - actual) for expected, actual in pairs),
    )["f1"]


def select_weight(scores: Mapping[float, float]) -> float:
    """Return the weight with the best of `scores`, with a preference for the default."""
    return max(
        scores,
        key=lambda weight: scores[weight] - DISTANCE_PENALTY * abs(weight - DEFAULT_WEIGHT),
        default=DEFAULT_WEIGHT,
    )
