"""The settings and feature sets of `ConceptTagger`."""

from typing import Annotated, Literal

from msgspec import Meta

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError
from nlp_engine.ml.crf import CrfTrainingSettings
from nlp_engine.tasks import validate_names

METHODS = ("auto", "crf", "rules")  # those that `ConceptTagger` implements

FEATURE_SETS = {
    "words": "The word itself, its neighbours, and the pairs that they form",
    "grammar": "The word's dictionary form, part of speech and phrase",
    "gazetteers": "The lists and dictionaries that hold the word, and how rare it is",
    "expansions": "Corrections of misspellings and expansions of abbreviations",
    "numbers": "Whether the word is a number",
    "terminology": "The longest match in a terminology, and its kind of concept",
    "medications": "Drug, dose, route, frequency and duration, from the medication extractor",
    "recognizers": "The matches of each label's recognizers",
    "affixes": "Beginnings, endings and shapes of words",
    "sections": "The section of the note",
    "clusters": "Groups of words with similar neighbours, learned from all the notes, labelled or not",
    "consistency": "A phrase's other mentions in the note, and the long form of an acronym defined there",
}


class ConceptSettings(FrozenStruct, frozen=True, omit_defaults=False):
    method: str = "auto"
    features: tuple[str, ...] = tuple(FEATURE_SETS)
    seed: int = 0
    window: Annotated[int, Meta(ge=3, le=7)] = 5  # tokens; an even window has its extra one on the left
    scheme: Literal["BIO", "BIOES"] = "BIO"
    training: CrfTrainingSettings = CrfTrainingSettings("sgd", passes=5, l1=0.1, l2=0.3)
    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.33  # the minimum probability of a predicted span
    conventions: bool = True  # adjust span boundaries to the gold's treatment of punctuation and articles

    def validate_values(self) -> None:
        """Raise `UserError` for an unknown method or feature set, or a window outside its limits."""
        validate_names("concepts", "method", [self.method], METHODS)
        validate_names("concepts", "feature set", self.features, FEATURE_SETS)
        if not 3 <= self.window <= 7:
            raise UserError(f"The window must be 3 to 7 tokens wide, not {self.window}.")
