import pytest

from annotations.corpus.access import Access
from annotations.corpus.signals import deleting_notes
from annotations.words.models import Word
from tests.support.word_queue import get_groups, post_decision

pytestmark = pytest.mark.django_db


def test_words_of_a_deleted_note_are_deleted(project, reviewer):
    post_decision(reviewer, "Okonjo", "name")
    deleting_notes.send(
        None, project=project, user=None, notes=(notes := Access.for_system(project).get_notes().filter(name="a"))
    )
    notes.delete()
    assert sorted(Word.objects.values_list("key", flat=True)) == ["RA", "abdomin", "zq"]
    assert [context["note_name"] for context in get_groups(reviewer)["abdomin"]["contexts"]] == ["b"]
