"""Stores jobs and the processes that execute them."""

import uuid
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"  # for its subtasks
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE_STATUSES = (Status.QUEUED, Status.RUNNING, Status.WAITING)


class Queue(models.TextChoices):
    DEFAULT = "default"
    ENCODER = "encoder"  # steps that import PyTorch, which can take hours and can use a GPU


class Job(models.Model):
    """A background job, or a subtask of its `parent`. `parameters` and `step` never contain note text."""

    key = models.UUIDField(default=uuid.uuid4)
    title = models.CharField(max_length=200)
    kind = models.CharField(max_length=200)  # the name of the job's first function
    request = models.JSONField(default=dict)  # the parameters of the first function
    function = models.CharField(max_length=200)  # the name of the current or next function
    parameters = models.JSONField(default=dict)
    queue = models.CharField(max_length=20, choices=Queue, default=Queue.DEFAULT)  # of the current or next function
    project = models.ForeignKey("corpus.Project", models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    runner = models.CharField(max_length=300, default="")
    in_command = models.BooleanField(default=False)  # a command executes it, so workers ignore it
    cancel_asked = models.BooleanField(default=False)
    untidy = models.BooleanField(default=False, db_index=True)  # it has ended, and its cleanup is pending
    interruptions = models.IntegerField(default=0)
    progress = models.FloatField(default=0)
    parts_end_at = models.FloatField(default=1)  # the progress once its current subtasks are done
    step = models.CharField(max_length=200, default="")
    result = models.JSONField(null=True)
    error = models.TextField(default="")
    created = models.DateTimeField(auto_now_add=True)
    queued = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.title} (job {self.pk})"

    @property
    def root(self) -> Job:
        return self.parent or self

    @property
    def directory(self) -> Path:
        """Return the working directory that a job shares with its subtasks. It is deleted when the job is done."""
        return (self.project.directory if self.project else settings.HOME) / "jobs" / self.root.key.hex

    @property
    def resume_marker(self) -> Path:
        """Return the path of the file that exists as long as the output of the job's subtasks does."""
        return self.directory / ".split"


class Runner(models.Model):
    """A process that executes jobs: a worker, or a command that runs its job inline."""

    identity = models.CharField(max_length=300, primary_key=True)
    queues = models.JSONField(default=list)  # the queues that a worker serves
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.identity
