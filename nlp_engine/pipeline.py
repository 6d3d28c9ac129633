"""Trains a model for each task, and runs the models in order."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from nlp_engine.concepts.batch import split_into_batches
from nlp_engine.concepts.tagger import DEFAULT_SCHEMA
from nlp_engine.document import TASKS, Document, FrozenStruct, Range, Task
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.errors import NotEnoughData, UserError
from nlp_engine.estimator import Annotator, Estimator, ModelSummary
from nlp_engine.lexical import Lexicon
from nlp_engine.methods import build_estimator, get_method, parse_settings
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.remaining_rules import RULE_TASKS, add_rule_predictions, list_remaining_labels, list_rule_labels
from nlp_engine.schema import Schema
from nlp_engine.tasks import TASK_SPECS, find_tasks_with_gold, keep_given_annotations, sort_tasks
from nlp_engine.translation import Translation

FORMAT_VERSION = 1
MANIFEST_FILE_NAME = "pipeline.json"


class _Manifest(FrozenStruct, frozen=True):
    format: int
    tasks: list[Task]
    schema: Schema
    translations: dict[Task, Translation] = {}
    methods: dict[Task, str] = {}  # where absent, the class of the task's default method loads the model

    def map_labels(self, mapping: LabelMapping) -> _Manifest:
        """Return the manifest with `mapping` applied to its schema and to each task's translation."""
        if not mapping:
            return self
        translations = {
            task: self.translations.get(task, Translation()).compose(task, self.schema, mapping) for task in self.tasks
        }
        return replace(self, schema=mapping.map_schema(self.schema), translations=translations)


