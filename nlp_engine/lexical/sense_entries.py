"""Builds the entries that store a decision about an abbreviation's senses.

Each entry has the form as written, in exact case, so a decision on `a.c.` does not change `AC`.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from nlp_engine.errors import UserError
from nlp_engine.lexical.entries import Entry
from nlp_engine.lexical.entry_validation import MAX_CONTEXTS
from nlp_engine.lexical.lexicon import Lexicon

MAX_WEIGHT = 1000
USUAL_RATIO = 3  # of a preferred sense's weight to the next one's
RARE_RATIO = 0.25  # of an added sense's weight to the usual one's
TIE_BREAK = 0.999


def get_default_weight(lexicon: Lexicon, form: str, value: str) -> float:
    """Return the current weight of sense `value` of `form`. A new sense gets one below the usual sense's."""
    senses = lexicon.get_word_info(form).senses
    if sense := find_sense(senses, value):
        return sense.weight
    return RARE_RATIO * senses[0].weight if senses else 1.0


def find_sense(senses: Sequence[Entry], value: str) -> Entry | None:
    normalized = " ".join(value.lower().split())
    return next((sense for sense in senses if sense.value.lower() == normalized), None)


def prefer_sense(lexicon: Lexicon, form: str, value: str) -> list[Entry]:
    """Return the entries that make `value`, which may be new, the usual sense of `form`."""
    senses = lexicon.get_word_info(form).senses
    sense = find_sense(senses, value) or Entry("abbreviation", form, value)
    weight = max([1, *(USUAL_RATIO * other.weight for other in senses if other is not sense)])
    return [_build_override(replace(sense, weight=min(weight, MAX_WEIGHT)), form)]


def keep_only_sense(lexicon: Lexicon, form: str, value: str) -> list[Entry]:
    """Return the entries that disable every sense of `form` except `value`."""
    sense = require_sense(lexicon, form, value)
    others = [
        _build_override(replace(other, weight=0), form)
        for other in lexicon.get_word_info(form).senses
        if other != sense
    ]
    return prefer_sense(lexicon, form, value) + others


def add_sense(lexicon: Lexicon, form: str, value: str) -> list[Entry]:
    """Return the entry that adds `value` to the senses of `form`, below the usual one."""
    if find_sense(lexicon.get_word_info(form).senses, value):
        raise UserError(f"{value!r} is already a sense of {form!r}.")
    return [_build_override(Entry("abbreviation", form, value, weight=get_default_weight(lexicon, form, value)), form)]


def set_hints(lexicon: Lexicon, form: str, value: str, hints: Iterable[str]) -> Entry:
    """Return the entry that gives sense `value` of `form` these `hints`, and leaves the usual sense as it is."""
    sense, usual = require_sense(lexicon, form, value), lexicon.get_word_info(form).senses[0]
    weight = sense.weight if sense == usual else min(sense.weight, TIE_BREAK * usual.weight)
    return _build_override(replace(sense, hints=tuple(hints), weight=weight), form)


def confirm_sense(lexicon: Lexicon, form: str, value: str, features: tuple[str, ...]) -> list[Entry]:
    """Return the entries that add the context `features` to sense `value` of `form`, and remove it from the others."""
    if not features:
        raise UserError(f"This occurrence of {form!r} has no known words around it to learn from.")
    confirmed = require_sense(lexicon, form, value)
    entries = []
    for sense in lexicon.get_word_info(form).senses:
        contexts = tuple(context for context in sense.contexts if context != features)
        if sense == confirmed:
            contexts = (*contexts, features)[-MAX_CONTEXTS:]
        if contexts != sense.contexts:
            entries.append(replace(set_hints(lexicon, form, sense.value, sense.hints), contexts=contexts))
    return entries


def require_sense(lexicon: Lexicon, form: str, value: str) -> Entry:
    """Return sense `value` of `form`. Raise `UserError` if it has no such sense."""
    senses = lexicon.get_word_info(form).senses
    if sense := find_sense(senses, value):
        return sense
    raise UserError(
        f"{value!r} is not a sense of {form!r}. Choose from: {', '.join(candidate.value for candidate in senses)}."
    )


def _build_override(sense: Entry, form: str) -> Entry:
    return replace(sense, form=form, case="exact", source="")
