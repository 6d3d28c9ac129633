import io
import json
import logging
import zipfile

import msgspec
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.corpus.models import GOLD as GOLD_LAYER
from annotations.corpus.models import Layer, NoteSet
from annotations.corpus.store import increment_revision
from annotations.inference.pipeline_cache import acquire_bundle
from lexicon.models import Terminology
from nlp_engine.bundle import load_bundle
from nlp_engine.formats.native import encode_line
from nlp_engine.schema_templates import get_template
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/"
TEXT = "Lasix 40 mg daily for chest pain. Stopped vextrol 5 mg. He quit smoking in 2010."
GOLD = [
    parse_markup(
        f"{verb} [{drug}|drug] [{size} mg|dose] for pain.", f"{verb} {drug}", relations=[("T1", "has_dose", "T2")]
    )
    for size, drug in enumerate(("aspirin", "vextrol", "warfarin", "zorbatin"), 1)
    for verb in ("Takes", "Started", "Given")
]


def create_study(template="medications", gold=()):
    project = make_project([*gold, parse_markup(TEXT, "raw", done=())], schema=get_template(template).schema)
    return project, create_client(project)


def annotate_text(client, text=TEXT):
    [result] = client.post(f"{API}annotate/", {"texts": [text]}).json()["results"]
    return result


def list_span_texts(result, label):
    return [result["text"][span["start"] : span["end"]] for span in result["spans"] if span["label"] == label]


def convert_to_record(document):
    return json.loads(msgspec.json.encode(encode_line(document))) | {"name": "1"}


def run_download(client, path, directory):
    zipfile.ZipFile(io.BytesIO(client.get(API + path).getvalue())).extractall(directory)
    return convert_to_record(load_bundle(directory / "model").predict([TEXT])[0])


@pytest.mark.parametrize("template", ["medications", "smoking"])
def test_untrained_annotation_and_download_equal_a_prediction(template, tmp_path):
    project, client = create_study(template)
    call_command("predict", project="ward")
    result = annotate_text(client)
    assert result == convert_to_record(load_stored_document(project, "raw", "predicted"))
    assert result == run_download(client, "pipeline/", tmp_path)
    assert result.get("labels") == {"Smoking": "former"} or list_span_texts(result, "dose")[0] == "40 mg"


def test_trained_models_reach_the_endpoint_and_every_download(tmp_path):
    project, client = create_study(gold=GOLD)
    assert "vextrol" not in list_span_texts(annotate_text(client, "Given vextrol for pain."), "drug")
    call_command("train", project="ward")
    assert list_span_texts(annotate_text(client, "Given vextrol 2 mg for pain."), "drug") == ["vextrol"]
    entry = {"kind": "misspelling", "form": "vextrol", "value": "warfarin"}
    assert client.post(f"{API}lexicon/entries/", {"add": [entry]}).status_code == 200
    call_command("predict", project="ward")
    expected = convert_to_record(load_stored_document(project, "raw", "predicted"))
    [model_id] = (model["id"] for model in client.get(f"{API}models/").json() if model["task"] == "relations")
    assert annotate_text(client) == run_download(client, "pipeline/", tmp_path / "whole") == expected
    assert run_download(client, f"models/{model_id}/download/", tmp_path / "relations") == expected


def test_a_lexicon_edit_reaches_the_next_annotation_and_a_gold_edit_keeps_the_pipeline():
    project, client = create_study()
    assert list_span_texts(annotate_text(client, "Stopped warfrn."), "drug") == []
    entry = {"kind": "misspelling", "form": "warfrn", "value": "warfarin"}
    assert client.post(f"{API}lexicon/entries/", {"add": [entry]}).status_code == 200
    assert list_span_texts(annotate_text(client, "Stopped warfrn."), "drug") == ["warfrn"]
    project.refresh_from_db()
    with acquire_bundle(project) as first_bundle:
        increment_revision(Layer.objects.get(project=project, name=GOLD_LAYER))
    with acquire_bundle(project) as second_bundle:
        assert second_bundle is first_bundle


def test_annotation_writes_nothing_and_follows_a_rename(caplog):
    _, client = create_study()
    annotate_text(client)
    with caplog.at_level(logging.DEBUG), CaptureQueriesContext(connection) as queries:
        results = client.post(f"{API}annotate/", {"texts": ["", TEXT]}).json()["results"]
    assert [(result["text"], bool(result["spans"])) for result in results] == [("", False), (TEXT, True)]
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    assert "Lasix" not in caplog.text
    client.post(f"{API}schema/rename/", {"kind": "spans", "name": "drug", "to": "Agent"})
    finish_jobs()
    assert list_span_texts(annotate_text(client), "Agent")[0] == "Lasix"


@pytest.mark.parametrize("body", [{}, {"texts": "a"}, {"texts": ["a"] * 101}, {"texts": ["a" * 100_001] * 2}])
def test_a_malformed_or_oversized_request_is_refused(body):
    assert create_study()[1].post(f"{API}annotate/", body).status_code == 400


def test_a_download_omits_a_licensed_terminology_and_its_codes(tmp_path):
    _, client = create_study()
    rows = b"LOINC_NUM,COMPONENT,LONG_COMMON_NAME,STATUS\n1234-5,Lasix,Lasix secretname,ACTIVE\n"
    client.post(f"{API}lexicon/import/", {"file": SimpleUploadedFile("Loinc.csv", rows)}, format="multipart")
    finish_jobs()
    assert Terminology.objects.get().title == "LOINC"
    rule = {"name": "drug", "recognizers": {"builtins": ["drug"], "terminologies": ["LOINC"]}}
    assert client.put(f"{API}recognizers/", rule | {"previous": {"builtins": ["drug"]}}).status_code == 200
    call_command("predict", project="ward")
    decision = {"layer": "predicted", "label": "drug", "phrase": "lasix", "code": "1234-5"}
    assert client.post(f"{API}coding/decisions/", decision).status_code == 200
    assert annotate_text(client)["spans"][0]["links"][0]["id"] == "1234-5"

    result = run_download(client, "pipeline/", tmp_path)
    contents = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert (list_span_texts(result, "drug")[0], result["spans"][0].get("links")) == ("Lasix", None)
    assert (b"secretname" in contents, b"1234-5" in contents) == (False, False)
    assert "not included: LOINC" in (tmp_path / "model/README.txt").read_text()


@pytest.mark.parametrize("is_trained", [False, True])
def test_the_next_note_is_unfamiliar_unfinished_and_not_locked(is_trained):
    texts = {
        "familiar": "Takes aspirin 1 mg for pain.",
        "new": "Resume quillazam nightly, taper brontex.",
        "locked": "Xa yb zc.",
    }
    notes = [parse_markup(text, name, done=()) for name, text in texts.items()]
    project = make_project([*GOLD, *notes], schema=get_template("medications").schema)
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "locked"))
    client = create_client(project)
    if is_trained:
        call_command("train", project="ward", task="concepts", method="crf")
    choice = client.get(f"{API}next-note/").json()
    assert (choice["name"], choice["remaining"], "uncertain" in choice["reason"]) == ("new", 2, is_trained)
    assert client.get(f"{API}next-note/", {"after": choice["note"]}).json()["name"] == "familiar"


def test_there_is_no_next_note_once_all_are_done():
    assert create_client(make_project(GOLD)).get(f"{API}next-note/").json()["note"] is None
