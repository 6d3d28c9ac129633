"""Finds the terms of a lexicon's parts in notes, with array operations over a batch of them at once."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from nlp_engine.document import FrozenStruct
from nlp_engine.lexical.acronyms import choose_sense, expand_abbreviation
from nlp_engine.lexical.compounds import CompoundFinder
from nlp_engine.lexical.definitions import find_definitions
from nlp_engine.lexical.morphology import list_latin_singulars
from nlp_engine.lexical.parts import keys
from nlp_engine.lexical.parts.part import NO_TERM, Concept, Part
from nlp_engine.lexical.words import ENGLISH, WordInfoCache
from nlp_engine.text.tokens import Indices, Tokens
from nlp_engine.text.typography import fold_word, has_variants, strip_accents

TOKEN_BATCH_SIZE = 50_000
# A token's hash and shift (see `keys.hash_phrase`), and its flags.
TOKEN = np.dtype([("hash", "<u8"), ("shift", "<u8"), ("flags", "<u8")])
_pack = struct.Struct("<QQQ").pack
IS_SHORT, HAS_SENSES, IS_AMBIGUOUS, HAS_VARIANT, OPENS_COMPOUND, IS_SECOND_OF_COMPOUND, IS_HYPHEN = (
    1 << bit for bit in range(7)
)
SHORT_FORM = -2  # a term sentinel: the token's expansion has yet to be looked up
COMPOUND = -3  # a term sentinel: an entry of several tokens
MIN_JOINED_LENGTH = 6  # letters of a word that is matched although a hyphen divides it
_LATIN_GROUPS = frozenset(("disorder", "finding", "anatomy", "procedure", "device", "organism"))


class TermMatch(FrozenStruct, frozen=True):
    """A term at characters `start` to `end`, which are tokens `first` up to `past`. `name` is the preferred one."""

    start: int
    end: int
    first: int
    past: int
    concept: str
    name: str
    source: str
    semantic_types: tuple[str, ...]
    group: str  # drug, disorder, finding, test, procedure, device, anatomy, organism, substance, a gazetteer, or ""


class TermRanges(NamedTuple):
    """Term matches as arrays.

    Match m covers tokens `token_starts[m]` to `token_ends[m]`, and its concept is `concepts[concept_indices[m]]`.
    """

    token_starts: Indices
    token_ends: Indices
    concept_indices: Indices
    concepts: list[Concept]


class _Candidates(NamedTuple):
    """Matches that may overlap, by first token, last token and term."""

    token_starts: Indices
    last_tokens: Indices
    terms: NDArray[np.int64]


class _Variants(NamedTuple):
    """Other readings of tokens, by token index. A joined word also replaces the next two tokens: `hyper-tension`."""

    words: dict[int, str]
    joined_starts: list[int]


class _TokenKeys(dict[str, bytes]):
    """Caches the packed `TOKEN` record of each word."""

    def __init__(self, words: WordInfoCache, compounds: CompoundFinder) -> None:
        self._words, self._compounds = words, compounds
        self._describe_lowered = lru_cache(maxsize=50_000)(self._compute_hash_and_flags)

    def __missing__(self, word: str) -> bytes:
        if len(self) > WordInfoCache.MAX_CACHE_SIZE:
            self.clear()
        info = self._words[word]
        value, shift, flags = self._describe_lowered((fold_word(word) if has_variants(word) else word).lower())
        if info.status == "misspelling":
            value, shift = keys.hash_phrase(info.reading)
        flags |= IS_SHORT * keys.is_acronym(word)
        if info.senses:
            is_ambiguous = len(info.senses) > 1 or (ENGLISH in info.gazetteers and word.isupper())
            flags |= IS_SHORT + HAS_SENSES + IS_AMBIGUOUS * is_ambiguous
        packed = self[word] = _pack(value, shift, flags)
        return packed

    def _compute_hash_and_flags(self, lowered: str) -> tuple[int, int, int]:
        """Return the hash, the shift and the flags that do not depend on letter case."""
        flags = IS_HYPHEN * (lowered == "-") + HAS_VARIANT * bool(self.find_variant(lowered))
        flags += OPENS_COMPOUND * (lowered in self._compounds.opening_pairs)
        flags += IS_SECOND_OF_COMPOUND * (lowered in self._compounds.second_tokens)
        if lowered.isascii() and lowered.isalpha():
            return keys.hash_piece(lowered), keys.HASH_MULTIPLIER, flags
        return *keys.hash_phrase(lowered), flags

    def find_variant(self, word: str) -> str:
        """Return the lower-case `word` without its accents, or its Latin singular, or else ""."""
        if not word.isascii():
            return plain if (plain := strip_accents(word)) != word else ""
        for singular in list_latin_singulars(word):
            if self._words.has_record(singular) and not _LATIN_GROUPS.isdisjoint(self._words[singular].ends):
                return singular
        return ""


class TermMatcher:
    def __init__(self, parts: Sequence[Part], words: WordInfoCache, compounds: CompoundFinder) -> None:
        self._parts = [part for part in parts if part.info.terms]
        self._words, self._compounds = words, compounds
        self._keys = _TokenKeys(words, compounds)
        self._concepts: dict[int, Concept] = {}
        self._concepts_by_name: dict[str, Concept | None] = {}

    def match_all(self, notes: Sequence[Tokens]) -> list[list[TermMatch]]:
        """Return the term matches in each of `notes`."""
        return [matches for batch in _split_batches(notes) for matches in self._match_batch(batch)]

    def locate_terms(
        self, unique_words: Sequence[str], word_ids: Indices, sentence_bounds: Indices, notes: Sequence[Tokens]
    ) -> TermRanges:
        """Return the term matches as arrays. `Lexicon.locate_terms` describes the parameters."""
        table = np.frombuffer(b"".join(map(self._keys.__getitem__, unique_words)), TOKEN)
        note_offsets = np.array([0, *map(len, notes)]).cumsum()
        flags = table["flags"].astype(np.uint8).take(word_ids)
        compounds, expansions = self._find_compounds(notes, note_offsets, flags)
        variants = self._list_variants(unique_words, word_ids, flags)
        candidates = self._find_candidates(table, word_ids, sentence_bounds, variants)
        token_starts, last_tokens, terms = _select_leftmost([compounds, candidates])
        expansions |= self._expand_in_context(notes, note_offsets, token_starts[terms == SHORT_FORM], flags)

        # A short form's concept depends on its expansion or else its word, so it is numbered by that, below zero.
        names = list(dict.fromkeys(expansions.values()))
        name_numbers = {name: len(unique_words) + number for number, name in enumerate(names)}
        short_forms = (terms < 0).nonzero()[0]
        short_starts = token_starts[short_forms]
        terms[short_forms] = [
            ~(name_numbers[expansions[index]] if index in expansions else word_id)
            for index, word_id in zip(short_starts.tolist(), word_ids[short_starts].tolist(), strict=True)
        ]
        numbers = np.array(sorted(set(terms.tolist())), np.int64)
        concepts = [self._get_concept(number, unique_words, names) for number in numbers.tolist()]
        is_known = np.array([concept is not None for concept in concepts], np.bool_)
        concept_indices = numbers.searchsorted(terms)
        is_selected = is_known[concept_indices]
        renumbered = (is_known.cumsum() - 1)[concept_indices[is_selected]]
        return TermRanges(
            token_starts[is_selected],
            last_tokens[is_selected] + 1,
            renumbered,
            [concept for concept in concepts if concept],
        )

    def find_terms_by_name(self, name: str) -> Iterator[tuple[Part, int]]:
        """Yield the part and index of each term that has the key of `name`, best first."""
        hashes = [keys.hash_acronym(name)] if keys.is_acronym(name) else []
        for value in (*hashes, keys.hash_phrase(name)[0]):
            yield from ((part, term) for part in self._parts for term in part.find_terms_by_hash(value))

    def _match_batch(self, notes: Sequence[Tokens]) -> Iterator[list[TermMatch]]:
        note_offsets = np.cumsum([0, *map(len, notes)])
        numbering: dict[str, int] = defaultdict(count().__next__)
        words = chain.from_iterable(note.words for note in notes)
        word_ids = np.fromiter(map(numbering.__getitem__, words), np.intp, note_offsets[-1])
        starts = [note.sentences[:-1] + note_offset for note, note_offset in zip(notes, note_offsets, strict=False)]
        token_starts, token_ends, concept_indices, concepts = self.locate_terms(
            list(numbering), word_ids, np.hstack([*starts, note_offsets[-1]]), notes
        )
        columns = (
            np.concatenate([note.starts for note in notes])[token_starts],
            np.concatenate([note.ends for note in notes])[token_ends - 1],
            token_starts - (note_offset := note_offsets[note_offsets.searchsorted(token_starts, "right") - 1]),
            token_ends - note_offset,
            concept_indices,
        )
        fields = list(map(astuple, concepts))
        matches = [
            TermMatch(start, end, token_start, token_end, *fields[concept])
            for start, end, token_start, token_end, concept in zip(
                *(column.tolist() for column in columns), strict=True
            )
        ]
        return (matches[start:stop] for start, stop in pairwise(token_starts.searchsorted(note_offsets).tolist()))

    def _find_candidates(
        self, table: NDArray[Any], word_ids: Indices, sentence_bounds: Indices, variants: _Variants
    ) -> _Candidates:
        """Return the longest term that starts at each token, where token i has the key `table[word_ids[i]]`.

        A sentence that has `variants` is searched twice. The matches of its copy with the variants come first.
        """
        tokens = last_tokens = np.arange(len(word_ids))
        if variants.words:
            sentences = np.array(sorted(set(sentence_bounds.searchsorted(list(variants.words), "right").tolist())))
            ends = sentence_bounds[sentences]
            lengths = ends - sentence_bounds[sentences - 1]
            copy_ends = lengths.cumsum()
            copied_tokens = np.arange(copy_ends[-1]) + (ends - copy_ends).repeat(lengths)
            # The table gets a row for each variant, and a last one that is skipped like a hyphen.
            rows = [_pack(*keys.hash_phrase(word), 0) for word in variants.words.values()]
            variant_ids, variant_ends = word_ids.copy(), tokens.copy()
            variant_ids[list(variants.words)] = np.arange(len(table), len(table) + len(rows))
            for start in variants.joined_starts:
                variant_ids[start + 2] = len(table) + len(rows)
                variant_ends[start] = start + 2
            table = np.frombuffer(b"".join([table.tobytes(), *rows, _pack(0, 1, 0)]), TOKEN)
            word_ids = np.concatenate([variant_ids[copied_tokens], word_ids])
            last_tokens = np.concatenate([variant_ends[copied_tokens], tokens])
            tokens = np.concatenate([copied_tokens, tokens])
            sentence_bounds = np.concatenate([copy_ends, sentence_bounds + len(copied_tokens)])
        indices = (table["shift"] != 1).take(word_ids).nonzero()[0]  # hyphens and possessives are skipped
        terms, sizes = self._find_longest_terms(table, word_ids.take(indices), indices.searchsorted(sentence_bounds))
        starts = (terms != NO_TERM).nonzero()[0]
        return _Candidates(tokens[indices[starts]], last_tokens[indices[starts + sizes[starts] - 1]], terms[starts])

    def _list_variants(self, unique_words: Sequence[str], word_ids: Indices, flags: NDArray[np.uint8]) -> _Variants:
        """Return the readings without accents, Latin plurals and hyphenation of the tokens that have any of these."""
        variants = {
            index: self._keys.find_variant(fold_word(unique_words[word_ids[index]]).lower())
            for index in (flags & HAS_VARIANT != 0).nonzero()[0].tolist()
        }
        starts = (flags[1:-1] & IS_HYPHEN != 0).nonzero()[0]
        joined = {}
        for index, left, right in zip(
            starts.tolist(), word_ids[starts].tolist(), word_ids[2:][starts].tolist(), strict=True
        ):
            word = (unique_words[left] + unique_words[right]).lower()
            if len(word) >= MIN_JOINED_LENGTH and word.isalpha() and any(word in part.words for part in self._parts):
                joined[index] = word
        return _Variants(variants | joined, list(joined))

    def _find_compounds(
        self, notes: Sequence[Tokens], note_offsets: Indices, flags: NDArray[np.uint8]
    ) -> tuple[_Candidates, dict[int, str]]:
        """Return the abbreviations, misspellings and non-words of several tokens, and their meanings by first token."""
        matches, expansions = [], {}
        openers = np.logical_and(flags[:-1] & OPENS_COMPOUND, flags[1:] & IS_SECOND_OF_COMPOUND).nonzero()[0]
        pairs = self._compounds.opening_pairs
        for note, note_offset, indices in _group_by_note(notes, note_offsets, openers):
            words = note.folded_words
            candidates = [
                index
                for index in indices
                if index + 1 < len(words) and words[index + 1].lower() in pairs.get(words[index].lower(), ())
            ]
            for token_start, token_end, info in self._compounds.find_compounds_at(note, candidates):
                if info.status in ("abbreviation", "misspelling", "nonword"):
                    matches.append((note_offset + token_start, note_offset + token_end - 1, COMPOUND))
                    sense = choose_sense(info.senses, note, token_start, self._words) if info.senses else None
                    expansions[note_offset + token_start] = sense.value if sense else info.full_form
        return _build_candidates(matches), expansions

    def _expand_in_context(
        self, notes: Sequence[Tokens], note_offsets: Indices, short_indices: Indices, flags: NDArray[np.uint8]
    ) -> dict[int, str]:
        """Return the expansions of those tokens in `short_indices` whose sense depends on their note."""
        expansions = {}
        for note, note_offset, indices in _group_by_note(
            notes, note_offsets, short_indices[flags[short_indices] & HAS_SENSES > 0]
        ):
            has_definitions = bool(find_definitions(note))
            for index in indices:
                if has_definitions or flags.item(note_offset + index) & IS_AMBIGUOUS:
                    expansions[note_offset + index] = (
                        expand_abbreviation(note, index, self._words) or note.words[index].lower()
                    )
        return expansions

    def _find_longest_terms(
        self, table: NDArray[Any], word_ids: Indices, sentence_bounds: Indices
    ) -> tuple[NDArray[np.int64], Indices]:
        """Return the longest term that starts at each token, and that term's length in tokens."""
        hashes, shifts = table["hash"].copy(), table["shift"].copy()
        has_next = np.ones(len(word_ids), np.bool_)
        has_next[sentence_bounds[sentence_bounds > 0] - 1] = False
        word_terms, continues = self._look_up_hashes(hashes)  # once for each distinct word
        word_terms[table["flags"] & IS_SHORT > 0] = SHORT_FORM
        terms, sizes = word_terms.take(word_ids), np.ones(len(word_ids), np.intp)
        starts = (continues.take(word_ids) & has_next).nonzero()[0]
        value, size = hashes[word_ids[starts]], 1
        while len(starts):
            last_tokens = starts + size
            following = word_ids[last_tokens]
            value, size = value * shifts[following] + hashes[following], size + 1
            matched_terms, continues = self._look_up_hashes(value)
            is_term = matched_terms != NO_TERM
            matched_starts = starts[is_term]
            terms[matched_starts], sizes[matched_starts] = matched_terms[is_term], size
            continues &= has_next[last_tokens]
            starts, value = starts[continues], value[continues]
        return terms, sizes

    def _look_up_hashes(self, hashes: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Return the best term for each of `hashes`, and whether it is a prefix of a longer term.

        The high 32 bits of a term number are the index of its part.
        """
        order = hashes.argsort()  # binary search is several times faster on sorted queries
        terms, continues = np.full(len(hashes), NO_TERM, np.int64), np.zeros(len(hashes), np.bool_)
        for part_index in reversed(range(len(self._parts))):
            indices, part_terms, has_longer_term = self._parts[part_index].look_up_hashes(hashes[order])
            indices, is_term = order[indices], part_terms != NO_TERM
            terms[indices[is_term]] = part_terms[is_term] + np.int64(part_index << 32)
            continues[indices[has_longer_term]] = True
        return terms, continues

    def _get_concept(self, number: int, unique_words: Sequence[str], expansions: list[str]) -> Concept | None:
        """Return the concept of `number`: a term, or the complement of an index into `unique_words` + `expansions`."""
        if number >= 0:
            if (concept := self._concepts.get(number)) is None:
                if len(self._concepts) > WordInfoCache.MAX_CACHE_SIZE:
                    self._concepts.clear()
                concept = self._concepts[number] = self._parts[number >> 32].get_term_concept(number & 0xFFFFFFFF)
            return concept
        if ~number >= len(unique_words):
            return self._get_concept_by_name(expansions[~number - len(unique_words)])
        info = self._words[unique_words[~number]]
        return self._get_concept_by_name(info.reading if info.senses else unique_words[~number])

    def _get_concept_by_name(self, name: str) -> Concept | None:
        if name not in self._concepts_by_name:
            if len(self._concepts_by_name) > WordInfoCache.MAX_CACHE_SIZE:
                self._concepts_by_name.clear()
            self._concepts_by_name[name] = next(
                (part.get_term_concept(term) for part, term in self.find_terms_by_name(name)), None
            )
        return self._concepts_by_name[name]


def _build_candidates(triples: list[tuple[int, int, int]]) -> _Candidates:
    return _Candidates(*np.array(triples, np.int64).reshape(-1, 3).T)


def _group_by_note(
    notes: Sequence[Tokens], note_offsets: Indices, indices: Indices
) -> Iterator[tuple[Tokens, int, list[int]]]:
    """Yield each note that contains any of the ascending token `indices`, its offset, and its local indices."""
    edges = pairwise(indices.searchsorted(note_offsets).tolist())
    for note, note_offset, (start, stop) in zip(notes, note_offsets.tolist(), edges, strict=False):
        if start < stop:
            yield note, note_offset, (indices[start:stop] - note_offset).tolist()


def _select_leftmost(groups: list[_Candidates]) -> _Candidates:
    """Return non-overlapping matches from `groups`: the leftmost, then the longest, then the earlier part or group."""
    token_starts, last_tokens, terms = map(np.concatenate, zip(*groups, strict=True))
    order = np.lexsort((terms >> 32, -last_tokens, token_starts))
    # Most candidates overlap no other, so only the rest need a sequential pass.
    overlaps_earlier = token_starts[order[1:]] <= np.maximum.accumulate(last_tokens[order[:-1]])
    overlaps = np.zeros(len(order), np.bool_)
    overlaps[1:] = overlaps_earlier
    overlaps[:-1] |= overlaps_earlier
    overlapping, is_selected, previous_end = order[overlaps], np.ones(len(order), np.bool_), 0
    for index, token_start, last_token in zip(
        overlapping.tolist(), token_starts[overlapping].tolist(), last_tokens[overlapping].tolist(), strict=True
    ):
        if token_start >= previous_end:
            previous_end = last_token + 1
        else:
            is_selected[index] = False
    selected = order[is_selected[order]]
    return _Candidates(token_starts[selected], last_tokens[selected], terms[selected])


def _split_batches(notes: Sequence[Tokens]) -> Iterator[Sequence[Tokens]]:
    batch_start = token_count = 0
    for batch_end, note in enumerate(notes, 1):
        token_count += len(note)
        if token_count >= TOKEN_BATCH_SIZE or batch_end == len(notes):
            yield notes[batch_start:batch_end]
            batch_start, token_count = batch_end, 0
