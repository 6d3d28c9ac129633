"""Folds typographic variants to their plain forms, so that every matcher treats them alike."""

import re
import unicodedata
from functools import lru_cache

_VARIANTS = {
    "'": "`´‘’‚‛ʼʹ′",
    '"': "“”„‟″«»",
    "-": "‐‑‒–—―−﹘﹣",
    "|": "│┃¦",
    ".": "…",
    "/": "⁄∕",
    "•": "‣⁃∙▪▫●◦➢➤►\uf0a7\uf0b7",
    " ": "\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
    "\n": "\x85\u2028\u2029",
}
_CHARACTERS = {variant: plain for plain, variants in _VARIANTS.items() for variant in variants}
_CHARACTERS |= {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F) if chr(code) != "`"}  # full width
_CHARACTERS |= {chr(0x2080 + digit): str(digit) for digit in range(10)}  # subscripts
_VARIANT = re.compile(f"[{re.escape(''.join(_CHARACTERS))}]")

_GREEK_NAMES = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta"}
SOFT_JOINERS = "\u00ad\u2060"  # the soft hyphen and the word joiner: invisible, and inside a word
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st", "æ": "ae", "œ": "oe"}
_WORD_TABLE = str.maketrans(_CHARACTERS | _LIGATURES | {"Æ": "Ae", "Œ": "Oe"} | dict.fromkeys(SOFT_JOINERS, ""))


def has_variants(text: str) -> bool:
    """Return whether `text` may have a word that `fold_word` changes."""
    return not text.isascii() or "`" in text


def fold_text(text: str) -> str:
    """Return `text` with plain quotes, dashes, spaces and line ends. Every offset stays valid: CRLF becomes " \\n"."""
    if has_variants(text):
        text = _VARIANT.sub(lambda match: _CHARACTERS[match[0]], text)
    return text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text


@lru_cache(maxsize=100_000)
def fold_word(word: str) -> str:
    """Return `word` with plain punctuation, ligatures expanded and soft hyphens removed. Its length may change."""
    return word.translate(_WORD_TABLE) or word


def strip_accents(word: str) -> str:
    """Return `word` without diacritics, or the name of the Greek letter that it is."""
    stripped = "".join(part for part in unicodedata.normalize("NFD", word) if not unicodedata.combining(part))
    return _GREEK_NAMES.get(word) or stripped or word


def fold_words(words: list[str]) -> list[str]:
    """Apply `fold_word` to each of `words`."""
    return [word if word.isascii() and "`" not in word else fold_word(word) for word in words]
