"""Defines the records of a lexicon: entries, which say how to interpret a word, and terms, which name concepts."""

from typing import Literal, get_args
from unicodedata import normalize

from nlp_engine.document import FrozenStruct

Kind = Literal["misspelling", "abbreviation", "nonword", "word", "gazetteer", "code"]
Case = Literal["auto", "exact", "any"]
KINDS: tuple[Kind, ...] = get_args(Kind)
CASES: tuple[Case, ...] = get_args(Case)
NONWORD_CLASSES = ("dose", "measurement", "range", "date", "time", "identifier", "other")
PARTS_OF_SPEECH = ("noun", "verb", "adjective", "adverb", "other")
GAZETTEERS = ("drug", "disorder", "finding", "test", "procedure", "device", "anatomy", "person", "place")
MAX_FORM_LENGTH = 200
MAX_VALUE_LENGTH = 500
NO_CODE = "no concept"  # in the value of a code entry


class Entry(FrozenStruct, frozen=True, omit_defaults=False):
    """One fact about a written form. `value` is the correction, expansion, non-word class, lemma or gazetteer.

    An entry of kind `code` is a coding decision, whose `value` is written by `format_code_value`.
    """

    kind: Kind
    form: str
    value: str = ""
    pos: str = ""
    # The rest concerns abbreviations, which have an entry for each sense.
    case: Case = "auto"  # auto: any case that does not spell an ordinary word
    plural: bool = True  # whether the form followed by "s" is its plural
    weight: float = 1.0  # how common the sense is beside the others; 0 disables it
    hints: tuple[str, ...] = ()  # nearby words that indicate this sense
    source: str = ""  # the published list that it came from; empty for a curator's own
    contexts: tuple[tuple[str, ...], ...] = ()  # of each occurrence confirmed for this sense, its context features


class Term(FrozenStruct, frozen=True):
    """One name of a concept. The first term given for a concept decides its source, types and group."""

    name: str
    concept: str
    source: str = ""
    preferred: bool = False
    semantic_types: tuple[str, ...] = ()
    group: str = ""  # a gazetteer's name; by default the one that the semantic types fall in


def format_code_value(terminology_title: str, code: str) -> str:
    """Return the value of a code entry, such as `ICD-10-CM: I10`. An empty `code` means no concept."""
    return f"{terminology_title}: {code or NO_CODE}"


def parse_code_value(value: str) -> tuple[str, str]:
    """Return the terminology's title and the code in the `value` of a code entry. An absent title is empty."""
    title, _, code = value.rpartition(": ")
    return title, "" if code == NO_CODE else code


def fold_form(form: str) -> str:
    """Return the lookup key of `form`. Dots are removed from abbreviations, so `B.I.D.` and `bid` have the same key."""
    lower = normalize("NFC", form.lower()).replace("’", "'")
    if "." in lower and (undotted := lower.replace(".", "")).isalpha():
        return undotted
    return lower
