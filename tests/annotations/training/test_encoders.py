"""Tests fine-tuning through the API and the commands: the allow-list, the queue, and what is done with the model."""

import io
import json
import zipfile

import pytest
from django.core.management import call_command

from annotations.corpus.access import Access
from annotations.corpus.encoder_cost import describe_expected_time
from annotations.team.note_sets import set_note_set_lock
from annotations.training.model_store import get_active_models
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job, Queue
from clinreview.jobs.runners import renew_lease
from nlp_engine.encoder import DEFAULT_ENCODER, sources
from tests.support.encoders import write_tiny_encoder
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, load_stored_document, make_project

DRUGS = ["zorbexol", "quillamol", "dravenol", "fentrixol", "morbitol", "plexorol"]
NOTES = [parse_markup(f"Day {day}. Gave [{drug}|Drug] at noon.", f"n{day}") for day, drug in enumerate(DRUGS * 2)]
URL = "/api/projects/ward/"
FINE_TUNING = {"task": "concepts", "method": "transformer", "epochs": 1}


@pytest.fixture
def encoder(settings, tmp_path):
    settings.ENCODERS = [write_tiny_encoder(tmp_path / "tiny", [note.text for note in NOTES])]
    return settings.ENCODERS[0]


@pytest.fixture
def project(db):
    return make_project(NOTES)


@pytest.fixture
def client(project):
    return create_client(project)


def finish_jobs_and_list_encoder_steps():
    """Run all queued jobs, and return the distinct functions that ran on the encoder queue."""
    functions = set()
    while job := Job.objects.filter(status="queued").order_by("pk").first():
        if job.queue == Queue.ENCODER:
            functions.add(job.function)
        execute_job(job.pk)
    return functions


def build_experiment(**choices):
    return {"design": {"settings": {"concepts": {"method": "transformer", "epochs": 1, **choices}}, "folds": 2}}


def test_no_request_can_name_an_encoder_that_is_not_listed(client, encoder, tmp_path):
    for name in (DEFAULT_ENCODER, str(tmp_path), f"{encoder}/..", f"{encoder}/"):
        responses = [
            client.post(f"{URL}train/", FINE_TUNING | {"encoder": name}),
            client.post(f"{URL}predict/", FINE_TUNING | {"encoder": name, "folds": 2}),
            client.get(f"{URL}train/estimate/", {"encoder": name}),
            client.post(f"{URL}experiments/", build_experiment(encoder=name)),
            client.post(f"{URL}experiments/estimate/", build_experiment(encoder=name)),
        ]
        assert all("is not in CLINREVIEW_ENCODERS" in response.json()["detail"] for response in responses)
    assert client.post(f"{URL}train/", {"encoder": encoder}).status_code == 400
    assert not Job.objects.exists()
    design = client.post(f"{URL}experiments/", build_experiment()).json()["design"]
    assert design["settings"]["concepts"]["encoder"] == encoder


def test_by_default_no_encoder_is_allowed(client, settings):
    settings.ENCODERS = []
    for path, body in (("train/", FINE_TUNING), ("experiments/", build_experiment())):
        assert "No encoder is allowed" in client.post(URL + path, body).json()["detail"]


def test_without_the_extra_a_request_is_refused_unless_a_worker_has_it(client, encoder, monkeypatch):
    monkeypatch.setattr(sources, "find_spec", lambda name: None)
    assert "pip install 'clinreview[transformer]'" in client.post(f"{URL}train/", FINE_TUNING).json()["detail"]
    assert not Job.objects.exists()
    renew_lease([Queue.ENCODER])
    assert client.post(f"{URL}train/", FINE_TUNING).status_code == 202


