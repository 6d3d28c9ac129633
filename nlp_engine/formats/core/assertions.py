"""Infers a span's assertion from the modifiers that other systems record."""

from collections.abc import Mapping

from nlp_engine.document import ASSERTIONS
from nlp_engine.io.tables.reader import normalize_name

_TRUE = ("true", "t", "y", "yes", "1")
_FALSE = ("false", "f", "n", "no", "0")
_OTHER_SUBJECTS = ("family", "familymember", "other", "relative", "donorfamilymember", "donorother")
# The assertion, the modifiers that can imply it, and their values that do.
_RULES = (
    ("associated_with_someone_else", ("subject", "experiencer"), _OTHER_SUBJECTS),
    ("associated_with_someone_else", ("family", "familyhistory"), _TRUE),
    ("hypothetical", ("hypothetical",), _TRUE),
    ("hypothetical", ("modality", "temporality", "certainty"), ("hypothetical", "proposed")),
    ("conditional", ("conditional",), _TRUE),
    ("conditional", ("modality",), ("conditional",)),
    ("possible", ("ruleout", "uncertain", "uncertainty", "speculation"), _TRUE),
    ("possible", ("modality", "certainty"), ("possible", "probable", "hedged", "uncertain", "low", "verylow")),
    ("absent", ("negation", "negated"), (*_TRUE, "negated")),
    ("absent", ("polarity", "certainty"), ("neg", "negative", "negated")),
    ("absent", ("termexists",), _FALSE),
    ("present", ("termexists",), _TRUE),
    ("present", ("polarity", "certainty"), ("pos", "positive")),
    ("present", ("negation", "negated"), (*_FALSE, "affirmed")),
)
_ASSERTIONS_BY_MODIFIER = {
    (name, value): assertion for assertion, names, values in _RULES for name in names for value in values
}


def infer_assertion(modifiers: Mapping[str, object]) -> str | None:
    """Return the highest-priority assertion that `modifiers` imply, ignoring case and punctuation, or None."""
    implied = {
        _ASSERTIONS_BY_MODIFIER.get((normalize_name(name), normalize_name(str(value))))
        for name, value in modifiers.items()
    }
    return next((assertion for assertion in ASSERTIONS if assertion in implied), None)
