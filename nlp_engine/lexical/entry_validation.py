"""Validates and normalizes lexicon entries before they are stored."""

import math
import re

from nlp_engine.errors import UserError
from nlp_engine.lexical.compounds import MAX_FORM_TOKENS
from nlp_engine.lexical.entries import (
    CASES,
    KINDS,
    MAX_FORM_LENGTH,
    MAX_VALUE_LENGTH,
    NONWORD_CLASSES,
    PARTS_OF_SPEECH,
    Entry,
    fold_form,
    parse_code_value,
)
from nlp_engine.lexical.parts.keys import MAX_TERM_PIECES, split_pieces
from nlp_engine.text.tokens import tokenize

VALUE_NAMES = {"misspelling": "a correction", "abbreviation": "an expansion", "gazetteer": "a gazetteer's name"}
MAX_HINTS = 100
MAX_CONTEXTS = 50
MAX_GAZETTEER_LENGTH = 40
_FEATURE = re.compile(r"[^\s|]{1,100}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def validate_entry(entry: Entry) -> Entry:
    """Return `entry` with normalized white space and without the fields that its kind does not use.

    Raise `UserError` if it is invalid.
    """
    kind = _validate_choice(entry.kind, KINDS, "kind of entry")
    form, value = _normalize_text(entry.form), _normalize_text(entry.value)
    if not form or len(form) > MAX_FORM_LENGTH or len(value) > MAX_VALUE_LENGTH:
        raise UserError(f"A form has 1 to {MAX_FORM_LENGTH} characters, and a value up to {MAX_VALUE_LENGTH}.")
    if kind in VALUE_NAMES and not value:
        raise UserError(f"{form!r} needs {VALUE_NAMES[kind]}.")
    if kind == "code" and not parse_code_value(value)[0]:
        raise UserError(f"{form!r} needs a terminology and a code, as in 'ICD-10-CM: I10' or 'ICD-10-CM: no concept'.")
    _check_form_length(kind, form)
    if kind == "abbreviation":
        return _validate_sense(entry, form, value)
    if kind == "misspelling" and fold_form(form) == fold_form(value):
        raise UserError(f"{form!r} cannot be corrected to itself.")
    if kind == "gazetteer" and len(value := value.lower()) > MAX_GAZETTEER_LENGTH:
        raise UserError(f"A gazetteer's name has up to {MAX_GAZETTEER_LENGTH} characters.")
    if kind == "nonword":
        value = _validate_choice(value.lower() or "other", NONWORD_CLASSES, "class of non-word")
    pos = _validate_choice(entry.pos, PARTS_OF_SPEECH, "part of speech") if kind == "word" and entry.pos else ""
    return Entry(entry.kind, form, value, pos, source=_normalize_text(entry.source)[:200])


def split_hints(text: str) -> tuple[str, ...]:
    """Return the distinct hints in `text`, in lower case. Commas, semicolons and white space separate them."""
    return tuple(dict.fromkeys(re.findall(r"[^\s,;]+", text.lower())))


def _check_form_length(kind: str, form: str) -> None:
    """Raise `UserError` if `form` has more tokens than the engine matches for an entry of `kind`."""
    if kind == "gazetteer":
        if not 0 < len(split_pieces(form)) <= MAX_TERM_PIECES:
            raise UserError(f"{form!r} would never match: a term has 1 to {MAX_TERM_PIECES} words and marks.")
    elif kind not in ("word", "code") and not form.isalpha() and len(form) > MAX_FORM_TOKENS < len(tokenize(form)):
        raise UserError(f"{form!r} would never match: a form has up to {MAX_FORM_TOKENS} words and marks.")


def _validate_sense(entry: Entry, form: str, value: str) -> Entry:
    _validate_choice(entry.case, CASES, "case rule")
    if not (math.isfinite(entry.weight) and 0 <= entry.weight <= 1000):
        raise UserError(f"The weight of {form!r} must be a number from 0 to 1000.")
    hints = split_hints(_normalize_text(" ".join(entry.hints)))
    if len(hints) > MAX_HINTS or any(len(hint) > MAX_FORM_LENGTH for hint in hints):
        raise UserError(f"A sense has up to {MAX_HINTS} hints, of a word each.")
    contexts = tuple(dict.fromkeys(filter(None, entry.contexts)))
    if len(contexts) > MAX_CONTEXTS or not all(map(_is_valid_context, contexts)):
        raise UserError(f"The contexts of {form!r} are invalid. A sense has up to {MAX_CONTEXTS} confirmed contexts.")
    source = _normalize_text(entry.source)[:200]
    return Entry(entry.kind, form, value, "", entry.case, entry.plural, entry.weight, hints, source, contexts)


def _is_valid_context(features: tuple[str, ...]) -> bool:
    return len(features) <= MAX_HINTS and all(_FEATURE.fullmatch(_normalize_text(feature)) for feature in features)


def _normalize_text(text: str) -> str:
    """Return `text` with single spaces. Raise `UserError` if it contains a control character."""
    normalized = " ".join(text.split())
    if _CONTROL.search(normalized):
        raise UserError(f"{normalized[:80]!r} holds a control character.")
    return normalized


def _validate_choice(value: str, allowed: tuple[str, ...], description: str) -> str:
    if value not in allowed:
        raise UserError(f"{value[:80]!r} is not a {description}. Choose from {', '.join(allowed)}.")
    return value
