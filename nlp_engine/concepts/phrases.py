"""Finds the other mentions of phrases within their notes."""

import numpy as np

from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.ml.crf.features import HASH_MULTIPLIER, Hashes, combine_hashes, concatenate_ranges
from nlp_engine.text.tokens import Indices

_INVERSE_MULTIPLIER = np.uint64(pow(int(HASH_MULTIPLIER), -1, 2**64))
FILTER_EXTRA_BITS = 5  # the filter of first words passes one in 2 ** FILTER_EXTRA_BITS other tokens


class PhraseIndex:
    """Compares phrases by their words, ignoring an initial capital: `Gout` equals `gout`, but `ALL` is not `all`."""

    def __init__(self, lookups: LexiconLookups) -> None:
        batch = lookups.batch
        offsets, bounds = batch.document_offsets, batch.sentence_offsets
        note_starts = offsets[:-1].repeat(offsets[1:] - offsets[:-1])
        self._tokens = combine_hashes(lookups.word_records["phrase_key"].take(batch.word_ids), note_starts)
        self._tokens *= HASH_MULTIPLIER
        self._sentence_ends = bounds[1:].repeat(bounds[1:] - bounds[:-1])
        # A phrase's hash is a polynomial in its tokens: a difference of prefix sums, divided by a power.
        self._inverse_powers = _INVERSE_MULTIPLIER.repeat(len(batch)).cumprod()
        self._prefix_sums = np.zeros(len(batch) + 1, np.uint64)
        mixed_tokens = self._tokens ^ (self._tokens >> 32)
        (mixed_tokens * HASH_MULTIPLIER.repeat(len(batch)).cumprod()).cumsum(out=self._prefix_sums[1:])

    def hash_phrases(self, starts: Indices, ends: Indices) -> Hashes:
        """Return a hash for each token range, equal for the same phrase in the same note."""
        return (self._prefix_sums[ends] - self._prefix_sums[starts]) * self._inverse_powers[starts]

    def find_mentions(self, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
        """Return the first token of every mention of these phrases, and the index of its phrase."""
        bit_count = len(starts).bit_length() + FILTER_EXTRA_BITS
        buckets, is_used = (self._tokens >> (64 - bit_count)).view(np.int64), np.zeros(1 << bit_count, np.bool_)
        is_used[buckets[starts]] = True
        candidates = is_used.take(buckets).nonzero()[0]

        order = self._tokens[starts].argsort(kind="stable")
        first_words, candidate_words = self._tokens[starts[order]], self._tokens[candidates]
        first_ranks = first_words.searchsorted(candidate_words)
        phrase_counts = first_words.searchsorted(candidate_words, "right") - first_ranks
        mention_starts, phrases = (
            candidates.repeat(phrase_counts),
            order[concatenate_ranges(first_ranks, phrase_counts)],
        )

        mention_ends = mention_starts + (ends - starts)[phrases]
        limited_ends = np.minimum(mention_ends, self._sentence_ends[mention_starts])
        is_match = self.hash_phrases(mention_starts, limited_ends) == self.hash_phrases(starts, ends)[phrases]
        return mention_starts[is_match], phrases[is_match]
