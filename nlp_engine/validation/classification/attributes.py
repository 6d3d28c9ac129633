"""Finds errors in assertions, and in the other attributes that have closed values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nlp_engine.assertions import AssertionClassifier, AssertionSettings
from nlp_engine.attributes import AttributeClassifier
from nlp_engine.attributes.classifier import apply_rule, has_rule
from nlp_engine.context.scopes import Judgment
from nlp_engine.document import Annotations, Document, Range, Span
from nlp_engine.ml.linear import Row, build_design_matrix
from nlp_engine.schema import ASSERTION_TYPE, AttributeType
from nlp_engine.text.tokens import Indices
from nlp_engine.validation.classification.dataset import (
    ClassificationDataset,
    ErrorEstimates,
    TaskValidator,
    encode_groups,
    encode_values,
)
from nlp_engine.validation.classification.suspects import select_suspects
from nlp_engine.validation.finding import Finding, Occurrence
from nlp_engine.validation.study import Study
from nlp_engine.validation.value_fixes import NO_VALUE, build_attribute_finding

SETTINGS = AssertionSettings(features=("words", "lexicon_type", "negation", "boundary", "rules", "sentence"), window=5)
SVM_C = 0.02


class _Item(NamedTuple):
    """One attribute of one span. The label of `judgment` is the class that the rules give it."""

    note_index: int
    span: Span
    attribute: AttributeType
    features: Row
    judgment: Judgment
    words: list[str]  # of the whole note
    token_range: Range
    sentence_start: int


def build_assertion_validators(study: Study) -> Iterator[TaskValidator]:
    notes = [note for note in study.get_done_documents("assertions") if any(span.assertion for span in note.spans)]
    if notes:
        classifier = AssertionClassifier(SETTINGS, schema=study.schema, lexicon=study.lexicon)
        items = []
        for problem, row in zip(*classifier.extract_examples(notes), strict=True):
            context = problem.scopes.words, (problem.token_start, problem.token_end), problem.sentence[0]
            items.append(_Item(problem.note_index, problem.span, ASSERTION_TYPE, row, problem.judgment, *context))
        yield _build_validator(study, notes, items, uses_rules=True)


def build_attribute_validators(study: Study) -> Iterator[TaskValidator]:
    """Yield a validator for each closed attribute of which the gold has two classes or more."""
    notes = study.get_done_documents("attributes")
    classifier = AttributeClassifier(schema=study.schema, lexicon=study.lexicon)
    for examples in classifier.extract_examples(notes).values():
        if len({example.gold_class for example in examples} - {None}) < 2:
            continue
        items = []
        for example in examples:
            mention, (rule_class, judgment) = example.mention, apply_rule(example)
            context = mention.tokens.lowered, mention.token_range, mention.sentence_range[0]
            judgment = judgment._replace(label=rule_class)
            items.append(
                _Item(mention.note_index, mention.span, example.attribute, example.features, judgment, *context)
            )
        yield _build_validator(study, notes, items, uses_rules=has_rule(examples[0].attribute))


def _build_validator(study: Study, notes: Sequence[Document], items: list[_Item], *, uses_rules: bool) -> TaskValidator:
    """Return the validator of `items`, which are the spans of `notes` for one attribute."""
    gold_classes = [item.attribute.get_class(item.span) for item in items]
    values = sorted({value for value in gold_classes if value is not None})
    layers = {
        name: encode_values(_list_layer_classes(layer, notes, items), values) for name, layer in study.layers.items()
    }
    allowed_by_type = {
        attribute: [value in attribute.classes for value in values] for attribute in {item.attribute for item in items}
    }
    dataset = ClassificationDataset(
        values,
        encode_values(gold_classes, values),
        build_design_matrix([item.features for item in items], 2),
        SVM_C,
        layers,
        encode_values((item.judgment.label for item in items), values) if uses_rules else None,
        _encode_peer_groups(items),
        np.array([allowed_by_type[item.attribute] for item in items], np.bool_),
    )

    def build_findings(estimates: list[ErrorEstimates]) -> Iterator[Finding]:
        for suspect in select_suspects(dataset, estimates[0]):
            item, neighbours = items[suspect.item], [items[index] for index in suspect.supporting_neighbours]
            note, judgment = notes[item.note_index], item.judgment
            is_rule_class = uses_rules and judgment.label == suspect.value
            shown_value = suspect.value or NO_VALUE
            reason = suspect.build_reason("mentions", "are", shown_value)
            occurrences = tuple(
                Occurrence(notes[other.note_index].name, other.span.start, other.span.end, shown_value)
                for other in neighbours
            )
            yield build_attribute_finding(
                note,
                item.span,
                item.attribute.name,
                item.attribute.parse_class(suspect.value),
                suspect.score,
                f"{judgment.reason} {reason}" if is_rule_class else reason,
                occurrences,
                cue=note.text[slice(*judgment.cue_ranges[0])] if is_rule_class and judgment.cue_ranges else "",
            )

    return TaskValidator([dataset], build_findings)


def _list_layer_classes(
    layer: dict[str, Annotations], notes: Sequence[Document], items: list[_Item]
) -> Iterator[str | None]:
    """Yield the class that `layer` gives to each of `items`, or None if it has no answer."""
    layer_notes = [layer.get(note.name, Annotations()) for note in notes]
    spans_by_note = [{span.key: span for span in note.spans} for note in layer_notes]
    for item in items:
        span = spans_by_note[item.note_index].get(item.span.key)
        value = item.attribute.get_class(span) if span else None
        yield value if value or "attributes" in layer_notes[item.note_index].done else None


def _encode_peer_groups(items: list[_Item]) -> list[Indices]:
    """Group the items that the rules read alike and that share a sentence, their words, or the preceding words."""
    mention_keys = [(item.judgment.label, *item.words[slice(*item.token_range)]) for item in items]
    return [
        encode_groups((item.note_index, item.sentence_start, item.judgment.cue_ranges) for item in items),
        encode_groups((item.note_index, words) for item, words in zip(items, mention_keys, strict=True)),
        encode_groups(mention_keys),
        encode_groups(
            (item.judgment.label, *item.words[max(item.token_range[0] - 2, 0) : item.token_range[0]]) for item in items
        ),
    ]
