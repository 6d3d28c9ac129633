"""Stores the edit log and the audit trail."""

import msgspec
from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models.notes import Layer, Note
from annotations.corpus.models.projects import Project
from nlp_engine.editing.delta import Delta
from nlp_engine.editing.schema_history import MappingStep


class Batch(models.Model):
    """One user action and unit of undo: an edit, a bulk fix or an import."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = models.CharField(max_length=200, default="")  # never quotes a note, which it may outlive
    key = models.UUIDField(null=True, unique=True)  # the client's idempotency key
    undoes = models.OneToOneField("self", models.SET_NULL, null=True, related_name="undone_by")
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.reason or f"batch {self.pk}"


class Change(models.Model):
    """The delta that a batch applied to one layer of one note."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="changes")
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    layer = models.ForeignKey(Layer, models.CASCADE, related_name="+")
    version = models.IntegerField()  # the row version that it produced
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"change {self.pk}"

    @property
    def delta(self) -> Delta:
        return msgspec.json.decode(self.content, type=Delta)


class SchemaChange(models.Model):
    """The schema change of a batch: a rename, merge or deletion, the restore of a version, or an undo of one."""

    batch = models.OneToOneField(Batch, models.CASCADE, primary_key=True, related_name="schema_change")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    schema_before = models.TextField()
    schema_after = models.TextField()
    steps_json = models.TextField()

    def __str__(self) -> str:
        return f"schema change {self.pk}"

    @property
    def steps(self) -> list[MappingStep]:
        return msgspec.json.decode(self.steps_json, type=list[MappingStep])


class AuditEvent(models.Model):
    """An entry of the audit trail. `user` and `note` are names, not foreign keys, so the entry survives deletions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.CharField(max_length=150)  # empty for a command
    action = models.CharField(max_length=20)
    note = models.CharField(max_length=500, default="")
    detail = models.CharField(max_length=300, default="")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["project", "note"])]

    def __str__(self) -> str:
        return f"{self.user} {self.action}"
