"""Tests the records of annotations that were copied between layers."""

import pytest

from annotations.corpus.assistance import get_assistance
from annotations.corpus.copying import copy_layer
from annotations.corpus.editing import edit_notes, undo_edit_batch
from annotations.corpus.gold_snapshots import create_gold_snapshot
from annotations.corpus.projects import ensure_layer
from nlp_engine.editing.edits import AddSpan
from tests.support.markup import parse_markup
from tests.support.projects import add_member, create_client, get_note_id, make_project

PREDICTION = parse_markup("Has [gout].")
ADD_SPAN = {"op": "add_span", "start": 4, "end": 8, "label": "problem"}


@pytest.fixture
def project(db):
    return make_project([PREDICTION.strip_annotations()], system=[PREDICTION])


def get_records(project):
    return sorted(get_assistance(project).values_list("layer", "target"))


def copy_note(access, source_name, target_name):
    source, target = (ensure_layer(access.project, name) for name in (source_name, target_name))
    return copy_layer(access, source, target, [get_note_id(access.project)]).batch


@pytest.mark.parametrize(
    ("sources", "status", "expected"), [([], 200, []), (["system"], 200, [("system", "gold")]), (["other"], 400, [])]
)
def test_the_edits_api_records_its_sources(project, sources, status, expected):
    path = f"/api/projects/ward/notes/{get_note_id(project)}/layers/gold/edits/"
    response = create_client(project).post(path, {"version": 0, "edits": [ADD_SPAN], "sources": sources})
    assert (response.status_code, get_records(project)) == (status, expected)


def test_undo_withdraws_a_record_and_redo_reinstates_it(project):
    access = add_member(project, "manager")
    result, _ = edit_notes(access, {get_note_id(project): [[AddSpan(4, 8, "problem")]]}, "Fix", sources=["system"])
    undo_batch = undo_edit_batch(access, result.batch.pk).batch
    assert get_records(project) == []
    undo_edit_batch(access, undo_batch.pk)
    assert get_records(project) == [("system", "gold")]


def test_a_record_survives_undo_if_a_version_contains_the_copy(project):
    access = add_member(project, "manager")
    batch = copy_note(access, "system", "gold")
    create_gold_snapshot(project, "v1")
    undo_edit_batch(access, batch.pk)
    assert get_records(project) == [("system", "gold")]


def test_a_record_survives_undo_if_the_copy_was_copied_again(project):
    access = add_member(project, "manager")
    batch = copy_note(access, "system", "draft")
    copy_note(access, "draft", "gold")
    undo_edit_batch(access, batch.pk)
    assert get_records(project) == [("draft", "gold"), ("system", "draft")]
