"""Stores projects and their members."""

import uuid
from pathlib import Path

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.permissions import Role
from nlp_engine.schema import Schema


class Project(models.Model):
    name = models.CharField(max_length=100, unique=True)
    key = models.UUIDField(default=uuid.uuid4)  # names its directory and its cache entries
    schema_json = models.TextField(default="{}")
    schema_revision = models.BigIntegerField(default=0, db_default=0)  # the batch ID of the latest `SchemaChange`
    guidelines = models.TextField(default="")
    importing = models.BigIntegerField(null=True)  # the batch of an unfinished import, whose notes are hidden
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def schema(self) -> Schema:
        return msgspec.json.decode(self.schema_json, type=Schema)

    @property
    def directory(self) -> Path:
        """Return the directory of uploads, exports, models and job files, which is deleted with the project."""
        return settings.HOME / "projects" / self.key.hex


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.user}: {self.role}"
