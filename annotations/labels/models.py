"""The stored set-up of a project's document labels: method, triggers and vector files."""

import uuid
from pathlib import Path

from django.db import models

from annotations.corpus.models import Project
from nlp_engine.labels.terms import Triggers


class LabelSetup(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    method = models.CharField(max_length=20, default="auto")  # `auto` until a method is chosen, and then that one
    forced = models.BooleanField(default=False)  # a person chose it, not cross-validation
    words_only = models.BooleanField(default=False)
    all_concepts = models.BooleanField(default=False)
    network_per_label = models.BooleanField(default=False)
    comparison = models.JSONField(null=True)  # the latest result, as is `repeats`
    repeats = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"label set-up of project {self.project_id}"


class TopicTriggers(models.Model):
    """The triggers that a user saved for a topic. They may quote notes, so they are not shared between projects."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    topic = models.TextField()
    terms = models.JSONField(default=list)
    indirect = models.JSONField(default=list)
    exceptions = models.JSONField(default=list)
    version = models.IntegerField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "topic"], name="one_row_per_topic")]

    def __str__(self) -> str:
        return f"triggers {self.pk}"

    @property
    def triggers(self) -> Triggers:
        return Triggers(tuple(self.terms), tuple(self.indirect), tuple(self.exceptions))


class VectorFile(models.Model):
    """An uploaded file of word or concept vectors, which has been validated in full."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10)  # words or concepts
    key = models.UUIDField(default=uuid.uuid4)
    name = models.CharField(max_length=255)
    count = models.IntegerField()
    width = models.IntegerField()
    coverage = models.JSONField(null=True)  # of concept vectors: a `VectorCoverage`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind"], name="one_file_per_kind")]

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return get_vector_path(self.project, self.key.hex)


def get_vector_path(project: Project, key: str) -> Path:
    return project.directory / "vectors" / key


class TriggerMerge(models.Model):
    """The terms that a merge of two document labels added to a topic's triggers, kept so that an undo removes them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    step = models.CharField(max_length=32)  # the ID of the merge's `MappingStep`
    topic = models.TextField()
    added = models.JSONField()  # by field of `Triggers`

    def __str__(self) -> str:
        return f"trigger merge {self.pk}"
