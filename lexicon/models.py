"""Lexicons, their entries and terminologies, and the log of changes to them."""

from pathlib import Path

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from nlp_engine import lexical
from nlp_engine.lexical.entries import MAX_FORM_LENGTH, MAX_VALUE_LENGTH


def get_parts_directory() -> Path:
    """Return the directory of compiled entries and terminologies. Each subdirectory is named by its content hash."""
    return settings.HOME / "lexicons"


class Lexicon(models.Model):
    name = models.CharField(max_length=100)
    is_site = models.BooleanField(default=False)  # underlies every other lexicon; only commands change it
    owner = models.ForeignKey("corpus.Project", models.SET_NULL, null=True, related_name="+")
    creator = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    revision = models.IntegerField(default=0)  # incremented by every change
    cues = models.JSONField(null=True)  # null is the starter list
    base_cues = models.JSONField(null=True)  # the inherited cues when `cues` was written; null is the starter list
    # Site changes with an ID up to this are ignored. Nonzero for lexicons that are older than the site lexicon.
    site_cutoff = models.BigIntegerField(default=0)
    compiled = models.JSONField(default=dict)  # part name by tier, for the tiers that are up to date

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["is_site"], condition=models.Q(is_site=True), name="one_site_lexicon")
        ]

    def __str__(self) -> str:
        return self.name


class Choice(models.Model):
    """The lexicon that a project uses. Every project has one row."""

    project = models.OneToOneField("corpus.Project", models.CASCADE, related_name="lexicon_choice")
    lexicon = models.ForeignKey(Lexicon, models.CASCADE)

    def __str__(self) -> str:
        return f"lexicon of project {self.project_id}"


class Change(models.Model):
    """One action by one person, which can be undone as a whole."""

    lexicon = models.ForeignKey(Lexicon, models.CASCADE, related_name="changes")
    project = models.ForeignKey("corpus.Project", models.SET_NULL, null=True, related_name="+")  # where it was made
    user = models.CharField(max_length=150)  # empty for a command
    summary = models.CharField(max_length=300)
    size = models.IntegerField()
    undone = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.summary


class ChangeItem(models.Model):
    """The state of one slot before and after a change. Null means that the slot was empty."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="items")
    slot = models.CharField(max_length=32)
    key = models.CharField(max_length=2 * MAX_FORM_LENGTH, db_index=True)
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.key


class Entry(models.Model):
    """A stored entry. Rows are replaced, never updated, so an ID identifies one exact state of an entry."""

    lexicon = models.ForeignKey(Lexicon, models.CASCADE, related_name="entries", db_index=False)
    slot = models.CharField(max_length=32)  # entries that contradict each other share one
    key = models.CharField(max_length=2 * MAX_FORM_LENGTH)  # the folded form
    kind = models.CharField(max_length=12)
    form = models.CharField(max_length=MAX_FORM_LENGTH)
    value = models.CharField(max_length=MAX_VALUE_LENGTH)
    pos = models.CharField(max_length=12)
    case = models.CharField(max_length=5)
    plural = models.BooleanField()
    weight = models.FloatField()
    hints = models.JSONField(default=list)
    contexts = models.JSONField(default=list)
    source = models.CharField(max_length=200)
    change = models.ForeignKey(Change, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lexicon", "slot"], name="one_entry_per_slot")]
        indexes = [models.Index(fields=["lexicon", "key"])]

    def __str__(self) -> str:
        return self.form

    @property
    def record(self) -> lexical.Entry:
        fields = {name: getattr(self, name) for name in lexical.Entry.__struct_fields__}
        return msgspec.convert(fields, lexical.Entry)


class Terminology(models.Model):
    """A vocabulary that was imported whole. It is compiled once and never edited."""

    lexicon = models.ForeignKey(Lexicon, models.CASCADE, related_name="terminologies")
    title = models.CharField(max_length=200)
    part = models.CharField(max_length=32)
    licensed = models.BooleanField()
    entries = models.IntegerField()
    terms = models.IntegerField()
    concepts = models.IntegerField()
    change = models.ForeignKey(Change, models.CASCADE, related_name="terminologies")
    # The importing project, which alone reads it if it is licensed. Null in the site lexicon.
    project = models.ForeignKey("corpus.Project", models.SET_NULL, null=True, related_name="+")
    # The undo that deactivated it. Undoing that change reactivates it.
    undone_by = models.ForeignKey(Change, models.CASCADE, null=True, related_name="undone_terminologies")

    def __str__(self) -> str:
        return self.title
