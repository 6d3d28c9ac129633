"""A suspected error in the gold, with its reason and its fix."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Literal, get_args

from msgspec import json

from nlp_engine.document import FrozenStruct, Task
from nlp_engine.editing.edits import Edit, ExpectFree
from nlp_engine.schema import RelationType

Kind = Literal[
    "missing", "spurious", "boundary", "punctuation", "label", "duplicate", "inconsistent", "contradiction", "schema",
    "conflict", "retired",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)
MAX_PLACES = 8
MIN_FINDING_SCORE = 0.01  # a model's findings below this error probability are not listed


class Occurrence(FrozenStruct, frozen=True):
    """A character range that supports a reason, and its label there. An empty `label` means unlabelled."""

    note: str
    start: int
    end: int
    label: str = ""


class Alternative(FrozenStruct, frozen=True):
    """A runner-up fix. `score` is the probability that `edits` give the correct annotation."""

    edits: tuple[Edit, ...]
    action: str
    score: float


class Finding(FrozenStruct, frozen=True, kw_only=True):
    """A suspected error. `score` is the probability that the gold is wrong. A document label has no range."""

    note: str
    start: int | None
    end: int | None
    task: Task
    kind: Kind
    score: float
    reason: str
    edits: tuple[Edit, ...]
    action: str  # the edits in words
    label: str  # of the span, relation or document label concerned
    pattern: str  # shared by findings that are one decision; short, but not for people
    title: str  # of the pattern
    phrase: str = ""  # the words that the reason counts, to look up all their places
    places: tuple[Occurrence, ...] = ()  # at most PLACES_KEPT
    allow: RelationType | None = None  # instead of edits: pairs of labels to add to this relation in the schema
    alternatives: tuple[Alternative, ...] = ()  # other fixes for the same error, by descending score
    cosmetic: bool = False  # the fix changes only white space, punctuation or an article, or removes a duplicate
    topic: str = ""  # document labels: the key of the `Triggers` to which a candidate term would be added
    sought_terms: tuple[str, ...] = ()  # document labels: the trigger terms that were searched for without a match
    candidate_terms: tuple[str, ...] = ()  # document labels: phrases of the note that may express the label

    @property
    def key(self) -> str:
        """An ID that is equal in every run for the same change to the same note, so that a dismissal persists."""
        changes = [edit for edit in self.edits if not isinstance(edit, ExpectFree)]
        return compute_digest(self.note, changes) if changes else self.pattern


def compute_digest(*parts: object) -> str:
    return blake2b(json.encode(parts), digest_size=16).hexdigest()


def rank_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return `findings` by descending score. Of those with the same key, only the highest is kept."""
    distinct: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.score):
        distinct.setdefault(finding.key, finding)
    return list(distinct.values())


def quote_text(words: str, limit: int = 60) -> str:
    words = " ".join(words.split())
    return f"“{words if len(words) <= limit else words[: limit - 1] + '…'}”"
