"""Maps UMLS semantic types to the lexicon's groups and back."""

from collections.abc import Iterable

SEMANTIC_TYPES_BY_GROUP = {
    "drug": ("T121", "T195", "T200", "T125", "T127", "T129"),
    "disorder": ("T047", "T048", "T191", "T037", "T019", "T020", "T046", "T049", "T190"),
    "finding": ("T033", "T184", "T034"),
    "test": ("T059", "T060"),
    "procedure": ("T061",),
    "device": ("T074", "T122"),
    "anatomy": ("T023", "T029", "T030", "T022", "T024", "T031"),
    "organism": ("T007", "T005", "T004"),
    "substance": ("T123", "T109", "T116", "T126", "T131", "T196", "T197"),
}


def get_semantic_group(semantic_types: Iterable[str]) -> str:
    """Return the first group that contains any of `semantic_types`, or "" if none does."""
    types = set(semantic_types)
    return next((group for group, members in SEMANTIC_TYPES_BY_GROUP.items() if types.intersection(members)), "")


def get_default_semantic_types(group: str) -> tuple[str, ...]:
    """Return the semantic type of a term in `group` that has none of its own."""
    return SEMANTIC_TYPES_BY_GROUP.get(group, ())[:1]
