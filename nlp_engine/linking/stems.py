"""Reduces names and phrases to stems, so that inflection, derivation and spelling variants do not affect a match."""

import re
import tomllib
from collections import defaultdict
from functools import lru_cache
from itertools import permutations
from pathlib import Path

from nlp_engine.lexical.parts import keys
from nlp_engine.text.typography import strip_accents

MIN_STEM_LENGTH = 4
SYNONYM_SIMILARITY = 0.92
BROADER_SIMILARITY = 0.8

_DATA = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
_FIXED_STEMS: dict[str, str] = dict.fromkeys(_DATA["stop_words"].split(), "") | _DATA["numerals"]
_FIXED_STEMS |= {word: word for word in _DATA["unstemmed_words"].split()}
PREPOSITIONS = frozenset(_DATA["prepositions"].split())
NEGATIONS = frozenset(_DATA["negations"].split())
ROOTS: dict[str, str] = _DATA["roots"]
ENDINGS: dict[str, str] = _DATA["endings"]

# Endings that change a word's part of speech or number, each with its replacement. The longest one applies.
_SUFFIXES = dict.fromkeys(
    "a e i y ae al ar ed ia ic is um us ary ial ian ing ion ism ity ium ive ous ical ious".split(),  # noqa: SIM905
    "",
)
_SUFFIXES |= {"otic": "os", "ytic": "ys", "astic": "as", "atic": "at", "atous": "", "atum": "at", "eal": ""}
_SUFFIXES |= {"ular": "l", "ule": "l", "ula": "l", "ulus": "l", "ency": "ent", "ence": "ent", "ancy": "ant"}
_SUFFIXES |= {"ance": "ant", "ness": "", "iac": "", "ation": "", "ated": "", "ating": "", "ally": "", "ically": ""}
_REVERSED_SUFFIX = re.compile(
    f"(?:{'|'.join(suffix[::-1] for suffix in sorted(_SUFFIXES, key=len, reverse=True))})(?=.{{{MIN_STEM_LENGTH}}})"
)


def compute_stem(word: str) -> str:
    """Return the stem of the lower-case `word`, or "" for a stop word or a punctuation mark."""
    if word in _FIXED_STEMS or not word.isalnum():
        return _FIXED_STEMS.get(word, "")
    if not word.isascii():
        word = strip_accents(word)
    stem = word if word.endswith("ness") else keys.stem_piece(word)
    if match := _REVERSED_SUFFIX.match(stem[::-1]):
        return stem[: -match.end()] + _SUFFIXES[match[0][::-1]]
    return stem


get_stem = lru_cache(maxsize=1 << 17)(compute_stem)


def is_specific(stem: str) -> bool:
    """Return whether `stem` can identify a concept, which a number, a letter, a generic word or a modifier cannot."""
    return len(stem) > 1 and not stem.isdecimal() and stem not in GENERIC_STEMS and stem not in MODIFIER_STEMS


def list_stems(text: str) -> list[str]:
    return list(filter(None, map(get_stem, keys.split_pieces(text))))


def _build_related_stems() -> dict[str, dict[str, float]]:
    related: dict[str, dict[str, float]] = defaultdict(dict)
    for pair in _DATA["broader_words"]:
        narrower, broader = list_stems(pair)
        related[narrower][broader] = BROADER_SIMILARITY
    for group in _DATA["synonyms"]:
        for stem, synonym in permutations(dict.fromkeys(list_stems(group)), 2):
            related[stem][synonym] = SYNONYM_SIMILARITY
    return dict(related)


GENERIC_STEMS = frozenset(list_stems(_DATA["generic_words"]))
MODIFIER_STEMS = frozenset(list_stems(_DATA["modifiers"]))
PARAPHRASES: dict[str, list[str]] = {get_stem(word): text.split() for word, text in _DATA["paraphrases"].items()}
RELATED_STEMS = _build_related_stems()  # by a phrase's stem: the stems that it may match, and their similarity
