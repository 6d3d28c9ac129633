"""Tests saving, undoing and copying annotations through the API."""

import uuid

import pytest

from annotations.corpus.models import LabelCount, NoteLayer
from nlp_engine.document import Document
from nlp_engine.schema import get_preset
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project

NOTE = parse_markup("[Aspirin|treatment] eased the sharp [pain|problem|present]", relations=[("T1", "TrIP", "T2")])
PREDICTION = parse_markup("[Aspirin|test] eased the [sharp pain|problem|present]")
RELABEL = {"op": "relabel_span", "id": "T1", "label": "problem"}
RESIZE = {"op": "resize_span", "id": "T1", "start": 0, "end": 13}


@pytest.fixture
def project(db):
    raw = Document(name="raw", text="Has a cough.")
    return make_project([NOTE, raw], llm=[PREDICTION, parse_markup("Has [a cough].", "raw")])


def post_edits(client, project, version, *edits, layer="gold", note="note", **fields):
    path = f"/api/projects/ward/notes/{get_note_id(project, note)}/layers/{layer}/edits/"
    return client.post(path, {"version": version, "edits": edits} | fields)


def test_a_stale_save_returns_409_with_the_current_state(project):
    first, second = create_client(project), create_client(project, "reviewer")
    assert second.get(f"/api/projects/ward/notes/{get_note_id(project)}/").json()["layers"]["gold"]["version"] == 1
    assert post_edits(first, project, 1, RELABEL).json()["version"] == 2
    response = post_edits(second, project, 1, RESIZE)
    assert (response.status_code, response.json()["layer"]["spans"][0]["label"]) == (409, "problem")
    assert load_stored_document(project).spans[0].end == 7


@pytest.mark.parametrize(
    "invalid_edit",
    [
        {"op": "add_span", "start": 20, "end": 99, "label": "problem"},
        {"op": "add_span", "start": 8, "end": 13, "label": "unheard-of"},
        {"op": "set_attribute", "id": "T2", "name": "assertion", "value": "maybe"},
        {"op": "set_remarks", "id": "T2", "remarks": ["\0"]},
        {"op": "explode"},
    ],
)
def test_one_invalid_edit_rejects_the_whole_request(project, invalid_edit):
    assert post_edits(create_client(project), project, 1, RELABEL, invalid_edit).status_code == 400
    assert load_stored_document(project).spans == NOTE.spans


def test_an_absent_layer_has_version_zero_and_editing_does_not_complete_it(project):
    response = post_edits(
        create_client(project), project, 0, {"op": "add_span", "start": 6, "end": 11, "label": "problem"}, note="raw"
    )
    assert (response.json()["version"], response.json()["done"]) == (1, [])


def test_a_span_relabelled_to_a_label_without_assertions_loses_its_assertion(project):
    post_edits(create_client(project), project, 1, {"op": "relabel_span", "id": "T2", "label": "treatment"})
    assert load_stored_document(project).spans[1].assertion is None


def test_a_repeated_key_is_idempotent(project):
    client, key = create_client(project), str(uuid.uuid4())
    responses = [post_edits(client, project, 1, RELABEL, key=key).json() for _ in range(2)]
    assert responses[0] == responses[1]


def test_undo_and_redo_are_logged_with_user_and_reason(project):
    client = create_client(project)
    batch = post_edits(client, project, 1, {"op": "remove_span", "id": "T2"}, reason="Not a problem").json()["batch"]
    undo_id = client.post(f"/api/projects/ward/batches/{batch}/undo/").json()["batch"]
    assert load_stored_document(project).relations == NOTE.relations
    assert client.post(f"/api/projects/ward/batches/{batch}/undo/").status_code == 409
    client.post(f"/api/projects/ward/batches/{undo_id}/undo/")
    assert len(load_stored_document(project).spans) == 1
    history = client.get(f"/api/projects/ward/notes/{get_note_id(project)}/history/").json()["results"]
    assert [(entry["user"], entry["reason"]) for entry in history] == [
        ("manager", "Redo: Not a problem"),
        ("manager", "Undo: Not a problem"),
        ("manager", "Not a problem"),
    ]


def test_an_edit_updates_label_counts_and_disagreement(project):
    prediction_rows = NoteLayer.objects.filter(layer__name="llm", note__name="note")
    assert prediction_rows.get().disagreement == 4
    post_edits(create_client(project), project, 1, RELABEL | {"label": "test"})
    assert prediction_rows.get().disagreement == 2
    assert set(LabelCount.objects.filter(layer__name="gold").values_list("label", "count")) == {
        ("test", 1),
        ("problem", 1),
    }


@pytest.mark.parametrize(
    ("role", "layer", "status"),
    [
        ("outsider", "gold", 404),
        ("viewer", "viewer", 403),
        ("annotator", "gold", 403),
        ("annotator", "llm", 403),
        ("annotator", "annotator", 200),
        ("reviewer", "gold", 200),
        ("reviewer", "colleague", 403),
        ("manager", "predicted", 403),
    ],
)
def test_the_role_determines_the_editable_layers(project, role, layer, status):
    create_client(project, "annotator", "colleague")
    add = {"op": "add_span", "start": 8, "end": 13, "label": "test"}
    assert post_edits(create_client(project, role), project, None, add, layer=layer).status_code == status


def test_copying_a_layer_keeps_existing_gold_and_is_undone_in_one_step(project):
    client = create_client(project)
    for options, note, quotes in [
        ({}, "note", ["Aspirin", "pain"]),
        ({"overwrite": True}, "note", ["Aspirin", "sharp pain"]),
    ]:
        job = client.post("/api/projects/ward/layers/llm/copy-to-gold/", options).json()
        finish_jobs()
        assert [span.quote(NOTE.text) for span in load_stored_document(project, note).spans] == quotes
        assert (len(load_stored_document(project, "raw").spans), load_stored_document(project, "raw").done) == (1, ())
        batch = client.get(f"/api/jobs/{job['id']}/").json()["result"]["batch"]
        client.post(f"/api/projects/ward/batches/{batch}/undo/")
        assert (load_stored_document(project).spans, load_stored_document(project).relations) == (
            NOTE.spans,
            NOTE.relations,
        )
        assert load_stored_document(project, "raw").is_blank


@pytest.mark.parametrize(("mark_done", "done"), [(False, ()), (True, ("concepts", "assertions"))])
def test_overwritten_gold_is_done_only_with_mark_done(project, mark_done, done):
    create_client(project).post(
        "/api/projects/ward/layers/llm/copy-to-gold/", {"overwrite": True, "mark_done": mark_done}
    )
    finish_jobs()
    assert (NOTE.done, load_stored_document(project).done) == (("concepts", "assertions", "relations"), done)


def test_a_relation_must_join_a_declared_pair_once_all_edits_have_applied(db):
    project = make_project([parse_markup("[Aspirin|test] eased the [pain]")], schema=get_preset("i2b2-2010"))
    add_relation = {"op": "add_relation", "head": "T1", "tail": "T2", "label": "TrIP"}
    response = post_edits(create_client(project), project, 1, add_relation)
    assert (response.status_code, load_stored_document(project).relations) == (400, ())
    assert "TrIP from test to problem" in response.json()["detail"]
    assert (
        post_edits(create_client(project), project, 1, add_relation, RELABEL | {"label": "treatment"}).status_code
        == 200
    )
