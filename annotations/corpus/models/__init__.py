"""Defines the database models of the corpus app."""

from annotations.corpus.models.history import AuditEvent, Batch, Change, SchemaChange
from annotations.corpus.models.notes import (
    GOLD,
    PREDICTED,
    LabelCount,
    Layer,
    Note,
    NoteLayer,
    NoteSet,
    Seeding,
)
from annotations.corpus.models.projects import Membership, Project
from annotations.corpus.models.versions import GoldVersion, VersionedNote

__all__ = [
    "GOLD",
    "PREDICTED",
    "AuditEvent",
    "Batch",
    "Change",
    "GoldVersion",
    "LabelCount",
    "Layer",
    "Membership",
    "Note",
    "NoteLayer",
    "NoteSet",
    "Project",
    "SchemaChange",
    "Seeding",
    "VersionedNote",
]
