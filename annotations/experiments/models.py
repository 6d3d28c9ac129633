"""The stored experiments and their runs."""

import uuid

from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models import Project
from clinreview.jobs.models import Job


class Experiment(models.Model):
    """A design with a frozen gold, lexicon and list of notes, so that it can be repeated."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    key = models.UUIDField(default=uuid.uuid4)
    design = models.TextField()  # JSON, kept as text so that its keys stay in order
    gold = models.CharField(max_length=100)
    lexicon = models.CharField(max_length=100)
    test_name = models.CharField(max_length=100, default="")
    test_project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    test_gold = models.CharField(max_length=100, default="")
    notes = models.JSONField(default=dict)  # ids, under "training", "test" and "unlabelled"
    schema_revision = models.BigIntegerField(default=0)  # at which the label names in its results were current
    finished = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"experiment {self.pk}"


class Run(models.Model):
    """The scores of one candidate of an experiment."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=100)
    result = models.TextField()
    tallies = models.JSONField()  # under "folds" and "test": by task and note id, for paired comparisons

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "name"], name="one_run_per_name")]

    def __str__(self) -> str:
        return self.name
