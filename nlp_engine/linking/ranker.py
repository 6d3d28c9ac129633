"""Ranks the concepts for the mentions of one label: curators' decisions first, then the matches of every reading."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from nlp_engine.document import Link
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.parts import keys
from nlp_engine.linking.matcher import NO_CONCEPT, Match, Matcher
from nlp_engine.linking.phrase_words import EVERYDAY_FREQUENCY
from nlp_engine.linking.readings import PhraseReading
from nlp_engine.linking.results import Candidate, CodingDecision, Ranking, normalize_phrase
from nlp_engine.linking.scoring import list_marked_stems
from nlp_engine.linking.settings import LinkSettings
from nlp_engine.linking.stems import get_stem, is_specific

SYNONYM_FACTOR = 0.88
MIN_SYNONYM_SIMILARITY = 0.9  # with a match this close, synonyms are not tried; a synonym needs one
MAX_SYNONYMS = 6
CONTEXT_FACTOR = 1.1  # for a concept that another mention in the note has
MIN_RIVAL_FRACTION = 0.7  # of the best score
MIN_CANDIDATE_SCORE = 0.2


class ScoredMatch(NamedTuple):
    score: float
    match: Match
    reading: PhraseReading


class Ranker:
    """`gold_sources` gives the spelling that gold uses for a link's source, by code and under "" by default."""

    def __init__(
        self,
        matcher: Matcher,
        decisions: Iterable[CodingDecision],
        gold_sources: dict[str, str],
        settings: LinkSettings,
        lexicon: Lexicon,
    ) -> None:
        self._matcher, self._gold_sources, self._settings, self._lexicon = matcher, gold_sources, settings, lexicon
        self.terminology = matcher.terminology
        title = self.terminology.title if self.terminology else None
        self._decided_codes = {
            normalize_phrase(decision.phrase): decision.code for decision in decisions if decision.terminology == title
        }
        self._get_plain_ranking = lru_cache(maxsize=1 << 15)(self._rank_without_context)
        self._get_synonyms = lru_cache(maxsize=1 << 14)(self._list_synonyms)

    def rank_concepts(
        self, readings: Sequence[PhraseReading], limit: int, context_codes: Collection[str] = ()
    ) -> Ranking:
        """Return at most `limit` candidates for a mention. `context_codes` are those of its note's other mentions."""
        ranking, matched_codes = self._get_plain_ranking(tuple(readings))
        if not matched_codes.isdisjoint(context_codes):
            ranking = self._choose_concept(self._collect_matches(readings, context_codes, is_exhaustive=False))
        if limit == 1:
            return ranking
        # The wider search only adds alternatives, so that the answer does not depend on `limit`.
        candidates = {candidate.link.id: candidate for candidate in ranking.candidates}
        max_score = min((candidate.score for candidate in ranking.candidates), default=1)
        for item in self._collect_matches(readings, context_codes, is_exhaustive=True):
            if len(candidates) < limit and item.match.link != NO_CONCEPT and item.match.link.id not in candidates:
                candidates[item.match.link.id] = self._build_candidate(item, max_score)
        return replace(ranking, candidates=tuple(candidates.values()))

    def _rank_without_context(self, readings: tuple[PhraseReading, ...]) -> tuple[Ranking, frozenset[str]]:
        """Return a ranking with the best candidate alone, and the codes whose presence in the context can change it."""
        if decision := self._find_decision(readings):
            return decision, frozenset()
        matches = self._collect_matches(readings, (), is_exhaustive=False)
        codes = frozenset(item.match.link.id for item in matches if item.score >= self._settings.threshold)
        return self._choose_concept(matches), codes

    def _choose_concept(self, matches: Sequence[ScoredMatch]) -> Ranking:
        """Return a ranking with the best of `matches` alone."""
        best = next((item for item in matches if item.match.link != NO_CONCEPT), None)
        candidates: tuple[Candidate, ...] = (self._build_candidate(best, 1),) if best else ()
        if matches and matches[0] is not best:
            return Ranking(None, "Gold gives this phrase no concept", candidates)
        if not best or best.score < self._settings.threshold:
            return Ranking(None, "No name is close enough", candidates)
        if _is_guess(matches):
            return Ranking(None, "Several concepts are more specific than the text", candidates)
        if self._is_vague(best):
            return Ranking(None, "The text is too vague for the closest name", candidates)
        return Ranking(candidates[0].link, candidates[0].reason, candidates)

    def _is_vague(self, item: ScoredMatch) -> bool:
        """Return whether the name adds a specific word, and matches only one, which is an everyday word.

        A word such as `distress` or `loss` does not imply the detail that the name adds.
        """
        alignment = item.match.alignment
        if item.match.is_gold or not any(map(is_specific, alignment.unmatched_stems)):
            return False
        unmatched_words = {word.text for word in alignment.unmatched_words}
        words = [word for word in keys.split_pieces(item.reading.text) if word not in unmatched_words]
        specific_words = [word for word in words if is_specific(get_stem(word))]
        if len(specific_words) != 1:
            return False
        return self._lexicon.get_word_info(specific_words[0]).frequency >= EVERYDAY_FREQUENCY

    def _build_candidate(self, item: ScoredMatch, max_score: float) -> Candidate:
        return Candidate(
            self._respell_source(item.match.link), round(min(item.score, max_score), 3), _explain_match(item)
        )

    def _find_decision(self, readings: Sequence[PhraseReading]) -> Ranking | None:
        """A decision on the phrase as written precedes one on its likeliest reading."""
        if not self._decided_codes or not self.terminology:
            return None
        for reading in (readings[-1], readings[0]):
            if (code := self._decided_codes.get(normalize_phrase(reading.text))) is None:
                continue
            if not code:
                return Ranking(None, f"A curator gave “{reading.text}” no concept", is_decided=True)
            concept = self.terminology.get_concept(code)
            link = self._respell_source(concept.to_link() if concept else Link(self.terminology.title, code))
            reason = f"A curator coded “{reading.text}”"
            return Ranking(link, reason, (Candidate(link, 1, reason),), is_decided=True)
        return None

    def _collect_matches(
        self, readings: Sequence[PhraseReading], context_codes: Collection[str], *, is_exhaustive: bool
    ) -> list[ScoredMatch]:
        best_matches: dict[str, ScoredMatch] = {}

        def add_matches(reading: PhraseReading, min_similarity: float) -> None:
            for match in self._matcher.find_matches(reading.text, is_exhaustive and not min_similarity):
                score = match.score * reading.factor
                if match.link.id in context_codes and score >= self._settings.threshold:
                    score *= CONTEXT_FACTOR
                best = best_matches.get(match.link.id)
                if match.alignment.score >= min_similarity and score > (best.score if best else MIN_CANDIDATE_SCORE):
                    best_matches[match.link.id] = ScoredMatch(score, match, reading)

        for reading in readings:
            add_matches(reading, 0)
        if "synonyms" in self._settings.features and not any(
            item.match.alignment.score * item.reading.factor >= MIN_SYNONYM_SIMILARITY for item in best_matches.values()
        ):
            for name in self._get_synonyms(readings[0].text):
                add_matches(
                    PhraseReading(name, SYNONYM_FACTOR * readings[0].factor, "the lexicon"), MIN_SYNONYM_SIMILARITY
                )
        return sorted(best_matches.values(), key=lambda item: -item.score)

    def _list_synonyms(self, text: str) -> list[str]:
        names = self._lexicon.list_synonyms(text.encode(errors="replace").decode())
        return [name for name in names if not keys.is_acronym(name)][:MAX_SYNONYMS]

    def _respell_source(self, link: Link) -> Link:
        source = self._gold_sources.get(link.id) or self._gold_sources.get("")
        return replace(link, source=source) if source else link


