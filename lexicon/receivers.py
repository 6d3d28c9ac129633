"""Signal receivers of the lexicon app."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from annotations.corpus.models import Project
from lexicon.models import Choice, Lexicon


@receiver(post_save, sender=Project)
def create_project_lexicon(instance: Project, *, created: bool, **kwargs: Any) -> None:
    """Give a new project an empty lexicon of its own."""
    if created:
        Choice.objects.create(project=instance, lexicon=Lexicon.objects.create(name=instance.name, owner=instance))
