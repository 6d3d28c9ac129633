"""Candidate spans, scored by two span models that are fitted to the corpus's own gold.

Both refine the out-of-fold tagger. The cross-note model adds only evidence from outside the note's gold, so it can
contradict an error that the note repeats. The in-note model also reads the gold of the note's other mentions.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.ml.crf.features import Hashes, combine_hashes, concatenate_ranges
from nlp_engine.ml.crf.span_crf import TagScores
from nlp_engine.text.tokens import Flags, Indices
from nlp_engine.validation.spans.corpus import NONE, LabelGroup, build_spans
from nlp_engine.validation.spans.counting import (
    Floats,
    KeyCounter,
    VoteCounter,
    Votes,
    compress_count,
    compute_logit,
    sum_by_key,
)
from nlp_engine.validation.spans.encoder_scores import EncoderScores
from nlp_engine.validation.spans.evidence import EvidenceSources
from nlp_engine.validation.spans.semi_markov import SpanLattice

MIN_PROBABILITY = 0.004  # of a span that the tagger proposes
MIN_LABELLED_FRACTION = 0.03  # of a phrase's occurrences, for its label to be proposed in other notes
BOUNDARY_SHIFTS = (-2, -1, 1, 2)
UNLABELLED, NESTED, OVERLAPPING, LABELLED = range(4)  # states of a phrase; an exact span is LABELLED + its label


class Feature(NamedTuple):
    prior_weight: float  # typical of the fitted weights; it decides while the corpus is small
    values: np.ndarray


class Candidates:
    """`spans` are distinct, in text order, and include the gold. Scores are log-odds against no span."""

    def __init__(self, group: LabelGroup, sources: EvidenceSources, tag_scores: TagScores) -> None:
        self.group, self.sources = group, sources
        self.spans, tiers = _propose_spans(group, sources, tag_scores)
        starts, ends, labels, _ = self.spans
        self.is_gold = group.get_exact_labels(starts, ends) == labels
        self.term_fractions = sources.terms.fractions[sources.terms.get_categories(starts, ends), labels]
        self.phrase_votes = _PhraseVotes(group, self.spans)
        lattice, tagger_scores = SpanLattice(starts, ends), tag_scores.score_spans(starts, ends, labels)
        cross_note, in_note = self._build_features(tagger_scores, lattice.compute_marginals(tagger_scores)[0])
        self.cross_note_scores = self._fit_scores(cross_note, tiers == 0)
        self.in_note_scores = self._fit_scores(cross_note | in_note, tiers <= 1)
        self.probabilities = lattice.compute_marginals(self.cross_note_scores)[0]

    def _fit_scores(self, features: dict[str, Feature], is_training: Flags) -> Floats:
        matrix = np.column_stack([feature.values for feature in features.values()])
        prior_weights = np.array([feature.prior_weight for feature in features.values()])
        lattice = SpanLattice(self.spans.token_starts[is_training], self.spans.token_ends[is_training])
        return matrix @ lattice.fit_weights(matrix[is_training], self.is_gold[is_training], prior_weights)

    def _build_features(self, scores: Floats, probabilities: Floats) -> tuple[dict[str, Feature], dict[str, Feature]]:
        """Return the cross-note and the in-note features. None depends on the gold of the candidate's own tokens."""
        corpus, sources, votes = self.group.corpus, self.sources, self.phrase_votes
        starts, ends, labels, _ = self.spans
        lengths, logits, notes = ends - starts, compute_logit(probabilities), corpus.note_indices[starts]
        mention_keys = combine_hashes(combine_hashes(corpus.phrases.hash_ranges(starts, ends), labels), notes)
        mention_sums = sum_by_key(mention_keys, probabilities)
        partners = sources.acronyms.get_partners(starts, ends)
        is_defined = partners.token_ends > 0
        partner_sums = KeyCounter(combine_hashes(ends, labels), probabilities).get_counts(
            combine_hashes(partners.token_ends, labels)
        )
        partner_logits = compute_logit(partner_sums, 0.02) - compute_logit(probabilities, 0.02)
        leading, trailing = sources.leading_words.compute_log_odds, sources.trailing_words.compute_log_odds
        labelled_words, unlabelled_words = self._count_word_votes(labels), self._count_word_votes(labels * 0 + NONE)
        word_logits = np.log((labelled_words.other_notes + 0.3) / (unlabelled_words.other_notes + 0.3))
        word_offsets = lengths.cumsum() - lengths
        cross_note = {
            "bias": Feature(-0.5, np.ones(len(starts))),
            "tagger score": Feature(0.5, scores),
            "tagger logit": Feature(0.5, logits),
            "length": Feature(0.2, np.log(lengths)),
            "unbalanced brackets": Feature(-1.5, corpus.bracket_depths[starts] != corpus.bracket_depths[ends]),
            "phrase labelled": Feature(0.2, compress_count(votes.labelled.other_notes)),
            "phrase unlabelled": Feature(-0.3, compress_count(votes.unlabelled.other_notes)),
            "phrase nested": Feature(-0.1, compress_count(votes.nested.other_notes)),
            "boundary words": Feature(0.0, (leading(starts) + trailing(ends - 1)) * (lengths > 1)),
            "adjacent words": Feature(-0.15, leading(starts - 1) + trailing(ends)),
            "words": Feature(0.0, np.add.reduceat(word_logits, word_offsets)),
            "last word": Feature(0.15, word_logits[word_offsets + lengths - 1]),
            "term": Feature(0.5, self.term_fractions),
            "mean over mentions": Feature(0.5, compute_logit(mention_sums / votes.mention_counts) - logits),
            "mention count": Feature(0.4, np.log(votes.mention_counts)),
            "acronym": Feature(0.0, is_defined),
            "acronym partner": Feature(0.5, is_defined * partner_logits),
        }
        if sources.encoder:
            cross_note |= self._build_encoder_features(sources.encoder, mention_keys)
        other_mentions = votes.mention_counts - 1
        other_states = other_mentions - votes.labelled.same_note - votes.unlabelled.same_note - votes.nested.same_note
        in_note = {
            "mentions labelled": Feature(0.8, compress_count(votes.labelled.same_note)),
            "mentions unlabelled": Feature(-0.3, compress_count(votes.unlabelled.same_note)),
            "mentions nested": Feature(0.0, compress_count(votes.nested.same_note)),
            "mentions otherwise": Feature(0.0, compress_count(other_states)),
            "fraction labelled": Feature(1.5, votes.labelled.same_note / other_mentions.clip(min=1)),
            "partner labelled": Feature(2.0, partners.labels == labels),
            "words labelled": Feature(0.4, np.add.reduceat(compress_count(labelled_words.same_note), word_offsets)),
            "words unlabelled": Feature(
                -0.2, np.add.reduceat(compress_count(unlabelled_words.same_note), word_offsets)
            ),
            "label density": Feature(0.5, self._compute_label_density(probabilities)),
        }
        return cross_note, in_note

    def _build_encoder_features(self, encoder: EncoderScores, mention_keys: Hashes) -> dict[str, Feature]:
        """Return features of the encoder's probabilities. `mention_keys` are equal for a note's repeated mentions."""
        probabilities = encoder.get_span_probabilities(self.spans)
        mention_means = sum_by_key(mention_keys, probabilities) / self.phrase_votes.mention_counts
        logits = compute_logit(probabilities, MIN_PROBABILITY)
        return {
            "encoder logit": Feature(0.3, logits),
            "encoder mean over mentions": Feature(0.2, compute_logit(mention_means, MIN_PROBABILITY) - logits),
            "encoder tokens": Feature(
                0.0, compute_logit(encoder.compute_token_probabilities(self.spans), MIN_PROBABILITY)
            ),
        }

    def _count_word_votes(self, labels: Indices) -> Votes:
        """Count, for each token of each candidate, the other tokens of that word with the candidate's `labels`."""
        corpus, token_labels, lengths = (
            self.group.corpus,
            self.group.token_labels,
            self.spans.token_ends - self.spans.token_starts,
        )
        tokens, labels = concatenate_ranges(self.spans.token_starts, lengths), labels.repeat(lengths)
        counter = VoteCounter(corpus.words, corpus.note_indices, token_labels + 1)
        votes = counter.count_votes(corpus.words[tokens], corpus.note_indices[tokens], labels + 1)
        return votes._replace(same_note=votes.same_note - (token_labels[tokens] == labels))

    def _compute_label_density(self, probabilities: Floats) -> Floats:
        """Return the log ratio of gold to expected spans of each candidate's label in its note's other sentences."""
        note_keys = combine_hashes(self.group.corpus.note_indices[self.spans.token_starts], self.spans.labels)
        sentence_keys = combine_hashes(
            self.group.bounds.searchsorted(self.spans.token_starts, "right"), self.spans.labels
        )
        gold, expected = (
            sum_by_key(note_keys, weights) - sum_by_key(sentence_keys, weights)
            for weights in (self.is_gold, probabilities)
        )
        return np.log((gold + 1) / (expected + 1))


