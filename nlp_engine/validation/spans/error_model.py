"""The probability that each correction repairs an error.

The odds are a sum over two log-linear components. Judgement errors, such as an overlooked mention of a known phrase,
are frequent, and lie where the span models are unsure. Random errors, such as a wrong key or a drag over one word too
many, are rare, and the models contradict them strongly. The mix of the two is estimated for each corpus.
"""

from typing import NamedTuple

import numpy as np

from nlp_engine.ml.crf.features import combine_hashes
from nlp_engine.text.tokens import Flags
from nlp_engine.validation.spans.candidates import UNLABELLED, Candidates
from nlp_engine.validation.spans.corpus import NONE
from nlp_engine.validation.spans.corrections import Corrections
from nlp_engine.validation.spans.counting import Floats, VoteCounter, compress_count, compute_logit, sum_by_key

Features = dict[str, np.ndarray]


class Weights(NamedTuple):
    judgement: float
    random: float


# The log-odds for one unit of each feature.
WEIGHTS = {
    "bias": Weights(-3.2, -4.0),
    "removal": Weights(0.0, -3.3),
    "resize": Weights(0.9, -1.5),
    "relabel": Weights(-1.2, -3.3),
    "relabel only": Weights(1.6, 2.2),
    "merge": Weights(-0.1, -0.9),
    "merge gain": Weights(-0.15, -0.55),  # most of it comes from removing the merged spans, not from the new span
    "split": Weights(-1.4, -7.0),
    "split into likely spans": Weights(2.2, 3.0),
    "shift": Weights(-0.1, -6.7),
    "expansion": Weights(0.6, 0.0),
    "added length": Weights(0.0, -0.2),
    "removed length": Weights(0.0, -5.0),
    "gain": Weights(0.0, 0.2),
    "mean gain": Weights(0.0, 0.75),
    "compressed mean gain": Weights(0.33, 0.0),
    "in-note gain": Weights(0.45, 0.8),
    "replacement logit": Weights(0.35, 0.0),
    "known phrase": Weights(0.65, 0.0),
    "known term": Weights(3.2, 0.0),
    "acronym partner": Weights(-0.4, 0.8),
    "nested in note": Weights(0.6, 0.0),
    "supported in note": Weights(0.7, 0.0),
    "repeated": Weights(0.0, 0.7),
    "repeated, vote margin": Weights(0.0, 1.9),
}
FRAGMENT_LOG_ODDS = -0.3  # that a span within the name of something else is a judgement error
# Over these ranges of the two corpus statistics, the judgement component loses up to that many log-odds.
SHARPNESS_RANGE, SHARPNESS_PENALTY = (0.38, 0.5), 3.0
PRIOR_SHARPNESS, PRIOR_ERROR_COUNT = 0.3, 5  # a few errors say little about the mix
FIRST_MENTION_RANGE, FIRST_MENTION_PENALTY = (0.06, 0.14), 6.0
RANDOM_PENALTY = 1.0  # the random component's, where neither of those applies
JUDGEMENT_EXPONENT = 0.5  # on odds above 1: even adjudicated gold keeps many annotations that the models doubt


def estimate_probabilities(corrections: Corrections, is_fragment: Flags) -> Floats:
    """Return the probability that each correction is right. The sum over a site is the probability of an error."""
    features, sites = build_features(corrections), corrections.sites
    log_odds = sum(np.outer(weights, features[name]) for name, weights in WEIGHTS.items())
    judgement_odds, random_odds = np.exp(np.clip(log_odds, -30, 20))
    judgement_odds += is_fragment * np.exp(FRAGMENT_LOG_ODDS)

    # Sharp findings show that random errors prevail. A first-mention convention makes unlabelled mentions innocent.
    sharpness = np.interp(estimate_sharpness(np.bincount(sites, random_odds)), SHARPNESS_RANGE, (0, 1))
    convention = np.interp(estimate_first_mention_bias(corrections.candidates), FIRST_MENTION_RANGE, (0, 1))
    judgement_fraction = 1 - max(sharpness, convention)
    odds = judgement_odds * np.exp(-max(SHARPNESS_PENALTY * sharpness, FIRST_MENTION_PENALTY * convention))
    odds += random_odds * np.exp(-RANDOM_PENALTY * judgement_fraction)
    odds *= np.bincount(sites, odds).clip(min=1)[sites] ** (judgement_fraction * (JUDGEMENT_EXPONENT - 1))

    for layer in corrections.candidates.sources.layers:
        odds *= np.exp(corrections.compute_layer_support(layer))
    return odds / (1 + np.bincount(sites, odds))[sites]


