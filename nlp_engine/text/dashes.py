"""Distinguishes dashes that separate clauses from dashes that are typed for the hyphen of a compound."""

import re
from collections.abc import Iterator

from nlp_engine.text.stops import COMPOUND_PREFIXES, COMPOUND_SUFFIXES

_DASHES = ("—", "―", "--")
_DASH_BETWEEN_WORDS = re.compile(r"\b([^\W\d_]{2,}+)(—|―|--)(?=([^\W\d_]++))")


def find_clause_dashes(text: str) -> Iterator[int]:
    """Yield the offset of each unspaced dash in `text` between two words that do not form a compound."""
    if not any(dash in text for dash in _DASHES):
        return
    for match in _DASH_BETWEEN_WORDS.finditer(text):
        left_word, _, right_word = match.groups()
        is_eponym = left_word.istitle() and right_word.istitle() and left_word != "No"
        if not (is_eponym or left_word.lower() in COMPOUND_PREFIXES or right_word.lower() in COMPOUND_SUFFIXES):
            yield match.start(2)
