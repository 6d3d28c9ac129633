"""Recognizers are edited, previewed, applied, renamed and moved between projects."""

import pytest
from django.core.management import CommandError, call_command

from annotations.corpus.models import Note, NoteSet, Project
from clinreview.jobs.models import Job
from nlp_engine.document import Document
from nlp_engine.schema import RelationType, Schema, SpanType
from nlp_engine.schema_templates import get_template
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, load_stored_document, make_project
from tests.support.recognizers import build_medication_notes, list_relations, list_spans

API = "/api/projects/ward/"
RAW = Document(name="raw", text="Vapes. Takes atenolol 25 mg daily.")
SCHEMA = Schema(
    spans=tuple(map(SpanType, ("Drug", "Dose", "Habit"))), relations=(RelationType("has_dose", (("Drug", "Dose"),)),)
)


@pytest.fixture
def project(db):
    return make_project([RAW, parse_markup("[Smokes|Habit] a [pipe|Habit] by the smoke alarm.")], schema=SCHEMA)


def predict_raw_note(project):
    call_command("predict", project=project.name)
    return load_stored_document(project, "raw", "predicted")


def rename_span_label(client, name, new_name):
    job_id = client.post(f"{API}schema/rename/", {"kind": "spans", "name": name, "to": new_name}).json()["id"]
    finish_jobs()
    return Job.objects.get(pk=job_id).result["batch"]


def test_saved_terms_and_defaults_are_predicted(project):
    client = create_client(project)
    assert client.put(f"{API}recognizers/", {"name": "Habit", "recognizers": {"terms": ["vap*"]}}).status_code == 200
    note = predict_raw_note(project)
    assert list_spans(note) == [("Vapes", "Habit"), ("atenolol", "Drug"), ("25 mg", "Dose")]
    assert list_relations(note) == [("atenolol", "has_dose", "25 mg")]
    client.put(f"{API}recognizers/", {"name": "Dose", "recognizers": {}})
    assert list_spans(predict_raw_note(project)) == [("Vapes", "Habit"), ("atenolol", "Drug")]


def test_recognizers_follow_a_rename_a_merge_and_their_undo(project):
    client = create_client(project)
    client.put(f"{API}recognizers/", {"name": "Habit", "recognizers": {"terms": ["vap*"]}})
    original_schema = client.get(f"{API}schema/").json()
    batches = [rename_span_label(client, "Drug", "Agent"), rename_span_label(client, "Habit", "Agent")]
    note = predict_raw_note(project)
    assert list_spans(note) == [("Vapes", "Agent"), ("atenolol", "Agent"), ("25 mg", "Dose")]
    assert list_relations(note) == [("atenolol", "has_dose", "25 mg")]
    for batch in reversed(batches):
        client.post(f"{API}batches/{batch}/undo/")
        finish_jobs()
    assert client.get(f"{API}schema/").json() == original_schema


def test_preview_scores_the_draft_and_leaves_out_a_locked_split(project):
    client, draft = create_client(project, "reviewer"), {"name": "Habit", "recognizers": {"terms": ["smoke"]}}
    preview = client.post(f"{API}recognizers/preview/", draft | {"show": "wrong"}).json()
    assert (preview["before"]["f1"], preview["after"]["f1"]) == (0, 0.5)
    assert (preview["counts"], dict(preview["texts"])) == (
        {"changed": 2, "wrong": 2, "found": 2},
        {"smokes": 1, "smoke": 1},
    )
    assert [(row["after"], row["gold"], row["source"]) for row in preview["results"]] == [
        (False, True, ""),
        (True, False, "term list"),
    ]
    NoteSet.objects.create(project=project, name="test", locked=True).notes.set(Note.objects.filter(name="note"))
    preview = client.post(f"{API}recognizers/preview/", draft).json()
    assert (preview["notes"], preview["after"], preview["results"]) == (1, None, [])


