"""The estimator for attributes: for each attribute, a built-in rule or a logistic regression."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from nlp_engine.attributes.features import extract_feature_rows
from nlp_engine.attributes.mentions import Mention, find_mentions
from nlp_engine.attributes.rules import bind_rule
from nlp_engine.attributes.settings import METHODS, AttributeSettings
from nlp_engine.context.scopes import NO_CUE, Judgment
from nlp_engine.document import Document, Evidence, FrozenStruct, Span, merge_tasks
from nlp_engine.editing.attribute_checks import remove_attributes
from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.estimator import ModelSummary
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.ml.linear import LinearModel, Row
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import AttributeType, Schema, format_attribute_value
from nlp_engine.tasks import validate_names
from nlp_engine.text.tokens import Tokens

STATE_FILE_NAME = "attributes.json"
FOLD_COUNT = 3
MIN_TRAINING_EXAMPLES = 30  # for a learner to compete with a rule
MAX_COMPARED_EXAMPLES = 6000  # more would slow the choice of a method without changing it

type Definitions = dict[str, dict[str, AttributeType]]  # by span label and attribute name

_get_rule_binding = lru_cache(maxsize=1024)(bind_rule)


class _StoredState(FrozenStruct, frozen=True):
    format: int
    settings: AttributeSettings
    definitions: dict[str, dict[str, AttributeType]]
    learned_names: list[str]  # the index of each names its model file
    messages: list[str]


class Example(NamedTuple):
    """One attribute of one mention. Its classes are values as `format_attribute_value` spells them."""

    mention: Mention
    attribute: AttributeType
    features: Row

    @property
    def gold_class(self) -> str | None:
        """The class that the span has, or None if it is unknown."""
        return self.attribute.get_class(self.mention.span)


class Prediction(NamedTuple):
    example: Example
    distribution: dict[str, float]  # the probability of each class
    is_learned: bool  # otherwise a rule gave it


type Rescorer = Callable[[list[Prediction]], list[Prediction]]  # replaces the distributions of some predictions


class AttributeClassifier:
    """Predicts each attribute with closed values on each span whose label has it."""

    pool: FeatureCache | None = None

    def __init__(
        self, settings: AttributeSettings | None = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None
    ) -> None:
        self.settings, self.schema, self.lexicon = settings or AttributeSettings(), schema, lexicon
        self.definitions: Definitions = schema.closed_attributes if schema else {}
        self._models: dict[str, LinearModel] | None = {} if self.settings.method == "rules" else None
        self._messages: list[str] = []

    def fit(self, documents: Sequence[Document], progress: Progress = ignore_progress) -> Self:
        """Train on the `documents` that are done for attributes. `auto` keeps a rule that cross-validates as well."""
        method = self.settings.method
        validate_names("attributes", "method", [method], METHODS)
        gold = [document for document in documents if "attributes" in document.done]
        schema = self.schema or Schema()
        self.definitions = schema.extend_with(gold, infer_attributes=not schema.closed_attributes).closed_attributes
        examples_by_name = {} if method == "rules" else self.extract_examples(gold)
        models, messages = {}, []
        for index, (name, examples) in enumerate(examples_by_name.items()):
            progress(index / len(examples_by_name), "Training the attributes")
            examples = [example for example in examples if example.gold_class is not None]
            is_learned, explanation = self._select_method(gold, examples)
            messages.append(f"{name} {explanation}.")
            if is_learned:
                models[name] = self._train_model(examples)
        if method == "logistic" and not models:
            raise NotEnoughData("There is nothing to learn attributes from: no note that is marked done has one.")
        self._models, self._messages = models, messages
        return self

    def predict(
        self, documents: Sequence[Document], *, tokens: list[Tokens] | None = None, rescore: Rescorer | None = None
    ) -> list[Document]:
        """Return `documents` with predicted attributes. `tokens` are theirs, if the caller has already tokenized."""
        spans = [
            {span.id: remove_attributes(span, self.definitions.get(span.label, ())) for span in document.spans}
            for document in documents
        ]
        for example, distribution, is_learned in self._classify_documents(documents, tokens, rescore):
            note_spans, span_id = spans[example.mention.note_index], example.mention.span.id
            note_spans[span_id] = _set_prediction(note_spans[span_id], example, distribution, is_learned)
        return [
            replace(document, spans=tuple(note_spans.values()), done=merge_tasks(document.done, "attributes"))
            for document, note_spans in zip(documents, spans, strict=True)
        ]

    def probabilities(
        self, documents: Sequence[Document], *, rescore: Rescorer | None = None
    ) -> list[dict[tuple[str, str], dict[str, float]]]:
        """Return the class probabilities by (span ID, attribute name) for each of `documents`. "" is no value."""
        results: list[dict[tuple[str, str], dict[str, float]]] = [{} for _ in documents]
        for example, distribution, _ in self._classify_documents(documents, None, rescore):
            results[example.mention.note_index][example.mention.span.id, example.attribute.name] = distribution
        return results

    def _classify_documents(
        self, documents: Sequence[Document], tokens: list[Tokens] | None, rescore: Rescorer | None
    ) -> list[Prediction]:
        """Return a prediction for each attribute of each span in `documents`."""
        models = self._require_models()
        predictions = [
            Prediction(example, distribution, name in models)
            for name, examples in self.extract_examples(documents, tokens, has_features=bool(models)).items()
            for example, distribution in zip(examples, _classify_examples(models.get(name), examples), strict=True)
        ]
        return rescore(predictions) if rescore else predictions

    def extract_examples(
        self, documents: Sequence[Document], tokens: list[Tokens] | None = None, *, has_features: bool = True
    ) -> dict[str, list[Example]]:
        """Return the examples in `documents` by attribute name. Rules need no features, so they are optional."""
        mentions = find_mentions(documents, self.definitions, self.lexicon, tokens)
        rows: Sequence[Row] = extract_feature_rows(mentions, self.settings) if has_features else [()] * len(mentions)
        examples_by_name: dict[str, list[Example]] = {}
        for mention, row in zip(mentions, rows, strict=True):
            for name, attribute in self.definitions[mention.span.label].items():
                examples_by_name.setdefault(name, []).append(Example(mention, attribute, row))
        return examples_by_name

    def summary(self) -> ModelSummary:
        """Describe the model, with a message on how each attribute is predicted."""
        models = self._require_models()
        weight_count = sum(model.weight_count for model in models.values())
        return {"method": "logistic" if models else "rules", "weights": weight_count, "messages": self._messages}

    def save(self, directory: Path) -> None:
        """Write the model into the existing `directory`."""
        models = self._require_models()
        state = _StoredState(1, self.settings, self.definitions, list(models), self._messages)
        (directory / STATE_FILE_NAME).write_bytes(msgspec.json.encode(state))
        for index, model in enumerate(models.values()):
            model.save(directory / f"attribute-{index}.npz")

    @classmethod
    def load(cls, directory: Path, *, lexicon: Lexicon | None = None) -> Self:
        """Read the model that `save` wrote into `directory`."""
        state = msgspec.json.decode((directory / STATE_FILE_NAME).read_bytes(), type=_StoredState)
        classifier = cls(state.settings, lexicon=lexicon)
        classifier.definitions, classifier._messages = state.definitions, state.messages
        classifier._models = {
            name: LinearModel.load(directory / f"attribute-{index}.npz")
            for index, name in enumerate(state.learned_names)
        }
        return classifier

    def set_definitions(self, definitions: Definitions) -> None:
        """Predict `definitions` from now on. An attribute that was added after training gets its rule or default."""
        self.definitions = definitions

    def _require_models(self) -> dict[str, LinearModel]:
        if self._models is None:
            raise NotTrained("The attribute classifier has not been trained. Call fit first, or load a saved one.")
        return self._models

    def _train_model(self, examples: Sequence[Example]) -> LinearModel:
        rows, targets = [example.features for example in examples], [example.gold_class or "" for example in examples]
        return LinearModel.train(rows, targets, learner="logistic", c=self.settings.c, seed=self.settings.seed)

    def _select_method(self, gold: Sequence[Document], examples: Sequence[Example]) -> tuple[bool, str]:
        """Return whether to learn the attribute of `examples`, and the predicate of a sentence that says why."""
        if not examples:
            return False, "is not learned, since no gold span has it"
        attribute = examples[0].attribute
        default_class = format_attribute_value(attribute.default)
        if attribute.default and all(example.gold_class != default_class for example in examples):
            return False, f"is not learned, since no gold span has its default, {default_class}"
        if self.settings.method != "auto" or not has_rule(attribute):
            return True, f"is learned from {len(examples):,} spans"
        try:
            rule_accuracy, learner_accuracy = self._cross_validate(gold, examples)
        except NotEnoughData:
            return False, f"uses its rule, since learning needs {MIN_TRAINING_EXAMPLES} spans in two or more notes"
        is_learned = learner_accuracy > rule_accuracy
        accuracies = f"rule {rule_accuracy:.1%}, learner {learner_accuracy:.1%} in cross-validation"
        return is_learned, f"{'is learned' if is_learned else 'uses its rule'} ({accuracies})"

    def _cross_validate(self, gold: Sequence[Document], examples: Sequence[Example]) -> tuple[float, float]:
        """Return the accuracy of the rule and of the learner. Raise `NotEnoughData` if `examples` are too few."""
        if len(examples) < MIN_TRAINING_EXAMPLES:
            raise NotEnoughData(f"There are only {len(examples)} examples.")
        sample = examples[:: math.ceil(len(examples) / MAX_COMPARED_EXAMPLES)]
        note_indices = sorted({example.mention.note_index for example in sample})
        folds = assign_folds([gold[index] for index in note_indices], FOLD_COUNT, self.settings.seed)
        fold_by_note = dict(zip(note_indices, folds, strict=True))
        learner_count = 0
        for fold in set(folds):
            training = [example for example in sample if fold_by_note[example.mention.note_index] != fold]
            held_out = [example for example in sample if fold_by_note[example.mention.note_index] == fold]
            learner_count += _count_correct(self._train_model(training), held_out)
        return _count_correct(None, sample) / len(sample), learner_count / len(sample)


def has_rule(attribute: AttributeType) -> bool:
    return _get_rule_binding(attribute) is not None


def apply_rule(example: Example) -> tuple[str, Judgment]:
    """Return the class that its attribute's rule gives to `example`, and why. Without a rule, it is the default."""
    attribute = example.attribute
    if not (binding := _get_rule_binding(attribute)):
        return format_attribute_value(attribute.default), NO_CUE
    judgment = example.mention.outcomes[binding.rule]
    if judgment.label in binding.values:
        return format_attribute_value(binding.values[judgment.label]), judgment
    # An attribute without a value for this outcome treats it like the absence of a cue.
    fallback = binding.values.get(binding.default_outcome, attribute.default)
    return format_attribute_value(fallback), NO_CUE


