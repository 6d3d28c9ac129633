"""The encoder model for concepts: token classification, averaged with the CRFs.

Each label group has its own softmax, so spans of different groups can nest. All groups share the logit of the tag O,
which makes the exported model an ordinary BIO tagger.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import log_softmax

from nlp_engine.concepts import ConceptSettings, ConceptTagger
from nlp_engine.concepts.batch import TokenBatch
from nlp_engine.concepts.flattening import flatten_spans, group_labels
from nlp_engine.concepts.probabilities import ConceptProbabilities
from nlp_engine.concepts.scheme import TagScheme
from nlp_engine.concepts.tagger import find_tokens
from nlp_engine.document import Document, Range, Span
from nlp_engine.encoder.ensemble import EncoderEnsemble, TrainingSet
from nlp_engine.encoder.inputs import NO_TARGET, EncoderInput, split_into_windows
from nlp_engine.ml.crf import Lattice
from nlp_engine.text.tokens import Indices, Tokens

if TYPE_CHECKING:
    from nlp_engine.encoder.network import Network

FORBIDDEN_SCORE = -30.0  # of a tag I that does not continue a span of its label
TEMPERATURE = 1.5  # divides the logits, because a fine-tuned encoder is overconfident


class EncoderTagger(EncoderEnsemble[ConceptTagger]):
    task, linear_class, linear_name, is_per_token = "concepts", ConceptTagger, "the CRF", True

    def probabilities(self, documents: Sequence[Document]) -> ConceptProbabilities:
        """Return the average's probabilities for `documents` and for the spans that they have."""
        return self.linear_model.probabilities(documents, rescore=partial(self._average_lattices, self.encoder_weight))

    def predict_span_probabilities(
        self, documents: Sequence[Document], min_probability: float
    ) -> list[tuple[Span, ...]]:
        """Return each note's spans, which may overlap, whose marginal probability is at least `min_probability`."""
        results: list[list[Span]] = [[] for _ in documents]
        probabilities = self.probabilities([document.strip_annotations() for document in documents])
        batch = probabilities.batch
        for group in probabilities.groups:
            token_starts, token_ends, labels, scores = group.find_probable_spans(min_probability)
            columns = batch.get_note_indices(token_starts), batch.starts[token_starts], batch.ends[token_ends - 1]
            for note_index, start, end, label, score in zip(
                *(column.tolist() for column in (*columns, labels, scores.clip(max=1))), strict=True
            ):
                results[note_index].append(Span("", start, end, group.scheme.labels[label], score=score))
        return list(map(tuple, results))

    def _build_linear_settings(self) -> ConceptSettings:
        return ConceptSettings(seed=self.settings.seed)

    def _list_items(self, linear: ConceptTagger) -> Callable[[Document], set[Hashable]]:
        return lambda document: {span.key for span in document.spans}

    def _build_training_set(
        self,
        linear: ConceptTagger,
        gold: Sequence[Document],
        training: Sequence[Document],
        doubted: Mapping[str, Sequence[Range]] | None = None,
        **options: Any,
    ) -> TrainingSet:
        schemes = [TagScheme(labels, "BI") for labels in group_labels(gold)]
        class_names = list(dict.fromkeys(name for scheme in schemes for name in scheme.names))
        batch = TokenBatch([note.text for note in training], self._tokenize_documents(training))
        targets = np.empty((len(batch), len(schemes)), np.intp)
        for head, scheme in enumerate(schemes):
            tags = scheme.encode(flatten_spans(batch, training, scheme.labels).spans, len(batch))
            targets[:, head] = _find_class_indices(class_names, scheme)[tags]
        sentence_indices = batch.is_sentence_start[:-1].cumsum()
        targets[np.isin(sentence_indices, sentence_indices[find_tokens(batch, training, doubted or {})])] = NO_TARGET

        def build_inputs(network: Network) -> list[EncoderInput]:
            inputs = [item._replace(targets=targets[tokens]) for item, tokens in _build_windows(network, batch)]
            return [item for item in inputs if np.any(item.targets != NO_TARGET)]

        return TrainingSet(class_names, np.array([np.isin(class_names, item.names) for item in schemes]), build_inputs)

    def _predict(
        self,
        linear: ConceptTagger,
        weight: float,
        documents: Sequence[Document],
        tokens: list[Tokens] | None,
        **options: Any,
    ) -> list[Document]:
        return linear.predict(documents, tokens=tokens, rescore=partial(self._average_lattices, weight), **options)

    def _average_lattices(
        self, weight: float, batch: TokenBatch, schemes: Sequence[TagScheme], lattices: list[Lattice]
    ) -> list[Lattice]:
        """Return the weighted geometric mean of each CRF's distribution over tag sequences and the encoder's."""
        if not weight:
            return lattices
        logits = np.zeros((len(batch), len(self._class_names)), np.float32)
        logits[:, 1:] = FORBIDDEN_SCORE  # remains for a token without a subword
        windows = _build_windows(self._get_network(), batch)
        for (_, tokens), values in zip(windows, self._compute_logits([item for item, _ in windows]), strict=True):
            logits[tokens] = values / TEMPERATURE
        averages = []
        for scheme, lattice in zip(schemes, lattices, strict=True):
            scores = log_softmax(logits[:, _find_class_indices(self._class_names, scheme)], axis=1)
            emissions = (weight * scores + (1 - weight) * lattice.emissions).astype(np.float32)
            transitions = ((1 - weight) * lattice.transitions).astype(np.float32)
            inside_tags = np.arange(2, len(scheme.names), 2)
            allowed = transitions[inside_tags - 1, inside_tags], transitions[inside_tags, inside_tags]
            transitions[:, inside_tags] = FORBIDDEN_SCORE
            transitions[inside_tags - 1, inside_tags], transitions[inside_tags, inside_tags] = allowed
            emissions[np.ix_(lattice.sentence_offsets[:-1], inside_tags)] += FORBIDDEN_SCORE
            averages.append(Lattice(emissions, transitions, lattice.sentence_offsets))
        return averages


def _find_class_indices(class_names: list[str], scheme: TagScheme) -> Indices:
    """Return the index in `class_names` of each tag of `scheme`."""
    return np.array([class_names.index(name) for name in scheme.names])


def _build_windows(network: Network, batch: TokenBatch) -> list[tuple[EncoderInput, slice]]:
    """Return each window's input, and the tokens of `batch` that it classifies, each at its first subword."""
    windows = []
    encodings = network.tokenize([note.text for note in batch.notes])
    for note, offset, (subword_ids, subword_ends) in zip(batch.notes, batch.document_offsets, encodings, strict=False):
        positions = subword_ends.searchsorted(note.starts, side="right")
        sentence_starts = np.append(positions, len(subword_ids))[note.sentences].tolist()
        for window in split_into_windows(sentence_starts, len(subword_ids), network.max_subword_count):
            start, end = positions.searchsorted([window.core_start, window.core_end])
            if start < end:
                item = network.build_input(subword_ids[window.start : window.end], positions[start:end] - window.start)
                windows.append((item, slice(offset + start, offset + end)))
    return windows
