"""Defines and validates cue records, and loads the starter cues. `nlp_engine.context` matches them in notes.

A cue is a phrase that marks a finding as absent, uncertain, conditional, hypothetical or someone else's.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, Literal

from nlp_engine.document import ASSERTIONS, FrozenStruct
from nlp_engine.errors import UserError

Reach = Literal["forward", "backward", "either", "both", "within", "answer", "section", "stop", "ignore"]
REACHES: dict[Reach, str] = {
    "forward": "Covers what follows it: denies [fever]",
    "backward": "Covers what precedes it: [fever] was not seen",
    "either": "Covers the phrase that follows, or else the one before: suspected [gout], [gout] suspected",
    "both": "Covers both sides: [gout] versus [cellulitis]",
    "within": "Is the start or end of the span itself: [exertional angina]",
    "answer": "Answers a form's question on the same line: [Seizures]: no",
    "section": "Covers a section with this heading, or of this kind: Family history",
    "stop": "Ends the reach of cues of its class; with the class present, of negation and doubt: but",
    "ignore": "Only looks like a cue: no change in the [effusion]",
}
MAX_TOTAL_CHARACTERS = 500_000  # of all cues; the starter cues have about a tenth of this
MAX_CUE_WORDS = 16
MAX_CUE_LENGTH = 2000  # characters


class Cue(FrozenStruct, frozen=True):
    """A cue rule.

    `phrase` may contain choices, as in `{is|was|} ruled out`. `limit` is the maximum scope in tokens, or 0 for no
    limit.
    """

    phrase: str
    label: str = "present"
    reach: Reach = "forward"
    limit: int = 0


@cache
def load_starter_cues() -> tuple[Cue, ...]:
    """Return the cues in `cues.toml`, with their word lists substituted."""
    starter_data = load_starter_file()
    return tuple(
        Cue(Template(phrase).substitute(starter_data["words"]), group["label"], group["reach"], group.get("limit", 0))
        for group in starter_data["cues"]
        for phrase in group["phrases"]
    )


@cache
def load_starter_file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def validate_cues(cues: Sequence[Cue]) -> None:
    """Raise `UserError` if any of `cues` is invalid, or if together they exceed `MAX_TOTAL_CHARACTERS`."""
    for cue in cues:
        validate_cue(cue)
    if (length := sum(len(cue.phrase) for cue in cues)) > MAX_TOTAL_CHARACTERS:
        raise UserError(f"The cues have {length:,} characters in all, and the limit is {MAX_TOTAL_CHARACTERS:,}.")


def validate_cue(cue: Cue) -> None:
    """Raise `UserError` if the label, reach, limit or phrase of `cue` is invalid."""
    if cue.label not in ASSERTIONS:
        raise UserError(f"{cue.label!r} is not an assertion. Choose from {', '.join(ASSERTIONS)}.")
    if cue.reach not in REACHES:
        raise UserError(f"{cue.reach!r} is not a reach. Choose from {', '.join(REACHES)}.")
    if not 0 <= cue.limit <= 300:
        raise UserError("A cue's limit is a number of words from 1 to 300, or 0 for none.")
    if len(cue.phrase) > MAX_CUE_LENGTH:
        raise UserError(f"A cue may have up to {MAX_CUE_LENGTH:,} characters.")
    slots = parse_choices(cue.phrase)
    if any(mark in piece for slot in slots for piece in slot for mark in "{|}"):
        raise UserError("Write choices inside one pair of braces, as in {is|was} ruled out.")
    if not all(map(any, slots)) or all("" in slot for slot in slots):
        raise UserError("A cue needs at least one word that is not optional.")
    if sum(max(len(re.findall(r"\w+|\S", piece)) for piece in slot) for slot in slots) > MAX_CUE_WORDS:
        raise UserError(f"A cue may have up to {MAX_CUE_WORDS} words.")


def parse_choices(phrase: str) -> list[list[str]]:
    """Return the choices at each position of `phrase`: `{is|was} seen` gives `[["is", "was"], ["seen"]]`."""
    parts = re.split(r"\{([^{}]*)\}", phrase)
    slots = [part.split("|") if index % 2 else [part] for index, part in enumerate(parts) if index % 2 or part.strip()]
    return [list(dict.fromkeys(piece.strip() for piece in slot)) for slot in slots]
