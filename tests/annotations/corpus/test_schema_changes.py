"""Tests renaming, merging and deleting schema entries, and undoing those changes."""

import pytest

from annotations.corpus import bulk_rewrite
from annotations.corpus.access import Access
from annotations.corpus.editing import edit_note
from annotations.corpus.jobs import rename_label
from annotations.corpus.models import Change, NoteLayer
from annotations.corpus.schema_store import get_label_mapping
from annotations.corpus.store import delete_layer_rows
from clinreview.jobs.context import JobCancelled, JobContext
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job
from nlp_engine.editing.edits import AddSpan
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.schema import Schema, SpanType
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project

API = "/api/projects/ward/"
SOURCE = "[aspirin|Med] and [heparin|Agent] for [clots|problem] today"
RELATIONS = [("T1", "for", "T3"), ("T2", "treats", "T3")]
CHANGES = {
    "rename a span label": ("rename", {"kind": "spans", "name": "Med", "to": "Drug"}),
    "merge span labels": ("rename", {"kind": "spans", "name": "Med", "to": "Agent"}),
    "delete a span label": ("delete", {"kind": "spans", "name": "Med", "confirm": True}),
    "delete an unused label": ("delete", {"kind": "spans", "name": "unused"}),
    "rename a relation type": ("rename", {"kind": "relations", "name": "for", "to": "reason"}),
    "merge relation types": ("rename", {"kind": "relations", "name": "for", "to": "treats"}),
    "delete a relation type": ("delete", {"kind": "relations", "name": "for", "confirm": True}),
    "rename a document label": ("rename", {"kind": "labels", "name": "DM", "to": "Sugar"}),
    "merge document labels": ("rename", {"kind": "labels", "name": "DM", "to": "Diabetes", "keep": "source"}),
    "delete a document label": ("delete", {"kind": "labels", "name": "DM", "confirm": True}),
}


@pytest.fixture
def project(db):
    label_values = [{"DM": "Y", "Diabetes": "N"}, {"DM": "Y", "Diabetes": "Y"}, {"DM": "Q"}, {"Diabetes": "N"}]
    notes = [parse_markup(SOURCE, f"n{i}", relations=RELATIONS, labels=labels) for i, labels in enumerate(label_values)]
    llm_note = parse_markup(SOURCE.replace("|Agent", "|Med"), "n0")
    return make_project(notes, schema=Schema(spans=(SpanType("unused"),)), llm=[llm_note])


@pytest.fixture
def client(project):
    return create_client(project)


def run_job(client, path, body=None):
    response = client.post(API + path, body or {})
    assert response.status_code == 202, response.content
    finish_jobs()
    return client.get(f"/api/jobs/{response.json()['id']}/").json()["result"]


def apply_change(client, name):
    action, body = CHANGES[name]
    return run_job(client, f"schema/{action}/", body)["batch"]


def rename_spans(client, old, new):
    return run_job(client, "schema/rename/", {"kind": "spans", "name": old, "to": new})["batch"]


def undo_batch(client, batch):
    response = client.post(f"{API}batches/{batch}/undo/")
    assert response.status_code == 200, response.content
    assert response.json()["skipped"] == {}
    return response.json()["batch"]


def get_schema(client):
    return client.get(API + "schema/").json()


def get_pairs(client):
    return {relation["name"]: relation.get("pairs") for relation in get_schema(client).get("relations", ())}


def get_state(client, layers=("gold", "llm")):
    rows = NoteLayer.objects.filter(layer__name__in=layers).order_by("pk")
    annotations = [(row.annotations.spans, row.annotations.relations, row.annotations.labels) for row in rows]
    return get_schema(client), annotations


def get_labels(project, layer="gold", name="n0"):
    return [span.label for span in load_stored_document(project, name, layer).spans]


def add_span(project, label, name="n0"):
    return edit_note(Access.for_system(project), get_note_id(project, name), "gold", [AddSpan(30, 35, label)]).batch.pk


def test_a_rename_replaces_every_use_of_the_label(project, client):
    result = run_job(client, "schema/rename/", {"kind": "spans", "name": "Med", "to": "Drug"})
    assert (result["changed"], result["notes"]) == (6, 4)
    assert (get_labels(project), get_labels(project, "llm")) == (
        ["Drug", "Agent", "problem"],
        ["Drug", "Drug", "problem"],
    )
    assert "Med" not in client.get(API + "schema/").content.decode()
    assert client.get(API + "schema/uses/?kind=spans&name=Drug").json() == {"gold": 4, "llm": 2}
    assert client.get(API + "schema/uses/?kind=spans&name=Med").json() == {}


@pytest.mark.parametrize("change", CHANGES)
def test_undo_and_redo_restore_the_schema_and_every_layer(project, client, change):
    before = get_state(client)
    batch = apply_change(client, change)
    after = get_state(client)
    assert after[0] != before[0]
    undo_id = undo_batch(client, batch)
    assert get_state(client) == before
    assert get_label_mapping(project, 0) == LabelMapping()
    undo_batch(client, undo_id)
    assert get_state(client) == after
    assert get_label_mapping(project, 0) != LabelMapping()


