from collections import Counter

from annotations.corpus.models import NoteSet
from tests.support.projects import create_client, make_project
from tests.support.team import API, UNANNOTATED_NOTES


def get_set_note_names(name):
    return set(NoteSet.objects.get(name=name).notes.values_list("name", flat=True))


def test_samples_are_seeded_and_preserve_stratum_proportions(db):
    manager = create_client(make_project(UNANNOTATED_NOTES))
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        manager.post(API + "sets/", {"name": name, "size": 8, "seed": seed, "stratify_by": "ward"})
        assert Counter(note.meta["ward"] for note in UNANNOTATED_NOTES if note.name in get_set_note_names(name)) == {
            "A": 6,
            "B": 2,
        }
    assert get_set_note_names("a") == get_set_note_names("b") != get_set_note_names("c")
    manager.post(API + "sets/", {"name": "found", "search": "visit 1:"})
    assert get_set_note_names("found") == {"n01"}
    assert "Only 20 notes" in manager.post(API + "sets/", {"name": "big", "size": 21}).json()["detail"]
