"""Possible corrections of the gold, as parallel arrays."""

from functools import cached_property
from typing import Self

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.ml.crf.features import Hashes, combine_hashes, concatenate_ranges
from nlp_engine.text.tokens import Indices
from nlp_engine.validation.spans.candidates import Candidates
from nlp_engine.validation.spans.corpus import NONE, select_disjoint
from nlp_engine.validation.spans.counting import Floats, RangeHasher
from nlp_engine.validation.spans.evidence import Layer

MIN_GAIN = -5.5  # corrections that both span models score lower are dropped


class Corrections:
    """Correction n replaces the gold spans `removed_starts[n]` up to `removed_ends[n]` by the candidates `added[n]`.

    `added` has two columns, padded with NONE. Only a split uses both. The correction affects the tokens `starts[n]`
    up to `ends[n]`. `new` is its first added span and `old` the extent of the removed ones; a missing one has the
    range of the other and the label NONE.
    """

    def __init__(self, candidates: Candidates, added: Indices, removed_starts: Indices, removed_ends: Indices) -> None:
        self.candidates, self.group = candidates, candidates.group
        self.added, self.removed_starts, self.removed_ends = added, removed_starts, removed_ends
        self.adds, self.removes = added[:, 0] != NONE, removed_ends > removed_starts
        gold, new = self.group.spans, candidates.spans.take(added[:, 0])
        old = gold.take(removed_starts.clip(max=len(gold.token_starts) - 1))._replace(
            token_ends=gold.token_ends[removed_ends - 1]
        )
        self.new, self.old = _fill_missing(new, self.adds, old), _fill_missing(old, self.removes, new)
        self.starts, self.ends = (
            np.minimum(self.new.token_starts, self.old.token_starts),
            np.maximum(self.new.token_ends, self.old.token_ends),
        )
        self.notes = self.group.corpus.note_indices[self.starts]

    @classmethod
    def propose(cls, candidates: Candidates) -> Self:
        """Return the plausible additions, replacements and splits, and the removal of each gold span."""
        gold, spans = candidates.group.spans, candidates.spans
        removed_starts, removed_ends = (
            gold.token_ends.searchsorted(spans.token_starts, "right"),
            gold.token_starts.searchsorted(spans.token_ends),
        )
        singles, gold_indices = np.flatnonzero(~candidates.is_gold), np.arange(len(gold.token_starts))
        splits = _propose_splits(candidates)
        every = cls(
            candidates,
            np.vstack(
                [np.column_stack([singles, np.full_like(singles, NONE)]), splits, np.full((len(gold_indices), 2), NONE)]
            ),
            np.concatenate([removed_starts[singles], removed_starts[splits[:, 0]], gold_indices]),
            np.concatenate([removed_ends[singles], removed_ends[splits[:, 0]], gold_indices + 1]),
        )
        is_kept = ~every.adds | (np.maximum(every.cross_note_gains, every.in_note_gains) > MIN_GAIN)
        for layer in candidates.sources.layers:
            is_kept |= every.compute_layer_support(layer) > 0
        is_kept &= candidates.group.is_representable(every.starts, every.ends)
        return cls(candidates, every.added[is_kept], every.removed_starts[is_kept], every.removed_ends[is_kept])

    @cached_property
    def cross_note_gains(self) -> Floats:
        """The log-likelihood ratio of each correction to the gold, under the cross-note model."""
        return self._compute_gains(self.candidates.cross_note_scores)

    @cached_property
    def in_note_gains(self) -> Floats:
        return self._compute_gains(self.candidates.in_note_scores)

    @cached_property
    def phrases(self) -> Hashes:
        return self.group.corpus.phrases.hash_ranges(self.starts, self.ends)

    @cached_property
    def old_taggings(self) -> Hashes:
        return self.group.taggings.hash_ranges(self.starts, self.ends)

    @cached_property
    def new_taggings(self) -> Hashes:
        lengths = self.ends - self.starts
        offsets, tags = lengths.cumsum() - lengths, np.zeros(lengths.sum(), np.intp)
        rows, columns = np.nonzero(self.added != NONE)
        spans = self.candidates.spans.take(self.added[rows, columns])
        span_lengths = spans.token_ends - spans.token_starts
        tokens = concatenate_ranges(offsets[rows] + spans.token_starts - self.starts[rows], span_lengths)
        tags[tokens] = self.group.scheme.encode_span_tags(span_lengths, spans.labels)
        return RangeHasher(tags).hash_ranges(offsets, offsets + lengths)

    @cached_property
    def repeat_keys(self) -> Hashes:
        """Equal for corrections that make the same change to the same words in one note."""
        return combine_hashes(
            combine_hashes(combine_hashes(self.phrases, self.old_taggings), self.new_taggings), self.notes
        )

    @cached_property
    def occurrences(self) -> tuple[Indices, Indices]:
        """All ranges of the corpus that have the words of some correction."""
        return self.group.corpus.find_occurrences(self.starts, self.ends)

    @cached_property
    def sites(self) -> Indices:
        """Corrections with the same site are alternatives: they replace one gold span, or add overlapping spans."""
        sites, additions = self.removed_starts.copy(), np.flatnonzero(~self.removes)
        starts, ends = self.starts[additions], self.ends[additions]
        anchors = select_disjoint(starts, ends, np.maximum(self.cross_note_gains, self.in_note_gains)[additions])
        sites[additions] = len(self.group.spans.token_starts) + ends[anchors].searchsorted(starts, "right")
        return np.unique(sites, return_inverse=True)[1]

    def compute_layer_support(self, layer: Layer) -> Floats:
        """Return log-odds that are positive where `layer` has the correction, and negative where it has the gold."""
        taggings = layer.taggings.hash_ranges(self.starts, self.ends)
        applies = layer.covers_note[self.notes] & layer.uses_label[self.new.labels] & layer.uses_label[self.old.labels]
        has_correction, has_gold = taggings == self.new_taggings, taggings == self.old_taggings
        return applies * (layer.disagreement_weight * has_correction - layer.agreement_weight * has_gold)

    def _compute_gains(self, scores: Floats) -> Floats:
        gold_totals = np.append(0, scores[self.candidates.is_gold].cumsum())
        removed_scores = gold_totals[self.removed_ends] - gold_totals[self.removed_starts]
        return np.append(scores, 0)[self.added].sum(axis=1) - removed_scores


