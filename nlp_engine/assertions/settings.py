"""The settings and feature sets of `AssertionClassifier`."""

from typing import Annotated

from msgspec import Meta

from nlp_engine.document import FrozenStruct

METHODS = ("auto", "rules", "svm", "crf")  # those that `AssertionClassifier` implements

FEATURE_SETS = {
    "words": "The words in a window around the problem",
    "lexicon_type": "The class of the latest cue in the sentence",
    "negation": "Whether the problem is negated",
    "boundary": "Where the problem begins and ends, and its own words",
    "rules": "The rules' answer, and the cue behind it",
    "sentence": "The words further away in the sentence",
}


class AssertionSettings(FrozenStruct, frozen=True):
    method: str = "auto"
    features: tuple[str, ...] = tuple(FEATURE_SETS)
    seed: int = 0
    window: Annotated[int, Meta(ge=3, le=7)] = 3  # tokens; an even window has its extra one on the left
    c: Annotated[float, Meta(gt=0)] = 0.01  # the SVM's inverse regularization strength

    @property
    def offsets(self) -> tuple[int, ...]:
        """The positions of the tokens in the window, relative to its centre."""
        return tuple(range(-(self.window // 2), (self.window + 1) // 2))
