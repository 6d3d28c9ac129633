"""The base class of the encoder models: a weighted average of a fine-tuned encoder and the task's linear model."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from nlp_engine.document import Document, FrozenStruct, Task
from nlp_engine.encoder.export import ENCODER_DIRECTORY_NAME
from nlp_engine.encoder.inputs import EncoderInput
from nlp_engine.encoder.settings import ENCODER_METHOD, EncoderSettings
from nlp_engine.encoder.sources import require_extra, resolve_encoder
from nlp_engine.encoder.weighting import WEIGHTS, compute_f1, select_weight, split_validation_notes
from nlp_engine.errors import NotEnoughData, NotTrained, UserError
from nlp_engine.estimator import EncoderSummary, Estimator, ModelSummary
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.schema import Schema
from nlp_engine.tasks import TASK_SPECS, keep_given_annotations, validate_names
from nlp_engine.text.tokens import Flags, Tokens

if TYPE_CHECKING:
    from nlp_engine.encoder.network import Logits, Network

FORMAT_VERSION = 1
STATE_FILE_NAME = "encoder.json"
LINEAR_DIRECTORY_NAME = "linear"
LINEAR_END, TRAINING_START, TRAINING_END = 0.04, 0.06, 0.94  # fractions of the progress of `fit`


class TrainingSet(NamedTuple):
    class_names: list[str]
    heads: Flags  # head by class: the classes of each softmax
    build_inputs: Callable[[Network], list[EncoderInput]]


class _StoredState(FrozenStruct, frozen=True):
    format: int
    settings: EncoderSettings
    class_names: list[str]
    summary: EncoderSummary


class EncoderEnsemble[Linear: Estimator](ABC):
    """Trains, stores and describes both models. A subclass builds the encoder's inputs and averages the scores."""

    task: ClassVar[Task]
    linear_name: ClassVar[str]  # in messages
    is_per_token: ClassVar[bool] = False
    linear_class: type[Linear]
    pool: FeatureCache | None = None

    def __init__(
        self, settings: EncoderSettings | None = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None
    ) -> None:
        self.settings, self.schema, self.lexicon = settings or EncoderSettings(), schema, lexicon
        self._fitted: tuple[Linear, _StoredState] | None = None
        self._class_names: list[str] = []
        self._network: Network | None = None
        self._encoder_directory: Path | None = None  # of a loaded model, whose network is read on first use
        self._logit_cache: dict[bytes, Logits] | None = None  # kept while the weights are compared

    def fit(self, documents: Sequence[Document], progress: Progress = ignore_progress, **options: Any) -> Self:
        """Train on the `documents` that are done for the task. `options` are those of the linear model's `fit`."""
        validate_names(self.task, "method", [self.settings.method], [ENCODER_METHOD])
        gold = [document for document in documents if self.task in document.done and document.text.strip()]
        has_annotations = TASK_SPECS[self.task].has_annotations
        if not any(map(has_annotations, gold)):
            raise NotEnoughData(f"There is nothing to learn {self.task} from: no note that is marked done has any.")
        progress(0, "Loading the encoder")
        directory = resolve_encoder(self.settings.encoder)
        self._fitted = self._network = self._encoder_directory = self._logit_cache = None
        linear = self._fit_linear(documents, scale_progress(progress, 0, LINEAR_END), **options)

        training, validation = gold, list[Document]()
        if self.settings.encoder_weight is None:
            training, validation = split_validation_notes(gold, self._list_items(linear), self.settings.seed)
        progress(LINEAR_END, "Preparing the encoder's examples")
        training_set = self._build_training_set(linear, gold, training, **options)
        self._class_names = training_set.class_names
        self._network = network = self._load_network(directory, training_set.class_names)
        if not (inputs := training_set.build_inputs(network)):
            raise NotEnoughData(f"No example of {self.task} is left to fine-tune the encoder on.")
        training_progress = scale_progress(progress, TRAINING_START, TRAINING_END)
        epoch_count = network.fit(inputs, training_set.heads, self.settings, training_progress)

        scores: dict[float, float] = {}
        with suppress(NotEnoughData):  # the linear model cannot be trained without the held-out notes
            validation_progress = scale_progress(progress, TRAINING_END, 1)
            scores = self._score_weights(linear, training, validation, validation_progress, **options)
        weight = select_weight(scores) if self.settings.encoder_weight is None else self.settings.encoder_weight
        summary = EncoderSummary(
            name=self.settings.encoder,
            parameters=network.parameter_count,
            device=network.device.type,
            epochs=epoch_count,
            weight=weight,
            validation_notes=len(validation) if scores else 0,
            validation_f1={f"{candidate:g}": round(f1, 4) for candidate, f1 in scores.items()},
        )
        self._fitted = linear, _StoredState(FORMAT_VERSION, self.settings, self._class_names, summary)
        return self

    def predict(
        self, documents: Sequence[Document], *, tokens: list[Tokens] | None = None, **options: Any
    ) -> list[Document]:
        """Return `documents` with predictions. `tokens` and `options` are those of the linear model's `predict`."""
        return self._predict(self.linear_model, self.encoder_weight, documents, tokens, **options)

    @property
    def linear_model(self) -> Linear:
        return self._require_fitted()[0]

    @property
    def encoder_weight(self) -> float:
        return self._require_fitted()[1].summary["weight"]

    def replace_weight(self, weight: float) -> Self:
        """Return a model that shares both trained models with this one, and gives the encoder `weight`."""
        if not 0 <= weight <= 1:
            raise UserError(f"The encoder's weight must be between 0 and 1, not {weight}.")
        linear, state = self._require_fitted()
        summary = state.summary.copy()
        summary["weight"] = weight
        model = copy(self)
        model.settings = replace(self.settings, encoder_weight=weight)
        model._fitted = linear, replace(state, settings=model.settings, summary=summary)
        return model

    def summary(self) -> ModelSummary:
        """Describe the encoder and its weight, beside the linear model's own description."""
        linear, state = self._require_fitted()
        summary = linear.summary().copy()
        summary["method"], summary["encoder"] = ENCODER_METHOD, state.summary
        summary["weights"] += state.summary["parameters"]
        summary["messages"] = [self._describe_weight(state.summary), *summary["messages"]]
        return summary

    def save(self, directory: Path) -> None:
        """Write both models into the existing `directory`. The encoder is a Hugging Face directory in it."""
        linear, state = self._require_fitted()
        (directory / LINEAR_DIRECTORY_NAME).mkdir(exist_ok=True)
        linear.save(directory / LINEAR_DIRECTORY_NAME)
        encoder_directory = directory / ENCODER_DIRECTORY_NAME
        if self._network or not self._encoder_directory:
            self._get_network().save(encoder_directory)
        elif encoder_directory.resolve() != self._encoder_directory:
            shutil.copytree(self._encoder_directory, encoder_directory, dirs_exist_ok=True)
        (directory / STATE_FILE_NAME).write_bytes(msgspec.json.encode(state))

    @classmethod
    def load(cls, directory: Path, *, lexicon: Lexicon | None = None) -> Self:
        """Read the model in `directory`, which must still exist at the first prediction: the encoder is read then."""
        state = msgspec.json.decode((directory / STATE_FILE_NAME).read_bytes(), type=_StoredState)
        if state.format > FORMAT_VERSION:
            raise UserError(f"The encoder model in {directory} is from a later release. Upgrade clinreview to use it.")
        model = cls(state.settings, lexicon=lexicon)
        model._fitted = model.linear_class.load(directory / LINEAR_DIRECTORY_NAME, lexicon=lexicon), state
        model._class_names, model._encoder_directory = state.class_names, directory.resolve() / ENCODER_DIRECTORY_NAME
        return model

    @abstractmethod
    def _build_training_set(
        self, linear: Linear, gold: Sequence[Document], training: Sequence[Document], **options: Any
    ) -> TrainingSet:
        """Return the classes of `gold`, and the examples in `training`, which is a subset of it."""

    @abstractmethod
    def _predict(
        self, linear: Linear, weight: float, documents: Sequence[Document], tokens: list[Tokens] | None, **options: Any
    ) -> list[Document]:
        """Predict with the average of the encoder, at `weight`, and `linear`."""

    @abstractmethod
    def _list_items(self, linear: Linear) -> Callable[[Document], set[Hashable]]:
        """Return a function that lists a note's annotations of the task, as they are compared for the F1."""

    @abstractmethod
    def _build_linear_settings(self) -> Any:
        """Return the settings of the linear model."""

    def _fit_linear(self, documents: Sequence[Document], progress: Progress, **options: Any) -> Linear:
        linear = self.linear_class(self._build_linear_settings(), schema=self.schema, lexicon=self.lexicon)
        linear.pool = self.pool
        return linear.fit(documents, progress, **options)

    def _score_weights(
        self,
        linear: Linear,
        training: Sequence[Document],
        validation: Sequence[Document],
        progress: Progress,
        **options: Any,
    ) -> dict[float, float]:
        """Return the F1 on `validation` by weight. The linear model is trained again, on `training` alone."""
        if not validation:
            return {}
        held_out_linear = self._fit_linear(training, scale_progress(progress, 0, 0.5), **options)
        inputs = [keep_given_annotations(note, TASK_SPECS[self.task].inputs) for note in validation]
        scores, self._logit_cache = {}, {}
        for index, weight in enumerate(WEIGHTS):
            progress(0.5 + 0.5 * index / len(WEIGHTS), "Choosing the encoder's weight")
            predictions = self._predict(held_out_linear, weight, inputs, None)
            scores[weight] = compute_f1(validation, predictions, self._list_items(linear))
        self._logit_cache = None
        return scores

    def _compute_logits(self, inputs: Sequence[EncoderInput]) -> list[Logits]:
        """Return the encoder's logits for `inputs`. Equal inputs are computed once."""
        cache = {} if self._logit_cache is None else self._logit_cache
        keys = [np.concatenate([item.subword_ids, ~item.positions]).tobytes() for item in inputs]
        missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in cache}
        cache.update(zip(missing, self._get_network().predict(list(missing.values())), strict=True))
        return [cache[key] for key in keys]

    def _tokenize_documents(self, documents: Sequence[Document]) -> list[Tokens]:
        return (self.lexicon or Lexicon.builtin()).tokenize_all([document.text for document in documents])

    def _get_network(self) -> Network:
        if not self._network:
            self._network = self._load_network(resolve_encoder(str(self._encoder_directory), allow_download=False))
        return self._network

    def _load_network(self, directory: Path, class_names: Sequence[str] = ()) -> Network:
        require_extra()
        from nlp_engine.encoder.network import Network

        return Network.load(directory, is_per_token=self.is_per_token, class_names=class_names, seed=self.settings.seed)

    def _require_fitted(self) -> tuple[Linear, _StoredState]:
        if not self._fitted:
            raise NotTrained("The encoder model has not been trained. Call fit first, or load a saved one.")
        return self._fitted

    def _describe_weight(self, summary: EncoderSummary) -> str:
        weight, scores = summary["weight"], summary["validation_f1"]
        sentence = f"The encoder has the weight {weight:g} in the average with {self.linear_name}"
        if f"{weight:g}" in scores:
            average, encoder, linear = (f"{100 * scores[f'{key:g}']:.1f}" for key in (weight, 1, 0))
            return (
                f"{sentence}. F1 on {summary['validation_notes']:,} held-out training notes: {average} "
                f"(the encoder alone: {encoder}; {self.linear_name} alone: {linear})."
            )
        is_default = self.settings.encoder_weight is None
        return f"{sentence}, because there is too little gold to choose one." if is_default else f"{sentence}."
