"""Assignments, pending invitations and the state of active learning."""

from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models import Note, Project
from annotations.corpus.permissions import Role


class Assignment(models.Model):
    """A note in an annotator's queue. It is finished once the note is marked done in their layer."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    note = models.ForeignKey(Note, models.CASCADE, related_name="assignments", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    place = models.IntegerField()  # position in the queue, ascending
    copies = models.IntegerField(default=1)  # how many annotators the note should have
    seeded_from = models.CharField(max_length=150, default="")
    last_finished = models.DateTimeField(null=True)  # used to estimate the time per note

    class Meta:
        constraints = [models.UniqueConstraint(fields=["note", "user"], name="one_assignment")]
        indexes = [models.Index(fields=["project", "user", "place", "id"])]

    def __str__(self) -> str:
        return f"note {self.note_id} for {self.user}"


class PendingInvitation(models.Model):
    """A role that `user` gets only by opening the invitation's link while signed in. Only the key's hash is stored."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    role = models.CharField(max_length=10, choices=Role)
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_pending_invitation")]

    def __str__(self) -> str:
        return f"invitation for {self.user}"


class ActiveLearning(models.Model):
    """The state of active learning in a project. The row exists only while active learning is enabled."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    finished_since = models.IntegerField(default=0)
    learned_from = models.IntegerField(default=0)  # number of training notes at the last reordering

    def __str__(self) -> str:
        return f"active learning in {self.project}"
