"""Request and response bodies of the coding API."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from clinreview.web.pagination import PageQuery, PaginatedResponse
from lexicon.schemas import Id, Text
from nlp_engine.document import Link, Range

Offset = Annotated[int, Meta(ge=0, le=2**31 - 1)]
# open: no decision. incomplete: decided for a code, but some mentions have no link.
PhraseState = Literal["open", "decided", "incomplete"]


class PhraseQuery(PageQuery):
    layer: Text = ""  # by default gold, or predicted if most spans are only predicted
    label: Text = ""
    state: PhraseState = "open"
    q: Text = ""


class CandidateConcept(Struct):
    """`score` is a similarity from 0 to 1. It is null for a search result, and for a code that mentions have."""

    source: str
    id: str
    name: str
    score: float | None = None
    reason: str = ""


class CodeCount(Struct):
    link: Link
    count: int


class PhraseEntry(Struct):
    label: str
    phrase: str  # its commonest wording
    terminology: str
    count: int
    codes: list[CodeCount]  # that its mentions have now, commonest first
    decision: str | None  # the code; "" for no concept, and null if undecided
    candidates: list[CandidateConcept]
    no_concept_reason: str  # why the linker proposes no concept; empty if it proposes the first candidate


class Coverage(Struct):
    """Counts of the mentions whose label has a terminology."""

    mention_count: int
    decided_count: int  # whose phrase has a decision
    linked_count: int
    phrase_counts: dict[PhraseState, int]


class PhrasePage(Struct):
    layer: str
    layers: list[str]  # that this page can code
    is_prediction: bool
    terminologies: dict[str, str]  # by label
    note_count: int
    pending_note_count: int  # not yet indexed; repeat the request until it is 0
    held_out_note_count: int
    coverage: Coverage
    phrases: PaginatedResponse[PhraseEntry]


class MentionQuery(PageQuery):
    layer: Text
    label: Text
    phrase: Text


class Mention(Struct):
    """A span with an excerpt of its note, which starts at `offset`."""

    note_id: int
    note: str
    span: str
    ranges: tuple[Range, ...]
    offset: int
    text: str
    link: Link | None


class MentionReference(Struct, frozen=True):
    note_id: Id
    span: Text


class CodingRequest(Struct):
    layer: Text
    label: Text
    phrase: Text
    code: Text  # empty for no concept
    exceptions: Annotated[list[MentionReference], Meta(max_length=5000)] = []
    keep_other_codes: bool = False  # change only the mentions that have no link, or the previous decision's code


class CodingUndoData(Struct):
    change: Id | None  # in the lexicon's history
    batch: Id | None  # in the edit log


class CodingResult(Struct):
    undo: CodingUndoData
    changed_count: int


class CodingUndoResult(Struct):
    skipped_note_count: int  # where a later edit has changed the same links


class CandidateQuery(Struct):
    start: Offset = 0
    end: Offset = 0
    label: Text = ""
    q: Text = ""
