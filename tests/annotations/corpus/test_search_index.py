"""Tests that the search index follows the notes through additions, deletions and a restored database."""

import shutil

import pytest
from django.conf import settings
from django.core.management import call_command

from annotations.corpus.models import Note
from annotations.corpus.search_index import iterate_candidates, purge_index
from annotations.corpus.store import add_notes, compute_text_digest
from annotations.corpus.trigrams import SEGMENT_SIZE
from clinreview.backups.archive import create_backup, restore_backup
from nlp_engine.document import Document
from nlp_engine.progress import ignore_progress
from tests.support.projects import make_project

FIRST, SECOND, THIRD = NOTE_IDS = [SEGMENT_SIZE - 1, SEGMENT_SIZE, 3 * SEGMENT_SIZE + 5]


@pytest.fixture
def project(db):
    project = make_project()
    for note_id in NOTE_IDS:
        Note.objects.create(pk=note_id, project=project, name=note_id, text="Fever", digest="0")
    assert find_candidates(project, "fever") == NOTE_IDS
    return project


def find_candidates(project, phrase, *arguments, **options):
    return list(iterate_candidates(project, [[phrase]], *arguments, **options))


def get_directory(project):
    [directory] = settings.HOME.glob(f"cache*/{project.key.hex}")
    return directory


def test_candidates_start_at_an_id_in_either_direction(project):
    assert find_candidates(project, "fever", SECOND) == [SECOND, THIRD]
    assert find_candidates(project, "fever", THIRD - 1, is_descending=True) == [SECOND, FIRST]


def test_a_new_note_rebuilds_only_its_segment(project):
    inode = (get_directory(project) / "0").stat().st_ino
    Note.objects.create(pk=THIRD + 1, project=project, name="new", text="Fever, gout", digest="1")
    assert find_candidates(project, "gout") == [THIRD + 1]
    assert find_candidates(project, "fever") == [*NOTE_IDS, THIRD + 1]
    assert (get_directory(project) / "0").stat().st_ino == inode


def test_an_update_that_was_interrupted_keeps_its_segments(project):
    inode = (get_directory(project) / "0").stat().st_ino
    for name in ("manifest.json", "3"):
        (get_directory(project) / name).unlink()
    assert find_candidates(project, "fever") == NOTE_IDS
    assert (get_directory(project) / "0").stat().st_ino == inode


def test_ids_that_a_restored_database_reuses_are_indexed_again(project):
    Note.objects.filter(pk__gte=SECOND).update(text="Gout", digest=compute_text_digest("Gout"))
    assert find_candidates(project, "gout") == [SECOND, THIRD]


def test_a_restore_beside_an_old_index_finds_the_notes_that_were_deleted_after_the_backup(transactional_db, tmp_path):
    project = make_project()
    gout_id, _ = add_notes(project, [Document(name=text, text=text) for text in ("Gout", "Fever")])
    create_backup(tmp_path / "backup.tar.gz", ignore_progress)
    Note.objects.filter(pk=gout_id).delete()
    assert find_candidates(project, "gout") == []
    call_command("flush", interactive=False)
    restore_backup(tmp_path / "backup.tar.gz", ignore_progress)
    assert find_candidates(project, "gout") == [gout_id]


def test_lost_files_lose_no_match(project):
    (get_directory(project) / "1").unlink()
    assert set(NOTE_IDS) <= set(find_candidates(project, "fever"))
    shutil.rmtree(get_directory(project))
    assert find_candidates(project, "fever") == NOTE_IDS


def test_a_purge_removes_deleted_notes_and_projects(project):
    other_project = make_project(name="other")
    note_ids = add_notes(other_project, [Document(name="note", text="Gout")])
    assert find_candidates(other_project, "gout") == note_ids
    other_directory = get_directory(other_project)
    other_project.delete()
    Note.objects.filter(pk=SECOND).delete()
    purge_index()
    assert find_candidates(project, "fever") == [FIRST, THIRD]
    assert not other_directory.exists()
    assert not (get_directory(project) / "1").exists()
