"""Signal receivers that remove a deleted note's or project's words, since they may be patients' names."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from annotations.corpus.access import Access
from annotations.corpus.models import Note, Project
from annotations.corpus.search import TextSearch
from annotations.corpus.signals import deleting_notes
from annotations.words.models import Scan, Sighting, Word
from annotations.words.names import get_marked_names
from lexicon import erasure


@receiver(deleting_notes)
def delete_orphaned_words(project: Project, notes: QuerySet[Note], **kwargs: Any) -> None:
    """Delete the queued words of `project` that occur only in `notes`, which are about to be deleted."""
    deleted_ids = notes.values("pk")
    other_occurrences = Sighting.objects.filter(word__project=project, is_long_form=False).exclude(note__in=deleted_ids)
    orphans = Word.objects.filter(project=project).exclude(pk__in=other_occurrences.values("word"))
    remaining_notes = Access.for_system(project).get_notes().exclude(pk__in=deleted_ids)
    for name_word in orphans.filter(state=Word.State.NAME):
        _add_occurrence(project, name_word, remaining_notes)
    orphans.delete()
    words = Word.objects.filter(project=project)
    for word in words.exclude(head__in=words.values("key")):
        words.filter(pk=word.pk).update(head=word.key)
    words.filter(proposed_action="correct").update(proposed_action="", proposed_value="")  # may be a note's own word
    Scan.objects.filter(project=project).update(vocabulary={})


def _add_occurrence(project: Project, name_word: Word, notes: QuerySet[Note]) -> None:
    """Store one occurrence of `name_word` in `notes`, if there is any.

    A scan stores only a sample of occurrences, so the name may still occur elsewhere and must stay marked.
    """
    note_ids = TextSearch.for_phrase(project, name_word.written).find_ids(notes, 20)
    for note_id, text in Note.objects.filter(pk__in=note_ids).order_by("pk").values_list("pk", "text"):
        if (start := text.find(name_word.written)) >= 0:
            Sighting.objects.create(word=name_word, note_id=note_id, start=start, end=start + len(name_word.written))
            return


@receiver(pre_delete, sender=Project)
def release_project_lexicons(instance: Project, **kwargs: Any) -> None:
    """Remove the lexicons and the private lexicon data of the project `instance` before it is deleted."""
    erasure.release_lexicons(instance, Access.for_system(instance), get_marked_names(instance))
