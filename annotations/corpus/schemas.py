"""Defines the request and response bodies of the corpus API."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct

from annotations.corpus.label_usage import MergeConflict
from nlp_engine.document import Event, Evidence, Relation, Span, SpanSet, Task
from nlp_engine.editing.delta import Delta
from nlp_engine.editing.edits import Edit
from nlp_engine.editing.label_mapping import ConflictPolicy, Kind
from nlp_engine.schema import Schema
from nlp_engine.schema_files import SchemaFile
from nlp_engine.text.sections import Section

MAX_EDITS = 5000


class LayerState(Struct):
    version: int
    kind: str
    editable: bool
    trained_on: list[str]
    spans: tuple[Span, ...]
    relations: tuple[Relation, ...]
    events: tuple[Event, ...]
    sets: tuple[SpanSet, ...]
    labels: dict[str, str]
    evidence: dict[str, Evidence]
    done: tuple[Task, ...]
    active_tasks: tuple[Task, ...]  # what `set_done` without `tasks` would complete for you
    batch: int | None = None


class NoteDetail(Struct):
    id: int
    name: str
    text: str
    meta: dict[str, Any]
    sections: list[Section]
    home_layer: str
    layers: dict[str, LayerState]


class EditRequest(Struct):
    version: int | None
    edits: Annotated[list[Edit], Meta(max_length=MAX_EDITS)]
    reason: Annotated[str, Meta(max_length=200)] = ""
    key: UUID | None = None
    sources: Annotated[list[str], Meta(max_length=100)] = []  # the layers from which the edits were copied


class TaskPreferences(Struct):
    tasks: dict[Task, bool]


class HistoryEntry(Struct):
    batch: int
    layer: str
    version: int
    user: str | None
    when: datetime
    reason: str
    undone: bool
    notes: int  # the number of notes that the batch changed
    delta: Delta


class UndoResult(Struct):
    batch: int
    undone: int
    skipped: dict[int, str]


class ProjectEntry(Struct):
    name: str
    role: str


class NewProject(Struct):
    name: str
    schema: str | SchemaFile | None = None


class LayerEntry(Struct):
    name: str
    kind: str
    editable: bool


class ProjectDetail(ProjectEntry):
    schema: Schema
    guidelines: str
    home_layer: str
    layers: list[LayerEntry]


class Guidelines(Struct):
    guidelines: Annotated[str, Meta(max_length=500_000)]


class CopyOptions(Struct):
    overwrite: bool = False
    mark_done: bool = False


class SchemaEntry(Struct):
    kind: Kind
    name: str


class RenameRequest(SchemaEntry):
    to: str
    keep: ConflictPolicy | None = None  # required where two merged document labels disagree


class DeletionRequest(SchemaEntry):
    confirm: bool = False


class ConflictQuery(Struct):
    name: str
    to: str


class MergeConflicts(Struct):
    count: int
    examples: list[MergeConflict]
