"""Defines a topic's triggers and parses the term syntax.

heart failure       a phrase, singular or plural, in American or British spelling
calcif*             any word with this prefix; *arthrosis matches a suffix
heart + enlarged    phrases in one sentence, in any order
BMI >= 30           a phrase followed by a number that satisfies the comparison
quit|stopped smoking  a sequence; see `sequences`
"""

import operator
import re
from functools import lru_cache
from typing import NamedTuple

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError
from nlp_engine.labels.sequences import SKIPPED_TOKENS, Elements, is_sequence, parse_sequence
from nlp_engine.lexical.parts import keys
from nlp_engine.text.tokens import tokenize

MAX_TERM_LENGTH = 250
COMPARISONS = {
    ">=": operator.ge, "≥": operator.ge, ">": operator.gt, "<=": operator.le, "≤": operator.le, "<": operator.lt,
}  # fmt: skip
_WILDCARD = re.compile(r"\*\w{3,}|\w{3,}\*")
_MEASURE = re.compile(r"([^<>≥≤]+)([<>]=?|[≥≤])\s*(\d+(?:\.\d+)?|\.\d+)\s*%?")

stem = lru_cache(maxsize=200_000)(keys.stem_piece)


class Triggers(FrozenStruct, frozen=True):
    terms: tuple[str, ...] = ()  # name the condition
    indirect: tuple[str, ...] = ()  # imply it; used for intuitive and categorical labels
    exceptions: tuple[str, ...] = ()  # cancel a term that they overlap


class Pattern(NamedTuple):
    """A parsed term. A phrase in capitals is an acronym, and matches only in capitals."""

    phrases: tuple[str, ...]
    comparison: str = ""
    limit: float = 0.0
    sequence: Elements = ()  # if set, `phrases` has only the words of the term, as features


@lru_cache(maxsize=20_000)
def parse_term(term: str) -> Pattern:
    """Parse `term` into a pattern. Raise `UserError` if it is too long or malformed."""
    if len(term) > MAX_TERM_LENGTH:
        raise UserError(f"“{term[:30]}…” is longer than a term may be ({MAX_TERM_LENGTH} characters).")
    if is_sequence(term):
        words = re.findall(r"[^\W\d]\w*", re.sub(r"\(\S*\)|\|\S*", "", term.lower()))
        return Pattern((" ".join(words),), sequence=parse_sequence(term))
    if measure := _MEASURE.fullmatch(term.strip()):
        return Pattern((_normalize_phrase(measure[1], term),), measure[2], float(measure[3]))
    if any(sign in term for sign in COMPARISONS):
        raise UserError(f"“{term}” compares with something other than a plain number. Write it like “BMI >= 30”.")
    return Pattern(tuple(dict.fromkeys(_normalize_phrase(part, term) for part in re.split(r"(?<!\S)\+(?!\S)", term))))


def _normalize_phrase(phrase: str, term: str) -> str:
    """Validate and normalize `phrase`, which is a part of `term`."""
    if "*" in phrase:
        if not _WILDCARD.fullmatch(phrase.strip()):
            raise UserError(f"“{term}” misplaces a *. It goes before or after three or more letters, as in “calcif*”.")
        return phrase.strip().lower()
    words = [word for word in tokenize(phrase).folded_words if word not in SKIPPED_TOKENS]
    if not any(map(str.isalnum, phrase)):
        raise UserError(f"“{term}” needs a word on each side of any +, and before any comparison.")
    return words[0] if len(words) == 1 and keys.is_acronym(words[0]) else " ".join(words).lower()