def estimate_sharpness(site_odds: Floats) -> float:
    """Return the mean probability of the sites that are errors: high if errors stand out from the other sites."""
    probabilities = site_odds / (1 + site_odds)
    total = probabilities @ probabilities + PRIOR_ERROR_COUNT * PRIOR_SHARPNESS
    return float(total / (probabilities.sum() + PRIOR_ERROR_COUNT))


def build_features(corrections: Corrections) -> Features:
    candidates, corpus, new, old = corrections.candidates, corrections.group.corpus, corrections.new, corrections.old
    is_addition, is_replacement = ~corrections.removes, corrections.adds & corrections.removes
    is_split, is_merge = corrections.added[:, 1] != NONE, corrections.removed_ends - corrections.removed_starts > 1
    shift = (abs(new.token_starts - old.token_starts) + abs(new.token_ends - old.token_ends)) * ~is_split
    is_resize = is_replacement & (shift > 0)
    repeat_counts, gains = sum_by_key(corrections.repeat_keys), corrections.cross_note_gains
    mean_gains = sum_by_key(corrections.repeat_keys, gains) / repeat_counts

    starts, ends = corrections.occurrences
    taggings = corrections.group.taggings.hash_ranges(starts, ends)
    counter = VoteCounter(corpus.phrases.hash_ranges(starts, ends), corpus.note_indices[starts], taggings)
    support = counter.count_votes(corrections.phrases, corrections.notes, corrections.new_taggings)
    opposition = counter.count_votes(corrections.phrases, corrections.notes, corrections.old_taggings)
    is_repeated = (repeat_counts > 1) & (support.same_note == 0)
    margin = (support.other_notes - opposition.other_notes) / (support.other_notes + opposition.other_notes + 1)
    added = corrections.added[:, 0]
    partner_labels = candidates.sources.acronyms.get_partners(new.token_starts, new.token_ends).labels
    return {
        "bias": np.ones(len(gains)),
        "removal": ~corrections.adds,
        "resize": is_resize,
        "relabel": is_replacement & (new.labels != old.labels),
        "relabel only": is_replacement & (new.labels != old.labels) & ~is_resize,
        "merge": is_merge,
        "merge gain": is_merge * mean_gains.clip(min=0),
        "split": is_split,
        "split into likely spans": is_split & (candidates.probabilities[corrections.added] > 0.5).all(axis=1),
        "shift": np.log(shift.clip(min=1)),
        "expansion": is_resize & (new.token_starts == corrections.starts) & (new.token_ends == corrections.ends),
        "added length": is_addition * np.log(new.token_ends - new.token_starts),
        "removed length": ~corrections.adds * np.log(old.token_ends - old.token_starts),
        "gain": _compress_log_odds(gains),
        "mean gain": mean_gains,
        "compressed mean gain": _compress_log_odds(mean_gains),
        "in-note gain": (_compress_log_odds(corrections.in_note_gains) - _compress_log_odds(gains)).clip(min=0),
        "replacement logit": is_replacement * compute_logit(candidates.probabilities[added]),
        "known phrase": is_addition * compress_count(support.other_notes),
        "known term": is_addition * candidates.term_fractions[added],
        "acronym partner": corrections.adds & (partner_labels == new.labels),
        "nested in note": is_addition * compress_count(candidates.phrase_votes.nested.same_note[added]),
        "supported in note": support.same_note > 0,
        "repeated": is_repeated,
        "repeated, vote margin": is_repeated * margin,
    }


def estimate_first_mention_bias(candidates: Candidates) -> float:
    """Return how much more often a note leaves a phrase that it labels unlabelled at later mentions than at the first.

    It is near 0 where every mention should be labelled. The counts are smoothed towards 0.
    """
    corpus, votes, spans = candidates.group.corpus, candidates.phrase_votes, candidates.spans
    is_repeat = (votes.labelled.same_note > 0) & (candidates.is_gold | (votes.own_states == UNLABELLED))
    indices = np.flatnonzero(is_repeat | candidates.is_gold)
    keys = combine_hashes(
        corpus.phrases.hash_ranges(spans.token_starts, spans.token_ends), corpus.note_indices[spans.token_starts]
    )
    is_first = np.zeros(len(keys), np.bool_)
    is_first[indices[np.unique(keys[indices], return_index=True)[1]]] = True
    later_rate, first_rate = (
        (mask & ~candidates.is_gold).sum() / (mask.sum() + 50) for mask in (is_repeat & ~is_first, is_repeat & is_first)
    )
    return float(later_rate - first_rate)


def _compress_log_odds(log_odds: Floats) -> Floats:
    """Return values that are unchanged near 0 and logarithmic far from it."""
    return 2 * np.arcsinh(log_odds / 2)
