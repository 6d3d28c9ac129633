"""Reads the words that are marked as people's names, and erases a name from a project's lexicons."""

from django.db import transaction

from annotations.corpus.access import Access
from annotations.corpus.models import Project
from annotations.words.models import Word
from lexicon import erasure
from lexicon.access import get_writable_lexicon
from lexicon.models import ChangeItem
from nlp_engine.errors import UserError
from nlp_engine.lexical.entries import fold_form


def get_marked_names(project: Project) -> set[str]:
    """Return the folded forms that are marked as names in `project`."""
    return set(Word.objects.filter(project=project, state=Word.State.NAME).values_list("key", flat=True))


@transaction.atomic
def erase_name(access: Access, form: str) -> int:
    """Erase `form` from the project's lexicons and their history. Return the number of history items erased.

    Raise `UserError` unless `form` is marked as a name or has been filed under `person`.
    """
    current = get_writable_lexicon(access)
    key = fold_form(" ".join(form.split()))
    lexicons = [
        lexicon
        for lexicon in erasure.get_project_lexicons(access.project)
        if lexicon == current
        or lexicon.owner_id == access.project.pk
        or lexicon.changes.filter(project=access.project, items__key=key).exists()
    ]
    items = ChangeItem.objects.filter(change__lexicon__in=lexicons, key=key)
    if key not in get_marked_names(access.project) | erasure.get_person_names(items):
        raise UserError("Only a word that is marked as a name, or was filed under person, can be erased.")
    return sum(erasure.erase_names(lexicon, access, [key]) for lexicon in lexicons)
