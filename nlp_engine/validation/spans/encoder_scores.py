"""A fine-tuned encoder's out-of-fold span probabilities, mapped to the corpus's tokens."""

from collections.abc import Mapping, Sequence

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.document import Span
from nlp_engine.ml.crf.features import Hashes, combine_hashes, concatenate_ranges
from nlp_engine.text.tokens import Indices
from nlp_engine.validation.spans.corpus import LabelGroup
from nlp_engine.validation.spans.counting import Floats, KeyCounter


class EncoderScores:
    """`spans` are those of `spans_by_note` that have a label of `group`. Their scores are marginal probabilities."""

    def __init__(self, group: LabelGroup, spans_by_note: Mapping[str, Sequence[Span]]) -> None:
        batch, label_indices = group.corpus.batch, {label: index for index, label in enumerate(group.labels)}
        triples, probabilities = [], []
        for note, tokens, offset in zip(group.corpus.documents, batch.notes, batch.document_offsets, strict=False):
            for span in spans_by_note.get(note.name, ()):
                start, end = tokens.find_token_range(span.start, span.end)
                if start < end and span.label in label_indices:
                    triples.append((offset + start, offset + end, label_indices[span.label]))
                    probabilities.append(1.0 if span.score is None else span.score)
        self.spans = TokenSpans.from_triples(triples)._replace(scores=np.array(probabilities))
        self._span_sums = KeyCounter(_hash_spans(self.spans), self.spans.scores)
        token_keys, lengths = _hash_tokens(self.spans)
        self._token_sums = KeyCounter(token_keys, self.spans.scores.repeat(lengths))

    def get_span_probabilities(self, spans: TokenSpans) -> Floats:
        """Return the probability of each of `spans`, with exactly its range and label."""
        return self._span_sums.get_counts(_hash_spans(spans)).clip(max=1)

    def compute_token_probabilities(self, spans: TokenSpans) -> Floats:
        """Return for each of `spans` the mean probability that its tokens lie in any span with its label."""
        token_keys, lengths = _hash_tokens(spans)
        probabilities = self._token_sums.get_counts(token_keys).clip(max=1)
        return np.add.reduceat(probabilities, lengths.cumsum() - lengths) / lengths


def _hash_spans(spans: TokenSpans) -> Hashes:
    return combine_hashes(combine_hashes(spans.token_starts, spans.token_ends), spans.labels)


def _hash_tokens(spans: TokenSpans) -> tuple[Hashes, Indices]:
    """Return a key for each token of each of `spans` with that span's label, and the lengths of `spans`."""
    lengths = spans.token_ends - spans.token_starts
    return combine_hashes(concatenate_ranges(spans.token_starts, lengths), spans.labels.repeat(lengths)), lengths
