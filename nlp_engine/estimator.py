"""The interfaces that every model implements: `Annotator` predicts, and `Estimator` is also trained and stored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NotRequired, Protocol, Self, TypedDict, runtime_checkable

from nlp_engine.document import Document, FrozenStruct
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import Schema


class MethodSettings(FrozenStruct, frozen=True):
    """The settings that every method has. A method with more settings uses its own struct, which has these too."""

    method: str
    seed: int = 0


class EncoderSummary(TypedDict):
    """The description of a fine-tuned encoder, and of its average with a linear model."""

    name: str
    parameters: int
    device: str  # where it was trained: `cpu` or `cuda`
    epochs: int
    weight: float  # the encoder's weight in the average
    validation_notes: int  # the number of training notes that were held out to choose the weight
    validation_f1: dict[str, float]  # on those notes, by weight: "0" is the linear model alone, and "1" the encoder


class ModelSummary(TypedDict):
    """The description of a model that is shown to users and stored as JSON."""

    method: str  # the name of the row in `METHODS` that predicts, so never `auto`
    weights: int  # the number of non-zero weights
    messages: list[str]
    groups: NotRequired[list[list[str]]]  # the span labels that a concept model predicts; absent if it may predict any
    # The span labels or relation types that the model decides. If present, the schema's rules predict the others.
    model_labels: NotRequired[list[str]]
    takeover: NotRequired[dict[str, Any]]  # by label, the comparison of the model with the rules
    notes: NotRequired[int]  # the number of notes whose gold affects predictions, if `method` does not imply it
    compared: NotRequired[dict[str, float]]  # the cross-validated accuracy of each assertion method
    comparison: NotRequired[dict[str, Any] | None]  # the cross-validation that chose a method for document labels
    encoder: NotRequired[EncoderSummary]


@runtime_checkable
class Annotator(Protocol):
    """A model that predicts one task's annotations."""

    settings: Any

    def __init__(self, settings: Any = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None) -> None:
        """Store the arguments. By default, `schema` is inferred from the gold and `lexicon` is the built-in one."""

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Return `documents` with the task's annotations replaced by predictions, and the task marked done."""

    def summary(self) -> ModelSummary:
        """Describe the model."""


@runtime_checkable
class Estimator(Annotator, Protocol):
    """An annotator that is trained on gold and can be saved."""

    pool: FeatureCache | None  # set by a caller that fits many times on the same notes; an estimator may ignore it

    def fit(self, documents: Sequence[Document], progress: Progress = ignore_progress) -> Self:
        """Train on the `documents` that are done for the task. The others may serve as unlabelled text."""

    def save(self, directory: Path, /) -> None:
        """Write the model into the existing `directory`, without pickle and without its lexicon."""

    @classmethod
    def load(cls, directory: Path, /, *, lexicon: Lexicon | None = None) -> Self:
        """Read the model that `save` wrote into `directory`."""
