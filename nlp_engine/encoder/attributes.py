"""The encoder model for attributes: sequence classification of marked spans, with one softmax for each attribute."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from nlp_engine.attributes import AttributeClassifier, AttributeSettings
from nlp_engine.attributes.classifier import Definitions, Example, Prediction
from nlp_engine.document import Document
from nlp_engine.encoder.ensemble import EncoderEnsemble, TrainingSet
from nlp_engine.encoder.inputs import NO_TARGET, EncoderInput
from nlp_engine.encoder.marking import mark_span
from nlp_engine.errors import NotEnoughData
from nlp_engine.ml.linear import softmax
from nlp_engine.schema import format_attribute_value
from nlp_engine.text.tokens import Tokens

if TYPE_CHECKING:
    from nlp_engine.encoder.network import Network


class EncoderAttributeClassifier(EncoderEnsemble[AttributeClassifier]):
    task, linear_class, linear_name = "attributes", AttributeClassifier, "the default model"

    def probabilities(self, documents: Sequence[Document]) -> list[dict[tuple[str, str], dict[str, float]]]:
        """Return the average's probabilities, as `AttributeClassifier.probabilities` does."""
        return self.linear_model.probabilities(documents, rescore=partial(self._average, self.encoder_weight))

    def set_definitions(self, definitions: Definitions) -> None:
        """Predict `definitions` from now on, as `AttributeClassifier.set_definitions` does."""
        self.linear_model.set_definitions(definitions)

    def _build_linear_settings(self) -> AttributeSettings:
        return AttributeSettings(seed=self.settings.seed)

    def _list_items(self, linear: AttributeClassifier) -> Callable[[Document], set[Hashable]]:
        """List the values other than an attribute's default, which would dominate the score."""
        return lambda document: {
            (span.id, name, class_name)
            for span in document.spans
            for name, attribute in linear.definitions.get(span.label, {}).items()
            if (class_name := attribute.get_class(span)) not in (None, format_attribute_value(attribute.default))
        }

    def _build_training_set(
        self, linear: AttributeClassifier, gold: Sequence[Document], training: Sequence[Document], **options: Any
    ) -> TrainingSet:
        examples_by_name = {
            name: known_examples
            for name, examples in linear.extract_examples(training, has_features=False).items()
            if _is_learnable(known_examples := [example for example in examples if example.gold_class is not None])
        }
        if not examples_by_name:
            raise NotEnoughData("There is nothing for the encoder to learn: no attribute has two values in the gold.")
        head_classes = [
            sorted({_format_class(name, example.gold_class or "") for example in examples})
            for name, examples in examples_by_name.items()
        ]
        class_names = [name for names in head_classes for name in names]
        rows: dict[tuple[int, str], tuple[str, list[int]]] = {}  # the text and targets, by note index and span ID
        for head, (name, examples) in enumerate(examples_by_name.items()):
            for example in examples:
                note_index, span, tokens, *_ = example.mention
                if (key := (note_index, span.id)) not in rows:
                    rows[key] = mark_span(tokens, span), [NO_TARGET] * len(head_classes)
                rows[key][1][head] = class_names.index(_format_class(name, example.gold_class or ""))

        def build_inputs(network: Network) -> list[EncoderInput]:
            inputs = network.encode_texts([text for text, _ in rows.values()])
            return [
                item._replace(targets=np.array([row])) for item, (_, row) in zip(inputs, rows.values(), strict=True)
            ]

        return TrainingSet(class_names, np.array([np.isin(class_names, names) for names in head_classes]), build_inputs)

    def _predict(
        self,
        linear: AttributeClassifier,
        weight: float,
        documents: Sequence[Document],
        tokens: list[Tokens] | None,
        **options: Any,
    ) -> list[Document]:
        return linear.predict(documents, tokens=tokens, rescore=partial(self._average, weight))

    def _average(self, weight: float, predictions: list[Prediction]) -> list[Prediction]:
        """Return `predictions` with the weighted mean of their probabilities and the encoder's."""
        class_indices = {name: index for index, name in enumerate(self._class_names)}
        columns_by_index = {}  # the encoder's column for each class that it knows, by index in `predictions`
        for index, (example, *_) in enumerate(predictions if weight else ()):
            names = {value: _format_class(example.attribute.name, value) for value in example.attribute.classes}
            columns = {value: class_indices[name] for value, name in names.items() if name in class_indices}
            if len(columns) > 1:
                columns_by_index[index] = columns
        if not columns_by_index:
            return predictions
        mentions = [predictions[index].example.mention for index in columns_by_index]
        inputs = self._get_network().encode_texts([mark_span(mention.tokens, mention.span) for mention in mentions])
        averages = list(predictions)
        for (index, columns), [logits] in zip(columns_by_index.items(), self._compute_logits(inputs), strict=True):
            distribution = {value: (1 - weight) * p for value, p in predictions[index].distribution.items()}
            probabilities = softmax(logits[list(columns.values())].astype(np.float64)).tolist()
            for value, probability in zip(columns, probabilities, strict=True):
                distribution[value] = distribution.get(value, 0) + weight * probability
            averages[index] = Prediction(predictions[index].example, distribution, is_learned=True)
        return averages


def _is_learnable(examples: Sequence[Example]) -> bool:
    """Return whether the gold of one attribute has several classes, among them its default if it has one."""
    classes = {example.gold_class for example in examples}
    default = examples[0].attribute.default if examples else None
    return len(classes) > 1 and (not default or format_attribute_value(default) in classes)


def _format_class(attribute_name: str, value: str) -> str:
    return f"{attribute_name}={value}"
