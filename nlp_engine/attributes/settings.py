"""The settings and feature sets of `AttributeClassifier`."""

from typing import Annotated

from msgspec import Meta

from nlp_engine.document import FrozenStruct

METHODS = ("auto", "rules", "logistic")  # those that `AttributeClassifier` implements

FEATURE_SETS = {
    "words": "The words in a window around the span",
    "span": "The span's label and its own words",
    "sentence": "The other words of the sentence, and its section",
    "rules": "The answers of the built-in rules, and the cues behind them",
    "modifiers": "Words of severity, trend, doubt and time, by their distance",
    "neighbours": "The labels of the other spans in the sentence",
}


class AttributeSettings(FrozenStruct, frozen=True):
    method: str = "auto"
    features: tuple[str, ...] = tuple(FEATURE_SETS)
    seed: int = 0
    window: Annotated[int, Meta(ge=3, le=7)] = 3  # tokens on each side
    c: Annotated[float, Meta(gt=0)] = 0.3  # the inverse regularization strength
