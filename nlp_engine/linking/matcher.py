"""Finds and scores the concepts for one text, among a terminology's names and the phrases that gold has coded."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from nlp_engine.document import Link
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.parts import arrays, keys
from nlp_engine.lexical.parts.part import Part
from nlp_engine.linking.name_index import NameIndex, load_part_index
from nlp_engine.linking.phrase_words import PhraseAnalyzer
from nlp_engine.linking.scoring import (
    EQUAL_ALIGNMENT,
    EXCLUDED_MARK,
    Alignment,
    ParsedName,
    PhraseWord,
    align_words,
    list_marked_stems,
    parse_name,
)
from nlp_engine.linking.stems import is_specific
from nlp_engine.linking.terminology import Terminology

MAX_PHRASE_WORDS = 40
MAX_SEGMENTATIONS = 3
SCORED_NAME_COUNT = 12
MIN_NAME_SCORE = 0.25
SEGMENTATION_FACTOR = 0.98
ACRONYM_CASE_FACTOR = 0.4  # for a name in capitals that the phrase writes as an ordinary word
GOLD_NAME_FACTOR = 0.97
UNEXPECTED_GROUP_FACTOR = 0.9
MIN_ESTIMATE_FRACTION = 0.58  # of the best estimate, for a name to be scored
MIN_CLOSE_SCORE = 0.92  # for a similar name to make other segmentations unnecessary
MIN_EQUAL_SCORE = 0.75  # for an equal name to end the search
PREFERRED_NAME_WEIGHT = 0.12  # of the similarity to a concept's preferred name, which shows how general it is
# Fractions that are added to a score, mostly to break ties.
SAME_WORDING_BONUS = 0.01
UNSPECIFIED_BONUS = 0.05
NAME_COUNT_BONUS = 0.008  # times the logarithm of a concept's number of names
USAGE_RANK_PENALTY = 0.004  # times the logarithm of a concept's rank by frequency of use
GOLD_COUNT_BONUS = 0.01  # times the logarithm of a concept's number of gold mentions
GOLD_PHRASE_BONUS = 0.2  # times the fraction of the phrase's gold mentions that have the concept
NO_CONCEPT = Link("", "")


class GoldPhrase(NamedTuple):
    """`link` is `NO_CONCEPT` where gold leaves the phrase without one."""

    text: str
    link: Link
    mention_count: int


class Match(NamedTuple):
    score: float  # about 1 for a name with the phrase's words; bonuses may raise it above that
    link: Link
    matched_name: str
    alignment: Alignment
    is_gold: bool = False


class _Term(NamedTuple):
    """One name of a concept, with what scoring reads about that concept."""

    name: str
    parsed_name: ParsedName
    link: Link
    group: str
    name_count: int


class Matcher:
    """`expected_groups` are the concept groups that suit the label. Without a terminology, only gold is matched."""

    def __init__(
        self,
        terminology: Terminology | None,
        gold_phrases: Sequence[GoldPhrase],
        expected_groups: Sequence[str],
        lexicon: Lexicon,
    ) -> None:
        self.terminology, self._expected_groups, self._lexicon = terminology, expected_groups, lexicon
        self._parts = [_IndexedPart(part) for part in (terminology.parts if terminology else ())]
        self._gold_phrases = [phrase for phrase in gold_phrases if phrase.link != NO_CONCEPT]
        self._gold_counts = Counter[str]()
        self._gold_by_stems: dict[frozenset[str], list[GoldPhrase]] = defaultdict(list)
        for phrase in gold_phrases:
            self._gold_counts[phrase.link.id] += phrase.mention_count
            self._gold_by_stems[frozenset(parse_name(phrase.text).stems)].append(phrase)
        concept_ids = {code: concept_id for concept_id, code in enumerate(self._gold_counts)}
        self._gold_index = NameIndex.from_names(
            [phrase.text for phrase in self._gold_phrases],
            [concept_ids[phrase.link.id] for phrase in self._gold_phrases],
        )
        indexes = sorted((part.index for part in self._parts), key=lambda index: -len(index.stems))
        self._analyzer = PhraseAnalyzer(
            [*indexes, self._gold_index] if gold_phrases or not indexes else indexes, lexicon
        )
        self.find_matches = lru_cache(maxsize=1 << 14)(self._compute_matches)

    def _compute_matches(self, text: str, is_exhaustive: bool) -> list[Match]:
        """Return the best match of each concept, best first.

        Unless `is_exhaustive`, an equal name ends the search, and names far below the best one are not scored.
        """
        pieces = keys.split_pieces(text.encode(errors="replace").decode())
        if len(pieces) > MAX_PHRASE_WORDS or not (stems := frozenset(list_marked_stems(pieces)) - {""}):
            return []
        matches = [*self._match_gold_phrase(text, stems), *self._match_equal_names(text, pieces, stems)]
        matches = list(filter(self._is_active, matches))
        if is_exhaustive or not any(match.score >= MIN_EQUAL_SCORE for match in matches):
            words = self._analyzer.build_words(pieces)
            min_fraction = 0 if is_exhaustive else MIN_ESTIMATE_FRACTION
            similar_matches = list(self._match_similar_names(text, words, 1, min_fraction))
            is_close = any(match.alignment.score >= MIN_CLOSE_SCORE for match in similar_matches)
            for segmentation in islice(self._analyzer.list_segmentations(pieces), 0 if is_close else MAX_SEGMENTATIONS):
                other_words = self._analyzer.build_words(segmentation)
                similar_matches += self._match_similar_names(text, other_words, SEGMENTATION_FACTOR, min_fraction)
            matches += filter(self._is_active, similar_matches)
        best_matches: dict[str, Match] = {}
        for match in sorted(matches, key=attrgetter("score"), reverse=True):
            best_matches.setdefault(match.link.id, match)
        return list(best_matches.values())

    def _is_active(self, match: Match) -> bool:
        return not (self.terminology and self.terminology.is_retired(match.link.id))

    def _match_gold_phrase(self, text: str, stems: frozenset[str]) -> Iterator[Match]:
        """Score the codes of the gold phrases with these stems by their share. The same wording counts for more."""
        if not (phrases := self._gold_by_stems.get(stems)):
            return
        votes, examples = defaultdict[Link, float](float), {}
        for phrase in phrases:
            if self._compute_case_factor(phrase.text, text) == 1:
                votes[phrase.link] += phrase.mention_count * (3 if phrase.text.lower() == text.lower() else 1)
                examples[phrase.link] = phrase.text
        for link, vote in votes.items():
            score = 1 + GOLD_PHRASE_BONUS * vote / sum(votes.values())
            yield Match(score, link, examples[link], EQUAL_ALIGNMENT, is_gold=True)

    def _match_equal_names(self, text: str, pieces: list[str], stems: frozenset[str]) -> Iterator[Match]:
        for part in self._parts:
            if terms := part.index.find_equal_names({stem.removeprefix(EXCLUDED_MARK) for stem in stems}):
                if len(terms) > 1:  # the index keeps one wording for each concept, which may not be the phrase's
                    terms = part.list_equivalent_terms(terms)
                words = self._analyzer.build_words(pieces, is_fuzzy=False)
                yield from self._score_terms(text, words, part, terms, 1)

    def _match_similar_names(
        self, text: str, words: list[PhraseWord], factor: float, min_fraction: float
    ) -> Iterator[Match]:
        query = [(word.weight, word.similarities) for word in words]
        for part in self._parts:
            terms = part.index.find_similar_names(query, SCORED_NAME_COUNT, min_fraction)
            yield from self._score_terms(text, words, part, terms, factor)
        if not self._gold_phrases:
            return
        for name_id in self._gold_index.find_similar_names(query, SCORED_NAME_COUNT, min_fraction):
            phrase = self._gold_phrases[name_id]
            alignment = align_words(words, parse_name(phrase.text), self._analyzer.get_weight)
            score = alignment.score * factor * GOLD_NAME_FACTOR * self._compute_case_factor(phrase.text, text)
            score *= 1 + GOLD_COUNT_BONUS * math.log1p(self._gold_counts[phrase.link.id])
            if _is_informative(words, alignment):
                yield Match(score, phrase.link, phrase.text, alignment, is_gold=True)

    def _score_terms(
        self, text: str, words: list[PhraseWord], part: _IndexedPart, term_ids: Iterable[int], factor: float
    ) -> Iterator[Match]:
        get_weight, lowered_text = self._analyzer.get_weight, text.lower()
        for term_id in term_ids:
            name, parsed_name, link, group, name_count = part.get_term(term_id)
            alignment = align_words(words, parsed_name, get_weight)
            if alignment.score < MIN_NAME_SCORE or not _is_informative(words, alignment):
                continue
            if alignment.unmatched_words and (
                stems := part.filter_concept_stems(term_id, [word.stem for word in alignment.unmatched_words])
            ):
                alignment = align_words(words, parsed_name, get_weight, stems)
            preferred = alignment if name == link.name else align_words(words, parse_name(link.name), get_weight)
            bonus = self._compute_concept_bonus(link.id, preferred.score, name_count)
            bonus += SAME_WORDING_BONUS * (name.lower() == lowered_text)
            if name.endswith((" NOS", "nspecified")) or name.startswith("Unspecified"):
                bonus += UNSPECIFIED_BONUS * (not alignment.unmatched_stems and not alignment.unmatched_words)
            score = alignment.score * (1 + bonus) * factor * self._compute_case_factor(name, text)
            if self._expected_groups and group and group not in self._expected_groups:
                score *= UNEXPECTED_GROUP_FACTOR
            yield Match(score, link, name, alignment)

    def _compute_concept_bonus(self, code: str, preferred_name_score: float, name_count: int) -> float:
        """Favor a concept that gold uses, and one that is common or else general."""
        bonus = GOLD_COUNT_BONUS * math.log1p(self._gold_counts.get(code, 0))
        if self.terminology and (rank := self.terminology.get_usage_rank(code)):
            return bonus - USAGE_RANK_PENALTY * math.log(rank)
        return bonus + NAME_COUNT_BONUS * math.log(name_count) - PREFERRED_NAME_WEIGHT * (1 - preferred_name_score)

    def _compute_case_factor(self, name: str, text: str) -> float:
        """`ALL` is no name for the word `all`, but `GOUT` is one for `gout`."""
        if not keys.is_acronym(name) or name in text:
            return 1
        info = self._lexicon.get_word_info(name.lower())
        return ACRONYM_CASE_FACTOR if info.status == "word" or len(name) < 3 else 1


class _IndexedPart:
    def __init__(self, part: Part) -> None:
        self.part, self.index = part, load_part_index(part.directory)
        self._concept_terms = arrays.RaggedArray(part.directory, "concept_terms")
        self.get_term = lru_cache(maxsize=1 << 15)(self._read_term)
        self._get_concept_stems = lru_cache(maxsize=1 << 14)(self._list_concept_stems)

    def _read_term(self, term: int) -> _Term:
        name, concept = self.part.get_term_name(term), self.part.get_term_concept(term)
        link = Link(concept.source or self.part.info.title, concept.id, concept.name)
        return _Term(name, parse_name(name), link, concept.group, len(self.list_concept_terms(term)))

    def _list_concept_stems(self, concept: int) -> tuple[str, ...]:
        return self.index.list_stems(self._concept_terms[concept])

    def list_concept_terms(self, term: int) -> Sequence[int]:
        """Return the terms of the concept of `term`."""
        return self._concept_terms[self.part.term_concepts.item(term)]

    def filter_concept_stems(self, term: int, stems: Sequence[str]) -> list[str]:
        """Return those of `stems` that any term of the concept of `term` contains."""
        concept_stems = self._get_concept_stems(self.part.term_concepts.item(term))
        return [stem for stem in stems if stem in concept_stems]

    def list_equivalent_terms(self, terms: Iterable[int]) -> list[int]:
        """Return, for each of `terms`, the terms of its concept that have the same stems."""
        return [other for term in terms for other in self.index.filter_equal_names(self.list_concept_terms(term), term)]


def _is_informative(words: Sequence[PhraseWord], alignment: Alignment) -> bool:
    """Return False if only generic words, modifiers or numbers match although the phrase has others."""
    unmatched_words = alignment.unmatched_words
    return not unmatched_words or any(is_specific(word.stem) for word in words if word not in unmatched_words)
