"""Out-of-fold layers, and methods that one row of the method table adds."""

import pytest
from django.core.management import CommandError, call_command

from annotations.corpus.access import Access
from annotations.corpus.models import NoteSet
from annotations.review.studies import build_project_study
from annotations.training.models import TrainedModel
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project
from tests.support.toy_models import add_toy_methods

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/"
DRUGS = ["zorbex", "quillamab", "dravenol", "fentrix", "morbital", "plexorin"]
GOLD = [parse_markup(f"Gave [{drug}|treatment] for [gout|problem|present].", drug) for drug in DRUGS]
UNLABELLED = Document(name="raw", text="Gave zorbex and insulin.")


@pytest.fixture
def project(monkeypatch):
    add_toy_methods(monkeypatch)
    return make_project([*GOLD, UNLABELLED])


def get_span_texts(project, name, layer):
    note = load_stored_document(project, name, layer)
    return [span.quote(note.text) for span in note.spans]


def test_an_added_estimator_is_trained_stored_scored_and_compared(project):
    client = create_client(project)
    client.post(API + "train/", {"task": "concepts", "method": "memory"})
    finish_jobs()
    [model] = client.get(API + "models/").json()
    assert (model["method"], model["notes"], model["settings"]) == ("memory", 6, {"method": "memory", "seed": 0})
    assert get_span_texts(project, "raw", "predicted") == ["zorbex"]
    assert client.get(API + "evaluation/").json()["notes"]["concepts"]["left_out"] == 6

    design = {"settings": {"concepts": {"features": ["words"]}}, "folds": 2, "kind": "methods"}
    experiment_id = client.post(API + "experiments/", {"design": design}).json()["id"]
    finish_jobs()
    runs = {run["candidate"]["name"]: run for run in client.get(f"{API}experiments/{experiment_id}/").json()["runs"]}
    assert list(runs) == ["crf", "rules", "memory"]
    assert (runs["memory"]["f1"], runs["memory"]["costs"]["bits"]) == (pytest.approx(2 / 3), None)
    client.post(f"{API}runs/{runs['memory']['id']}/promote/")
    finish_jobs()
    call_command("train", project="ward", task="concepts")
    assert TrainedModel.objects.get(active=True).summary["method"] == "memory"


def test_an_added_annotator_predicts_in_place_of_the_stored_model_and_cannot_be_trained(project):
    call_command("train", project="ward", task="concepts", method="memory")
    call_command("predict", project="ward", method="word-list", layer="words")
    assert get_span_texts(project, "raw", "words") == ["insulin"]
    evaluation = create_client(project).get(API + "evaluation/?layer=words").json()
    assert (evaluation["models"]["concepts"]["method"], evaluation["notes"]["concepts"]["scored"]) == ("word-list", 6)
    with pytest.raises(CommandError, match="cannot be trained"):
        call_command("train", project="ward", task="concepts", method="word-list")


def test_an_out_of_fold_layer_is_scored_is_evidence_and_omits_locked_notes(project):
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "plexorin"))
    client = create_client(project)
    assert client.post(API + "predict/", {"folds": 3, "task": "concepts", "method": "memory"}).status_code == 202
    finish_jobs()
    assert not TrainedModel.all_objects.exists()
    call_command("train", project="ward", task="concepts", method="memory", predict=True)
    assert [get_span_texts(project, name, "out-of-fold") for name in DRUGS] == [["gout"]] * 5 + [[]]
    evaluation = client.get(API + "evaluation/?layer=out-of-fold").json()
    assert evaluation["notes"]["concepts"] == {"scored": 5, "left_out": 0, "missing": 1}
    assert (evaluation["folds"], evaluation["is_outdated"]) == (3, False)
    assert list(build_project_study(Access.for_system(project)).layers) == ["out-of-fold"]


def test_out_of_fold_assertions_are_given_the_gold_spans(project):
    call_command("predict", project="ward", task="assertions", folds=2)
    evaluation = create_client(project).get(API + "evaluation/?layer=out-of-fold").json()
    assert (evaluation["given"], evaluation["scores"]["assertions"]["tp"]) == (["concepts"], 6)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"folds": 1}, "from 2 to 50"),
        ({"folds": 2, "model_from": "ward"}, "cannot be used with"),
        ({"method": "crf"}, "must be trained"),
        ({"method": "magic"}, "no method named 'magic'"),
        ({"task": "concepts"}, "only with"),
        ({"given": ["labels"]}, "only concepts, assertions"),
    ],
)
def test_an_invalid_prediction_request_is_rejected(project, body, message):
    response = create_client(project).post(API + "predict/", body)
    assert (response.status_code, message in response.json()["detail"]) == (400, True)
