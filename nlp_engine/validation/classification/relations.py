"""Finds errors in relations: whether two spans of a sentence are related (detection), and by which class (typing)."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from nlp_engine.document import Annotations, Document, Relation
from nlp_engine.relations import RelationClassifier, RelationSettings
from nlp_engine.relations.pairs import RelationClasses, SpanPair
from nlp_engine.text.tokens import Indices, tokenize_all
from nlp_engine.validation.classification.dataset import (
    UNKNOWN,
    ClassificationDataset,
    ErrorEstimates,
    TaskValidator,
    build_tfidf_matrix,
    encode_groups,
    encode_values,
)
from nlp_engine.validation.classification.suspects import Suspect, select_suspects
from nlp_engine.validation.finding import Finding, Occurrence
from nlp_engine.validation.layers import covers_task
from nlp_engine.validation.study import Study
from nlp_engine.validation.value_fixes import build_relation_finding

FEATURES = ("before", "after", "between", "inside", "types", "types_between", "lists", "phrases", "grammar")
SETTINGS = RelationSettings(features=FEATURES)
DETECTION_C, TYPING_C = 0.5, 0.25
MISS_RATE = 0.003  # low, because the model is wrong far more often about whether than about how
SPAN_BATCH_SIZE = 50_000  # each is in several pairs, and each pair has about a hundred features
DETECTION_VALUES = ["unrelated", "related"]


def build_relation_validators(study: Study) -> Iterator[TaskValidator]:
    classes = RelationClasses(study.schema)
    notes = study.get_done_documents("relations")
    count = math.ceil(sum(len(note.spans) for note in notes) / SPAN_BATCH_SIZE)
    for note_batch in (notes[index::count] for index in range(count)):
        if (
            any(note.relations for note in note_batch)
            and (pairs := _RelationValidator(study, note_batch, classes)).typing.values
        ):
            yield TaskValidator([pairs.detection, pairs.typing], pairs.build_findings)


class _RelationValidator:
    """A class is a relation's label and direction. A pair with several relations is left alone."""

    def __init__(self, study: Study, notes: Sequence[Document], classes: RelationClasses) -> None:
        self._notes, self._classes = notes, classes
        self._pairs, rows = RelationClassifier(SETTINGS, schema=study.schema, lexicon=study.lexicon).extract_examples(
            notes
        )
        features, gold = build_tfidf_matrix(rows), self._get_layer_classes(notes)
        layers = {
            name: self._get_layer_classes([layer.get(note.name, Annotations()) for note in notes])
            for name, layer in study.layers.items()
        }
        values = sorted({answer for answer in gold if answer})
        self.detection = ClassificationDataset(
            DETECTION_VALUES,
            _encode_relatedness(gold),
            features,
            DETECTION_C,
            {},
            peer_groups=(circles := self._encode_peer_groups()),
        )
        self.typing = ClassificationDataset(
            values, encode_values(gold, values), features, TYPING_C, {}, peer_groups=circles
        )
        # An annotator can overlook each relation, but invents no more of them than that among all the other pairs.
        related, unrelated = ((self.detection.gold == value).sum() + 1 for value in (1, 0))
        self.detection.error_rates = MISS_RATE * min(related / unrelated, 1), MISS_RATE
        for name, answers in layers.items():
            self.detection.layers[name], self.typing.layers[name] = (
                _encode_relatedness(answers),
                encode_values(answers, values),
            )
        labels = [(pair.earlier.label, pair.later.label) for pair in self._pairs]
        fitting = {
            label_pair: [value in classes.get_allowed_classes(*label_pair) for value in values]
            for label_pair in set(labels)
        }
        allowed = np.array([fitting[label_pair] for label_pair in labels], np.bool_).reshape(len(labels), len(values))
        self.typing.allowed = allowed
        self._has_allowed_class = allowed.any(axis=1)

    def build_findings(self, estimates: list[ErrorEstimates]) -> Iterator[Finding]:
        detection, typing = estimates
        related = self.detection.gold == 1
        removable = related & (detection.error_probabilities > typing.error_probabilities)
        combined_probabilities = (
            detection.error_probabilities + (1 - detection.error_probabilities) * typing.error_probabilities
        )
        detection = detection._replace(
            error_probabilities=combined_probabilities * (removable | (self._has_allowed_class & ~related))
        )
        for suspect in select_suspects(self.detection, detection, int(related.sum())):
            name = "" if related[suspect.item] else self.typing.values[typing.best_alternatives[suspect.item]]
            yield self._build_finding(suspect, name, suspect.build_reason("pairs", "are"))
        for suspect in select_suspects(
            self.typing, typing._replace(error_probabilities=combined_probabilities * (related & ~removable))
        ):
            is_reversed = suspect.value[-1] != self.typing.values[self.typing.gold[suspect.item]][-1]
            value = suspect.value[:-1] + " in the other direction" * is_reversed
            yield self._build_finding(suspect, suspect.value, suspect.build_reason("relations", "are", value))

    def _encode_peer_groups(self) -> list[Indices]:
        """Group the pairs that share a sentence, their earlier span or their later span."""
        tokens = tokenize_all([note.text for note in self._notes])
        first_tokens = (
            (note, tokens[note].find_token_range(earlier.start, earlier.end)[0]) for note, earlier, _ in self._pairs
        )
        return [
            encode_groups((note, tokens[note].get_sentence_index(token)) for note, token in first_tokens),
            encode_groups((note, earlier.id) for note, earlier, _ in self._pairs),
            encode_groups((note, later.id) for note, _, later in self._pairs),
        ]

    def _build_finding(self, suspect: Suspect, name: str, reason: str) -> Finding:
        pair = self._pairs[suspect.item]
        note, ids = self._notes[pair.note_index], {pair.earlier.id, pair.later.id}
        old = next((relation for relation in note.relations if {relation.head, relation.tail} == ids), None)
        head, tail = pair.get_head_and_tail(name or self.typing.values[self.typing.gold[suspect.item]])
        places = tuple(map(self._build_occurrence, suspect.supporting_neighbours))
        return build_relation_finding(note, head, tail, old, name[:-1] or None, suspect.score, reason, places)

    def _build_occurrence(self, item: int) -> Occurrence:
        (note, earlier, later), value = self._pairs[item], self.typing.gold[item]
        label = "" if value == UNKNOWN else self.typing.values[value][:-1]
        return Occurrence(self._notes[note].name, earlier.start, max(earlier.end, later.end), label)

    def _get_layer_classes(self, layers: Sequence[Annotations]) -> list[str | None]:
        """Return each pair's class in `layers`: "" for unrelated, and None where the layer has no answer."""
        layer_relations = [_LayerRelations(layer, self._classes) for layer in layers]
        return [layer_relations[pair.note_index].get_class(pair) for pair in self._pairs]


class _LayerRelations:
    def __init__(self, layer: Annotations, classes: RelationClasses) -> None:
        keys = Counter(span.key for span in layer.spans) if covers_task(layer, "relations") else Counter()
        self._ids = {span.key: span.id for span in layer.spans if keys[span.key] == 1}
        self._classes: dict[tuple[str, str], str | None] = dict(
            classes.get_gold_classes(Document.from_annotations("", "", layer))
        )
        for (first_id, second_id), count in Counter(map(_sort_endpoints, layer.relations)).items():
            if count > 1:
                self._classes[first_id, second_id] = self._classes[second_id, first_id] = None

    def get_class(self, pair: SpanPair) -> str | None:
        earlier, later = self._ids.get(pair.earlier.key), self._ids.get(pair.later.key)
        return self._classes.get((earlier, later), "") if earlier and later else None


def _sort_endpoints(relation: Relation) -> tuple[str, str]:
    return min(relation.head, relation.tail), max(relation.head, relation.tail)


def _encode_relatedness(answers: list[str | None]) -> np.ndarray:
    return np.array([UNKNOWN if answer is None else bool(answer) for answer in answers], np.intp)