@pytest.mark.parametrize("change", CHANGES)
def test_restoring_a_version_restores_its_schema_and_can_be_undone(project, client, change):
    before = get_state(client, ["gold"])
    run_job(client, "versions/", {"name": "v1"})
    apply_change(client, change)
    after = get_state(client)
    batch = run_job(client, "versions/v1/restore/")["batch"]
    assert get_state(client, ["gold"]) == before
    assert get_label_mapping(project, 0) == LabelMapping()
    undo_batch(client, batch)
    assert get_state(client) == after


def test_a_restore_renames_other_layers_back_and_keeps_what_they_use(project, client):
    run_job(client, "versions/", {"name": "v1"})
    rename_spans(client, "Med", "Drug")
    rename_spans(client, "Agent", "Med")
    schema = get_schema(client)
    client.put(API + "schema/", schema | {"spans": [*schema["spans"], {"name": "time"}, {"name": "new"}]})
    edit_note(Access.for_system(project), get_note_id(project, "n0"), "llm", [AddSpan(30, 35, "time")])
    run_job(client, "versions/v1/restore/")
    assert get_labels(project) == ["Med", "Agent", "problem"]
    assert get_labels(project, "llm") == ["Med", "Med", "problem", "time"]
    assert [entry["name"] for entry in get_schema(client)["spans"]] == ["unused", "Agent", "Med", "problem", "time"]


def test_a_restore_recreates_a_removed_gold_row(project, client):
    run_job(client, "versions/", {"name": "v1"})
    delete_layer_rows(Access.for_system(project).get_layer("gold"), [get_note_id(project, "n0")])
    run_job(client, "versions/v1/restore/")
    assert get_labels(project) == ["Med", "Agent", "problem"]
    assert NoteLayer.objects.filter(layer__name="gold", is_done=True, done_mask__gt=0, span_count=3).count() == 4


def test_undoing_a_rename_also_renames_later_annotations_and_keeps_later_schema_edits(project, client):
    batch = rename_spans(client, "Med", "Drug")
    add_span(project, "Drug")
    schema = get_schema(client)
    recoloured = [entry | {"colour": "#010203"} if entry["name"] == "Drug" else entry for entry in schema["spans"]]
    client.put(API + "schema/", schema | {"spans": [*recoloured, {"name": "time"}]})
    rename_spans(client, "problem", "finding")
    undo_batch(client, batch)
    assert get_labels(project) == ["Med", "Agent", "finding", "Med"]
    colours = {entry["name"]: entry.get("colour") for entry in get_schema(client)["spans"]}
    assert (list(colours), colours["Med"]) == (["unused", "Agent", "Med", "finding", "time"], "#010203")
    assert get_pairs(client)["for"] == [["Med", "finding"]]


def test_undoing_a_rename_never_merges_into_a_label_that_took_the_old_name(project, client):
    batch = rename_spans(client, "Med", "Drug")
    add_span(project, "Drug")
    schema = get_schema(client)
    client.put(API + "schema/", schema | {"spans": [*schema["spans"], {"name": "Med"}]})
    undo_batch(client, batch)
    assert get_labels(project) == ["Med", "Agent", "problem", "Drug"]
    assert {"Med", "Drug"} <= {entry["name"] for entry in get_schema(client)["spans"]}


def test_undo_is_rejected_after_a_later_change_of_the_label_and_for_reviewers(project, client):
    first, second = rename_spans(client, "Med", "Drug"), rename_spans(client, "Drug", "Remedy")
    response = client.post(f"{API}batches/{first}/undo/")
    assert (response.status_code, "also affects Drug" in response.json()["detail"]) == (409, True)
    assert create_client(project, "reviewer").post(f"{API}batches/{second}/undo/").status_code == 403
    undo_batch(client, second)
    undo_batch(client, first)
    assert get_labels(project)[0] == "Med"
    assert client.post(f"{API}batches/{first}/undo/").status_code == 409


def test_an_edit_from_before_a_rename_can_be_undone(project, client):
    batch = add_span(project, "Med")
    rename_spans(client, "Med", "Drug")
    undo_batch(client, batch)
    assert get_labels(project) == ["Drug", "Agent", "problem"]
    assert "Med" not in client.get(API + "schema/").content.decode()


def test_merging_relation_types_merges_their_pairs(client):
    apply_change(client, "merge relation types")
    assert get_pairs(client) == {"treats": [["Agent", "problem"], ["Med", "problem"]]}


def test_deleting_a_label_in_use_needs_confirmation_and_never_widens_a_relation_type(project, client):
    response = client.post(API + "schema/delete/", {"kind": "spans", "name": "Med"})
    assert (response.status_code, "4 times in gold" in response.json()["detail"]) == (409, True)
    apply_change(client, "delete a span label")
    assert get_labels(project) == ["Agent", "problem"]
    assert get_pairs(client) == {"treats": [["Agent", "problem"]]}


