"""The settings of the concept linker."""

from typing import Annotated

from msgspec import Meta

from nlp_engine.document import FrozenStruct

FEATURE_SETS = {
    "readings": "The lexicon's corrections and senses, and the note's own definitions",
    "synonyms": "Other names that the lexicon has for a phrase",
    "context": "The concepts of the note's other mentions",
    "gold": "The phrases that gold has coded",
}


class LinkSettings(FrozenStruct, frozen=True):
    method: str = "lexical"
    features: tuple[str, ...] = tuple(FEATURE_SETS)
    seed: int = 0  # unused: linking is deterministic
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.45  # a best score below this gives "no concept"
    terminologies: dict[str, str] = {}  # by span label: a terminology's title, or "none"