def _fill_missing(spans: TokenSpans, exists: np.ndarray, fallback: TokenSpans) -> TokenSpans:
    starts, ends = (
        np.where(exists, spans.token_starts, fallback.token_starts),
        np.where(exists, spans.token_ends, fallback.token_ends),
    )
    return TokenSpans(starts, ends, np.where(exists, spans.labels, NONE), spans.scores)


def _propose_splits(candidates: Candidates) -> Indices:
    """Return for each gold span its best prefix and suffix among the candidates, where these two are disjoint."""
    group, spans = candidates.group, candidates.spans
    nested = np.flatnonzero(group.is_nested(spans.token_starts, spans.token_ends))
    nested = nested[np.argsort(-candidates.in_note_scores[nested], kind="stable")]
    parents = group.span_indices[spans.token_starts[nested]]
    is_prefix = spans.token_starts[nested] == group.spans.token_starts[parents]
    is_suffix = spans.token_ends[nested] == group.spans.token_ends[parents]
    _, prefixes, suffixes = np.intersect1d(parents[is_prefix], parents[is_suffix], return_indices=True)
    pairs = np.column_stack([nested[is_prefix][prefixes], nested[is_suffix][suffixes]])
    return pairs[spans.token_ends[pairs[:, 0]] <= spans.token_starts[pairs[:, 1]]]
