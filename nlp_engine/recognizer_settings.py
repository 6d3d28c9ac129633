"""The part of a schema that says how a span label is found, and a relation type is linked, without training."""

import re
from typing import Literal

from msgspec.structs import astuple

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError
from nlp_engine.pattern_syntax import parse_pattern

# `head` links each tail to its nearest head, and `tail` links each head to its nearest tail.
NearestRule = Literal["head", "tail", "off"]

BUILTIN_RECOGNIZERS = {
    "problem": "Diseases, symptoms and abnormal findings",
    "test": "Laboratory tests, imaging and examinations",
    "treatment": "Drugs, procedures and devices",
    "drug": "Drug names and drug classes",
    "dose": "The amount of a drug: 40 mg, two puffs",
    "route": "How a drug is given: PO, intravenously",
    "frequency": "How often a drug is given: b.i.d., every 6 hours",
    "duration": "How long a drug is given: for 10 days",
    "date": "Calendar dates: 3/14/2021, March 2021",
    "measurement": "A number with a unit or after a test: 7.2 mmol/L, 120/80",
}
MEDICATION_FIELDS = ("dose", "route", "frequency", "duration")
TOKEN_CLASSES = {
    "number": "A number, in digits or words",
    "unit": "A unit, such as mg or mmHg",
    "word": "A token that starts with a letter",
    "capitalized": "A token that starts with a capital letter",
    "any": "Any token",
}
PATTERN_CLASSES = (*TOKEN_CLASSES, *BUILTIN_RECOGNIZERS)
MAX_LINE_LENGTH = 500
MAX_LINE_COUNTS = {"gazetteers": 50, "terminologies": 20, "terms": 5000, "patterns": 50, "exceptions": 5000}


class Recognizers(FrozenStruct, frozen=True, forbid_unknown_fields=True):
    """The sources of one label's spans. Where their matches overlap, the longest is kept."""

    builtins: tuple[str, ...] = ()  # keys of BUILTIN_RECOGNIZERS
    gazetteers: tuple[str, ...] = ()  # groups of the lexicon's terms, such as `anatomy`
    terminologies: tuple[str, ...] = ()  # titles of imported terminologies
    terms: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()  # phrases within which a match is discarded

    @property
    def has_sources(self) -> bool:
        return bool(self.builtins or self.gazetteers or self.terminologies or self.terms or self.patterns)

    def merge(self, other: Recognizers) -> Recognizers:
        """Return the union of each list with that of `other`."""
        list_pairs = zip(astuple(self), astuple(other), strict=True)
        return Recognizers(*(tuple(dict.fromkeys(left + right)) for left, right in list_pairs))

    def validate(self, label: str) -> None:
        """Raise `UserError`, naming `label`, for an unknown built-in, an invalid pattern or an exceeded limit."""
        for name in self.builtins:
            if name not in BUILTIN_RECOGNIZERS:
                choices = ", ".join(BUILTIN_RECOGNIZERS)
                raise UserError(f"{label}: there is no built-in recognizer {name[:40]!r}. Choose from {choices}.")
        for field, max_count in MAX_LINE_COUNTS.items():
            lines: tuple[str, ...] = getattr(self, field)
            if len(lines) > max_count:
                raise UserError(f"{label} has {len(lines):,} {field}, and the limit is {max_count:,}.")
            for number, line in enumerate(lines, 1):
                if not line.strip() or len(line) > MAX_LINE_LENGTH or re.search(r"[\0\n\r]", line):
                    raise UserError(f"{label}: line {number} of {field} must have 1 to {MAX_LINE_LENGTH} characters.")
        for number, source in enumerate(self.patterns, 1):
            try:
                parse_pattern(source, PATTERN_CLASSES)
            except UserError as error:
                raise UserError(f"{label}, line {number} of patterns. {error}") from error


_NAMES_BY_BUILTIN = {
    "problem": "medicalproblem condition",
    "test": "lab labtest investigation diagnosticprocedure",
    "drug": "drugname medication medicationname med medicine",
    "dose": "dosage strength",
    "route": "administration",
    "measurement": "labvalue labresult",
}
_NAMES_BY_GAZETTEER = {
    "disorder": "disorder disease diagnosis diseasedisorder",
    "finding": "finding symptom signsymptom",
    "procedure": "procedure surgery therapeuticprocedure",
    "device": "device",
    "anatomy": "anatomy bodypart bodysite anatomicalsite",
}
_DEFAULTS = {
    name: Recognizers(builtins=(builtin,))
    for builtin in BUILTIN_RECOGNIZERS
    for name in (builtin, *_NAMES_BY_BUILTIN.get(builtin, "").split())
} | {name: Recognizers(gazetteers=(group,)) for group, names in _NAMES_BY_GAZETTEER.items() for name in names.split()}
_DEFAULTS |= dict.fromkeys(
    ("smoking", "smokingstatus", "tobacco", "tobaccouse"),
    Recognizers(
        terms=("smok*", "nonsmok*", "tobacco", "cigarette", "cigar", "nicotine"),
        patterns=("<number> -? pack -? (year | years)",),
    ),
)


def get_default_recognizers(label: str) -> Recognizers:
    """Return the recognizers that the name `label` implies, ignoring case, separators and a plural `s`."""
    key = re.sub(r"[\W_]", "", label.lower())
    return _DEFAULTS.get(key) or _DEFAULTS.get(key.removesuffix("s")) or Recognizers()
