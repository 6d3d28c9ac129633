"""Builds the lexicon entries for a curator's decision on a queued word."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from nlp_engine.lexical import Entry, Lexicon, sense_entries
from nlp_engine.lexical.entry_validation import split_hints, validate_entry
from nlp_engine.lexical.morphology import pluralize_phrase
from nlp_engine.lexical.word_counts import strip_plural_suffix

EntryAction = Literal["correct", "expand", "accept", "file", "nonword", "prefer", "only", "add", "hint"]
SENSE_BUILDERS = {
    "prefer": sense_entries.prefer_sense,
    "only": sense_entries.keep_only_sense,
    "add": sense_entries.add_sense,
}


class Decision(NamedTuple):
    """A curator's action on a word.

    `value` is the correction, expansion, sense, gazetteer, class or lemma, and `detail` is a part of speech or a list
    of hints.
    """

    action: EntryAction
    value: str = ""
    detail: str = ""


class Variant(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def written(self) -> str: ...


def select_variants[V: Variant](variants: Sequence[V], action: str) -> list[V]:
    """Return the `variants` that `action` decides. Accepting, filing or expanding the first covers only its plural."""
    if action not in ("accept", "file", "expand"):
        return list(variants)
    return [variants[0], *(variant for variant in variants[1:] if strip_plural_suffix(variant.key) == variants[0].key)]


def build_entries(lexicon: Lexicon, variants: Sequence[Variant], decision: Decision) -> list[Entry]:
    """Return the validated entries for `decision` on a word and its variants. Raise `UserError` if it is invalid."""
    form, (action, value, detail) = variants[0].written, decision
    if action == "hint":
        hints = sense_entries.require_sense(lexicon, form, value).hints + split_hints(detail)
        entries = [sense_entries.set_hints(lexicon, form, value, hints)]
    elif action in SENSE_BUILDERS:
        entries = SENSE_BUILDERS[action](lexicon, form, value)
    else:
        entries = list(_build_word_entries(select_variants(variants, action), decision))
    return list(map(validate_entry, entries))


def _build_word_entries(variants: Sequence[Variant], decision: Decision) -> Iterator[Entry]:
    head, (action, value, detail) = variants[0], decision
    for variant in variants:
        is_plural = strip_plural_suffix(variant.key) == head.key
        if action == "correct":
            correction = value.lower() if value.istitle() and head.written.istitle() else value
            yield Entry("misspelling", variant.key, pluralize_phrase(correction) if is_plural else correction)
        elif action == "nonword":
            yield Entry("nonword", variant.written, value)
        elif action == "file":
            yield Entry("gazetteer", variant.written, value)
        elif action == "accept":
            yield Entry("word", variant.written, value or (head.key if is_plural else ""), detail)
        elif not is_plural:  # an abbreviation covers its own plural
            yield Entry("abbreviation", variant.written, value)