class _PhraseVotes:
    """How the other occurrences of each span's phrase are annotated. `labelled` means with the span's own label."""

    def __init__(self, group: LabelGroup, spans: TokenSpans) -> None:
        corpus = group.corpus
        starts, ends = corpus.find_occurrences(spans.token_starts, spans.token_ends)
        phrases, notes = corpus.phrases.hash_ranges(starts, ends), corpus.note_indices[starts]
        counter = VoteCounter(phrases, notes, _get_states(group, starts, ends))
        own_keys = (
            corpus.phrases.hash_ranges(spans.token_starts, spans.token_ends),
            corpus.note_indices[spans.token_starts],
        )
        self.own_states = _get_states(group, spans.token_starts, spans.token_ends)
        self.mention_counts = KeyCounter(combine_hashes(phrases, notes)).get_counts(combine_hashes(*own_keys))

        def count_others(states: Indices) -> Votes:
            votes = counter.count_votes(*own_keys, states)
            return votes._replace(same_note=votes.same_note - (self.own_states == states))

        self.labelled = count_others(LABELLED + spans.labels)
        self.unlabelled, self.nested = count_others(np.array([UNLABELLED])), count_others(np.array([NESTED]))


def _get_states(group: LabelGroup, starts: Indices, ends: Indices) -> Indices:
    labels = group.get_exact_labels(starts, ends)
    conditions = [labels != NONE, group.taggings.hash_ranges(starts, ends) == 0, group.is_nested(starts, ends)]
    return np.select(conditions, [LABELLED + labels, UNLABELLED, NESTED], OVERLAPPING)


