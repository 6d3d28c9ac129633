"""Tests deletion by searching every file of the installation for the deleted text."""

import shutil
import subprocess
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotations.corpus.models import Project
from annotations.corpus.store import add_notes
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, make_project

API = "/api/projects/ward/"
SURNAME = "Qzxwyvorth"
RETAINED_NOTES = [parse_markup(f"Day {n}. We started [zorbex|Drug] today.", f"n{n}") for n in range(8)]
DELETED_NOTE = parse_markup(f"Mrs [{SURNAME}|Drug] was seen. We started zorbex today. {SURNAME} agrees.", "deleted")


def find_files_containing(word):
    """Return the files under the data directory that contain `word`.

    The search runs in a subprocess, because closing a database file in this process would release SQLite's locks.
    """
    result = subprocess.run(
        ["grep", "-rliF", "--exclude-dir=lexicons", word, settings.HOME], capture_output=True, text=True
    )
    return [Path(line) for line in result.stdout.splitlines()]


@pytest.fixture
def manager(transactional_db):
    project = make_project([*RETAINED_NOTES, DELETED_NOTE])
    client = create_client(project)
    call_command("train", project="ward")
    edit = {"op": "set_remarks", "id": "T1", "remarks": [f"{SURNAME} is a name"]}
    client.post(f"{API}notes/{get_note_id(project, 'deleted')}/layers/gold/edits/", {"version": 1, "edits": [edit]})
    client.post(
        API + "imports/", {"files": [SimpleUploadedFile("again.txt", DELETED_NOTE.text.encode())]}, format="multipart"
    )
    for path, body in [
        ("validate/", {}),
        ("words/scan/", {}),
        ("versions/", {"name": "v1"}),
        ("versions/v1/export/", {}),
        ("exports/", {"format": "jsonl"}),
    ]:
        assert client.post(API + path, body).status_code == 202
        finish_jobs()
    assert len(find_files_containing(SURNAME)) >= 2
    yield client
    shutil.rmtree(project.directory, ignore_errors=True)


def test_deleted_note_text_remains_only_in_the_reported_models(manager):
    request_body = {"notes": [get_note_id(Project.objects.get(), "deleted")]}
    assert manager.post(API + "delete-notes/", request_body).json()["deleted"] is False
    response = manager.post(API + "delete-notes/", request_body | {"confirm": True}).json()
    finish_jobs()
    assert [model["task"] for model in response["models"]] == ["concepts"]
    assert [path for path in find_files_containing(SURNAME) if "models" not in path.parts] == []
    assert not list(Project.objects.get().directory.rglob("*.zip"))
    assert manager.get(API + "audit/?action=deleted").json()["results"][0]["note"] == "deleted"


def test_deleting_an_unannotated_note_reports_the_models_that_read_it(db):
    project = make_project([*RETAINED_NOTES, DELETED_NOTE.strip_annotations()])
    call_command("train", project="ward", task="concepts")
    add_notes(project, [Document(name="later", text="A note that came after the training.")])

    def get_model_tasks(name):
        response = create_client(project).post(API + "delete-notes/", {"notes": [get_note_id(project, name)]}).json()
        return [model["task"] for model in response["models"]]

    assert (get_model_tasks("deleted"), get_model_tasks("later")) == (["concepts"], [])


def test_deleting_a_project_removes_all_its_files_and_text(manager):
    project_directory = Project.objects.get().directory
    assert manager.post(API + "delete/", {"name": "wrd"}).status_code == 400
    manager.post(API + "delete/", {"name": "ward"})
    assert manager.get(API).status_code == 404
    finish_jobs()
    assert not project_directory.exists()
    assert find_files_containing(SURNAME) == []
