"""What can be chosen about document labels."""

from typing import Annotated

from msgspec import Meta

from nlp_engine.document import FrozenStruct
from nlp_engine.labels.terms import Triggers

# Those that `DocumentClassifier` implements. After `auto` they are in order of cost, which breaks ties in score.
METHODS = ("auto", "rules", "logistic", "svm", "wide", "cnn")

FEATURE_SETS = {
    "triggers": "The words of the trigger phrases",
    "context": "The words in the triggers' sentences (whole-note method only)",
    "note": "The words that the note affirms (whole-note method only)",
    "concepts": "The note's concepts (neural network only)",
}


class CnnSettings(FrozenStruct, frozen=True):
    """The defaults are those published by Yao et al."""

    filters: Annotated[int, Meta(ge=1, le=1024)] = 256
    kernel: Annotated[int, Meta(ge=1, le=9)] = 5
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 128
    keep: Annotated[float, Meta(gt=0, le=1)] = 0.8  # the share that dropout keeps
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.001
    batch: Annotated[int, Meta(ge=1, le=1024)] = 64
    epochs: Annotated[int, Meta(ge=1, le=500)] = 30
    width: Annotated[int, Meta(ge=2, le=600)] = 200  # of vectors that are learned from the notes
    all_concepts: bool = False  # not only those of the 13 semantic types
    shared: bool = True  # one concept channel for up to 40 labels; otherwise one whole network per label


class LabelSettings(FrozenStruct, frozen=True):
    method: str = "auto"
    features: tuple[str, ...] = tuple(FEATURE_SETS)
    seed: int = 0
    triggers: dict[str, Triggers] = {}  # by topic; any other topic gets starter triggers, or has them mined
    cnn: CnnSettings = CnnSettings()
    word_vectors: str = ""  # paths of vector files; without one, vectors are learned from the notes
    concept_vectors: str = ""