def test_preview_of_a_relation_rule_lists_what_it_loses(project):
    preview = create_client(project).post(f"{API}recognizers/preview/", {"name": "has_dose", "nearest": "off"}).json()
    assert [(row["ranges"], row["before"], row["after"]) for row in preview["results"]] == [
        ([[13, 21], [22, 27]], True, False)
    ]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"name": "Habit", "recognizers": {"patterns": ["(a"]}}, 400),
        ({"name": "Habit", "recognizers": {"terms": ["a"] * 5001}}, 400),
        ({"name": "Missing", "recognizers": {}}, 400),
        ({"name": "Drug", "nearest": "head"}, 400),
        ({"name": "Drug"}, 400),
        ({"name": "Drug", "recognizers": {}, "previous": {"terms": ["older"]}}, 409),
        ({"name": "has_dose", "nearest": "tail", "previous": "off"}, 409),
    ],
)
def test_invalid_or_stale_update_changes_nothing(project, body, status):
    assert create_client(project).put(f"{API}recognizers/", body).status_code == status
    assert Project.objects.get().schema == SCHEMA


def test_overview_names_the_labels_that_a_model_took_over(db):
    project = make_project([*build_medication_notes(), RAW], schema=get_template("medications").schema)
    call_command("train", project="ward", task="concepts")
    client = create_client(project)
    rename_span_label(client, "dose", "Amount")
    predictors = {entry["name"]: entry["predicted_by"] for entry in client.get(f"{API}recognizers/").json()["spans"]}
    assert (predictors["Amount"], predictors["frequency"]) == ("model", "rules")
    assert list_spans(predict_raw_note(project)) == [("atenolol", "drug"), ("25", "Amount"), ("daily", "frequency")]


def test_exported_schema_recreates_the_project_by_api_and_by_command(project, tmp_path):
    client = create_client(project)
    client.put(f"{API}recognizers/", {"name": "Habit", "recognizers": {"terms": ["vap*"]}})
    addition = {"labels": [{"name": "Gout", "values": ["Y", "N"]}], "triggers": {"Gout": {"terms": ["hot toe"]}}}
    assert client.post(f"{API}schema/import/", addition | {"guidelines": "Be exact."}).status_code == 200
    response = client.get(f"{API}schema/export/")
    exported = response.json()
    assert (exported["guidelines"], exported["triggers"]) == ("Be exact.", addition["triggers"])

    assert client.post("/api/projects/", {"name": "copy", "schema": exported}).status_code == 201
    assert client.get("/api/projects/copy/schema/export/").json() == exported

    (tmp_path / "schema.json").write_bytes(response.content)
    (tmp_path / "raw.txt").write_text(RAW.text)
    call_command("import", tmp_path / "raw.txt", project="other", schema=str(tmp_path / "schema.json"))
    other = Project.objects.get(name="other")
    assert create_client(other).get("/api/projects/other/schema/export/").json() == exported
    assert list_spans(predict_raw_note(other))[0] == ("Vapes", "Habit")


def test_import_adds_to_the_rules_and_guidelines_once(project):
    client = create_client(project)
    client.patch(API, {"guidelines": "Ours."})
    for _ in range(2):
        body = {"spans": [{"name": "Drug", "recognizers": {"terms": ["kratom"]}}], "guidelines": "Theirs."}
        schema = client.post(f"{API}schema/import/", body).json()
    assert schema["spans"][0]["recognizers"] == {"builtins": ["drug"], "terms": ["kratom"]}
    assert (len(schema["spans"]), schema["guidelines"]) == (3, "Ours.\n\nTheirs.")


def test_two_templates_are_combined(project):
    client = create_client(project)
    client.post("/api/projects/", {"name": "study", "schema": "medications"})
    schema = client.post("/api/projects/study/schema/template/", {"name": "smoking"}).json()
    assert (len(schema["spans"]), schema["labels"][0]["name"]) == (5, "Smoking")
    assert schema["guidelines"] == "\n\n".join(get_template(name).guidelines for name in ("medications", "smoking"))


def test_invalid_template_or_file_creates_no_project(project, tmp_path):
    client = create_client(project)
    for schema in ("medication", "/etc/schema.json", {"spans": [{"name": ""}]}):
        assert client.post("/api/projects/", {"name": "copy", "schema": schema}).status_code == 400
    with pytest.raises(CommandError, match=r"missing\.json cannot be read"):
        call_command("import", tmp_path, project="copy", schema=str(tmp_path / "missing.json"))
    assert list(Project.objects.all()) == [project]
