"""Applies a schema's current recognizers and nearest-span rules to the labels that a trained model does not decide.

An edited rule, or a label that was added after training, then needs no retraining.
"""

from collections.abc import Collection, Sequence

from nlp_engine.concepts import ConceptTagger
from nlp_engine.concepts.output import combine_spans
from nlp_engine.concepts.recognizers import RecognizerSet
from nlp_engine.document import Document, Task
from nlp_engine.editing.label_mapping import Kind, LabelMapping
from nlp_engine.estimator import ModelSummary
from nlp_engine.lexical import Lexicon
from nlp_engine.relations.nearest import add_nearest_relations
from nlp_engine.schema import Schema
from nlp_engine.text.tokens import Tokens

RULE_TASKS: dict[Task, Kind] = {"concepts": "spans", "relations": "relations"}  # whose rules the schema holds


def list_rule_labels(task: Task, schema: Schema) -> list[str]:
    """Return the names of the entries of `schema` that have a rule for `task`."""
    if task == "concepts":
        return list(RecognizerSet.from_schema(schema).by_label)
    return [entry.name for entry in schema.nearest_rules]


def list_remaining_labels(task: Task, schema: Schema, summary: ModelSummary, mapping: LabelMapping) -> list[str]:
    """Return the labels that have a rule for `task` in `schema`, and that the model of `summary` does not decide.

    `mapping` leads from the model's names to those of `schema`. A model that was saved before rules existed is joined
    only by rules that the schema states, so that it predicts as it did until someone sets one.
    """
    if "model_labels" not in summary:
        return []
    excluded = {mapping.map_name(RULE_TASKS[task], label) for label in summary["model_labels"]}
    if "takeover" not in summary and task == "concepts":
        excluded.update(entry.name for entry in schema.spans if entry.recognizers is None)
    elif "takeover" not in summary:
        excluded.update(entry.name for entry in schema.relations if entry.nearest is None)
    return [label for label in list_rule_labels(task, schema) if label not in excluded]


def add_rule_predictions(
    task: Task,
    schema: Schema,
    labels: Collection[str],
    lexicon: Lexicon,
    documents: Sequence[Document],
    tokens: list[Tokens],
) -> list[Document]:
    """Return `documents`, which hold a model's predictions for `task`, with those of the rules of `labels` added."""
    if task == "concepts":
        tagger = ConceptTagger.from_recognizers(RecognizerSet.from_schema(schema).select_labels(labels), lexicon)
        return list(map(combine_spans, documents, tagger.predict(documents, tokens=tokens), strict=True))
    rules = [rule for rule in schema.nearest_rules if rule.name in labels]
    return [add_nearest_relations(*note, rules) for note in zip(documents, tokens, strict=True)]
