"""Splits the text of a dose, duration or measurement into its numbers and its unit."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from nlp_engine.lexical.word_lists import load_word_list
from nlp_engine.text.typography import fold_text

MAX_QUANTITY_LENGTH = 200  # characters; a longer span is a passage

_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBER_WORDS: dict[str, float] = {
    **{word: value for value, word in enumerate(f"{_SMALL_NUMBERS} seventeen eighteen nineteen".split())},
    **dict(
        zip(
            ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"),
            range(20, 91, 10),
            strict=True,
        )
    ),
}
_MULTIPLIERS = {"hundred": 100, "thousand": 1000, "million": 1_000_000}
_UNIT_SPELLINGS = {
    "mg": "mgs milligram milligrams",
    "mcg": "ug µg μg microgram micrograms",
    "g": "gm gms gram grams",
    "kg": "kgs kilogram kilograms",
    "lb": "lbs pound pounds",
    "mL": "cc milliliter milliliters millilitre millilitres",
    "L": "liter liters litre litres",
    "dL": "",
    "mEq": "",
    "IU": "",
    "mmHg": "",
    "%": "percent",
    "unit": "u units",
    "tablet": "tab tabs tablets",
    "capsule": "cap caps capsules",
    "puff": "puffs",
    "drop": "drops gtt gtts",
    "minute": "min mins minutes",
    "hour": "h hr hrs hours",
    "day": "d days",
    "week": "wk wks weeks",
    "month": "mo mos months",
    "year": "yr yrs years",
}
_STANDARD_UNITS = {
    spelling: unit for unit, spellings in _UNIT_SPELLINGS.items() for spelling in (unit.lower(), *spellings.split())
}
_KNOWN_UNITS = _STANDARD_UNITS.keys() | load_word_list("units.txt") | load_word_list("dose_units.txt")
_FUNCTION_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "for", "in", "of", "on", "or", "per", "the", "to", "with", "x"}
)
_COMPARATORS = {
    **dict.fromkeys(("<", "less than", "below", "under"), "<"),
    **dict.fromkeys((">", "greater than", "more than", "above"), ">"),
    **dict.fromkeys(("<=", "≤", "up to", "at most"), "<="),
    **dict.fromkeys((">=", "≥", "at least"), ">="),
}
_TENS = "|".join(word for word, value in _NUMBER_WORDS.items() if value >= 20)
_ONES = "|".join(word for word, value in _NUMBER_WORDS.items() if 0 < value < 10)
_WORD = rf"(?:(?:{_TENS})[ -](?:{_ONES})|{'|'.join(_NUMBER_WORDS)})\b"
_NUMBER = rf"""(?:
    (?:\d{{1,3}}[ -])?(?:1/[2348]|2/3|3/4)(?![\d.,]\d|\d)   # a common fraction; any other pair is a ratio
    | (?:[1-9]\d{{0,2}}(?:,\d{{3}})+(?!\d)(?:\.\d+)? | \d+(?:[.,]\d+)? | \.\d+)(?:\ (?:thousand|million)\b)?
    | (?:one[ -]|a\ )?half\b(?:\ an?\b)?
    | {_WORD}(?:\ hundred(?:\ {_WORD})?)?(?:\ (?:thousand|million)\b)?
    | an?(?=\ (?:minute|hour|day|week|month|year)\b)
)(?:\ and\ (?:a|one)[ -]half\b)?"""
_UNIT = r"""(?:
    (?:[x×*]\ ?)?10\^?\d{1,2}/\w+ | mm\ hg\b | °\ [cf]\b
    | (?:[^\W\d_]|[%°]|/(?=[^\W\d]))[\w%°^]*(?:-years?\b)?
      (?:(?:\ ?/\ ?|\ per\ )(?:\d+(?:\.\d+)?\ ?)?[^\W\d_][\w^]*)*
)"""
_COMPARATOR = "|".join(map(re.escape, sorted(_COMPARATORS, key=len, reverse=True)))
_QUANTITY = re.compile(
    rf"""(?:(?<![^\W\d])(?P<comparator>{_COMPARATOR})\ ?)?
    (?:(?<![\w.])(?<![^\W\d]-)|(?<=\bx))(?P<sign>(?<![^ (<>=:])-)?(?P<first>{_NUMBER})
    (?:(?:\ ?(?P<first_unit>[^\W\d_]+|%))??\ ?(?:-|/|x|×|to|or|over|by)\ ?
       (?!10\^|10\d/)(?P<second>{_NUMBER})(?![\d/]\d))?
    [ -]?(?P<unit>{_UNIT})?""",
    re.IGNORECASE | re.VERBOSE,
)
_LEADING_WORDS = re.compile(r"(?i)(?:\W|\b(?:for|x|about|approximately|around|over|of)\b|x)*+")


class Quantity(NamedTuple):
    """`second_value` ends a range or ratio, as in `1-2 tablets` and `120/80`. `unit` is respelled, never converted."""

    value: float
    unit: str = ""
    second_value: float | None = None
    comparator: str = ""


@lru_cache(maxsize=10_000)
def parse_quantity(text: str) -> Quantity | None:
    """Return the first quantity in `text` with a known unit, else one that starts or ends `text`, else None."""
    if len(text) > MAX_QUANTITY_LENGTH:
        return None
    spelled = re.sub(r"[¼½¾⅓⅔²³]", lambda match: _spell_numeral(match[0]), text)
    plain = " ".join(fold_text(spelled).split())
    matches = list(_QUANTITY.finditer(plain))
    candidates = [match for match in matches if (match["unit"] or "").lower().partition("/")[0] in _KNOWN_UNITS] or [
        match
        for match in matches
        if _LEADING_WORDS.fullmatch(plain, 0, match.start()) or not match["unit"] or "/" in match["unit"]
    ]
    return _build_quantity(candidates[0]) if candidates else None


def _build_quantity(match: re.Match[str]) -> Quantity:
    value = _parse_number(match["first"]) * (-1 if match["sign"] else 1)
    comparator = _COMPARATORS.get((match["comparator"] or "").lower(), "")
    unit, first_unit = _normalize_unit(match["unit"] or ""), _normalize_unit(match["first_unit"] or "")
    if first_unit and unit not in ("", first_unit):  # two quantities, as in `250 mg/5 mL`
        separator = match.string[match.end("first_unit") : match.start("second")].strip()
        denominator = f"/{match['second']} {unit}" if separator == "/" else ""
        return Quantity(value, first_unit + denominator, None, comparator)
    return Quantity(value, unit or first_unit, _parse_number(match["second"]) if match["second"] else None, comparator)


def _spell_numeral(character: str) -> str:
    """Return a vulgar fraction or a superscript digit in ASCII."""
    plain = unicodedata.normalize("NFKC", character).replace("\N{FRACTION SLASH}", "/")
    return f" {plain}" if "/" in plain else plain


def _parse_number(text: str) -> float:
    whole, has_half, _ = re.sub(r"^(?:one|a)[ -](?=half)", "", text.lower()).partition("half")
    total = group = 0.0
    words = re.split(r"[ -]", re.sub(r" and (?:a|one)[ -]$", "", whole))
    for word in filter(None, words):
        if word == "hundred":
            group *= 100
        elif word in _MULTIPLIERS:
            total, group = total + group * _MULTIPLIERS[word], 0
        elif "/" in word:
            group += int(word[0]) / int(word[2])
        elif word[-1].isdigit():
            has_thousands = re.match(r"[^0]\d{0,2},\d{3}(?!\d)", word)
            group += float(word.replace(",", "" if has_thousands else "."))
        else:
            group += _NUMBER_WORDS.get(word, 1)
    value = total + group + 0.5 * bool(has_half)
    return int(value) if value.is_integer() else value


def _normalize_unit(text: str) -> str:
    if text.lower() in _FUNCTION_WORDS:
        return ""
    parts = re.split(r"(?i) ?/ ?| per ", re.sub(r"(?i)(?<=mm) (?=hg)|(?<=°) ", "", text))
    if len(parts) > 1 and parts[0] == "U":  # the enzyme unit
        return "/".join(["U", *(_STANDARD_UNITS.get(part.lower(), part) for part in parts[1:])])
    return "/".join(_STANDARD_UNITS.get(part.lower(), part) for part in parts)
