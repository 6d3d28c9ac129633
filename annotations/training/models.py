"""The stored record of each trained model."""

import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models import Project
from nlp_engine.document import Task
from nlp_engine.methods import get_method

if TYPE_CHECKING:  # it imports NumPy
    from nlp_engine.estimator import ModelSummary

DIGEST_BYTES = 16


class PublishedModelManager(models.Manager["TrainedModel"]):
    def get_queryset(self) -> models.QuerySet[TrainedModel]:
        return super().get_queryset().filter(pending_job=None)


class TrainedModel(models.Model):
    """A saved model for one task. Earlier models are kept, so that they can be activated again."""

    class Origin(models.TextChoices):
        UNKNOWN = ""  # format version 1 did not record it
        TRAINING = "training"
        EXPERIMENT = "experiment"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    key = models.UUIDField(default=uuid.uuid4)
    task = models.CharField(max_length=20)
    active = models.BooleanField(default=False)
    settings = models.JSONField(default=dict)
    summary = models.JSONField(default=dict)
    gold = models.CharField(max_length=100)  # the version or revision that it learned from
    lexicon = models.CharField(max_length=100)  # the name of its snapshot
    notes = models.IntegerField()
    digests = models.BinaryField()  # of those notes' texts, concatenated
    unlabelled_digests = models.BinaryField(null=True)  # of the other texts that it read; null in format version 1
    schema_revision = models.BigIntegerField(default=0)  # at which its label names were current
    origin = models.CharField(max_length=20, choices=Origin, default=Origin.UNKNOWN)
    promoted_run = models.JSONField(null=True)  # the `experiment`, `run` and `settings` that later trainings keep
    pending_job = models.BigIntegerField(null=True)  # the job that trained it, which hides it until that job ends
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    objects = PublishedModelManager()
    all_objects = models.Manager["TrainedModel"]()

    class Meta:
        default_manager_name = "all_objects"
        constraints = [
            models.UniqueConstraint(
                fields=["project", "task"], condition=models.Q(active=True), name="one_active_model"
            )
        ]

    def __str__(self) -> str:
        return f"{self.task} model {self.pk}"

    @property
    def directory(self) -> Path:
        return self.project.directory / "models" / self.key.hex

    @property
    def typed_summary(self) -> ModelSummary:
        return cast("ModelSummary", self.summary)

    @property
    def training_digests(self) -> frozenset[str]:
        """The digests of the texts whose gold it was trained on."""
        return _unpack_digests(self.digests)

    @property
    def all_digests(self) -> frozenset[str]:
        """The digests of all the texts that it is recorded to have read."""
        return self.training_digests | _unpack_digests(self.unlabelled_digests or b"")

    @property
    def reads_unlabelled_notes(self) -> bool:
        """Whether its method learns word clusters or vectors from notes that have no gold for the task."""
        return get_method(cast(Task, self.task), self.typed_summary["method"]).reads_unlabelled_notes


def pack_digests(digests: Iterable[str]) -> bytes:
    """Return the distinct hexadecimal `digests` as sorted, concatenated bytes."""
    return bytes.fromhex("".join(sorted(set(digests))))


def _unpack_digests(packed: bytes | memoryview) -> frozenset[str]:
    return frozenset(packed[start : start + DIGEST_BYTES].hex() for start in range(0, len(packed), DIGEST_BYTES))