def test_a_relation_type_used_outside_its_pairs_survives_the_loss_of_its_last_pair(client):
    schema = get_schema(client)
    relations = [relation | {"pairs": [["unused", "problem"]]} for relation in schema["relations"]]
    client.put(API + "schema/", schema | {"relations": relations})
    apply_change(client, "delete an unused label")
    assert get_pairs(client) == {"for": [["Med", "problem"]], "treats": [["Agent", "problem"]]}


@pytest.mark.parametrize(("keep", "expected"), [("source", "Y"), ("target", "N"), ("neither", None)])
def test_merging_document_labels_shows_conflicts_and_keeps_the_chosen_value(project, client, keep, expected):
    body = {"kind": "labels", "name": "DM", "to": "Diabetes"}
    response = client.post(API + "schema/rename/", body)
    assert (response.status_code, "note n0 in gold has Y and N" in response.json()["detail"]) == (409, True)
    conflict = {
        "note": get_note_id(project, "n0"),
        "name": "n0",
        "layer": "gold",
        "source_value": "Y",
        "target_value": "N",
    }
    assert client.get(API + "schema/rename/?name=DM&to=Diabetes").json() == {"count": 1, "examples": [conflict]}
    run_job(client, "schema/rename/", body | {"keep": keep})
    assert [load_stored_document(project, f"n{i}").labels.get("Diabetes") for i in range(4)] == [
        expected,
        "Y",
        "Q",
        "N",
    ]
    assert get_schema(client)["labels"] == [{"name": "Diabetes", "values": ["Y", "N", "Q"]}]


def test_a_merge_updates_the_disagreement_of_unchanged_layers(project, client):
    row = NoteLayer.objects.get(layer__name="llm")
    assert row.disagreement == 2
    rename_spans(client, "Agent", "Med")
    row.refresh_from_db()
    assert (row.disagreement, row.version) == (0, 1)


def test_an_edit_saved_while_a_rename_is_staged_is_kept_and_renamed(project, monkeypatch):
    stage = bulk_rewrite.StagedRewrite.stage
    note_names = ["n0", "n1"]

    def stage_then_edit(rewrite, *arguments):
        stage(rewrite, *arguments)
        if note_names:
            add_span(project, "Med", note_names.pop())

    monkeypatch.setattr(bulk_rewrite.StagedRewrite, "stage", stage_then_edit)
    assert rename_label.run_inline(project, None, kind="spans", old="Med", new="Drug")["changed"] == 8
    assert get_labels(project, name="n0") == get_labels(project, name="n1") == ["Drug", "Agent", "problem", "Drug"]
    assert load_stored_document(project, "n2").spans[0].label == "Drug"


def test_a_cancelled_rename_changes_nothing(project, client, monkeypatch):
    before = get_state(client)

    def raise_cancelled(*arguments):
        raise JobCancelled

    monkeypatch.setattr(JobContext, "finish", raise_cancelled)
    client.post(API + "schema/rename/", CHANGES["rename a span label"][1])
    execute_job(Job.objects.get().pk)
    assert (get_state(client), Change.objects.count()) == (before, 0)


def test_saving_a_schema_adds_and_recolours_but_never_removes_entries(client):
    schema = get_schema(client)

    def put_schema(**fields):
        return client.put(API + "schema/", schema | fields)

    assert put_schema(spans=schema["spans"][1:]).status_code == 409
    assert put_schema(spans=[*schema["spans"], {"name": "x", "colour": "red;"}]).status_code == 400
    assert put_schema(relations=[*schema["relations"], {"name": "x", "pairs": [["Med", "typo"]]}]).status_code == 400
    response = put_schema(labels=[label | {"values": ["Y", "N"]} for label in schema["labels"]])
    assert (response.status_code, response.json()["detail"]) == (409, "Notes still have DM = Q. Change them first.")
    saved = put_schema(spans=[*schema["spans"], {"name": "test", "colour": "#112233"}])
    assert saved.json()["spans"][-1] == {"name": "test", "colour": "#112233"}


@pytest.mark.parametrize("name", ["", " padded", "two\nlines", "x" * 101, "a\u202eb"])
def test_the_schema_rejects_the_same_label_names_as_an_import(client, name):
    schema = get_schema(client)
    for kind, entry in [("spans", {}), ("relations", {}), ("labels", {"values": ["Y"]})]:
        response = client.put(API + "schema/", schema | {kind: [*schema[kind], entry | {"name": name}]})
        assert (response.status_code, "Invalid label name" in response.json()["detail"]) == (400, True)
    assert client.post(API + "schema/rename/", {"kind": "spans", "name": "Med", "to": name}).status_code == 400


def test_a_stored_invalid_name_can_be_kept_renamed_and_restored(project, client):
    project.schema_json = project.schema_json.replace("unused", "x" * 150)
    project.save()
    schema = get_schema(client)
    assert client.put(API + "schema/", schema).status_code == 200
    undo_batch(client, rename_spans(client, "x" * 150, "short"))
    assert get_schema(client) == schema