def test_an_encoder_is_trained_on_its_queue_kept_by_plain_training_and_exported_with_new_names(
    client, project, encoder
):
    client.post(f"{URL}train/", FINE_TUNING | {"encoder_weight": 0.25})
    assert finish_jobs_and_list_encoder_steps() == {"training.train_task", "training.predict_shard"}
    [model] = client.get(f"{URL}models/").json()
    assert (model["method"], model["encoder"]["name"], model["encoder"]["weight"]) == ("transformer", encoder, 0.25)

    client.post(f"{URL}schema/rename/", {"kind": "spans", "name": "Drug", "to": "Remedy"})
    finish_jobs()
    job = client.post(f"{URL}train/", {}).json()
    assert finish_jobs_and_list_encoder_steps() == {"training.predict_shard"}
    assert client.get(f"/api/jobs/{job['id']}/").json()["result"]["concepts"]["kept"]
    assert get_active_models(project).get().pk == model["id"]
    assert {span.label for span in load_stored_document(project, "n0", "predicted").spans} == {"Remedy"}

    response = client.get(f"{URL}models/{model['id']}/download/", {"format": "huggingface"})
    with zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))) as archive:
        assert {"encoder/model.safetensors", "encoder/tokenizer.json"} <= set(archive.namelist())
        assert set(json.loads(archive.read("encoder/config.json"))["label2id"]) == {"O", "B-Remedy", "I-Remedy"}

    client.post(f"{URL}train/", {"task": "concepts"})
    assert finish_jobs_and_list_encoder_steps() == set()
    [standard_model] = client.get(f"{URL}models/").json()
    assert standard_model["method"] == "crf"
    assert client.get(f"{URL}models/{standard_model['id']}/download/", {"format": "huggingface"}).status_code == 400


def test_an_experiment_compares_it_with_the_crf_and_its_promotion_starts_no_later_fine_tuning(
    client, project, encoder, settings
):
    body = build_experiment()
    body["design"]["kind"] = "methods"
    training_seconds = client.get(f"{URL}train/estimate/", {"task": "concepts", "epochs": 1, "predict": False}).json()[
        "cpu_seconds"
    ]
    experiment_seconds = client.post(f"{URL}experiments/estimate/", body).json()["cpu_seconds"]
    assert experiment_seconds == pytest.approx(6 * training_seconds, rel=0.01)  # two runs of three trials
    experiment = client.post(f"{URL}experiments/", body).json()
    assert finish_jobs_and_list_encoder_steps() == {"experiments.trial"}
    runs = {run["candidate"]["name"]: run for run in client.get(f"{URL}experiments/{experiment['id']}/").json()["runs"]}
    assert list(runs) == ["crf", "rules", "transformer, alone", "transformer, averaged"]
    assert runs["transformer, averaged"]["costs"]["megabytes"] > runs["crf"]["costs"]["megabytes"] > 0

    promotion_url = f"{URL}runs/{runs['transformer, averaged']['id']}/promote/"
    client.post(promotion_url)
    assert finish_jobs_and_list_encoder_steps() == {"experiments.train_run_task", "training.predict_shard"}
    client.post(f"{URL}train/", {"task": "concepts"})
    assert finish_jobs_and_list_encoder_steps() == set()
    assert get_active_models(project).get().summary["method"] == "crf"

    settings.ENCODERS = ["another/encoder"]
    for url in (promotion_url, f"{URL}experiments/{experiment['id']}/repeat/"):
        assert client.post(url).status_code == 400


def test_out_of_fold_prediction_moves_to_the_encoder_queue(client, encoder):
    job = client.post(f"{URL}predict/", FINE_TUNING | {"folds": 2}).json()
    assert finish_jobs_and_list_encoder_steps() == {"training.predict"}
    assert client.get(f"/api/jobs/{job['id']}/").json()["result"]["models"] == {"concepts": "transformer"}


def test_the_command_takes_any_directory_and_shows_the_expected_time_first(
    project, encoder, settings, monkeypatch, tmp_path, capsys
):
    settings.ENCODERS = []
    monkeypatch.chdir(tmp_path)
    call_command("train", "--project", "ward", "--method", "transformer", "--encoder", "tiny", "--epochs", "1")
    assert capsys.readouterr().err.startswith("Expected time: about 1 minute on one CPU core.")
    assert get_active_models(project).get().settings["encoder"] == encoder


def test_the_estimate_counts_locked_notes_only_for_prediction(client, project, settings):
    def get_seconds(predict):
        return client.get(f"{URL}train/estimate/", {"task": "concepts", "predict": predict}).json()["cpu_seconds"]

    settings.ENCODERS = ["not-downloaded/base-size"]
    training_seconds, total_seconds = get_seconds(False), get_seconds(True)
    client.post(f"{URL}sets/", {"name": "test", "size": 3})
    set_note_set_lock(Access.for_system(project), "test", locked=True)
    assert get_seconds(False) < training_seconds < total_seconds
    assert get_seconds(True) - get_seconds(False) == pytest.approx(total_seconds - training_seconds, rel=0.05)


@pytest.mark.parametrize(("seconds", "expected"), [(5, "1 minute "), (1500, "25 minutes "), (9000, "2.5 hours ")])
def test_the_expected_time_is_rounded(seconds, expected):
    assert expected in describe_expected_time(seconds)
