"""The taggers' probabilities for some notes and for the spans that those notes have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nlp_engine.concepts.batch import TokenBatch, TokenSpans
from nlp_engine.concepts.flattening import FlattenedSpans
from nlp_engine.concepts.scheme import TagScheme
from nlp_engine.ml.crf import Lattice
from nlp_engine.text.tokens import Indices


@dataclass(frozen=True, eq=False)
class GroupProbabilities:
    """One tagger's lattice. Tokens are numbered across the batch, and labels by their index in `scheme.labels`."""

    scheme: TagScheme
    lattice: Lattice
    gold: FlattenedSpans

    @cached_property
    def tags(self) -> Indices:
        """The gold's tags."""
        return self.scheme.encode(self.gold.spans, len(self.lattice.emissions))

    def find_probable_spans(self, min_probability: float) -> TokenSpans:
        """Return every span with a probability of at least `min_probability`."""
        return self.scheme.find_probable_spans(self.lattice, min_probability)


@dataclass(frozen=True, eq=False)
class ConceptProbabilities:
    batch: TokenBatch
    groups: list[GroupProbabilities]

    def log_probabilities(self) -> NDArray[np.float64]:
        """Return the natural logarithm of the probability of each note's gold."""
        return self._sum_by_note([group.lattice.compute_log_probabilities(group.tags) for group in self.groups])

    def uncertainties(self) -> NDArray[np.float64]:
        """Return for each note the expected fraction of sentences whose most probable tagging is wrong."""
        error_probabilities = [
            -np.expm1(group.lattice.compute_log_probabilities(group.lattice.decode_viterbi())) for group in self.groups
        ]
        return self._sum_by_note(error_probabilities) / self._sum_by_note(
            [np.ones_like(values) for values in error_probabilities]
        ).clip(min=1)

    def _sum_by_note(self, sentence_values: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        sums = np.zeros(len(self.batch.notes))
        for group, values in zip(self.groups, sentence_values, strict=True):
            np.add.at(sums, self.batch.get_note_indices(group.lattice.sentence_offsets[:-1]), values)
        return sums
