"""Scores a name for a phrase by aligning their words: how much of each does the other cover?"""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from nlp_engine.lexical.parts import keys
from nlp_engine.linking.stems import MODIFIER_STEMS, NEGATIONS, get_stem, is_specific

# A name that adds a word claims more than the text says, so it loses more than a name that omits one.
PHRASE_EXPONENT = 0.5
NAME_EXPONENT = 0.75
OPTIONAL_WEIGHT_FACTOR = 0.1  # for a name's words in brackets, and for words after "without"
SYNONYM_COVERAGE = 0.5  # of a phrase's word that only another name of the concept contains
NAME_MODIFIER_WEIGHT_FACTOR = 0.6
ADDED_WORD_FACTOR = 0.85  # for a name with a specific word that the phrase lacks
CONTRADICTION_FACTOR = 0.5  # for an unmatched negation, or for different numbers
EXCLUDED_MARK = "!"  # prefix of the stems after "without", which match only each other
_BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")


class PhraseWord(NamedTuple):
    text: str
    stem: str
    weight: float
    similarities: Mapping[str, float]  # by stem that it matches, best first


class ParsedName(NamedTuple):
    stems: tuple[str, ...]
    optional_stems: frozenset[str]


class Alignment(NamedTuple):
    score: float
    unmatched_words: Sequence[PhraseWord]
    unmatched_stems: Sequence[str]
    has_substitutions: bool


EQUAL_ALIGNMENT = Alignment(1, (), (), has_substitutions=False)


def list_marked_stems(words: Sequence[str]) -> list[str]:
    """Return the stem of each of `words`, marked if it follows "without". A stop word's stem is ""."""
    stems = list(map(get_stem, words))
    if "without" in words[1:]:
        start = words.index("without", 1)
        stems[start:] = ["", *(stem and EXCLUDED_MARK + stem for stem in stems[start + 1 :])]
    return stems


@lru_cache(maxsize=1 << 16)
def parse_name(name: str) -> ParsedName:
    stems = tuple(dict.fromkeys(filter(None, list_marked_stems(keys.split_pieces(name)))))
    optional_stems = {stem for stem in stems if stem[0] == EXCLUDED_MARK}
    if " (" in name or " [" in name:
        required_stems = list_marked_stems(keys.split_pieces(_BRACKETED.sub(" ", name)))
        optional_stems.update(set(stems).difference(required_stems) if any(required_stems) else ())
    return ParsedName(stems, frozenset(optional_stems))


def align_words(
    words: Sequence[PhraseWord],
    name: ParsedName,
    get_weight: Callable[[str], float],
    concept_stems: Container[str] = (),
) -> Alignment:
    """Match each of `words` to at most one stem of `name`. `concept_stems` are those of the concept's other names."""
    remaining_stems = list(name.stems)
    phrase_weight = phrase_gain = name_gain = 0.0
    inexact_words, unmatched_words = [], []
    for word in words:
        phrase_weight += word.weight
        if word.stem in remaining_stems:
            remaining_stems.remove(word.stem)
            phrase_gain += word.weight
            name_gain += get_weight(word.stem)
        else:
            inexact_words.append(word)
    if not inexact_words and not remaining_stems:
        return EQUAL_ALIGNMENT
    name_weight = name_gain
    for word in inexact_words:
        for stem, similarity in word.similarities.items():
            if stem in remaining_stems:
                remaining_stems.remove(stem)
                phrase_gain += similarity * word.weight
                name_gain += similarity * get_weight(stem)
                name_weight += get_weight(stem)
                break
        else:
            unmatched_words.append(word)
            phrase_gain += SYNONYM_COVERAGE * word.weight * (word.stem in concept_stems)
    added_stems = [stem for stem in remaining_stems if stem not in name.optional_stems]
    for stem in remaining_stems:
        factor = NAME_MODIFIER_WEIGHT_FACTOR if stem in MODIFIER_STEMS else 1
        name_weight += get_weight(stem) * (factor if stem in added_stems else OPTIONAL_WEIGHT_FACTOR)
    score = (phrase_gain / phrase_weight) ** PHRASE_EXPONENT * (name_gain / (name_weight or 1)) ** NAME_EXPONENT
    score *= _compute_penalty(added_stems, [word.stem for word in unmatched_words])
    return Alignment(score, unmatched_words, added_stems, len(inexact_words) > len(unmatched_words))


def _compute_penalty(added_stems: Sequence[str], omitted_stems: Sequence[str]) -> float:
    """Return the factor for a name that has `added_stems` and lacks the phrase's `omitted_stems`."""
    if not added_stems:
        return 1 if NEGATIONS.isdisjoint(omitted_stems) else CONTRADICTION_FACTOR
    has_other_number = any(map(str.isdecimal, added_stems)) and any(map(str.isdecimal, omitted_stems))
    if has_other_number or not (NEGATIONS.isdisjoint(added_stems) and NEGATIONS.isdisjoint(omitted_stems)):
        return CONTRADICTION_FACTOR
    return ADDED_WORD_FACTOR if any(map(is_specific, added_stems)) else 1
