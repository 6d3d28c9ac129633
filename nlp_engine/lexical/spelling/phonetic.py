"""Computes approximate phonetic keys, so that `numonia` finds `pneumonia` and `zanax` finds `xanax`."""

import re

# Applied in order, to one word or to many on separate lines. Capitals stand for sh (S), th (T) and any vowel (A).
_RULES = [
    (re.compile(pattern, re.MULTILINE), sound)
    for pattern, sound in (
        (r"^(?:p(?=[nst])|[kg](?=n)|w(?=r))|gh(?=t|$)|(?<=[aeiou])g(?=[nm]$)|(?<=m)[bn]$|'", ""),
        (r"ph", "f"),
        (r"^x|z|s?c(?=[eiy])(?!i[aeo])", "s"),
        (r"(?<=.)(?:ss?|t|s?c)i(?=[ao]|en)|sh|t?ch(?![lr])|t(?=ur[ea])", "S"),
        (r"th", "T"),
        (r"d?g(?=[eiy])", "j"),
        (r"x", "ks"),
        (r"qu(?=[aio])", "kw"),
        (r"[cq]", "k"),
        (r"(?<=.)h|(?<=[aeo])w(?![aeiou])|(?<=..[^aeiou\n])e(?=[sd]?$)", ""),
        (r"[aeiouy]+", "A"),
        (r"(.)\1+", r"\1"),
    )
]


def compute_phonetic_key(words: str) -> str:
    """Return the phonetic key of `words`, which is one word, or several on separate lines."""
    for pattern, sound in _RULES:
        words = pattern.sub(sound, words)
    return words