class Pipeline:
    """Holds the trained estimators by task in `models`.

    A task without one is predicted by the method in `settings` if that needs no training, and otherwise by rules.
    """

    def __init__(
        self,
        settings: Mapping[Task, Mapping[str, Any] | FrozenStruct] | None = None,
        *,
        schema: Schema | None = None,
        lexicon: Lexicon | None = None,
        models: Mapping[Task, Estimator] | None = None,
    ) -> None:
        self.settings = {task: parse_settings(task, choices) for task, choices in (settings or {}).items()}
        self.schema = schema or Schema()
        self.lexicon = lexicon
        self.models = dict(models or {})
        self.translations: dict[Task, Translation] = {}
        self._initial_schema = self.schema
        self._untrained_models: dict[Task, Annotator] = {}

    def fit(
        self,
        documents: Sequence[Document],
        progress: Progress = ignore_progress,
        *,
        tasks: Collection[Task] | None = None,
        doubted: Mapping[str, Sequence[Range]] | None = None,
    ) -> Self:
        """Train `tasks` on `documents`; by default, each task that has gold and a trainable method.

        `doubted` holds character ranges by note name. The concept CRF excludes the sentences that overlap them.
        """
        tasks = tasks or list(filter(self._is_trainable, find_tasks_with_gold(documents)))
        if not tasks:
            raise NotEnoughData("There is nothing to learn from: no note that is marked done has an annotation.")
        schema = self._initial_schema.extend_with(documents)
        models: dict[Task, Estimator] = {}
        for index, task in enumerate(tasks):
            model = build_estimator(task, self.settings.get(task), schema, self.lexicon)
            task_progress = scale_progress(progress, index / len(tasks), (index + 1) / len(tasks))
            options = {"doubted": doubted} if get_method(task, model.settings.method).accepts_doubted else {}
            models[task] = model.fit(documents, task_progress, **options)
        self.schema, self.models = schema, models
        self.translations, self._untrained_models = {}, {}
        return self

    def apply_label_mapping(self, mapping: LabelMapping) -> None:
        """Make the trained models read and predict the new names in `mapping`."""
        manifest = self._build_manifest().map_labels(mapping)
        self.schema = self._initial_schema = manifest.schema
        self.translations, self._untrained_models = manifest.translations, {}

    def predict(
        self, documents: Sequence[Document | str], *, given: Collection[Task] = (), tasks: Collection[Task] = TASKS
    ) -> list[Document]:
        """Predict `tasks` for `documents`, which may be plain texts, and discard their existing annotations.

        With `given=["concepts"]`, the spans keep their offsets and labels; with "assertions" too, their assertions.
        """
        if isinstance(documents, str):
            raise UserError("predict takes a list of notes or texts. Put this one text in a list.")
        inputs = [
            Document(name=str(number), text=item) if isinstance(item, str) else keep_given_annotations(item, given)
            for number, item in enumerate(documents, 1)
        ]
        models = {task: model for task in sort_tasks(tasks) if task not in given and (model := self.get_model(task))}
        return [document for batch in split_into_batches(inputs) for document in self._predict_batch(models, batch)]

    def get_model(self, task: Task) -> Annotator | None:
        """Return the model that predicts `task`, or None if it has no trained model and no rules apply."""
        if task in self.models:
            return self.models[task]
        if task not in self._untrained_models and (model := self._build_untrained_model(task)):
            self._untrained_models[task] = model
        return self._untrained_models.get(task)

    def list_span_labels(self) -> set[str] | None:
        """Return the span labels that `predict` can produce, or None if its concept model may produce any."""
        if not (model := self.get_model("concepts")):
            return set()
        summary = model.summary()
        if "groups" not in summary:
            return None
        labels = {label for group in summary["groups"] for label in group}
        if "concepts" not in self.models:
            return labels
        mapping = self.translations.get("concepts", Translation()).outputs
        remaining = self._list_remaining_labels("concepts")
        return {
            name for label in summary.get("model_labels", labels) if (name := mapping.map_name("spans", label))
        }.union(remaining)

    def summary(self) -> dict[Task, ModelSummary]:
        """Describe each trained model."""
        return {task: model.summary() for task, model in self.models.items()}

    def save(self, folder: Path | str) -> None:
        """Write the schema into `folder`, and each trained model into a subdirectory. The lexicon is not included."""
        directory = Path(folder)
        directory.mkdir(parents=True, exist_ok=True)
        for task, model in self.models.items():
            (directory / task).mkdir(exist_ok=True)
            model.save(directory / task)
        (directory / MANIFEST_FILE_NAME).write_bytes(msgspec.json.encode(self._build_manifest()))

    @classmethod
    def load(cls, folder: Path | str, *, lexicon: Lexicon | None = None) -> Self:
        """Read the pipeline that `save` wrote into `folder`. `lexicon` is the one that it was trained with."""
        directory = Path(folder)
        manifest_path = directory / MANIFEST_FILE_NAME
        if not manifest_path.is_file():
            raise UserError(f"{directory} holds no saved model: it has no {MANIFEST_FILE_NAME}.")
        manifest = msgspec.json.decode(manifest_path.read_bytes(), type=_Manifest)
        if manifest.format > FORMAT_VERSION:
            raise UserError(f"{directory} was saved by a later release of clinreview. Upgrade to use it.")
        models: dict[Task, Estimator] = {}
        for task in manifest.tasks:
            estimator_class = get_method(task, manifest.methods.get(task)).import_estimator_class()
            models[task] = estimator_class.load(directory / task, lexicon=lexicon)
        settings = {task: model.settings for task, model in models.items()}
        pipeline = cls(settings, schema=manifest.schema, lexicon=lexicon, models=models)
        pipeline.translations = manifest.translations
        return pipeline

    def _predict_batch(self, models: Mapping[Task, Annotator], documents: Sequence[Document]) -> Sequence[Document]:
        """Run `models` in order on `documents`, which are tokenized at most once."""
        lexicon, texts = self.lexicon or Lexicon.builtin(), [note.text for note in documents]
        get_tokens = cache(lambda: lexicon.tokenize_all(texts))
        for task, model in models.items():
            options: dict[str, Any] = {}
            method = get_method(task, model.settings.method)
            if method.accepts_tokens:
                options["tokens"] = get_tokens()
            if method.accepts_with_rules and task in self.models:
                options["with_rules"] = False  # the current rules replace those that it was trained with
            predict: Callable[[Sequence[Document]], list[Document]] = partial(model.predict, **options)
            translation = self.translations.get(task)
            documents = translation.predict(task, predict, documents) if translation else predict(documents)
            if labels := self._list_remaining_labels(task):
                schema = self._build_rule_schema()
                documents = add_rule_predictions(task, schema, labels, lexicon, documents, get_tokens())
        return documents

    def _list_remaining_labels(self, task: Task) -> list[str]:
        """Return the labels that the schema's rules predict beside the trained model of `task`."""
        if task not in self.models or task not in RULE_TASKS:
            return []
        mapping = self.translations.get(task, Translation()).outputs
        return list_remaining_labels(task, self._build_rule_schema(), self.models[task].summary(), mapping)

    def _is_trainable(self, task: Task) -> bool:
        return task not in self.settings or get_method(task, self.settings[task].method).is_trainable

    def _build_untrained_model(self, task: Task) -> Annotator | None:
        """Return the annotator that `settings` name for `task`, or else its rules if the schema needs them."""
        if not self._is_trainable(task):
            annotator_class = get_method(task, self.settings[task].method).import_annotator_class()
            return annotator_class(self.settings[task], schema=self.schema, lexicon=self.lexicon)
        spec, schema = TASK_SPECS[task], self._build_rule_schema()
        if (
            spec.fallback_method
            and spec.is_in_schema(schema)
            and (task not in RULE_TASKS or list_rule_labels(task, schema))
        ):
            return build_estimator(task, {"method": spec.fallback_method}, schema, self.lexicon).fit([])
        return None

    def _build_rule_schema(self) -> Schema:
        """Return the schema. If it has no span labels and rules predict the spans, it gets the default ones."""
        if model := self.models.get("concepts"):
            uses_rules = model.summary()["method"] == TASK_SPECS["concepts"].fallback_method
        else:
            uses_rules = self._is_trainable("concepts")
        return replace(self.schema, spans=DEFAULT_SCHEMA.spans) if uses_rules and not self.schema.spans else self.schema

    def _build_manifest(self) -> _Manifest:
        methods = {task: model.settings.method for task, model in self.models.items()}
        return _Manifest(FORMAT_VERSION, list(self.models), self.schema, self.translations, methods)