def _is_guess(matches: Sequence[ScoredMatch]) -> bool:
    """Return whether the best name adds a specific word, while a rival that is nearly as good adds different ones."""
    best, *rivals = matches
    ends_with_letter = len(best.reading.text.rpartition(" ")[2]) == 1  # then a number is specific too: vitamin K2
    added_stems = {stem for stem in best.match.alignment.unmatched_stems if ends_with_letter or is_specific(stem)}
    return bool(added_stems) and any(
        rival.score >= MIN_RIVAL_FRACTION * best.score
        and len(rival.match.alignment.unmatched_words) <= len(best.match.alignment.unmatched_words)
        and added_stems.isdisjoint(rival.match.alignment.unmatched_stems)
        for rival in rivals
    )


def _explain_match(item: ScoredMatch) -> str:
    match, alignment = item.match, item.match.alignment
    clauses = [f"{'Gold codes' if match.is_gold else 'Matches'} “{match.matched_name}”"]
    if item.reading.origin:
        clauses.append(f"read as “{item.reading.text}” from {item.reading.origin}")
    if alignment.has_substitutions:
        clauses.append("through a related word or spelling")
    if alignment.unmatched_words:
        clauses.append(f"ignoring “{' '.join(word.text for word in alignment.unmatched_words)}”")
    if alignment.unmatched_stems:
        words = keys.split_pieces(match.matched_name)
        stems = list_marked_stems(words)
        added_words = [word for word, stem in zip(words, stems, strict=True) if stem in alignment.unmatched_stems]
        clauses.append(f"although the text lacks “{' '.join(added_words)}”")
    return ", ".join(clauses)
