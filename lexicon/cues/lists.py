"""Encodes cue lists, and provides the three-way merge that inheritance, import and undo use."""

from collections.abc import Sequence
from typing import Any

import msgspec

from lexicon.access import find_site_lexicon
from lexicon.models import Lexicon
from nlp_engine.lexical.cues import Cue, load_starter_cues


def get_cues(lexicon: Lexicon) -> tuple[Cue, ...]:
    """Return the cues in force: the list of `lexicon`, with the changes made to its inherited list since then."""
    return merge_cues(decode_cues(lexicon.cues), decode_cues(lexicon.base_cues), get_inherited_cues(lexicon))


def get_inherited_cues(lexicon: Lexicon) -> tuple[Cue, ...]:
    """Return the cues that `lexicon` inherits: those of the site lexicon, or else the starter cues."""
    site = None if lexicon.is_site else find_site_lexicon()
    return get_cues(site) if site else load_starter_cues()


def merge_cues(current: Sequence[Cue], before: Sequence[Cue], after: Sequence[Cue]) -> tuple[Cue, ...]:
    """Apply the difference between `before` and `after` to `current`. An added cue follows its predecessor."""
    if before == after:
        return tuple(current)
    before_cues = set(before)
    removed = before_cues.difference(after)
    retained = [cue for cue in current if cue not in removed]
    retained_keys = set(map(get_cue_key, retained))
    used_keys = set(retained_keys)
    successors: dict[tuple[str, ...], list[Cue]] = {}
    predecessor_key: tuple[str, ...] = ()
    for cue in after:
        key = get_cue_key(cue)
        if key in retained_keys:
            predecessor_key = key
        elif cue not in before_cues and key not in used_keys:
            used_keys.add(key)
            successors.setdefault(predecessor_key, []).append(cue)
    merged = successors.pop((), [])
    for cue in retained:
        merged += [cue, *successors.pop(get_cue_key(cue), ())]
    return tuple(merged)


def get_cue_key(cue: Cue) -> tuple[str, ...]:
    """Return what identifies `cue`. A list has at most one cue for each key."""
    return cue.phrase.lower(), cue.label, cue.reach


def decode_cues(stored: Any) -> tuple[Cue, ...]:
    """Return the cues in the JSON value `stored`. None means the starter cues."""
    return load_starter_cues() if stored is None else msgspec.convert(stored, tuple[Cue, ...])


def encode_cues(cues: Sequence[Cue]) -> Any:
    return msgspec.to_builtins(list(cues))
