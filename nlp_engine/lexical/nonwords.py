"""Classifies non-word tokens: doses, measurements, ranges, dates, times, identifiers and plain numbers."""

import re
from collections.abc import Iterator
from functools import cache

from nlp_engine.lexical.word_lists import load_word_list

NUMBER = r"\.?\d++(?:[.,]\d++)*+"
MAX_AMOUNT_NUMBERS = 6  # as in `3 x 4 x 5 cm`; the bound keeps the work at each starting position constant
_PLAIN_NUMBER = re.compile(NUMBER)


def classify_nonword(word: str) -> str:
    """Return the non-word class of the single token `word`, or "" if it has no digit."""
    if _PLAIN_NUMBER.fullmatch(word):
        return "number" if word.count(".") < 2 else "identifier"
    return "identifier" if any(map(str.isdigit, word)) else ""


def find_nonwords(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the offsets and class of each numeric expression in the folded `text`, such as `0.25mg` or `120/80`."""
    for match in _compile_nonword_pattern().finditer(text):
        if match.lastgroup:
            yield match.start(), match.end(), match.lastgroup


@cache
def _compile_nonword_pattern() -> re.Pattern[str]:
    dose, measure = ("|".join(sorted(load_word_list(name), reverse=True)) for name in ("dose_units.txt", "units.txt"))
    amount = rf"{NUMBER}(?: ?[-/x] ?{NUMBER}){{0,{MAX_AMOUNT_NUMBERS - 1}}}[ -]?"
    classes = {
        "date": r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/(?:\d\d){1,2}|\d\d?[-.]\d\d?[-.]\d{4}|\d\d?/(?:19|20)\d\d",
        "time": r"\d\d?(?::[0-5]\d){1,2}(?: ?[ap]\.?m\b\.?)?|\d\d? ?[ap]\.?m\b\.?",
        "dose": rf"{amount}(?:{dose})(?:/(?:kg|m2|day|d|hr?|min))*(?!/)",
        "measurement": rf"{amount}(?:{measure}|{dose})(?:/[a-zµμ]+\d?)*|\d{{1,3}}/\d{{1,3}}",
        "identifier": r"\d+(?:-\d+){2,}|\d{6,}",
        "range": rf"{NUMBER} ?- ?{NUMBER}",
        "number": r"\d+(?:st|nd|rd|th|s)",
    }
    alternatives = "|".join(f"(?P<{name}>{pattern})" for name, pattern in classes.items())
    return re.compile(rf"(?=[\d.])(?<!\w)(?=\.?\d)(?:(?:{alternatives})(?!\w)|{NUMBER})", re.IGNORECASE)
