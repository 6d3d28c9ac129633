"""Maps the spellings of a document label's values to Y, N, Q and U."""

from collections.abc import Collection

SPELLINGS = {
    "Y": ("y", "yes", "true", "1", "1.0", "present", "positive", "pos"),
    "N": ("n", "no", "false", "0", "0.0", "absent", "negative", "neg"),
    "Q": ("q", "questionable", "uncertain", "possible", "maybe", "equivocal", "?"),
    "U": ("u", "unmentioned", "not mentioned"),
}
_MEANINGS = {spelling: letter for letter, spellings in SPELLINGS.items() for spelling in spellings}


def normalize_status(value: str) -> str | None:
    """Map `value` to Y (present), N (absent), Q (questionable) or U (unmentioned), or else to None."""
    return _MEANINGS.get(value.strip().lower())


def is_status(values: Collection[str]) -> bool:
    """Return whether all `values` state a presence, as Y and N do, and not a category."""
    return all(map(normalize_status, values))
