"""The two-part description length of a model: the bits that encode its weights, plus those that encode its gold."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from nlp_engine.document import Document, Task
from nlp_engine.estimator import Estimator
from nlp_engine.methods import get_method
from nlp_engine.schema import Schema

MIN_PROBABILITY = 2.0**-20  # a gold value that a model considers impossible costs 20 bits

type _GoldValues = Callable[[Document, Schema], Mapping[Any, str | None]]


def compute_description_length(
    task: Task, model: Estimator, training: Sequence[Document], schema: Schema
) -> float | None:
    """Return the bits for `model` and the gold of `task` in `training`. A weight costs ½ log₂ n bits for n items.

    Return None for rules, and for a model without a `probabilities` method like that of the task's built-in model.
    """
    summary = model.summary()
    predict_probabilities = getattr(model, "probabilities", None)
    encode_gold = _GOLD_ENCODERS.get(task)
    if not (predict_probabilities and encode_gold and get_method(task, summary["method"]).learns_from_gold):
        return None
    documents = [document for document in training if task in document.done]
    item_count, gold_bits = encode_gold(documents, predict_probabilities(documents), schema)
    return summary["weights"] * math.log2(max(item_count, 2)) / 2 + gold_bits


def _encode_tags(documents: Sequence[Document], probabilities: Any, schema: Schema) -> tuple[int, float]:
    """Return the token count, and the bits for the gold tag sequences under a tagger's `probabilities`."""
    return len(probabilities.batch), -float(probabilities.log_probabilities().sum()) / math.log(2)


def _encode_classes(
    get_gold_values: _GoldValues,
    default: str | None,
    documents: Sequence[Document],
    probabilities: Any,
    schema: Schema,
) -> tuple[int, float]:
    """Return the number of items in `probabilities` that have a gold value, and the bits for those values.

    An item that `get_gold_values` omits has the value `default`.
    """
    gold_probabilities = []
    for document, distributions in zip(documents, probabilities, strict=True):
        gold_values = get_gold_values(document, schema)
        for key, distribution in distributions.items():
            if distribution and (value := gold_values.get(key, default)) is not None:
                gold_probabilities.append(max(distribution.get(value, 0), MIN_PROBABILITY))
    return len(gold_probabilities), -sum(map(math.log2, gold_probabilities))


def _get_attribute_classes(document: Document, schema: Schema) -> dict[tuple[str, str], str | None]:
    """Return the class of each closed attribute in `document`, by (span ID, attribute name)."""
    attribute_types = schema.closed_attributes
    return {
        (span.id, name): attribute.get_class(span)
        for span in document.spans
        for name, attribute in attribute_types.get(span.label, {}).items()
    }


def _get_relation_labels(document: Document, schema: Schema) -> dict[tuple[str, str], str]:
    """Return the relation labels of `document` by (head ID, tail ID), with symmetric ones in both orders."""
    symmetric = [relation for relation in document.relations if relation.label in schema.symmetric_relations]
    reversed_labels = {(relation.tail, relation.head): relation.label for relation in symmetric}
    return reversed_labels | {(relation.head, relation.tail): relation.label for relation in document.relations}


_GOLD_ENCODERS: dict[Task, Callable[[Sequence[Document], Any, Schema], tuple[int, float]]] = {
    "concepts": _encode_tags,
    "assertions": partial(_encode_classes, lambda note, _: {span.id: span.assertion for span in note.spans}, None),
    "attributes": partial(_encode_classes, _get_attribute_classes, None),
    "relations": partial(_encode_classes, _get_relation_labels, ""),
    "labels": partial(_encode_classes, lambda note, _: note.labels, None),
}
