"""Predictions never change a schema, and stored models and experiments follow its changes."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from msgspec import json

from annotations.corpus.access import Access
from annotations.corpus.models import SchemaChange
from annotations.experiments.models import Experiment
from annotations.training.jobs import predict_layer
from annotations.training.models import TrainedModel
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job
from nlp_engine.document import Document
from nlp_engine.lexical import Lexicon
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import DocumentLabel, Schema, SpanType
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, load_stored_document, make_project

API = "/api/projects/ward/"
DRUGS = ["zorbex", "quillamab", "dravenol", "fentrix", "morbital", "plexorin"]
GOLD = [
    parse_markup(
        f"Day {index}. Gave [{drug}|Drug] for [pain|Sign|present]. No [rash|Sign|absent].",
        f"n{index}",
        relations=[("T1", "treats", "T2")],
        labels={"Pain": "Y"},
    )
    for index, drug in enumerate(DRUGS * 2)
]
UNLABELLED = Document(name="raw", text="Day 20. Gave zorbex for pain. No rash.")
CLINICAL = Document(name="raw", text="She denies headache. Continue metformin.")


def change_schema(client, kind, name, new_name):
    path, body = ("rename", {"to": new_name}) if new_name else ("delete", {"confirm": True})
    response = client.post(f"{API}schema/{path}/", {"kind": kind, "name": name} | body)
    assert response.status_code == 202, response.json()
    finish_jobs()
    return Job.objects.get(pk=response.json()["id"]).result["batch"]


def summarize_annotations(document):
    spans = [(span.label, span.assertion) for span in document.spans]
    return spans, [relation.label for relation in document.relations], document.labels


def predict_raw_note(project, **options):
    project.refresh_from_db()
    expected_schema = project.schema
    call_command("predict", project=project.name, **options)
    project.refresh_from_db()
    assert project.schema == expected_schema
    return summarize_annotations(load_stored_document(project, "raw", options.get("layer", "predicted")))


def test_models_follow_a_rename_a_merge_a_deletion_and_their_undo(db, tmp_path):
    client = create_client(project := make_project([*GOLD, UNLABELLED]))
    call_command("train", project="ward")
    for kind, name, new_name in (
        ("spans", "Sign", "Symptom"),
        ("relations", "treats", "for"),
        ("labels", "Pain", "Ache"),
    ):
        change_schema(client, kind, name, new_name)
    expected = [("Drug", None), ("Symptom", "present"), ("Symptom", "absent")], ["for"], {"Ache": "Y"}
    assert predict_raw_note(project) == expected

    for new_name, expected_labels in (("Symptom", ["Symptom"] * 3), (None, ["Symptom"] * 2)):
        batch_id = change_schema(client, "spans", "Drug", new_name)
        assert [label for label, _ in predict_raw_note(project)[0]] == expected_labels
        assert client.post(f"{API}batches/{batch_id}/undo/").status_code == 200
        assert predict_raw_note(project) == expected

    model_id = client.get(API + "models/").json()[0]["id"]
    zipfile.ZipFile(io.BytesIO(client.get(f"{API}models/{model_id}/download/").getvalue())).extractall(tmp_path)
    pipeline = Pipeline.load(tmp_path / "model", lexicon=Lexicon.open(tmp_path / "model/lexicon"))
    assert summarize_annotations(pipeline.predict([UNLABELLED])[0])[0] == expected[0]


def test_a_model_follows_a_rename_made_in_format_version_1(db):
    client = create_client(project := make_project([*GOLD, UNLABELLED]))
    call_command("train", project="ward", task="concepts")
    change_schema(client, "spans", "Sign", "Symptom")
    SchemaChange.objects.all().delete()
    assert [label for label, _ in predict_raw_note(project)[0]] == ["Drug", "Symptom", "Symptom"]


def test_a_download_credits_the_built_in_vocabulary_and_does_not_contain_it(db):
    client = create_client(make_project(GOLD))
    call_command("train", project="ward", task="concepts")
    [model] = client.get(API + "models/").json()
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{API}models/{model['id']}/download/").getvalue()))
    contents = b"".join(archive.read(name) for name in archive.namelist() if not name.endswith("NOTICE.txt"))
    assert b"OMIM:" not in contents
    assert not [name for name in archive.namelist() if "signatures" in name]
    assert all(credit in archive.read("model/NOTICE.txt") for credit in (b"wordfreq", b"SUBTLEX", b"OMIM"))


def test_the_rules_follow_a_rename_committed_while_they_predict(db):
    client = create_client(project := make_project([CLINICAL]))
    call_command("predict", project="ward")
    job = predict_layer.enqueue(project, None)
    execute_job(job.pk)
    execute_job(job.parts.get().pk)
    rename = client.post(API + "schema/rename/", {"kind": "spans", "name": "problem", "to": "Disorder"}).json()
    execute_job(rename["id"])
    finish_jobs()
    assert summarize_annotations(load_stored_document(project, "raw", "predicted"))[0] == [
        ("Disorder", "absent"),
        ("treatment", None),
    ]


@pytest.mark.parametrize(
    ("schema", "expected_spans", "expected_done"),
    [
        (Schema(labels=(DocumentLabel("Gout", ("Y", "N")),)), [], ("labels",)),
        (Schema(spans=(SpanType("Gene"),)), [], ()),
        (Schema(spans=(SpanType("Treatment"),)), [("Treatment", None)], ("concepts", "links")),
    ],
)
def test_the_rules_predict_only_labels_of_the_schema(db, schema, expected_spans, expected_done):
    project = make_project([CLINICAL], schema=schema)
    assert predict_raw_note(project)[0] == expected_spans
    assert load_stored_document(project, "raw", "predicted").done == expected_done


def test_a_borrowed_model_keeps_its_labels_and_does_not_change_the_schema(db):
    make_project(GOLD, "source")
    call_command("train", project="source", task="concepts")
    project = make_project([UNLABELLED], schema=Schema(spans=(SpanType("Drug"),)))
    assert [label for label, _ in predict_raw_note(project, model_from="source")[0]] == ["Drug", "Sign", "Sign"]


def test_an_imported_layer_is_never_replaced(db):
    imported = parse_markup("She denies [headache|test]. Continue metformin.", "raw")
    client = create_client(project := make_project([*GOLD, CLINICAL], predicted=[imported]))
    for layer in ("predicted", "gold", "manager"):
        with pytest.raises(CommandError, match="--layer predicted-2"):
            call_command("predict", project="ward", layer=layer)
    client.post(API + "train/", {"task": "concepts"})
    finish_jobs()
    assert load_stored_document(project, "raw", "predicted").spans == imported.spans
    assert load_stored_document(project, "n0", "predicted-2").spans
    assert Access.for_system(project).get_layer("predicted-2").kind == "model"


def test_an_experiment_follows_a_rename_in_its_tables_its_repeat_and_its_model(db):
    client = create_client(project := make_project([*GOLD, UNLABELLED]))
    design = {"settings": {"concepts": {"features": ["words"]}}, "folds": 2}
    first_id = client.post(API + "experiments/", {"design": design}).json()["id"]
    finish_jobs()
    change_schema(client, "spans", "Sign", "Symptom")
    client.post(f"{API}experiments/{first_id}/repeat/")
    finish_jobs()
    repeated, first = client.get(API + "experiments/").json()["results"]
    assert [row[0] for row in first["tables"][1]["rows"]] == ["Drug", "Symptom", "all"]
    assert repeated["tables"][1] == first["tables"][1]
    client.post(f"{API}runs/{first['runs'][0]['id']}/promote/")
    finish_jobs()
    assert [span.label for span in load_stored_document(project, "raw", "predicted").spans] == [
        "Drug",
        "Symptom",
        "Symptom",
    ]


def test_an_experiment_keeps_its_vectors_through_a_new_upload_and_a_move(db, django_capture_on_commit_callbacks):
    client = create_client(project := make_project(GOLD))

    def upload_vectors(content):
        with django_capture_on_commit_callbacks(execute=True):
            client.post(API + "labels/vectors/?kind=words", {"file": SimpleUploadedFile("v.txt", content)}, "multipart")
            finish_jobs()

    upload_vectors(b"pain 1 2\nrash 3 4\n")
    [original] = project.directory.glob("vectors/*")
    design = {"settings": {"labels": {"method": "cnn"}}, "folds": 2}
    experiment_id = client.post(API + "experiments/", {"design": design}).json()["id"]
    upload_vectors(b"pain 5 6\nrash 7 8\n")
    stored_design = json.decode(Experiment.objects.get().design)
    assert (stored_design["settings"]["labels"]["word_vectors"], original.exists()) == (original.name, True)

    stored_design["settings"]["labels"]["word_vectors"] = f"/another/home/{original.name}"  # as in format version 1
    Experiment.objects.update(design=json.encode(stored_design).decode())
    repeated = client.post(f"{API}experiments/{experiment_id}/repeat/").json()
    finish_jobs()
    [run] = client.get(f"{API}experiments/{repeated['id']}/").json()["runs"]
    client.post(f"{API}runs/{run['id']}/promote/")
    finish_jobs()
    assert TrainedModel.objects.get().settings["word_vectors"] == str(original)

    with django_capture_on_commit_callbacks(execute=True):
        for identifier in (experiment_id, repeated["id"]):
            client.delete(f"{API}experiments/{identifier}/")
    assert [path.read_bytes() for path in project.directory.glob("vectors/*")] == [b"pain 5 6\nrash 7 8\n"]
