"""The results of a project's last scan. They are private to the project, and refer to note text only by offset."""

from django.db import models

from annotations.corpus.models import Note, Project
from lexicon.models import Change


class Scan(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    notes = models.IntegerField()
    words = models.BigIntegerField()
    unknown_words = models.BigIntegerField()  # occurrences, at the time of the scan
    vocabulary = models.JSONField(default=dict)  # counts of the dictionary words in use, for the suggester
    lexicon = models.CharField(max_length=32)  # the snapshot that `Word.is_known` was last checked against
    finished = models.DateTimeField()

    def __str__(self) -> str:
        return f"scan of project {self.project_id}"


class Word(models.Model):
    class Queue(models.TextChoices):
        UNKNOWN = "unknown"
        ACRONYMS = "acronyms"
        PHRASES = "phrases"

    class State(models.TextChoices):
        OPEN = "open"
        SKIPPED = "skipped"
        NAME = "name"
        SETTLED = "settled"  # the curator saw no need for an entry

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    queue = models.CharField(max_length=10, choices=Queue)
    key = models.CharField(max_length=200)
    written = models.CharField(max_length=200)
    head = models.CharField(max_length=200)  # the key of the word that it is decided with
    count = models.IntegerField()
    notes = models.IntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    is_known = models.BooleanField(default=False)  # the lexicon now has it; for an acronym, has one sense left
    sent_by = models.CharField(max_length=150, default="")  # from the editor, for a curator to look at
    proposed_action = models.CharField(max_length=10, default="")
    proposed_value = models.CharField(max_length=500, default="")  # a correction or a gazetteer
    effect = models.IntegerField(default=0)  # predictions that the proposal would change, as estimated by the scan

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "queue", "key"], name="one_row_per_word")]

    def __str__(self) -> str:
        return f"word {self.pk}"


class Sighting(models.Model):
    word = models.ForeignKey(Word, models.CASCADE, related_name="sightings")
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    start = models.IntegerField()
    end = models.IntegerField()
    is_long_form = models.BooleanField(default=False)  # these characters define the word, as in `long form (LF)`
    context_ranges = models.JSONField(default=list)  # see `Occurrence`

    def __str__(self) -> str:
        return f"word {self.word_id} in note {self.note_id}"


class DecisionEffect(models.Model):
    """The estimated number of predictions that a decision changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    change = models.OneToOneField(Change, models.CASCADE, related_name="+")
    prediction_count = models.IntegerField()

    def __str__(self) -> str:
        return f"effect of change {self.change_id}"
