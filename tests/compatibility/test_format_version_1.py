"""Data that commit 85d2dde stored opens whole. `generate_version_1.py` wrote the fixtures."""

import json
import tarfile
import zipfile
from pathlib import Path

import msgspec
import pytest

from nlp_engine.lexical import Lexicon
from nlp_engine.pipeline import Pipeline
from nlp_engine.validation.finding import Finding
from tests.support.installation import Client, Installation

FIXTURE_DIRECTORY = Path(__file__).with_name("version_1")
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text())
RESPONSES = EXPECTED["responses"]
SCORE_TOLERANCE = 0.02


def find_differences(expected, actual, path=""):
    """Yield the paths at which `actual` lacks or contradicts a value of `expected`. Additional keys are allowed."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from find_differences(value, actual.get(key), f"{path}/{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, (expected_item, actual_item) in enumerate(zip(expected, actual, strict=True)):
            yield from find_differences(expected_item, actual_item, f"{path}/{index}")
    elif actual != (pytest.approx(expected, abs=SCORE_TOLERANCE) if path.endswith("/score") else expected):
        yield f"{path}: expected {expected!r}, got {actual!r}"


def select_fields(records, *fields):
    return [{field: record[field] for field in fields if field in record} for record in records]


def reword_reasons(predictions):
    """Return the release's `predictions` with the current wording of the cue rules' reasons."""
    text = json.dumps(predictions, ensure_ascii=False).replace("No cue reaches it.", "No nearby word says otherwise.")
    return json.loads(text.replace("The cue “", "“").replace("” reaches it.", "” applies to it."))


def run_job(client, path, **body):
    response = client.post(path, json=body)
    assert response.status_code == 202, response.text
    return client.wait_for_job(response.json())


@pytest.fixture(scope="module", params=["data directory", "backup on PostgreSQL"])
def upgraded(request, tmp_path_factory):
    """A running server with the release's data, and a manager's client."""
    directory = tmp_path_factory.mktemp("version_1")
    if request.param == "data directory":
        with tarfile.open(FIXTURE_DIRECTORY / "home.tar.xz") as archive:
            archive.extractall(directory, filter="data")
        installation = Installation(directory / "home")
    else:
        database_url = request.getfixturevalue("postgres").create_database()
        installation = Installation(directory / "home", DATABASE_URL=database_url)
        installation.run("restore", FIXTURE_DIRECTORY / "backup.tar.gz")
    token = installation.run("user", "kim", "--token").split()[-1]
    with installation.run_server():
        yield installation, Client(installation.port, token, "ward")


def test_layers_export_unchanged(upgraded):
    installation, _ = upgraded
    for layer, expected in EXPECTED["layers"].items():
        assert installation.export_layer(layer=layer) == expected


def test_stored_notes_are_searchable(upgraded):
    _, client = upgraded
    notes = EXPECTED["layers"]["gold"]
    expected_names = [note["name"] for note in notes if "aspirin" in note["text"].lower()]
    assert 0 < len(expected_names) < len(notes)
    assert [note["name"] for note in client.get("notes/?q=ASPIRIN&page_size=500").json()["results"]] == expected_names


def test_stored_records_are_listed(upgraded):
    _, client = upgraded
    fields_by_path = {
        "decisions/": ("id", "verdict", "user", "at", "title", "size", "note"),
        "findings/": ("id", "key", "pattern", "note", "edits", "reason"),
        "versions/": ("name", "created", "user", "facts"),
        "models/": ("id", "task", "active", "method", "notes", "gold", "lexicon"),
        "experiments/": ("id", "gold", "notes", "finished", "runs"),
        "jobs/": ("id", "title", "kind", "status", "result", "error"),
        "sets/": ("name", "locked", "notes"),
        "lexicon/entries/": ("kind", "form", "value", "hints", "user"),
        "version-changes/?old=v1": ("name", "action", "start", "end"),
    }
    differences = []
    for path, fields in fields_by_path.items():
        expected, actual = RESPONSES[path], client.get(path).json()
        if isinstance(expected, dict):
            expected, actual = expected["results"], actual["results"]
        assert expected, path
        differences += find_differences(select_fields(expected, *fields), actual, path)
    for path in ("schema/", "labels/triggers/?topic=Asthma"):
        differences += find_differences(RESPONSES[path], client.get(path).json(), path)
    assert differences == []
    assert "nil {by way|in terms} of" in [cue["phrase"] for cue in client.get("cues/").json()["cues"]]


def test_stored_models_predict_as_they_did(upgraded):
    installation, client = upgraded
    assert run_job(client, "predict/")["status"] == "done"
    expected = select_fields(EXPECTED["layers"]["predicted"], "name", "spans", "relations", "labels", "evidence")
    assert list(find_differences(reword_reasons(expected), installation.export_layer(layer="predicted"))) == []
    assert client.post("models/1/activate/").ok
    assert run_job(client, "predict/")["status"] == "done"
    spans = [note["spans"] for note in installation.export_layer(layer="predicted")]
    assert list(find_differences(reword_reasons(EXPECTED["assertion_crf_predictions"]), spans)) == []


def test_dismissal_applies_to_a_new_run_until_it_is_undone(upgraded):
    _, client = upgraded
    [dismissal] = [entry for entry in RESPONSES["decisions/"]["results"] if entry["verdict"] == "dismissed"]

    def list_finding_kinds():
        findings = client.get("findings/", params={"note": dismissal["note_id"]}).json()["results"]
        return [finding["kind"] for finding in findings if finding["label"] == "test"]

    assert run_job(client, "validate/")["status"] == "done"
    assert "missing" not in list_finding_kinds()
    assert client.post(f"decisions/{dismissal['id']}/undo/").ok
    assert "missing" in list_finding_kinds()


def test_experiment_repeats_with_its_word_vectors(upgraded):
    _, client = upgraded
    response = client.post("experiments/1/repeat/")
    assert response.ok, response.text
    job = client.wait_for_job(response.json()["job"])
    assert (job["status"], job["error"]) == ("done", "")


def test_failed_job_is_retried_by_its_stored_name(upgraded):
    _, client = upgraded
    [failed] = [job for job in RESPONSES["jobs/"]["results"] if job["status"] == "failed"]
    assert run_job(client, "versions/", name="v9")["status"] == "done"
    assert client.post(f"/jobs/{failed['id']}/retry/").ok
    assert client.wait_for_job(failed)["status"] == "done"


def test_accepted_fix_is_undone_and_version_is_restored(upgraded):
    installation, client = upgraded
    [accepted] = [entry for entry in RESPONSES["decisions/"]["results"] if entry["verdict"] == "accepted"]
    assert client.post(f"decisions/{accepted['id']}/undo/").ok
    [note] = [note for note in installation.export_layer() if note["name"] == accepted["note"]]
    assert note["spans"][-1]["label"] == "treatment"
    assert run_job(client, "versions/v2/restore/")["status"] == "done"
    assert installation.export_layer() == EXPECTED["layers"]["gold"]


def test_downloaded_model_predicts_as_it_did(tmp_path):
    with zipfile.ZipFile(FIXTURE_DIRECTORY / "model.zip") as archive:
        archive.extractall(tmp_path)
    pipeline = Pipeline.load(tmp_path / "model", lexicon=Lexicon.open(tmp_path / "model/lexicon"))
    expected = EXPECTED["downloaded_model_predictions"]
    actual = json.loads(msgspec.json.encode(pipeline.predict([note["text"] for note in expected])))
    expected_spans = [{"spans": select_fields(note["spans"], "start", "end", "label", "score")} for note in expected]
    assert list(find_differences(expected_spans, actual)) == []


def test_finding_keys_are_stable():
    records = json.loads((FIXTURE_DIRECTORY / "finding_keys.json").read_text())
    assert [msgspec.convert(record["finding"], Finding).key for record in records] == [r["key"] for r in records]
