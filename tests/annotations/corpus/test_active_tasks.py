"""Tests which tasks marking a note done completes, and what it stores."""

import pytest

from annotations.corpus.editing import edit_notes
from nlp_engine.document import Document
from nlp_engine.editing.edits import AddSpan
from nlp_engine.schema import get_preset
from tests.support.markup import parse_markup
from tests.support.projects import add_member, create_client, get_note_id, load_stored_document, make_project

API = "/api/projects/ward/"
TEXT = "Aspirin for pain, no fever."
ADD_ASPIRIN = {"op": "add_span", "start": 0, "end": 7, "label": "treatment"}
ADD_PAIN = {"op": "add_span", "start": 12, "end": 16, "label": "problem"}
ADD_FEVER = {"op": "add_span", "start": 21, "end": 26, "label": "problem"}
ADD_RELATION = {"op": "add_relation", "head": "T1", "tail": "T2", "label": "TrAP"}
DONE = {"op": "set_done"}


@pytest.fixture
def project(db):
    imported = parse_markup("[Aspirin|treatment] for [pain], no fever.", "imported")
    complete = parse_markup("[Aspirin|treatment] for [pain], no fever.", "complete", done=("concepts", "assertions"))
    raw_notes = [Document(name=name, text=TEXT) for name in ("note", "second")]
    return make_project([*raw_notes, imported, complete], schema=get_preset("i2b2-2010"))


def post_edits(project, *edits, note="note", user="manager"):
    path = f"{API}notes/{get_note_id(project, note)}/layers/gold/edits/"
    return create_client(project, name=user).post(path, {"version": None, "edits": edits})


def get_assertions(project, note="note"):
    return [span.assertion for span in load_stored_document(project, note).spans]


def undo_edits(project, response):
    assert create_client(project).post(f"{API}batches/{response.json()['batch']}/undo/").status_code == 200


@pytest.mark.parametrize("done", [DONE, DONE | {"tasks": ["concepts", "assertions"]}])
def test_completion_stores_the_default_assertion_and_undo_removes_it(project, done):
    post_edits(project, ADD_ASPIRIN, ADD_PAIN, ADD_FEVER | {"attributes": {"assertion": "absent"}})
    completion = post_edits(project, done)
    assert (get_assertions(project), load_stored_document(project).done) == (
        [None, "present", "absent"],
        ("concepts", "assertions"),
    )
    undo_edits(project, completion)
    assert (get_assertions(project), load_stored_document(project).done) == ([None, None, "absent"], ())


def test_a_stored_default_neither_blocks_an_undo_nor_is_blocked_by_later_work(project):
    addition = post_edits(project, ADD_PAIN)
    post_edits(project, ADD_FEVER)
    completion = post_edits(project, DONE)
    post_edits(project, {"op": "set_attribute", "id": "T2", "name": "assertion", "value": "absent"})
    undo_edits(project, addition)
    undo_edits(project, completion)
    assert (get_assertions(project), load_stored_document(project).done) == (["absent"], ())


def test_on_a_done_note_only_a_span_that_a_person_adds_gets_the_default(project):
    post_edits(project, ADD_FEVER, note="complete")
    edit_notes(
        add_member(project, "manager"), {get_note_id(project, "complete"): [[AddSpan(8, 11, "problem")]]}, "Bulk fix"
    )
    assert get_assertions(project, "complete") == [None, None, "present", None]


def test_imported_spans_without_assertions_stay_unknown(project):
    post_edits(project, DONE, note="imported")
    assert (get_assertions(project, "imported"), load_stored_document(project, "imported").done) == (
        [None, None],
        ("concepts",),
    )


@pytest.mark.parametrize(("user", "expects_relations"), [("manager", True), ("colleague", False)])
def test_relations_are_completed_only_by_a_person_who_draws_them(project, user, expects_relations):
    post_edits(project, ADD_ASPIRIN, ADD_PAIN, ADD_RELATION)
    post_edits(project, ADD_PAIN, DONE, note="second", user=user)
    assert ("relations" in load_stored_document(project, "second").done) == expects_relations


def test_a_stored_preference_overrides_the_content(project):
    create_client(project).patch(API + "active-tasks/", {"tasks": {"assertions": False, "relations": False}})
    assert post_edits(project, ADD_ASPIRIN, ADD_PAIN, ADD_RELATION).json()["active_tasks"] == ["concepts"]
    post_edits(project, DONE)
    assert (get_assertions(project), load_stored_document(project).done) == ([None, None], ("concepts",))


def test_setting_document_labels_does_not_complete_spans(db):
    project = make_project([Document(name="note", text=TEXT), parse_markup("[Gout]", "other", labels={"CAD": "N"})])
    post_edits(project, {"op": "set_label", "name": "CAD", "value": "Y"}, DONE)
    assert load_stored_document(project).done == ("labels",)
