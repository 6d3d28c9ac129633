"""Computes a term's lookup key: a rolling hash of its pieces, so that NumPy can look up a whole note at once.

The key does not depend on case, hyphens, possessives, plurals or British spellings.
"""

import re
from hashlib import blake2b
from unicodedata import normalize

HASH_MULTIPLIER = 0x9E3779B97F4A7C15
HASH_MASK = (1 << 64) - 1
MAX_TERM_PIECES = 12  # pieces

_PIECE = re.compile(r"[^\W\d_]+|\d+|[^\w\s'’\-‐‑–]")
_POSSESSIVE = re.compile(r"['’]s\b")
_BRITISH = re.compile(r"[ao](?=e[a-rt-z])|(?<=..o)u(?=r$)")


def split_pieces(text: str) -> list[str]:
    """Split `text` into lower-case runs of letters, runs of digits, and punctuation marks."""
    lower = normalize("NFC", text.lower())
    if lower.isalpha():
        return [lower]
    return _PIECE.findall(_POSSESSIVE.sub("", lower) if "'" in lower or "’" in lower else lower)


def stem_piece(piece: str) -> str:
    """Return `piece` without a plural suffix, in American spelling."""
    if len(piece) < 4:
        return piece
    if piece[-1] == "s" and piece[-2] not in "sui" and piece != "aids":
        if piece.endswith("ies") and len(piece) > 5:
            piece = piece[:-3] + "y"
        else:
            piece = piece[:-2] if piece.endswith(("shes", "xes")) else piece[:-1]
    if piece.endswith("se"):
        piece = piece[:-1]  # gases, viruses, abscesses
    may_be_british = len(piece) > 5 and ("ae" in piece or "oe" in piece or "our" in piece)
    return _BRITISH.sub("", piece) if may_be_british else piece


def hash_piece(piece: str) -> int:
    return int.from_bytes(blake2b(stem_piece(piece).encode("utf-8", "surrogatepass"), digest_size=8).digest(), "little")


def hash_phrase(text: str) -> tuple[int, int]:
    """Return the hash of `text`, and the multiplier for a preceding hash, which is 1 if `text` has no pieces."""
    value, shift = 0, 1
    for piece in split_pieces(text):
        value, shift = (value * HASH_MULTIPLIER + hash_piece(piece)) & HASH_MASK, (shift * HASH_MULTIPLIER) & HASH_MASK
    return value, shift


def is_acronym(name: str) -> bool:
    """Return whether the term `name` is keyed by `hash_acronym`, so that `ALL` matches only in capitals."""
    return len(name) <= 5 and name.isupper() and name.isalpha()


def hash_acronym(word: str) -> int:
    return hash_piece(word)  # pieces are in lower case, so capitals collide with none
