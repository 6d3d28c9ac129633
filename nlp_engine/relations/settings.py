"""The settings and feature sets of `RelationClassifier`."""

from typing import Annotated

from msgspec import Meta

from nlp_engine.document import FrozenStruct

METHODS = ("svm", "logistic", "rules")  # those that `RelationClassifier` implements

FEATURE_SETS = {
    "before": "The three words before the first span",
    "after": "The three words after the second span",
    "between": "The words between the spans",
    "inside": "The words of each span",
    "types": "Each span's label",
    "assertion": "Each span's assertion",
    "types_between": "The labels of the spans that lie between",
    "medication": "Whether a span is a drug, and its dose, route, frequency and duration",
    "lexicon_type": "The class of the latest cue before each span",
    "lists": "Whether the spans share a list or a name, and how far apart their lists are",
    "phrases": "Runs of words around and between the spans, with each list read as one word",
    "nearest": "Whether a nearest-span rule links the pair",
    "grammar": "The verbs and linking words that lead from one span to the other",
}


class RelationSettings(FrozenStruct, frozen=True):
    method: str = "svm"
    features: tuple[str, ...] = tuple(FEATURE_SETS)
    seed: int = 0
    c: Annotated[float, Meta(gt=0)] = 0.02  # the inverse regularization strength
    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.35  # the minimum probability that a predicted pair is related
