"""Pools span scores over a phrase's mentions in one note, and from a long form to its acronym."""

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.phrases import PhraseIndex
from nlp_engine.ml.crf.features import concatenate_ranges
from nlp_engine.text.tokens import Flags

MIN_MENTION_SCORE = 0.03  # spans with a lower probability are ignored
MIN_SEED_SCORE = 0.3  # from this score, a span's phrase is pooled and the phrases inside it are not
BEST_MENTION_WEIGHT = 0.4  # how far a mention's score moves to that of its phrase's best mention
LONG_FORM_WEIGHT = 0.5  # how far an acronym's score moves to that of its long form


def pool_mention_scores(lookups: LexiconLookups, predictions: TokenSpans, label_count: int) -> TokenSpans:
    """Return every mention of the probable phrases in `predictions` and of the defined acronyms, rescored."""
    phrases, token_count = PhraseIndex(lookups), len(lookups.batch)
    seeds = plausible = predictions.take(predictions.scores >= MIN_SEED_SCORE)
    if acronym_count := len(lookups.acronyms.labels) * label_count:
        seeds = TokenSpans.concatenate([_score_acronyms(lookups.acronyms, predictions, label_count), plausible])
    seed_keys = phrases.hash_phrases(seeds.token_starts, seeds.token_ends).view(np.int64) + seeds.labels
    _, distinct = np.unique(seed_keys, return_index=True)
    seeds, is_acronym = seeds.take(distinct), distinct < acronym_count

    starts, seed_indices = phrases.find_mentions(seeds.token_starts, seeds.token_ends)
    mentions = TokenSpans(
        starts,
        starts + (seeds.token_ends - seeds.token_starts)[seed_indices],
        seeds.labels[seed_indices],
        np.zeros(len(seed_indices)),
    )
    mention_scores, is_standalone = (
        _look_up_scores(predictions, mentions, token_count, label_count),
        _is_standalone(mentions, plausible, token_count),
    )
    best_scores = np.zeros(len(distinct))
    np.maximum.at(best_scores, seed_indices, mention_scores * is_standalone)
    scores = mention_scores + BEST_MENTION_WEIGHT * (best_scores[seed_indices] - mention_scores)
    scores += LONG_FORM_WEIGHT * (seeds.scores[seed_indices] - scores) * is_acronym[seed_indices]
    return mentions._replace(scores=np.where(is_standalone, scores, mention_scores))


def _score_acronyms(acronyms: TokenSpans, predictions: TokenSpans, label_count: int) -> TokenSpans:
    """Return each acronym with each label, scored by the probability that such a span ends before its bracket."""
    brackets, bracket_indices = np.unique(acronyms.token_starts - 1, return_inverse=True)
    long_forms = predictions.take(
        brackets.take(brackets.searchsorted(predictions.token_ends), mode="clip") == predictions.token_ends
    )
    probabilities = np.zeros((len(brackets), label_count))
    np.add.at(probabilities, (brackets.searchsorted(long_forms.token_ends), long_forms.labels), long_forms.scores)
    label_indices = np.arange(label_count * len(bracket_indices)) % label_count
    return TokenSpans(
        acronyms.token_starts.repeat(label_count),
        acronyms.token_ends.repeat(label_count),
        label_indices,
        probabilities[bracket_indices].ravel(),
    )


def _look_up_scores(predictions: TokenSpans, queries: TokenSpans, token_count: int, label_count: int) -> np.ndarray:
    """Return the score that each of `queries` has in `predictions`, or 0."""
    if not len(predictions.scores):
        return np.zeros(len(queries.scores))
    keys, query_keys = (
        (spans.token_starts * token_count + spans.token_ends) * label_count + spans.labels
        for spans in (predictions, queries)
    )
    order = keys.argsort(kind="stable")
    indices = order.take(keys[order].searchsorted(query_keys), mode="clip")
    return predictions.scores[indices].astype(np.float64) * (keys[indices] == query_keys)


def _is_standalone(mentions: TokenSpans, plausible: TokenSpans, token_count: int) -> Flags:
    """Return whether no longer span covers each mention's first or last token, as "breast cancer" covers "cancer"."""
    widths, lengths = np.zeros(token_count, np.intp), plausible.token_ends - plausible.token_starts
    np.maximum.at(widths, concatenate_ranges(plausible.token_starts, lengths), lengths.repeat(lengths))
    return (
        np.maximum(widths[mentions.token_starts], widths[mentions.token_ends - 1])
        <= mentions.token_ends - mentions.token_starts
    )
