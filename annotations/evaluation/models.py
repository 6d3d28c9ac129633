"""The cache of confusion counts, with which an edit causes a recount of only its own chunk of notes."""

from django.db import models


class CountedChunk(models.Model):
    """One layer's counts against gold over a range of note IDs. It holds class names and numbers, and no note text."""

    layer = models.ForeignKey("corpus.Layer", models.CASCADE, related_name="+", db_index=False)
    note_set = models.CharField(max_length=100)  # empty for all notes
    unassisted = models.BooleanField()
    number = models.BigIntegerField()
    state = models.CharField(max_length=32)  # a digest of what was counted
    tally = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["layer", "note_set", "unassisted", "number"], name="one_count_per_chunk")
        ]

    def __str__(self) -> str:
        return f"chunk {self.number} of layer {self.layer_id}"
