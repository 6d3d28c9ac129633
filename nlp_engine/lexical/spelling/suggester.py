"""Ranks the corrections of a misspelling by each candidate's prior minus the cost of its edits."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import OSA, Indel
from rapidfuzz.process import cdist

from nlp_engine.lexical.lexicon import Lexicon
from nlp_engine.lexical.spelling.context import Occurrence, get_bigram_frequency, parse_contexts, score_in_contexts
from nlp_engine.lexical.spelling.edit_distance import COSTS, WEIGHTS, compute_edit_cost
from nlp_engine.lexical.spelling.index import SPELLABLE, SpellingIndex
from nlp_engine.lexical.spelling.phonetic import compute_phonetic_key
from nlp_engine.lexical.word_lists import load_word_list
from nlp_engine.lexical.words import ENGLISH

MAX_CANDIDATES = 10  # that get the full weighted distance
MAX_SCORE_GAP = 4.0  # between the best suggestion and the last one shown
TRUSTED_COUNT = 5  # an unknown word that a project uses this often may be what a rarer one meant
ESTABLISHED_PRIOR = 2.3
TOTAL_FREQUENCY = 9.0  # of all words, on the Zipf scale
EVERYDAY_FREQUENCY = 4.0
TERM_PRIOR = 4.0  # of two words that make a term together
MAX_UNLISTED_PAIR_PRIOR = 0.0
EPONYM_BONUS = 1.5  # a possessive eponym is likelier than its bare name
DERIVED_PENALTY = 0.7  # of a derived word's prior, against that of its base
GOOD_SCORE = 1.0  # with a candidate this good, derived words are not searched
# An ending that the spelling index may lack for a medical word, and the ending of its base.
DERIVATIONS = (("ologists", "ology"), ("ologist", "ology"), ("ies", "y"), ("ically", "ic"), ("s", ""))
# A candidate's score must exceed an intercept minus a slope times the word's length: the log-likelihood that the
# word is correct and merely unknown. Capitals make that likelier.
PLAUSIBILITY_SLOPE = 0.35
PLAUSIBILITY_INTERCEPTS = {"lower": -1.2, "capitalized": 2.6, "acronym": 4.8}
NAME_PENALTY = 3.0
MAX_ACRONYM_LENGTH = 5
MAX_OPAQUE_LENGTH = 3  # an acronym this short is close to some common word by chance
MIN_CORRECTED_LENGTH = 5
MIN_CORRECTION_MARGIN = 3.0  # above the plausibility threshold, for a correction to be proposed
_BRITISH = re.compile(r"[ao](?=e..)|(?<=..o)u(?=r)|(?<=..[iy])s(?=e[drs]?$|ing$|ation)")


class Suggester:
    """Suggests corrections from `lexicon`. `vocabulary` counts a project's lower-case words, to raise their priors."""

    def __init__(self, lexicon: Lexicon, vocabulary: Mapping[str, int] | None = None) -> None:
        self._lexicon = lexicon
        self._counts = vocabulary or {}
        self._indexes = [SpellingIndex.load(part.directory) for part in lexicon.parts]
        self._get_scores = lru_cache(maxsize=2000)(self._compute_scores)
        self._eponyms: dict[str, bool] = {}
        if project_priors := {
            word: 1.0 for word, count in self._counts.items() if count >= TRUSTED_COUNT and self._is_unlisted_word(word)
        }:
            self._indexes.append(SpellingIndex.from_priors(project_priors))

    def suggest_corrections(self, word: str, limit: int = 5, occurrences: Sequence[Occurrence] = ()) -> list[str]:
        """Return the plausible corrections of `word` at `occurrences`, best first and in the word's own case.

        An approved correction comes first, and so does `word` itself if it is correct.
        """
        info = self._lexicon.get_word_info(word)
        margins = self._compute_margins(word, occurrences)
        min_margin = max(max(margins.values(), default=0) - MAX_SCORE_GAP, 0)
        ranked = [
            _match_case(word, candidate)
            for candidate in sorted(margins, key=lambda candidate: -margins[candidate])
            if margins[candidate] > min_margin
        ]
        if info.status == "misspelling":
            ranked.insert(0, info.reading)
        elif info.status == "abbreviation" or self._is_established(_normalize_word(word)):
            ranked.insert(0, word)
        elif not ranked and info.status in ("word", "term"):
            ranked = [word]
        return list(dict.fromkeys(ranked))[:limit]

    def find_likely_correction(self, word: str, occurrences: Sequence[Occurrence]) -> str:
        """Return the best correction of the unknown `word`, or "" if it is below `MIN_CORRECTION_MARGIN`."""
        margins = self._compute_margins(word, occurrences) if len(word) >= MIN_CORRECTED_LENGTH else {}
        best = max(margins, key=margins.__getitem__, default="")
        if not best or margins[best] < MIN_CORRECTION_MARGIN or OSA.distance(word.lower(), best) > 1 + len(word) // 10:
            return ""
        return _match_case(word, best)

    def _compute_margins(self, word: str, occurrences: Sequence[Occurrence]) -> dict[str, float]:
        """Return by how much each candidate's score exceeds the plausibility threshold."""
        if not SPELLABLE.fullmatch(normalized := _normalize_word(word)):
            return {}
        scores = dict(self._get_scores(normalized))
        if self._lexicon.get_word_info(word).status == "unknown" and normalized == word.lower():
            scores.pop(normalized, None)
        contexts = parse_contexts(occurrences)
        if (
            word.isupper()
            and len(word) <= MAX_OPAQUE_LENGTH
            and not any(context.is_in_capitals for context in contexts)
        ):
            return {}
        is_uppercase_text = word.isupper() and (
            len(word) > MAX_ACRONYM_LENGTH or any(context.is_in_capitals for context in contexts)
        )
        shape = (
            "acronym" if word.isupper() and not is_uppercase_text else "lower" if word[0].islower() else "capitalized"
        )
        threshold = PLAUSIBILITY_INTERCEPTS[shape] - PLAUSIBILITY_SLOPE * len(normalized)
        threshold += 2 * math.log10(self._counts.get(normalized) or 1)  # people seldom repeat a misspelling
        contenders = sorted(scores, key=lambda candidate: -scores[candidate])[:MAX_CANDIDATES]
        # A capital inside a sentence marks a name, which may be a misspelled brand or eponym, but no ordinary word.
        is_name = word.istitle() and any(context.previous for context in contexts)
        return {
            candidate: scores[candidate]
            + score_in_contexts(self._lexicon, candidate, contexts)
            - NAME_PENALTY * (is_name and not self._is_medical(candidate))
            - threshold
            for candidate in contenders
        }

    def _compute_scores(self, word: str) -> dict[str, float]:
        """Return the log10 likelihood of each candidate for the lower-case `word`, up to a constant."""
        scores: dict[str, float] = {}
        for candidate, prior in self._find_candidates(word):
            self._add_score(scores, word, candidate, prior)
        for candidate, prior in self._find_derived_candidates(word, max(scores.values(), default=-math.inf)):
            self._add_score(scores, word, candidate, prior)
        if f"{word[:-1]}'s" in scores and self._is_eponym(word[:-1]):
            scores.pop(word, None)
        return scores | dict(self._find_splits(word, max(scores.values(), default=-math.inf) - MAX_SCORE_GAP))

    def _add_score(self, scores: dict[str, float], word: str, candidate: str, prior: float) -> None:
        cost = compute_edit_cost(word, candidate)
        features = self._extract_features(word, candidate, cost)
        score = prior - cost + sum(WEIGHTS[name] * value for name, value in features.items())
        info = self._lexicon.get_word_info(candidate)
        if info.status == "misspelling":  # a past decision: what is close to it may mean the same
            candidate = info.reading
        elif info.status == "unknown" and self._counts.get(candidate, 0) < 3 * self._counts.get(word, 0):
            return
        scores[candidate] = max(score + self._compute_project_bonus(candidate), scores.get(candidate, -math.inf))

    def _extract_features(self, word: str, candidate: str, cost: float) -> dict[str, float]:
        """Return the properties of `candidate` that `slips.toml` weighs."""
        frequency = self._lexicon.get_word_info(candidate.removesuffix("'s")).frequency
        is_term = any(
            self._lexicon.get_word_info(form).status == "term" for form in (candidate, candidate.removesuffix("s"))
        )
        sound_distance = OSA.distance(_get_sound(word), _get_sound(candidate))
        american = _BRITISH.sub(lambda match: "z" if match[0] == "s" else "", candidate)
        return {
            "sound_distance": sound_distance,
            "same_sound_cost": 0 if sound_distance else max(cost - 2, 0),
            "term": is_term,
            "unattested": frequency < 1 and not (is_term or self._lexicon.get_word_info(candidate).inside),
            "british": american != candidate
            and self._lexicon.get_word_info(american).frequency > max(frequency - 0.5, 0),
            "short_word_edits": max(OSA.distance(word, candidate) - 1, 0) if len(word) < 6 else 0,
        }

    def _find_derived_candidates(self, word: str, best_score: float) -> Iterator[tuple[str, float]]:
        """Yield possessive eponyms and, unless `best_score` is good, regular derivations of indexed words."""
        ending, base_ending = next(
            ((suffix, base_suffix) for suffix, base_suffix in DERIVATIONS if word.endswith(suffix)), ("", "")
        )
        if not ending or len(base := word.removesuffix(ending).removesuffix("'") + base_ending) < 4:
            return
        for candidate, prior in self._find_candidates(base):
            derived = candidate.removesuffix(base_ending) + ending
            if ending == "s" and self._is_eponym(candidate):
                yield f"{candidate}'s", max(prior, ESTABLISHED_PRIOR) + EPONYM_BONUS
            elif best_score < GOOD_SCORE and candidate.endswith(base_ending):
                info = self._lexicon.get_word_info(derived)
                if (
                    info.status == "word"
                    and not info.frequency
                    and (base_ending or self._lexicon.get_word_info(candidate).inside)
                ):
                    yield derived, prior - DERIVED_PENALTY

    def _is_medical(self, candidate: str) -> bool:
        info = self._lexicon.get_word_info(candidate.removesuffix("'s"))
        return info.status == "term" or (bool(info.inside) and info.frequency < EVERYDAY_FREQUENCY)

    def _is_eponym(self, name: str) -> bool:
        """Return whether a term starts with the possessive of `name`, which is not an everyday word."""
        if name not in self._eponyms:
            info = self._lexicon.get_word_info(name)
            is_candidate = (
                bool({"disorder", "finding", "test"} & {*info.inside}) and info.frequency < EVERYDAY_FREQUENCY
            )
            names = (
                part.get_term_name(term)
                for part in self._lexicon.parts
                for term in part.find_terms_containing(name)[:200].tolist()
            )
            self._eponyms[name] = is_candidate and any(term_name.lower().startswith(f"{name}'s") for term_name in names)
        return self._eponyms[name]

    def _find_candidates(self, word: str) -> Iterator[tuple[str, float]]:
        """Yield up to `MAX_CANDIDATES` words that are close to `word` in spelling or sound, with their priors."""
        sound = _get_sound(word)
        results = [index.find_candidates(word, sound) for index in self._indexes]
        words = [candidate for values, _, _ in results for candidate in values]
        sounds = [candidate for _, values, _ in results for candidate in values]
        priors = np.concatenate([values for _, _, values in results])
        edit_distances, indel_distances = (
            cdist([word.encode()], words, scorer=scorer.distance)[0] for scorer in (OSA, Indel)
        )
        sound_distances = cdist([sound.encode()], sounds, scorer=OSA.distance)[0]
        estimated_costs = (
            1.0 * edit_distances + 0.6 * indel_distances + 0.9 * sound_distances - 1.5 * (sound_distances == 0) - priors
        )
        plausible = np.flatnonzero(np.minimum(edit_distances, 2 * sound_distances + 1) <= 1 + len(word) // 3)
        best_rows: dict[bytes, int] = {}
        for row in plausible[np.argsort(estimated_costs[plausible], kind="stable")].tolist():
            if best_rows.setdefault(words[row], row) == row:
                yield words[row].decode(), priors.item(row)
                if len(best_rows) == MAX_CANDIDATES:
                    return

    def _find_splits(self, word: str, min_score: float) -> Iterator[tuple[str, float]]:
        """Yield each reading of `word` as two words run together that scores above `min_score`."""
        for index in range(1, len(word) - 1):
            first, second = word[:index], word[index:]
            if (left := self._get_split_frequency(first)) and (right := self._get_split_frequency(second)):
                prior = left + right - TOTAL_FREQUENCY + (first in load_word_list("function_words.txt"))
                if self._lexicon.find_concepts(f"{first} {second}"):
                    prior = max(prior, TERM_PRIOR)
                elif prior + 2 - COSTS["space_left_out"] > min_score:
                    prior = get_bigram_frequency(first, second) or min(prior, MAX_UNLISTED_PAIR_PRIOR)
                yield f"{first} {second}", prior - COSTS["space_left_out"]

    def _get_split_frequency(self, word: str) -> float:
        """Return the frequency of `word` as half of a split, or 0 if it cannot be one. A short word must be common."""
        info = self._lexicon.get_word_info(word)
        if len(word) < 4:
            return info.frequency if ENGLISH in info.gazetteers and info.frequency > 4 else 0
        return max(info.frequency, 1) if info.gazetteers else 0

    def _is_established(self, word: str) -> bool:
        """Return whether `word` is in common use or is a concept's preferred name.

        Other synonyms do not count, since terminologies also list foreign and misspelled variants.
        """
        if not SPELLABLE.fullmatch(word) or self._lexicon.get_word_info(word).status not in ("word", "term"):
            return False
        if (
            word.endswith("s")
            and self._is_eponym(word[:-1])
            and ENGLISH not in self._lexicon.get_word_info(word).gazetteers
        ):
            return False
        if any((index.get_prior(word) or 0) >= ESTABLISHED_PRIOR for index in self._indexes):
            return True
        return any(concept.name.lower() == word for concept in self._lexicon.find_concepts(word))

    def _compute_project_bonus(self, word: str) -> float:
        return 0.5 + 0.5 * math.log10(count) if (count := self._counts.get(word)) else 0

    def _is_unlisted_word(self, word: str) -> bool:
        return (
            self._lexicon.get_word_info(word).status in ("unknown", "word")
            and not self._lexicon.get_word_info(word).frequency
        )


_get_sound = lru_cache(maxsize=20_000)(compute_phonetic_key)


def _normalize_word(word: str) -> str:
    """Return `word` in lower case, without accents, hyphens and spaces."""
    plain = "".join(
        character for character in unicodedata.normalize("NFKD", word.lower()) if not unicodedata.combining(character)
    )
    return plain.replace("’", "'").replace("-", "").replace(" ", "")


def _match_case(word: str, suggestion: str) -> str:
    """Return `suggestion` in the letter case of `word`."""
    if word.isupper() and len(word) > 1:
        return suggestion.upper()
    return suggestion[0].upper() + suggestion[1:] if word[0].isupper() else suggestion
