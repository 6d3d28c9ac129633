"""What the linker returns for a phrase, and what a curator decides about one."""

import re
from functools import lru_cache

from nlp_engine.document import FrozenStruct, Link
from nlp_engine.lexical.parts import keys

# In capitals these may be names: `A line`, `HIS bundle`.
_DETERMINER = re.compile(r"^(?:a|[Aa]n|[Tt]he|[Hh]is|[Hh]er|[Tt]heir|[Yy]our|[Mm]y|[Tt]his|[Aa]ny)\s+(?=\w)")


class Candidate(FrozenStruct, frozen=True, omit_defaults=False):
    """`score` is a similarity from 0 to 1, not a probability. `reason` may quote the note."""

    link: Link
    score: float
    reason: str


class Ranking(FrozenStruct, frozen=True, omit_defaults=False):
    """`link` is that of the first candidate, or None for "no concept". `reason` explains either outcome."""

    link: Link | None
    reason: str
    candidates: tuple[Candidate, ...] = ()
    is_decided: bool = False  # by a curator


class CodingDecision(FrozenStruct, frozen=True):
    """A curator's code for `phrase` in the terminology titled `terminology`. An empty `code` means "no concept"."""

    phrase: str
    terminology: str
    code: str = ""


@lru_cache(maxsize=1 << 15)
def normalize_phrase(phrase: str) -> str:
    """Return the key under which occurrences of `phrase` share a decision.

    Spacing, hyphens, possessives, a leading determiner and case do not affect it, except that an acronym differs from
    a word: `ALL`, `all`.
    """
    phrase = _DETERMINER.sub("", phrase.strip())
    return phrase if keys.is_acronym(phrase) and len(phrase) < 4 else " ".join(keys.split_pieces(phrase))
