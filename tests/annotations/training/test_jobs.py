import pytest
from django.core.management import CommandError, call_command

from annotations.corpus.access import Access
from annotations.corpus.models import NoteLayer, NoteSet
from annotations.training import predictions
from annotations.training.jobs import predict_layer
from annotations.training.models import TrainedModel
from clinreview.jobs.execution import execute_job
from nlp_engine.document import Document
from tests.support.findings import build_missing_finding, fill_inbox
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project

DRUGS = ["zorbex", "quillamab", "dravenol", "fentrix", "morbital", "plexorin"]
GOLD = [
    parse_markup(f"Day {n}. We started [{drug}|Drug] today. No other change.", f"n{n}")
    for n, drug in enumerate(DRUGS * 2)
]
UNLABELLED = Document(name="raw", text="We started vextrazol today.")
API = "/api/projects/ward/"


def get_predicted_spans(project, name="raw"):
    note = load_stored_document(project, name, "predicted")
    return [(span.quote(note.text), span.label) for span in note.spans]


def test_a_model_predicts_in_another_project_and_marks_its_training_texts(db):
    make_project(GOLD)
    other = make_project([UNLABELLED, GOLD[0].strip_annotations()], "other")
    call_command("train", project="ward")
    call_command("predict", project="other", model_from="ward")
    assert get_predicted_spans(other) == [("vextrazol", "Drug")]
    assert dict(NoteLayer.objects.filter(layer__name="predicted").values_list("note__name", "trained_on")) == {
        "raw": [],
        "n0": ["concepts"],
    }


def test_a_model_cannot_be_borrowed_by_a_non_member(db):
    make_project(GOLD, "private")
    assert (
        create_client(make_project([UNLABELLED])).post(API + "predict/", {"model_from": "private"}).status_code == 404
    )


def test_a_locked_split_and_copies_of_its_texts_are_never_learned(db):
    project = make_project([*GOLD, parse_markup("Day 0. We started [zorbex|Drug] today. No other change.", "copy")])
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "n0"))
    call_command("train", project="ward")
    assert TrainedModel.objects.get().notes == len(GOLD) - 1


def test_predictions_stay_hidden_until_the_last_shard_is_written(db, monkeypatch):
    monkeypatch.setattr(predictions, "SHARD_NOTE_COUNT", 5)
    project = make_project([*GOLD, UNLABELLED])
    call_command("train", project="ward")
    job = predict_layer.enqueue(project, None)
    execute_job(job.pk)
    for subtask in job.parts.all():
        assert not Access.for_system(project).get_layers().filter(name="predicted").exists()
        execute_job(subtask.pk)
    assert job.parts.count() == 4  # three would do, but four divide evenly between two workers
    finish_jobs()
    call_command("predict", project="ward")
    assert NoteLayer.objects.filter(layer__name="predicted").count() == len(GOLD) + 1


def test_with_no_gold_the_rules_pre_annotate(db):
    project = make_project([Document(name="raw", text="She denies headache. Continue metformin.")])
    call_command("predict", project="ward")
    assert get_predicted_spans(project) == [("headache", "problem"), ("metformin", "treatment")]
    assert load_stored_document(project, "raw", "predicted").spans[0].assertion == "absent"


@pytest.mark.parametrize("documents", [[], [UNLABELLED], [parse_markup("   ")]])
def test_training_without_gold_fails_and_saves_no_model(db, documents):
    make_project(documents)
    with pytest.raises(CommandError, match="nothing to learn from"):
        call_command("train", project="ward")
    assert not TrainedModel.objects.exists()


def test_an_earlier_model_can_be_activated(db):
    client = create_client(make_project(GOLD))
    for method in ("crf", "rules"):
        client.post(API + "train/", {"task": "concepts", "method": method})
        finish_jobs()
    latest, earlier = client.get(API + "models/?all=true").json()
    assert (latest["active"], earlier["active"], earlier["gold"]) == (True, False, "revision 1")
    client.post(f"{API}models/{earlier['id']}/activate/")
    assert [model["method"] for model in client.get(API + "models/").json()] == ["crf"]


def test_skip_doubted_excludes_the_sentences_of_likely_findings(db):
    project = make_project(GOLD)
    fill_inbox(
        project,
        [build_missing_finding(GOLD[0], "change", "Drug", 0.9), build_missing_finding(GOLD[1], "change", "Drug", 0.2)],
    )
    call_command("train", project="ward", skip_doubted=True)
    assert TrainedModel.objects.get().summary["messages"][-1] == "Sentences left out for their doubted annotations: 1."
