"""The table of methods, which maps each `(task, method)` to a model class and its settings.

A new kind of model is one module with an `Annotator` or `Estimator` class, and one row in `METHODS`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import msgspec

from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.document import FrozenStruct, Task
from nlp_engine.errors import UserError
from nlp_engine.schema import Schema
from nlp_engine.tasks import get_task_spec, validate_names

if TYPE_CHECKING:  # these import NumPy, which the table's other readers do not need
    from nlp_engine.estimator import Annotator, Estimator
    from nlp_engine.lexical import Lexicon


@dataclass(frozen=True)
class Method:
    """One way to predict one task. `class_path` and `settings_path` are `module:Class`, imported on first use."""

    task: Task
    name: str
    description: str
    class_path: str
    settings_path: str = "nlp_engine.estimator:MethodSettings"
    _: KW_ONLY
    is_trainable: bool = True  # the class is an `Estimator`; otherwise it is only an `Annotator`
    learns_from_gold: bool = True  # if so, a model is never scored on its training notes
    reads_unlabelled_notes: bool = False  # `fit` also learns from notes without gold, as word clusters do
    is_compared: bool = True  # whether an experiment of the kind `methods` runs it
    accepts_tokens: bool = False  # `predict` takes `tokens=`, so that a pipeline tokenizes each note once
    accepts_doubted: bool = False  # `fit` takes `doubted=`, the ranges to exclude from training
    accepts_with_rules: bool = False  # `predict` takes `with_rules=False`, to omit the labels that it leaves to rules

    def import_settings_class(self) -> type[FrozenStruct]:
        return resolve_name(self.settings_path)

    def import_annotator_class(self) -> type[Annotator]:
        return resolve_name(self.class_path)

    def import_estimator_class(self) -> type[Estimator]:
        """Return the model class. Raise `UserError` if it cannot be trained."""
        self.require_trainable()
        return resolve_name(self.class_path)

    def require_trainable(self) -> None:
        """Raise `UserError` unless the class is an `Estimator`."""
        if not self.is_trainable:
            raise UserError(f"The method {self.name!r} for {self.task} cannot be trained. Predict with it directly.")

    def import_feature_sets(self) -> dict[str, str]:
        """Return the description of each feature set: `FEATURE_SETS` in the module of the settings class, if any."""
        return getattr(import_module(self.import_settings_class().__module__), "FEATURE_SETS", {})


_CONCEPT_TAGGER = "nlp_engine.concepts:ConceptTagger", "nlp_engine.concepts:ConceptSettings"
_ASSERTION_CLASSIFIER = "nlp_engine.assertions:AssertionClassifier", "nlp_engine.assertions:AssertionSettings"
_ATTRIBUTE_CLASSIFIER = "nlp_engine.attributes:AttributeClassifier", "nlp_engine.attributes:AttributeSettings"
_RELATION_CLASSIFIER = "nlp_engine.relations:RelationClassifier", "nlp_engine.relations:RelationSettings"
_DOCUMENT_CLASSIFIER = "nlp_engine.labels:DocumentClassifier", "nlp_engine.labels:LabelSettings"
_ENCODER_SETTINGS = "nlp_engine.encoder.settings:EncoderSettings"
_LLM_CLASS_NAMES: dict[Task, str] = {
    "concepts": "LlmConceptTagger",
    "assertions": "LlmAssertionClassifier",
    "attributes": "LlmAttributeClassifier",
    "relations": "LlmRelationClassifier",
    "labels": "LlmDocumentClassifier",
}

METHODS = [
    Method(
        "concepts",
        "auto",
        "The word sequence model, or rules while there is no gold to learn from",
        *_CONCEPT_TAGGER,
        reads_unlabelled_notes=True,
        is_compared=False,
        accepts_tokens=True,
        accepts_doubted=True,
        accepts_with_rules=True,
    ),
    Method(
        "concepts",
        "crf",
        "Labels each word from its own clues and those of its neighbours (a conditional random field)",
        *_CONCEPT_TAGGER,
        reads_unlabelled_notes=True,
        accepts_tokens=True,
        accepts_doubted=True,
        accepts_with_rules=True,
    ),
    Method(
        "concepts",
        "rules",
        "The recognizers of each label",
        *_CONCEPT_TAGGER,
        learns_from_gold=False,
        accepts_tokens=True,
        accepts_with_rules=True,
    ),
    Method(
        "concepts",
        "transformer",
        "A fine-tuned encoder, averaged with the CRF",
        "nlp_engine.encoder.concepts:EncoderTagger",
        _ENCODER_SETTINGS,
        is_compared=False,
        accepts_tokens=True,
        reads_unlabelled_notes=True,
        accepts_doubted=True,
        accepts_with_rules=True,
    ),
    Method(
        "assertions",
        "auto",
        "Whichever of the others cross-validates best, or rules while there is too little gold",
        *_ASSERTION_CLASSIFIER,
        is_compared=False,
        accepts_tokens=True,
    ),
    Method(
        "assertions",
        "rules",
        "The cue lexicon alone",
        *_ASSERTION_CLASSIFIER,
        learns_from_gold=False,
        accepts_tokens=True,
    ),
    Method(
        "assertions",
        "svm",
        "A linear support vector machine over each problem's context",
        *_ASSERTION_CLASSIFIER,
        accepts_tokens=True,
    ),
    Method(
        "assertions",
        "crf",
        "A conditional random field over each problem's sentence",
        *_ASSERTION_CLASSIFIER,
        accepts_tokens=True,
    ),
    Method(
        "attributes",
        "auto",
        "For each attribute, logistic regression, or its built-in rule if that cross-validates as well",
        *_ATTRIBUTE_CLASSIFIER,
        is_compared=False,
        accepts_tokens=True,
    ),
    Method(
        "attributes",
        "rules",
        "The built-in rules for negation, certainty, temporality, experiencer and a drug's status",
        *_ATTRIBUTE_CLASSIFIER,
        learns_from_gold=False,
        accepts_tokens=True,
    ),
    Method(
        "attributes",
        "logistic",
        "Logistic regression over each span's context and the rules' answers",
        *_ATTRIBUTE_CLASSIFIER,
        accepts_tokens=True,
    ),
    Method(
        "attributes",
        "transformer",
        "A fine-tuned encoder, averaged with logistic regression or the rules",
        "nlp_engine.encoder.attributes:EncoderAttributeClassifier",
        _ENCODER_SETTINGS,
        is_compared=False,
        accepts_tokens=True,
    ),
    Method(
        "links",
        "lexical",
        "The closest name in each label's terminology, or the code that gold gives the phrase",
        "nlp_engine.linking:ConceptLinker",
        "nlp_engine.linking:LinkSettings",
        accepts_tokens=True,
    ),
    Method(
        "relations",
        "svm",
        "Linear support vector machines: one finds related pairs, and one names the relation",
        *_RELATION_CLASSIFIER,
        accepts_tokens=True,
        accepts_with_rules=True,
    ),
    Method(
        "relations",
        "logistic",
        "Logistic regressions: one finds related pairs, and one names the relation",
        *_RELATION_CLASSIFIER,
        accepts_tokens=True,
        accepts_with_rules=True,
    ),
    Method(
        "relations",
        "rules",
        "The nearest-span rule of each relation type",
        *_RELATION_CLASSIFIER,
        learns_from_gold=False,
        is_compared=False,
        accepts_tokens=True,
        accepts_with_rules=True,
    ),
    Method(
        "relations",
        "transformer",
        "A fine-tuned encoder, averaged with the SVM",
        "nlp_engine.encoder.relations:EncoderRelationClassifier",
        _ENCODER_SETTINGS,
        is_compared=False,
        accepts_tokens=True,
        accepts_with_rules=True,
    ),
    Method(
        "labels",
        "auto",
        "Whichever method does best in three-fold cross-validation",
        *_DOCUMENT_CLASSIFIER,
        reads_unlabelled_notes=True,
        is_compared=False,
    ),
    Method("labels", "rules", "Trigger phrases and rules alone", *_DOCUMENT_CLASSIFIER, learns_from_gold=False),
    Method("labels", "logistic", "Learns how much each word of the trigger phrases counts", *_DOCUMENT_CLASSIFIER),
    Method("labels", "svm", "The same, with a support vector machine", *_DOCUMENT_CLASSIFIER),
    Method(
        "labels",
        "wide",
        "Also learns from the triggers' sentences and the rest of the note",
        *_DOCUMENT_CLASSIFIER,
    ),
    Method(
        "labels",
        "cnn",
        "Learns from the trigger phrases and the note's medical concepts; slow, and needs many notes",
        *_DOCUMENT_CLASSIFIER,
        reads_unlabelled_notes=True,
    ),
    *(
        Method(
            task,
            "llm",
            "A language model on the server that an administrator has configured",
            f"nlp_engine.llm.annotator:{class_name}",
            "nlp_engine.llm.settings:LlmSettings",
            is_trainable=False,
            is_compared=False,
        )
        for task, class_name in _LLM_CLASS_NAMES.items()
    ),
]


def get_methods(task: Task) -> dict[str, Method]:
    """Return the methods of `task` by name."""
    spec = get_task_spec(task)
    return {method.name: method for method in METHODS if method.task == spec.name}


def find_methods_by_name(name: str) -> list[Method]:
    """Return the method `name` of each task that has one."""
    return [method for method in METHODS if method.name == name]


def get_method(task: Task, name: str | None = None) -> Method:
    """Return the method `name` of `task`, or its default method. Raise `UserError` if there is no such method."""
    methods = get_methods(task)
    name = get_task_spec(task).default_method if name is None else name
    validate_names(task, "method", [name], list(methods))
    return methods[name]


def needs_unlabelled_notes(tasks: Iterable[Task]) -> bool:
    """Return whether some method of one of `tasks` learns from notes without gold."""
    return any(method.reads_unlabelled_notes for task in tasks for method in get_methods(task).values())


def parse_settings(task: Task, choices: Mapping[str, Any] | FrozenStruct | None = None) -> Any:
    """Validate `choices`, and return them as the settings struct of the method of `task` that they name."""
    values = serialize_settings(choices) if isinstance(choices, FrozenStruct) else msgspec.to_builtins(choices or {})
    method = get_method(task, values.get("method"))
    settings_class = method.import_settings_class()
    try:
        settings = msgspec.convert({"method": method.name} | values, settings_class)
    except msgspec.ValidationError as error:
        cause = describe_decode_error(error, settings_class)
        raise UserError(f"The settings for {task} cannot be used: {cause}.") from error
    validate_names(task, "setting", values, settings_class.__struct_fields__)
    validate_names(task, "feature set", getattr(settings, "features", ()), method.import_feature_sets())
    return settings


def serialize_settings(settings: Any) -> dict[str, Any]:
    """Return the struct `settings` as a dict that names its method, even if that is the struct's default."""
    return msgspec.to_builtins(settings) | {"method": settings.method}


def merge_settings(task: Task, base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` updated with `overrides`. Discard `base` if they switch to a method with another settings class."""
    base_method = get_method(task, base.get("method"))
    method = get_method(task, overrides.get("method", base_method.name))
    return {**base, **overrides} if method.settings_path == base_method.settings_path else dict(overrides)


def build_estimator(
    task: Task, choices: Mapping[str, Any] | FrozenStruct | None, schema: Schema | None, lexicon: Lexicon | None
) -> Estimator:
    """Return an untrained estimator for `task`, of the method that `choices` name."""
    settings = parse_settings(task, choices)
    return get_method(task, settings.method).import_estimator_class()(settings, schema=schema, lexicon=lexicon)
