"""Looks up a project's note sets. They are created, locked and deleted in `annotations.team`."""

from django.db.models import QuerySet

from annotations.corpus.access import Access
from annotations.corpus.models import Note, NoteSet
from nlp_engine.errors import UserError


def get_note_sets(access: Access) -> QuerySet[NoteSet]:
    return NoteSet.objects.filter(project=access.project).order_by("name")


def get_note_set(access: Access, name: str) -> NoteSet:
    if note_set := get_note_sets(access).filter(name=name).first():
        return note_set
    raise UserError(f"{access.project} has no note set named {name!r}.")


def get_notes_in_set(access: Access, set_name: str) -> QuerySet[Note]:
    """Return the visible notes of the set `set_name`, or all visible notes if it is empty."""
    return access.get_notes().filter(sets=get_note_set(access, set_name)) if set_name else access.get_notes()
