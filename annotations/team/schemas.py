"""Request and response bodies of the team API."""

from datetime import date, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from annotations.training.schemas import ModelEntry
from clinreview.web.pagination import PageQuery, PaginatedResponse
from nlp_engine.document import Range, Task


class LayerPairQuery(Struct, kw_only=True):
    first: str = ""
    second: str = ""


class DisputeQuery(PageQuery, kw_only=True):
    task: Task
    first: str = ""
    second: str = ""
    label: str = ""
    including_assisted: bool = False


class AcceptanceOptions(Struct):
    include_single: bool = False  # also accept a task that only one annotator has completed


class Dispute(Struct):
    note: int
    name: str
    says: dict[str, str | None]  # by layer
    label: str  # the document label, if it is about one
    places: tuple[Range, ...]
    text: str
    offset: int


class AuditQuery(PageQuery, kw_only=True):
    user: str = ""
    action: str = ""
    note: str = ""
    since: date | None = None
    until: date | None = None


class AuditEntry(Struct):
    created: datetime
    user: str
    action: str
    note: str
    detail: str


class NoteDeletionRequest(Struct):
    notes: Annotated[list[Annotated[int, Meta(ge=1, le=2**62)]], Meta(min_length=1, max_length=10_000)]
    confirm: bool = False


class NoteDeletion(Struct):
    notes: int
    deleted: bool
    models: list[ModelEntry]


class ProjectDeletionRequest(Struct):
    name: str


class InvitationRequest(Struct):
    name: str
    role: Literal["viewer", "annotator", "reviewer", "manager"]
    confirm: bool = False


class ActiveLearningSetting(Struct):
    on: bool


class ActiveLearningState(ActiveLearningSetting):
    learned_from: int


class QueuedNote(Struct):
    id: int
    name: str
    seeded_from: str = ""


class UserQueue(Struct):
    purpose: Literal["annotate", "adjudicate"]
    finished: int
    notes: PaginatedResponse[QueuedNote]


class NoteSetEntry(Struct):
    name: str
    origin: str
    locked: bool
    notes: int


class NoteSetLock(Struct):
    locked: bool
