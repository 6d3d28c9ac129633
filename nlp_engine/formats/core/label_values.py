"""Decides from its name and values whether a column holds a document label, and how its values are spelled."""

import re
from collections import Counter

from nlp_engine.formats.core import field_names

ANSWERS = {"y": "Y", "yes": "Y", "true": "Y", "n": "N", "no": "N", "false": "N", "q": "Q", "u": "U"}
BLANKS = ("", "na", "n/a", "nan", "null", "none", "-", "?")
ROLE_PREFIX = re.compile("(label|meta): ?")  # in a header, it overrides what the values suggest
_CODES = {
    number + decimals: value
    for number, value in (("1", "Y"), ("0", "N"), ("-1", "Q"), ("−1", "Q"))  # CheXpert's -1 is uncertain
    for decimals in ("", ".0", ".00", ",0", ",00")
}
_WORDS = {
    **dict.fromkeys(("present", "positive", "pos", "met"), "Y"),
    **dict.fromkeys(("absent", "negative", "neg", "not met"), "N"),
    **dict.fromkeys(("uncertain", "possible", "questionable", "equivocal"), "Q"),
    **dict.fromkeys(("unmentioned", "not mentioned"), "U"),
}
ALL_SPELLINGS = ANSWERS | _CODES | _WORDS
_METADATA_NAME = re.compile(r"id$|^column \d+$|^sex$|^gender$|^unnamed")


def find_label_columns(value_counts: dict[str, Counter[str]]) -> list[str]:
    """Return the columns that hold labels. `value_counts` has each column's lower-case values, without blanks."""
    coded_columns = [
        column
        for column, counts in value_counts.items()
        if _is_coded(counts) and not _METADATA_NAME.search(column.lower())
    ]
    # A column with a single code is a label only beside one that has several.
    if not any(len(_list_codes(value_counts[column])) > 1 for column in coded_columns):
        coded_columns = []
    return [column for column, counts in value_counts.items() if _is_label_column(column, counts, coded_columns)]


def _is_label_column(column: str, counts: Counter[str], coded_columns: list[str]) -> bool:
    if prefix := ROLE_PREFIX.match(column):
        return prefix[1] == "label"
    if column in coded_columns or _is_mostly(counts, ANSWERS | _WORDS):
        return True
    return has_label_name(column) and bool(counts)


def has_label_name(column: str) -> bool:
    return bool(field_names.find_key([column], field_names.DOCUMENT_LABEL) or re.search(r"[_ ]label$", column.lower()))


def get_spellings(column: str, counts: Counter[str]) -> dict[str, str]:
    """Return the label value for each lower-case cell of `column`, or nothing if cells are stored as written."""
    if ROLE_PREFIX.match(column) or not counts:
        return {}
    if _is_coded(counts):
        is_signed_binary = (
            _list_codes(counts)
            == {
                "Y",
                "Q",
            }
            and column.lower() in field_names.DOCUMENT_LABEL
        )
        return ANSWERS | _CODES | ({"-1": "N", "-1.0": "N"} if is_signed_binary else {})
    return ALL_SPELLINGS if _is_mostly(counts, ANSWERS) else {}


def _is_mostly(counts: Counter[str], values: dict[str, str]) -> bool:
    """Return whether most cells are among `values`, so that a typo is reported and does not make a column metadata."""
    return sum(count for value, count in counts.items() if value in values) > 0.6 * counts.total()


def _is_coded(counts: Counter[str]) -> bool:
    """Return whether most cells are 1, 0 or -1, and no other is a number."""
    has_other_numbers = any(re.fullmatch(r"-?[0-9]+([.,][0-9]+)?", value) for value in counts if value not in _CODES)
    return _is_mostly(counts, _CODES) and not has_other_numbers


def _list_codes(counts: Counter[str]) -> set[str]:
    return {_CODES[value] for value in counts if value in _CODES}
