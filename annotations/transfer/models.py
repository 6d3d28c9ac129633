"""Records imports and exports. Their files are in the project's directory, and their reports may quote notes."""

import uuid
from pathlib import Path

from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models import Batch, Project
from clinreview.jobs.models import Job


class Transfer(models.Model):
    """The fields that imports and exports share."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest; null for a command
    key = models.UUIDField(default=uuid.uuid4)
    name = models.CharField(max_length=300)  # of the file
    format = models.CharField(max_length=30, default="")
    report = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.model_name} {self.pk}"

    @property
    def directory(self) -> Path:
        return self.project.directory / "transfers" / self.key.hex


class Import(Transfer):
    class Status(models.TextChoices):
        UPLOADED = "uploaded"  # nothing of it is stored in the corpus
        STORING = "storing"
        DONE = "done"
        UNDONE = "undone"

    status = models.CharField(max_length=10, choices=Status, default=Status.UPLOADED)
    size = models.BigIntegerField(default=0)  # of the upload
    options = models.JSONField(default=dict)
    batch = models.OneToOneField(Batch, models.SET_NULL, null=True, related_name="+")  # marks what it stored
    new_layers = models.JSONField(default=list)  # their ids
    schema_before = models.TextField(default="")
    schema_after = models.TextField(default="")


class Export(Transfer):
    layer = models.CharField(max_length=150)
    note_set = models.CharField(max_length=100, default="")
    only_done = models.BooleanField(default=False)

    @property
    def path(self) -> Path:
        return self.directory / f"export{Path(self.name).suffix}"


class MergedRow(models.Model):
    """What an import added to a note's layer that already had annotations, so that an undo can remove only that."""

    record = models.ForeignKey(Import, models.CASCADE, related_name="merged_rows")
    # Plain IDs: foreign keys would stop Django from deleting notes and layer rows in bulk.
    note_id = models.BigIntegerField()
    layer_id = models.BigIntegerField()
    previous_batch_id = models.BigIntegerField(null=True, db_index=True)  # of the import that wrote the row before
    has_spans = models.BooleanField()
    label_names = models.JSONField(default=list)
    done_tasks = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"note {self.note_id} in import {self.record_id}"