def _classify_examples(model: LinearModel | None, examples: Sequence[Example]) -> Iterator[dict[str, float]]:
    """Yield the probability of each class that an example's label allows. Without `model`, the rule's class has 1."""
    rows = model.compute_probabilities([example.features for example in examples]).tolist() if model else None
    for index, example in enumerate(examples):
        distribution = {}
        if model and rows:
            allowed_classes = example.attribute.classes
            distribution = {
                name: p for name, p in zip(model.classes, rows[index], strict=True) if name in allowed_classes
            }
        total = sum(distribution.values())
        yield {name: p / total for name, p in distribution.items()} if total else {apply_rule(example)[0]: 1.0}


def _count_correct(model: LinearModel | None, examples: Sequence[Example]) -> int:
    pairs = zip(examples, _classify_examples(model, examples), strict=True)
    return sum(example.gold_class == max(distribution, key=distribution.__getitem__) for example, distribution in pairs)


def _set_prediction(span: Span, example: Example, distribution: dict[str, float], is_learned: bool) -> Span:
    """Return `span` with the likeliest class of `distribution`, and with its score and the rule's cue as evidence."""
    name, predicted_class = example.attribute.name, max(distribution, key=distribution.__getitem__)
    value = example.attribute.parse_class(predicted_class)
    if value is None:
        return span
    rule_class, judgment = apply_rule(example)
    score = round(distribution[predicted_class], 3) if is_learned else None
    if predicted_class == rule_class and judgment.cue:
        evidence = Evidence(score, judgment.reason, judgment.cue_ranges)
    elif is_learned:
        evidence = Evidence(score, "Learned from gold.")
    else:
        return span.replace_attribute(name, value)
    return replace(span, attributes=span.attributes | {name: value}, evidence=span.evidence | {name: evidence})
