"""Stores prompts, and what a language model has answered. No table here holds note text."""

import msgspec
from django.contrib.auth.models import User
from django.db import models

from annotations.corpus.models import Layer, Note, Project
from nlp_engine.llm.settings import Prompt


class PromptVersion(models.Model):
    """A saved prompt, which never changes. The built-in prompt has the number 0 and no row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    number = models.IntegerField()
    content = models.JSONField()
    schema_revision = models.BigIntegerField()  # of the label names in `content`
    is_active = models.BooleanField(default=False)  # if no version is, the built-in prompt is used
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_prompt_per_number")]

    def __str__(self) -> str:
        return f"prompt {self.number}"

    @property
    def prompt(self) -> Prompt:
        return msgspec.convert(self.content, Prompt)


class CachedResult(models.Model):
    """The result of the request with the digest `key`, as offsets into a part of `note`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=40)
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_result_per_request")]

    def __str__(self) -> str:
        return f"result {self.key}"


class ModelSession(models.Model):
    """The server, model and prompt behind some annotations, and what was left out of the replies."""

    host = models.TextField()
    model = models.TextField()
    prompt_number = models.IntegerField()
    schema_revision = models.BigIntegerField()  # of the label names in the annotations
    omissions = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Run(ModelSession):
    """The annotation of `layer`. While the layer is hidden, this is the state from which its job resumes."""

    layer = models.OneToOneField(Layer, models.CASCADE, primary_key=True, related_name="+")
    note_set = models.CharField(max_length=100, default="")  # empty for all notes
    schema_json = models.TextField()  # the schema that the hidden layer fits
    last_note_id = models.BigIntegerField(default=0)  # notes are annotated in the order of their IDs
    failures = models.JSONField(default=list)  # pairs of a note's ID and the cause
    example_ids = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"run of layer {self.layer_id}"


class Trial(ModelSession):
    """The latest trial of a prompt on gold notes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    example_count = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "prompt_number"], name="one_trial_per_prompt")]

    def __str__(self) -> str:
        return f"trial of prompt {self.prompt_number}"


class TrialNote(models.Model):
    """The annotations that `trial` gave `note`, or the cause of its `failure`."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="notes")
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    content = models.BinaryField()
    failure = models.CharField(max_length=100, default="")

    def __str__(self) -> str:
        return f"note {self.note_id} in trial {self.trial_id}"
