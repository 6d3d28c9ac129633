"""The encoder model for relations: sequence classification of marked pairs, averaged with the SVM.

Most candidate pairs are plainly unrelated. The SVM rejects those alone, and the encoder trains on a sample of them.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from nlp_engine.document import Document
from nlp_engine.encoder.ensemble import EncoderEnsemble, TrainingSet
from nlp_engine.encoder.export import NO_RELATION
from nlp_engine.encoder.inputs import EncoderInput
from nlp_engine.encoder.marking import mark_pair
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.ml.linear import softmax
from nlp_engine.relations import RelationClassifier, RelationSettings
from nlp_engine.relations.classifier import ScoredPair
from nlp_engine.relations.pairs import SpanPair
from nlp_engine.text.tokens import Tokens

if TYPE_CHECKING:
    from nlp_engine.encoder.network import Network

# These two are the SVM's probabilities that a pair is related.
MIN_RELATED_PROBABILITY = 0.01  # below it, the SVM predicts alone
HARD_NEGATIVE_PROBABILITY = 0.2  # below it, an unrelated pair is sampled in proportion to its probability
MIN_SAMPLING_RATE, MIN_SAMPLED_NEGATIVES = 0.02, 300  # in each epoch
SAMPLING_FOLD_COUNT = 3
MIN_PROBABILITY = 1e-9  # keeps the logarithm finite


class EncoderRelationClassifier(EncoderEnsemble[RelationClassifier]):
    task, linear_class, linear_name = "relations", RelationClassifier, "the SVM"

    def probabilities(self, documents: Sequence[Document]) -> list[dict[tuple[str, str], dict[str, float]]]:
        """Return the average's probabilities, as `RelationClassifier.probabilities` does."""
        rescore = partial(self._average_pairs, self.encoder_weight, documents, self._tokenize_documents(documents))
        return self.linear_model.probabilities(documents, rescore=rescore)

    def _build_linear_settings(self) -> RelationSettings:
        return RelationSettings(seed=self.settings.seed)

    def _list_items(self, linear: RelationClassifier) -> Callable[[Document], set[Hashable]]:
        return lambda document: set(linear.list_relation_keys(document))

    def _build_training_set(
        self, linear: RelationClassifier, gold: Sequence[Document], training: Sequence[Document], **options: Any
    ) -> TrainingSet:
        class_names = [NO_RELATION, *linear.class_names]
        gold_classes = [linear.relation_classes.get_gold_classes(note) for note in training]
        pairs, targets, sampling_rates = [], [], []
        related_probabilities = self._cross_validate_linear_model(training)
        for pair, *_ in linear.score_pairs(training):
            key = pair.earlier.id, pair.later.id
            if (class_name := gold_classes[pair.note_index].get(key, NO_RELATION)) in class_names:
                probability = related_probabilities[pair.note_index].get(key, 1) if class_name == NO_RELATION else 1
                pairs.append(pair)
                targets.append(class_names.index(class_name))
                sampling_rates.append(probability / HARD_NEGATIVE_PROBABILITY)
        min_rate = max(MIN_SAMPLING_RATE, MIN_SAMPLED_NEGATIVES / max(targets.count(0), 1))
        texts = _mark_pairs(training, self._tokenize_documents(training), pairs)
        # Equal examples are kept once, with their highest rate.
        rates = {
            (text, target): rate for rate, text, target in sorted(zip(sampling_rates, texts, targets, strict=True))
        }

        def build_inputs(network: Network) -> list[EncoderInput]:
            inputs = network.encode_texts([text for text, _ in rates])
            return [
                item._replace(targets=np.array([[target]]), sampling_rate=min(max(rate, min_rate), 1))
                for item, ((_, target), rate) in zip(inputs, rates.items(), strict=True)
            ]

        return TrainingSet(class_names, np.ones((1, len(class_names)), np.bool_), build_inputs)

    def _cross_validate_linear_model(self, documents: Sequence[Document]) -> list[dict[tuple[str, str], float]]:
        """Return for each of `documents` the out-of-fold probability that each pair of span IDs is related."""
        results: list[dict[tuple[str, str], float]] = [{} for _ in documents]
        model = RelationClassifier(self._build_linear_settings(), schema=self.schema, lexicon=self.lexicon)
        model.pool = self.pool or FeatureCache(documents)
        with suppress(NotEnoughData):
            folds = assign_folds(documents, SAMPLING_FOLD_COUNT, self.settings.seed)
            for held_out_fold in set(folds):
                model.fit([note for note, fold in zip(documents, folds, strict=True) if fold != held_out_fold])
                indices = [index for index, fold in enumerate(folds) if fold == held_out_fold]
                for pair, _, probability, _ in model.score_pairs([documents[index] for index in indices]):
                    results[indices[pair.note_index]][pair.earlier.id, pair.later.id] = probability
        return results

    def _predict(
        self,
        linear: RelationClassifier,
        weight: float,
        documents: Sequence[Document],
        tokens: list[Tokens] | None,
        **options: Any,
    ) -> list[Document]:
        tokens = tokens or self._tokenize_documents(documents)
        rescore = partial(self._average_pairs, weight, documents, tokens)
        return linear.predict(documents, tokens=tokens, rescore=rescore, **options)

    def _average_pairs(
        self, weight: float, documents: Sequence[Document], tokens: list[Tokens], scored_pairs: list[ScoredPair]
    ) -> list[ScoredPair]:
        """Return `scored_pairs` with the weighted geometric mean of their probabilities and the encoder's."""
        indices = [
            index for index, item in enumerate(scored_pairs) if item.related_probability >= MIN_RELATED_PROBABILITY
        ]
        if not (weight and indices):
            return scored_pairs
        texts = _mark_pairs(documents, tokens, [scored_pairs[index].pair for index in indices])
        logits = np.concatenate(self._compute_logits(self._get_network().encode_texts(texts)), dtype=np.float64)
        averages = list(scored_pairs)
        for index, row in zip(indices, logits, strict=True):
            item = scored_pairs[index]
            names, related = list(item.class_probabilities), item.related_probability
            linear = np.array([1 - related, *(related * p for p in item.class_probabilities.values())])
            encoder = row[[0, *map(self._class_names.index, names)]]
            scores = weight * encoder + (1 - weight) * np.log(linear.clip(min=MIN_PROBABILITY))
            averages[index] = item._replace(
                related_probability=1 - float(softmax(scores)[0]),
                class_probabilities=dict(zip(names, softmax(scores[1:]).tolist(), strict=True)),
            )
        return averages


def _mark_pairs(documents: Sequence[Document], tokens: list[Tokens], pairs: Sequence[SpanPair]) -> list[str]:
    """Return the encoder's text for each of `pairs`."""
    sort_spans = cache(lambda index: sorted(documents[index].spans, key=lambda span: (span.start, -span.end)))
    return [mark_pair(tokens[index], sort_spans(index), earlier, later) for index, earlier, later in pairs]
