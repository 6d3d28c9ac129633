"""Recognizes regular English and medical word formation, so that `nontender` and `laparoscopically` need no entry."""

import re
from collections.abc import Callable, Iterator

from nlp_engine.lexical.word_lists import load_word_list

MIN_STEM_LENGTH = 4
# Suffixes and their replacements in the base word. None doubles a consonant, since `occured` must stay unknown.
ENDINGS = [
    (re.compile(pattern), base)
    for pattern, base in (
        (r"(?<![sxzyi])(?<![cs]h)s$", ""),
        (r"(?<=[^aeiou])ies$", "y"),
        (r"(?:(?<=[sxz])|(?<=[cs]h))es$", ""),
        (r"(?<![ey])(?<!ic)ly$", ""),
        (r"(?<=ive|ate)ly$", ""),
        (r"(?<=ic)ally$", ""),
        (r"(?<=[^aeiouy])(?:ed|ing)$", "e"),
        (r"(?<=[^aeiouy]{2})(?:ed|ing)$", ""),
        (r"(?<=at)ion$", "e"),
        (r"(?<=log)(?:ic|ist)$", "y"),
        (r"(?<=ic)$", "al"),
        (r"(?<=iz)ation$", "e"),
        (r"(?<=at)(?:ed|ing)$", "ion"),
        (r"(?<=scop|raph)ic$", "y"),
        (r"(?<=a)e$", ""),
    )
]
MAX_ENDING_LENGTH = 5  # letters that one of those patterns matches
_ANY_ENDING = re.compile("|".join(ending.pattern for ending, _ in ENDINGS))
LATIN_PLURALS = (
    ("ses", "sis"), ("itides", "itis"), ("ices", "ix"), ("ices", "ex"), ("nges", "nx"), ("mata", "ma"),
    ("aces", "ax"), ("ena", "enon"), ("ae", "a"), ("i", "us"), ("a", "um"),
)  # fmt: skip
_LATIN_ENDINGS = tuple(plural for plural, _ in LATIN_PLURALS)
CONTRACTION = re.compile(r"(?:n't|'(?:s|d|ll|ve|re|m))$")


def is_derived(word: str, is_known: Callable[[str], bool]) -> bool:
    """Return whether `word` is a regular contraction or derivation of a word for which `is_known` is true."""
    if "'" in word:
        base = CONTRACTION.sub("", word)
        return base != word and (base in ("", "ca", "wo") or is_known(base))
    if len(word) <= MIN_STEM_LENGTH or not word.isalpha():
        return False
    bases = [base for form in (word, *_strip_prefixes(word)) for base in (form, *_strip_suffixes(form))]
    return any(map(is_known, bases[1:])) or any(_is_compound(base, is_known) for base in bases)


def list_latin_singulars(word: str) -> list[str]:
    """Return the possible singulars of the lower-case `word`, if it may be a Latin or Greek plural."""
    if len(word) < MIN_STEM_LENGTH or not word.endswith(_LATIN_ENDINGS):
        return []
    return [word.removesuffix(plural) + singular for plural, singular in LATIN_PLURALS if word.endswith(plural)]


def pluralize_phrase(phrase: str) -> str:
    """Return `phrase` with its head noun in the plural."""
    head, preposition, rest = phrase.partition(" of ")
    if head.endswith("sis"):
        head = head[:-2] + "es"
    elif head.endswith(("ss", "us", "gas", "x", "ch", "sh")):
        head += "es"
    elif re.search(r"[^aeiou]y$", head):
        head = head[:-1] + "ies"
    elif not head.endswith("s"):
        head += "s"
    return head + preposition + rest


def _is_compound(word: str, is_known: Callable[[str], bool]) -> bool:
    """Return whether `word` is a known root with a medical suffix, such as `bursectomy` from `bursa`."""
    suffix = next((word[-size:] for size in range(5, 10) if word[-size:] in load_word_list("suffixes.txt")), "")
    if not suffix or len(root := word.removesuffix(suffix)) < 3:
        return False
    if f"{root}o" in load_word_list("prefixes.txt"):
        return True
    return len(root) >= MIN_STEM_LENGTH and any(is_known(root + ending) for ending in ("a", "us", "um", "itis"))


def _strip_prefixes(word: str) -> Iterator[str]:
    prefixes = load_word_list("prefixes.txt")
    return (word[size:] for size in range(2, min(14, len(word) - MIN_STEM_LENGTH)) if word[:size] in prefixes)


def _strip_suffixes(word: str) -> Iterator[str]:
    start = max(len(word) - MAX_ENDING_LENGTH, MIN_STEM_LENGTH)
    if start <= len(word) and _ANY_ENDING.search(word, start):
        for ending, base in ENDINGS:
            if match := ending.search(word, start):
                yield word[: match.start()] + base