def _propose_spans(group: LabelGroup, sources: EvidenceSources, tag_scores: TagScores) -> tuple[TokenSpans, Indices]:
    """Return the distinct candidates, and the first tier that proposed each.

    Tier 0 does not depend on the note's gold, and tier 1 not on the gold of the candidate's tokens. A model that was
    fitted on higher tiers than its features allow would learn that improbable candidates are gold.
    """
    predicted = [build_spans(*spans) for spans in tag_scores.find_spans(group.bounds, MIN_PROBABILITY)]
    predicted += [sources.encoder.spans] if sources.encoder else []
    tiers = [
        TokenSpans.concatenate([*predicted, sources.terms.propose_spans()]),
        TokenSpans.concatenate([sources.acronyms.propose_spans(), _propose_known_phrases(group)]),
        TokenSpans.concatenate(
            [group.spans, *_shift_boundaries(group.spans), *(layer.spans for layer in sources.layers)]
        ),
    ]
    spans = TokenSpans.concatenate(tiers)
    sentence_ends = group.bounds.take(group.bounds.searchsorted(spans.token_starts, "right"), mode="clip")
    indices = np.flatnonzero(
        (spans.token_starts >= 0) & (spans.token_starts < spans.token_ends) & (spans.token_ends <= sentence_ends)
    )
    keys = (spans.token_starts * (len(group.tags) + 1) + spans.token_ends) * len(group.labels) + spans.labels
    indices = indices[np.unique(keys[indices], return_index=True)[1]]
    return spans.take(indices), np.cumsum([len(tier.token_starts) for tier in tiers]).searchsorted(indices, "right")


def _shift_boundaries(spans: TokenSpans) -> Iterator[TokenSpans]:
    starts, ends, labels, _ = spans
    yield build_spans(starts + 1, ends - 1, labels)
    for shift in BOUNDARY_SHIFTS:
        yield build_spans(starts + shift, ends, labels)
        yield build_spans(starts, ends + shift, labels)


def _propose_known_phrases(group: LabelGroup) -> TokenSpans:
    """Propose each gold phrase's labels at its other occurrences."""
    corpus, gold = group.corpus, group.spans
    gold_phrases = corpus.phrases.hash_ranges(gold.token_starts, gold.token_ends)
    gold_keys = combine_hashes(gold_phrases, gold.labels)
    distinct = np.unique(gold_keys, return_index=True)[1]
    distinct = distinct[np.argsort(gold_phrases[distinct])]
    starts, ends = corpus.find_occurrences(gold.token_starts, gold.token_ends)
    phrases = corpus.phrases.hash_ranges(starts, ends)
    offsets = gold_phrases[distinct].searchsorted(phrases)
    label_counts = gold_phrases[distinct].searchsorted(phrases, "right") - offsets
    pairs = distinct[concatenate_ranges(offsets, label_counts)]
    spans = build_spans(starts.repeat(label_counts), ends.repeat(label_counts), gold.labels[pairs])
    is_gold = group.get_exact_labels(spans.token_starts, spans.token_ends) == spans.labels
    in_corpus = sum_by_key(gold_keys)[pairs] - is_gold
    note_counter = KeyCounter(combine_hashes(gold_keys, corpus.note_indices[gold.token_starts]))
    in_note = (
        note_counter.get_counts(combine_hashes(gold_keys[pairs], corpus.note_indices[spans.token_starts])) - is_gold
    )
    return spans.take((in_note > 0) | (in_corpus > MIN_LABELLED_FRACTION * sum_by_key(phrases).repeat(label_counts)))
