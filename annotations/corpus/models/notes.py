"""Stores notes and the layers of annotations on them."""

from collections.abc import Iterable

import msgspec
from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models.projects import Project
from nlp_engine.document import TASKS, Annotations, Task

GOLD = "gold"
PREDICTED = "predicted"

decode_annotations = msgspec.json.Decoder(Annotations).decode


def encode_task_mask(tasks: Iterable[Task]) -> int:
    """Return the bit mask of `tasks`. It is stored, so a new task must go at the end of `TASKS`."""
    return sum({1 << TASKS.index(task) for task in tasks})


class Note(models.Model):
    """A clinical note. Its `text` is immutable."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=500)
    digest = models.CharField(max_length=32, db_index=True)  # of the text: equal for duplicates, in any project
    batch = models.ForeignKey("corpus.Batch", models.SET_NULL, null=True, related_name="+")  # the import
    meta = models.JSONField(default=dict)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_note_per_name")]
        indexes = [models.Index(fields=["project", "id"], name="notes_in_import_order")]

    def __str__(self) -> str:
        return f"note {self.pk}"


class Layer(models.Model):
    """Gold, one annotator's work (named after them), a model's predictions or an outside system's output."""

    class Kind(models.TextChoices):
        GOLD = "gold"
        ANNOTATOR = "annotator"
        MODEL = "model"
        IMPORTED = "imported"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=150)
    kind = models.CharField(max_length=10, choices=Kind)
    published = models.BooleanField(default=True)  # false while a job is still writing it
    revision = models.IntegerField(default=0)  # incremented by every write
    source = models.JSONField(default=dict)  # for predictions: the models and inputs behind them

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(published=True), name="one_layer_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.name


class NoteLayer(models.Model):
    """One layer's annotations of one note. The fields after `content` are derived from it."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="layers", db_index=False)
    layer = models.ForeignKey(Layer, models.CASCADE, related_name="+", db_index=False)
    batch = models.ForeignKey("corpus.Batch", models.SET_NULL, null=True, related_name="+")  # the import
    version = models.IntegerField(default=1)
    trained_on = models.JSONField(default=list)  # tasks for which the layer's model was trained on this text
    content = models.BinaryField()
    is_done = models.BooleanField(default=False)  # for at least one task
    labels_only = models.BooleanField(default=False)  # done for document labels alone, as after a table's import
    done_mask = models.IntegerField(default=0)  # the tasks that are done; see `encode_task_mask`
    span_count = models.IntegerField(default=0)
    disagreement = models.IntegerField(default=0)  # items on which it differs from gold

    class Meta:
        constraints = [models.UniqueConstraint(fields=["note", "layer"], name="one_row_per_note_and_layer")]
        indexes = [
            models.Index(fields=["layer", "is_done", "note"]),
            models.Index(fields=["layer", "-disagreement", "note"]),
            models.Index(fields=["layer"], condition=models.Q(labels_only=True), name="rows_with_labels_only"),
        ]

    def __str__(self) -> str:
        return f"layer {self.layer_id} of note {self.note_id}"

    @property
    def annotations(self) -> Annotations:
        return decode_annotations(self.content)


class LabelCount(models.Model):
    """The number of spans with `label` in one layer of a note. Label filters and counts query this table."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="label_counts")
    layer = models.ForeignKey(Layer, models.CASCADE, related_name="+", db_index=False)
    label = models.CharField(max_length=200)
    count = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["layer", "label", "note", "count"])]

    def __str__(self) -> str:
        return f"{self.count} × {self.label}"


class Seeding(models.Model):
    """A record that annotations of `note` were copied from `layer` to `target`, which inflates scores and agreement."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="seedings", db_index=False)
    layer = models.CharField(max_length=150)  # a name, which survives a new prediction
    target = models.CharField(max_length=150, default=GOLD)
    batch = models.ForeignKey("corpus.Batch", models.SET_NULL, null=True, related_name="+")  # or its latest undo
    is_undone = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["note", "layer"], name="seedings_by_note")]

    def __str__(self) -> str:
        return f"note {self.note_id} from {self.layer}"


class TaskPreference(models.Model):
    """A user's choice of whether `task` is active in a project. Without a row, it is inferred from each note."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    task = models.CharField(max_length=20)
    is_active = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user", "task"], name="one_preference_per_task")]

    def __str__(self) -> str:
        return f"{self.task}: {self.is_active}"


class NoteSet(models.Model):
    """A named selection of notes. A `locked` set is a test split, and is excluded from training."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    origin = models.CharField(max_length=500, default="")  # how its notes were selected
    locked = models.BooleanField(default=False)
    notes = models.ManyToManyField(Note, related_name="sets")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_set_per_name")]

    def __str__(self) -> str:
        return self.name
