"""Request and response bodies of the word queue API."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from annotations.words import decisions, queues
from clinreview.jobs.schemas import JobStatus
from clinreview.web.pagination import PageQuery
from lexicon.schemas import Id, Text
from nlp_engine.curation.decisions import EntryAction

Offset = Annotated[int, Meta(ge=0, le=2**31 - 1)]

WordIds = Annotated[list[Id], Meta(min_length=1, max_length=200)]


class QueueQuery(PageQuery):
    queue: Literal["all", "unknown", "acronyms", "phrases"] = "all"
    state: Literal["open", "skipped", "name", "settled"] = "open"
    q: Text = ""


class QueuePage(Struct):
    results: list[queues.WordGroup]
    count: int
    coverage: queues.Coverage
    job: JobStatus | None  # a scan that is under way


class WordDecisionRequest(Struct):
    words: WordIds
    action: decisions.Action
    value: Text = ""
    detail: Text = ""


class WordDecisionResult(Struct):
    undo: decisions.DecisionUndoData
    coverage: queues.Coverage
    effect: int  # the estimated number of rule predictions that the decision changed


class DecisionOption(Struct):
    action: EntryAction
    value: Text = ""
    detail: Text = ""


class EffectPreviewRequest(Struct):
    words: WordIds
    options: Annotated[list[DecisionOption], Meta(max_length=20)]


class EffectPreview(Struct):
    effects: list[int | None]  # by option; null for one that would be refused


class SenseConfirmation(Struct):
    note: Id
    start: Offset
    end: Offset
    sense: Text


class WordSubmission(Struct):
    note: Id
    start: Offset
    end: Offset
    is_name: bool = False


class WordQuery(Struct):
    word: Text


class ErasureResult(Struct):
    history_items: int
