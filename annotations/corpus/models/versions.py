"""Stores snapshots of the gold layer."""

from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models.notes import Note
from annotations.corpus.models.projects import Project


class GoldVersion(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    revision = models.IntegerField()  # of the gold layer
    published = models.BooleanField(default=True)
    schema_json = models.TextField(default="{}")
    schema_revision = models.BigIntegerField(default=0, db_default=0)  # of the project, when gold was copied
    guidelines = models.TextField(default="")
    facts = models.JSONField(default=dict)  # counts and agreement when it was named
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_version_per_name")]

    def __str__(self) -> str:
        return self.name


class VersionedNote(models.Model):
    version = models.ForeignKey(GoldVersion, models.CASCADE, related_name="+", db_index=False)
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "note"], name="one_row_per_version_and_note")]

    def __str__(self) -> str:
        return f"versioned note {self.pk}"
