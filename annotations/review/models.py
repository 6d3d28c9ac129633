"""Lists of findings, decisions on them, and quality samples. A row that quotes a note is deleted with the note."""

import msgspec
from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models import Batch, Layer, Note
from clinreview.jobs.models import Job
from nlp_engine.validation.finding import Finding

_decode_finding = msgspec.json.Decoder(Finding).decode


class Listing(models.Model):
    """One run's results for a layer. It is written hidden, and then replaces the published list of its kind."""

    class Stage(models.TextChoices):
        CHECKS = "checks"  # only those that need no model
        QUICK = "quick"
        FULL = "full"
        COMPARISON = "comparison"
        PHRASES = "phrases"  # the consistency table, which holds no findings

    class State(models.TextChoices):
        HIDDEN = "hidden"
        LIVE = "live"
        REPLACED = "replaced"  # kept until the next run, for pages that still show it

    layer = models.ForeignKey(Layer, models.CASCADE, related_name="+")
    against = models.CharField(max_length=150, default="")  # the other layer of a comparison
    stage = models.CharField(max_length=10, choices=Stage)
    state = models.CharField(max_length=10, choices=State, default=State.HIDDEN)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    seen_change = models.BigIntegerField(default=0)  # its findings have been checked against the edits up to this one
    seen_schema = models.JSONField(default=dict)  # and against this result of `get_schema_state`
    revision = models.IntegerField(default=0)  # of the layer, when the run began
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"listing {self.pk}"


class FindingFields(models.Model):
    """The fields of a finding that filtering and re-ranking read. `score` is the score that validation gave."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    key = models.CharField(max_length=32)  # of the proposed change, the same in every run
    task = models.CharField(max_length=10)
    kind = models.CharField(max_length=20)
    label = models.CharField(max_length=200)
    pattern = models.CharField(max_length=32)
    score = models.FloatField(default=0)
    schema_revision = models.BigIntegerField(default=0)  # whose label names the row uses

    class Meta:
        abstract = True


class StoredFinding(FindingFields):
    class State(models.IntegerChoices):
        CLOSED = 0  # dismissed, or its edits do not apply any more, as when it was accepted
        OPEN = 1

    listing = models.ForeignKey(Listing, models.CASCADE, related_name="findings", db_index=False)
    state = models.SmallIntegerField(choices=State, default=State.OPEN)
    cosmetic = models.BooleanField(default=False)
    content = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["listing", "state", "note", "score"])]

    def __str__(self) -> str:
        return f"finding {self.pk}"

    @property
    def finding(self) -> Finding:
        """The finding as stored. `LabelHistory.read_finding` returns it with the current label names."""
        return _decode_finding(self.content)


class Verdict(models.TextChoices):
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"
    ENGINE = "engine"  # dismissed, because the engine misread the text


class Decision(models.Model):
    """One action of a reviewer, on one or more occurrences. Undoing it deletes it."""

    layer = models.ForeignKey(Layer, models.CASCADE, related_name="+")
    against = models.CharField(max_length=150, default="")
    verdict = models.CharField(max_length=10, choices=Verdict)
    on_findings = models.BooleanField(default=True)  # false for a fix made from a search
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="+")
    allowed = models.JSONField(null=True)  # the relation type, with the pairs that it added to the schema
    schema_revision = models.BigIntegerField(default=0)  # whose label names `allowed` and the titles use
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"decision {self.pk}"


class DecidedPlace(FindingFields):
    """An occurrence that a decision covered. It outlives its finding, so that dismissals and re-ranking persist."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="places")
    title = models.TextField()
    phrase = models.TextField(default="")
    start = models.IntegerField(null=True)  # None for a document label, a fix from a search, or format version 1
    end = models.IntegerField(null=True)
    edits_json = models.BinaryField(default=b"[]")  # those from which `key` was computed

    class Meta:
        indexes = [models.Index(fields=["key"])]

    def __str__(self) -> str:
        return f"place of decision {self.decision_id}"


class SecondOpinion(models.Model):
    """A language model's reply about one proposed change. It outlives its finding, so that none is asked twice."""

    layer = models.ForeignKey(Layer, models.CASCADE, related_name="+")
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    key = models.CharField(max_length=32)
    edits_json = models.BinaryField()  # those from which `key` was computed
    schema_revision = models.BigIntegerField()  # whose label names the row uses
    model = models.TextField()
    answer = models.CharField(max_length=10, default="")  # empty if the request failed
    reason = models.TextField()  # the model's reason, or the cause of the failure
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"second opinion {self.pk}"


class Phrase(models.Model):
    """A row of the consistency table. The table is deleted when any note of the project is deleted."""

    listing = models.ForeignKey(Listing, models.CASCADE, related_name="phrases", db_index=False)
    phrase = models.TextField()
    labels = models.JSONField()  # count by label
    label = models.CharField(max_length=200)  # the most frequent label
    unlabelled = models.IntegerField()
    total = models.IntegerField()
    odd = models.IntegerField()  # occurrences that differ from the majority

    class Meta:
        indexes = [models.Index(fields=["listing", "-odd", "-total"]), models.Index(fields=["listing", "-total"])]

    def __str__(self) -> str:
        return f"phrase {self.pk}"


class QualitySample(models.Model):
    """A stratified random sample of a layer's passages, from which the errors left in one task are estimated."""

    layer = models.ForeignKey(Layer, models.CASCADE, related_name="+")
    task = models.CharField(max_length=20)
    revision = models.IntegerField()  # of the layer, when the sample was drawn
    schema_revision = models.BigIntegerField()  # whose label names `item_counts` and the passages' items use
    stratum_sizes = models.JSONField()  # passages in the whole layer
    item_counts = models.JSONField()  # annotations in the whole layer, by label
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"quality sample {self.pk}"


class SampledPassage(models.Model):
    """A passage of a sample, with its annotations when it was drawn and the errors that a reviewer recorded."""

    sample = models.ForeignKey(QualitySample, models.CASCADE, related_name="passages")
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    start = models.IntegerField()
    end = models.IntegerField()
    stratum = models.SmallIntegerField()
    items_json = models.BinaryField()
    wrong = models.JSONField(default=list)  # item IDs
    missing = models.JSONField(default=dict)  # counts by label
    schema_revision = models.BigIntegerField(default=0)  # whose label names `missing` uses
    version = models.IntegerField(default=0)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    checked = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"sampled passage {self.pk}"
