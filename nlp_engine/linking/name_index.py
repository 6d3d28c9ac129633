"""An inverted index from stems to names, which finds the few names that are worth scoring for a phrase."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlp_engine.lexical.parts import arrays
from nlp_engine.lexical.parts.part import Part
from nlp_engine.linking.stems import GENERIC_STEMS, compute_stem, list_stems

MAX_NAME_STEMS = 13
MAX_POSTINGS = 160  # read for one phrase, over all its stems
MIN_POSTINGS = 12  # read for one stem
MAX_SUBSET_WORDS = 7
MAX_SUBSETS = 256
MAX_EQUAL_NAMES = 40  # returned for one set of stems
GENERIC_WEIGHT_FACTOR = 0.4
_LOW_BITS = (1 << 32) - 1

# For each word of a phrase: its weight, and the stems that it matches with their similarity, best first.
type WeightedWords = Sequence[tuple[float, Mapping[str, float]]]


class NameIndex:
    """Names as sets of stems. Of a concept's names that have the same set, only the first is retrieved."""

    def __init__(
        self,
        word_stems: Sequence[str],
        word_ids: NDArray[Any],
        name_ids: NDArray[Any],
        name_concepts: NDArray[Any],
    ) -> None:
        """Name `name_ids[i]` contains the word whose stem is `word_stems[word_ids[i]]`. Empty stems are left out."""
        self.stems = sorted(set(word_stems) - {""})
        self.stem_ids = {stem: stem_id for stem_id, stem in enumerate(self.stems)}
        self.name_concepts = name_concepts
        padding_id = len(self.stems)
        stem_ids = np.array([self.stem_ids.get(stem, padding_id) for stem in word_stems], np.int32)[word_ids]
        is_indexed = stem_ids != padding_id
        name_ids, stem_ids = _sort_distinct_pairs(name_ids[is_indexed], stem_ids[is_indexed])

        concept_count = int(name_concepts.max(initial=0)) + 1
        frequencies = np.bincount(_sort_distinct_pairs(stem_ids, name_concepts[name_ids])[0], minlength=padding_id + 1)
        self.max_weight = float(np.log(concept_count + 10))
        self.weights = np.log(10 + concept_count / np.maximum(frequencies, 1)).astype(np.float32)
        self.weights[[self.stem_ids[stem] for stem in GENERIC_STEMS & self.stem_ids.keys()]] *= GENERIC_WEIGHT_FACTOR
        self.weights[padding_id] = 0

        lengths = np.bincount(name_ids, minlength=len(name_concepts))
        column_count = min(int(lengths.max(initial=1)), MAX_NAME_STEMS)
        self._name_stems = np.full((len(lengths), column_count), padding_id, np.int32)
        # A set's hash is the sum of its stems' hashes.
        self._stem_hashes = np.random.default_rng(0).integers(1 << 58, size=padding_id + 1)
        hashes = np.zeros(len(lengths), np.int64)
        self._name_weights = np.zeros(len(lengths), np.float32)
        starts = lengths.cumsum() - lengths
        for column in range(column_count):
            rows = np.flatnonzero(lengths > column)
            self._name_stems[rows, column] = column_stems = stem_ids[starts[rows] + column]
            hashes[rows] += self._stem_hashes[column_stems]
            self._name_weights[rows] += self.weights[column_stems]

        is_retrieved = np.zeros(len(lengths), np.bool_)
        is_retrieved[np.unique(hashes + name_concepts, return_index=True)[1]] = True
        retrieved_ids = np.flatnonzero(is_retrieved & (lengths > 0)).astype(np.int32)
        self._names_by_hash = retrieved_ids[np.argsort(hashes[retrieved_ids], kind="stable")]
        self._hashes = hashes[self._names_by_hash]
        self._hash_view = self._hashes.data  # quicker than the array for single items

        # Each stem's postings start with the lightest names, which are the most general ones.
        names_by_weight = retrieved_ids[np.argsort(self._name_weights[retrieved_ids], kind="stable")]
        name_ranks = np.zeros(len(lengths), np.int32)
        name_ranks[names_by_weight] = np.arange(len(names_by_weight))
        is_posted = is_retrieved[name_ids]
        stem_ids, ranks = _sort_distinct_pairs(stem_ids[is_posted], name_ranks[name_ids[is_posted]])
        self._postings = names_by_weight[ranks]
        self._posting_offsets = stem_ids.searchsorted(np.arange(padding_id + 1, dtype=np.int32)).data

        # By stem, during one search: the weight that it matches in a name, and in the phrase.
        self._gains = np.zeros((padding_id + 1, 2), np.float32)
        self._gains_lock = Lock()

    @classmethod
    def from_names(cls, names: Sequence[str], name_concepts: Sequence[int]) -> NameIndex:
        name_stems = list(map(list_stems, names))
        stems = [stem for stems in name_stems for stem in stems]
        name_ids = np.repeat(np.arange(len(names)), np.fromiter(map(len, name_stems), np.intp))
        return cls(stems, np.arange(len(stems)), name_ids, np.array(name_concepts, np.int32))

    def get_weight(self, stem: str) -> float:
        """Return the inverse concept frequency of `stem`. A stem that no name contains is the rarest possible."""
        stem_id = self.stem_ids.get(stem)
        if stem_id is None:
            return self.max_weight * (GENERIC_WEIGHT_FACTOR if stem in GENERIC_STEMS else 1)
        return float(self.weights.item(stem_id))

    def list_stems_with_prefix(self, prefix: str, limit: int) -> list[str]:
        start = bisect_left(self.stems, prefix)
        stop = bisect_left(self.stems, prefix + "\U0010ffff", start, min(start + limit, len(self.stems)))
        return self.stems[start:stop]

    def list_stems(self, name_ids: Sequence[int]) -> tuple[str, ...]:
        """Return the distinct stems of the names `name_ids`."""
        stem_ids = set(self._name_stems.take(np.asarray(name_ids), axis=0).ravel().tolist())
        return tuple(map(self.stems.__getitem__, stem_ids - {len(self.stems)}))

    def filter_equal_names(self, name_ids: Sequence[int], reference_id: int) -> list[int]:
        """Return those of `name_ids` that have the same stems as name `reference_id`."""
        ids = np.asarray(name_ids)
        return list(ids[(self._name_stems[ids] == self._name_stems[reference_id]).all(axis=1)].tolist())

    def find_equal_names(self, stems: Iterable[str]) -> list[int]:
        """Return the names that consist of exactly the distinct `stems`."""
        stem_ids = [self.stem_ids.get(stem, -1) for stem in stems]
        return [] if -1 in stem_ids else self._find_names_by_ids(stem_ids)

    def _find_names_by_ids(self, stem_ids: Iterable[int]) -> list[int]:
        total = sum(map(self._stem_hashes.item, stem_ids))
        hashes = self._hash_view
        start = bisect_left(hashes, total)
        if start == len(hashes) or hashes[start] != total:
            return []
        stop = bisect_right(hashes, total, start, min(start + MAX_EQUAL_NAMES, len(hashes)))
        return list(self._names_by_hash[start:stop].tolist())

    def find_similar_names(self, words: WeightedWords, limit: int, min_fraction: float) -> list[int]:
        """Return the `limit` names that overlap most with `words`, if they reach `min_fraction` of the best overlap."""
        word_matches, gains = [], {}
        for weight, similarities in words:
            stem_ids = []
            for stem, similarity in similarities.items():
                if (stem_id := self.stem_ids.get(stem)) is not None:
                    stem_ids.append(stem_id)
                    gains[stem_id] = similarity * self.weights.item(stem_id), similarity * weight
            if stem_ids:
                word_matches.append((weight, stem_ids))
        if not gains:
            return []
        # With one stem for each word, no name overlaps more than one that consists of exactly those stems.
        if min_fraction and len(gains) == len(word_matches) and (names := self._find_names_by_ids(gains)):
            return names
        offsets, posting_limit = self._posting_offsets, max(MAX_POSTINGS // len(gains), MIN_POSTINGS)
        ranges = [(offsets[stem_id], offsets[stem_id + 1]) for stem_id in gains]
        postings = [self._postings[start : min(stop, start + posting_limit)] for start, stop in ranges]
        truncated_ids = {
            stem_id for stem_id, (start, stop) in zip(gains, ranges, strict=True) if stop - start > posting_limit
        }
        if len(truncated_ids) > 1:
            postings.append(self._find_subset_names(word_matches, truncated_ids))
        name_ids = np.concatenate(postings)
        rows, gain_ids = self._name_stems.take(name_ids, axis=0), np.array(list(gains))
        with self._gains_lock:
            self._gains[gain_ids] = list(gains.values())
            totals = np.add.reduce(self._gains.take(rows.T, axis=0))
            self._gains[gain_ids] = 0
        scores = totals[:, 0] * totals[:, 1] / self._name_weights.take(name_ids)
        # A name is listed once for each stem that retrieved it.
        best = (-scores).argsort(kind="stable")[: limit * (len(word_matches) + 1)]
        best = best[scores[best] >= min_fraction * scores[best[0]]]
        return list(dict.fromkeys(name_ids[best].tolist()))[:limit]

    def _find_subset_names(
        self, word_matches: list[tuple[float, list[int]]], frequent_ids: set[int]
    ) -> NDArray[np.int32]:
        """Return the names that consist of some of the phrase's `frequent_ids`, which truncated postings miss."""
        variants = [
            [stem_id for stem_id in stem_ids if stem_id in frequent_ids]
            for _, stem_ids in sorted(word_matches, reverse=True)
        ]
        variants = list(filter(None, variants))[:MAX_SUBSET_WORDS]
        totals = [0]
        for position, stem_ids in enumerate(variants):
            variant_count = max(MAX_SUBSETS // (len(totals) << (len(variants) - position - 1)) - 1, 1)
            hashes = list(map(self._stem_hashes.item, stem_ids[:variant_count]))
            totals += [total + value for value in hashes for total in totals]
        subset_hashes = np.array(totals[1:])
        positions = self._hashes.searchsorted(subset_hashes)
        return self._names_by_hash[positions[self._hashes.take(positions, mode="clip") == subset_hashes]]


@lru_cache(maxsize=4)
def load_part_index(directory: Path) -> NameIndex:
    """Index the terms of the part in `directory`, whose content never changes. Name IDs are the part's term rows."""
    part = Part(directory)
    term_counts = np.diff(arrays.load_array(directory, "word_terms.bounds"))
    word_stems = [""] * len(term_counts)
    for word, word_id in part.words.iteritems():
        word_stems[word_id] = compute_stem(word)
    word_ids = np.arange(len(term_counts), dtype=np.int32).repeat(term_counts)
    return NameIndex(word_stems, word_ids, arrays.load_array(directory, "word_terms"), part.term_concepts)


def _sort_distinct_pairs(firsts: NDArray[Any], seconds: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    pairs = firsts.astype(np.int64)
    pairs <<= 32
    pairs |= seconds
    pairs.sort()
    is_distinct = np.ones(len(pairs), np.bool_)
    is_distinct[1:] = pairs[1:] != pairs[:-1]
    pairs = pairs[is_distinct]
    return (pairs >> 32).astype(np.int32), (pairs & _LOW_BITS).astype(np.int32)
