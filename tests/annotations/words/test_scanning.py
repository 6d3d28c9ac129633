import pytest

from annotations.corpus.models import NoteSet
from tests.support.projects import get_note_id
from tests.support.word_queue import API, get_groups, run_scan

pytestmark = pytest.mark.django_db


def test_locked_test_notes_are_not_scanned(project, reviewer):
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "a"))
    run_scan(reviewer)
    assert set(get_groups(reviewer)) == {"abdomin", "ZQ", "RA"}


def test_sharded_scan_equals_unsharded_scan(reviewer, monkeypatch):
    def list_groups():
        groups = [
            group
            for queue_name in ("unknown", "acronyms")
            for group in reviewer.get(API, {"queue": queue_name}).json()["results"]
        ]
        return [
            group | {"variants": [(variant["word"], variant["count"]) for variant in group["variants"]]}
            for group in groups
        ]

    unsharded_groups = list_groups()
    monkeypatch.setattr("annotations.words.jobs.SHARD_NOTE_COUNT", 1)
    run_scan(reviewer)
    assert any(group["notes"] > 1 for group in unsharded_groups)
    assert list_groups() == unsharded_groups
