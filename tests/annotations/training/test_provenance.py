"""The hold-out rule and a model's provenance, across training, prediction, evaluation and experiments."""

import random

import pytest
from django.core.management import call_command

from annotations.corpus.access import Access
from annotations.corpus.models import Layer, NoteLayer, NoteSet, Seeding
from annotations.corpus.store import add_notes, compute_text_digest, write_rows
from annotations.corpus.training_data import get_trainable_notes
from annotations.training.models import TrainedModel
from annotations.training.provenance import SIGNATURES_FILE_NAME, find_models_that_read
from annotations.training.receivers import upgrade_prediction_layers
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, make_project

API = "/api/projects/ward/"
DRUGS = ["zorbex", "quillamab", "dravenol", "fentrix", "morbital", "plexorin"]
SETTINGS = {"concepts": {"features": ["words", "affixes"], "window": 3}}


def build_note(patient, day, *, named=True, copied=True):
    generator = random.Random(patient if copied else f"{patient} {day}")
    history = " ".join(f"w{generator.randrange(500)}" for _ in range(30))
    source = f"Day {day}. {history}. Gave [{DRUGS[patient]}|Drug] for [pain|problem|present]."
    return parse_markup(source, f"p{patient}-{day}", meta={"patient_id": patient} if named else {})


def build_notes(**options):
    return [build_note(patient, day, **options) for patient in range(6) for day in range(3)]


def lock_notes(project, *names):
    note_set = NoteSet.objects.create(project=project, name="test", locked=True)
    note_set.notes.add(*(get_note_id(project, name) for name in names))


def run_job(client, path, **body):
    response = client.post(API + path, body)
    assert response.status_code in (200, 202), response.json()
    finish_jobs()
    return response.json()


def run_experiment(client, **options):
    experiment = run_job(client, "experiments/", design={"settings": SETTINGS, "folds": 2, "seed": 7}, **options)
    return client.get(f"{API}experiments/{experiment['id']}/").json()


def get_evaluation(client):
    return client.get(API + "evaluation/").json()


@pytest.mark.parametrize("options", [{"named": False}, {"copied": False}])
def test_a_lock_holds_out_the_patient_and_near_copies(db, options):
    project = make_project(build_notes(**options))
    lock_notes(project, "p0-0")
    assert get_trainable_notes(project).count() == 15
    add_notes(project, [build_note(0, 3, **options).strip_annotations()])
    run_job(client := create_client(project), "train/", task="concepts")
    expected = {compute_text_digest(note.text) for note in build_notes(**options)[3:]}
    assert TrainedModel.objects.get().all_digests == expected
    assert get_evaluation(client)["notes"]["concepts"] == {"scored": 3, "left_out": 15, "missing": 0}


@pytest.mark.parametrize("options", [{"named": False}, {"copied": False}])
def test_a_later_note_of_a_training_patient_is_not_scored_even_if_the_earlier_ones_are_gone(db, options):
    project = make_project(build_notes(**options)[3:])
    call_command("train", project="ward", task="concepts")
    Access.for_system(project).get_notes().delete()
    later = [build_note(patient, 9, **options) for patient in (0, 1, 2)]
    write_rows(Access.for_system(project).get_layer("gold"), dict(zip(add_notes(project, later), later, strict=True)))
    call_command("predict", project="ward")
    assert get_evaluation(create_client(project))["notes"]["concepts"] == {"scored": 1, "left_out": 2, "missing": 0}


def test_a_text_that_a_held_out_patient_shares_with_another_is_held_out_for_both(db):
    duplicates = [
        parse_markup("See the scanned letter.", f"letter{index}", meta={"patient_id": index}) for index in (0, 1)
    ]
    lock_notes(project := make_project([*build_notes(), *duplicates]), "p0-0")
    assert get_trainable_notes(project).count() == 15
    call_command("train", project="ward", task="concepts")
    assert TrainedModel.objects.get().notes == 15


def test_a_layer_of_format_version_1_gets_the_same_rule(db):
    notes = build_notes()
    project = make_project([note.strip_annotations() if note.name == "p1-2" else note for note in notes[3:]])
    run_job(client := create_client(project), "train/", task="concepts")
    write_rows(Access.for_system(project).get_layer("gold"), {get_note_id(project, "p1-2"): notes[5]})
    (TrainedModel.objects.get().directory / SIGNATURES_FILE_NAME).unlink()
    layer = Layer.objects.get(name="predicted")
    del layer.source["marks_related_notes"]
    layer.save()
    NoteLayer.objects.filter(layer=layer, note__name="p1-2").update(trained_on=[])
    assert "upgrade did not finish" in get_evaluation(client)["detail"]
    upgrade_prediction_layers(plan=[])
    assert get_evaluation(client)["notes"]["concepts"] == {"scored": 0, "left_out": 15, "missing": 0}


def test_a_set_drawn_by_patient_has_whole_patients(db):
    client = create_client(project := make_project(build_notes()))
    assert client.post(API + "sets/", {"name": "two", "size": 2, "by": "patient"}).json()["notes"] == 6
    assert len({note.meta["patient_id"] for note in NoteSet.objects.get(project=project).notes.all()}) == 2
    assert "Only 6 patients" in client.post(API + "sets/", {"name": "x", "size": 7, "by": "patient"}).json()["detail"]


def test_a_promoted_run_is_the_model_that_its_table_scored_and_train_keeps_its_settings(db):
    project = make_project(build_notes())
    NoteSet.objects.create(project=project, name="open").notes.add(get_note_id(project, "p0-0"))
    experiment = run_experiment(client := create_client(project), test_set="open")
    [run] = experiment["runs"]
    run_job(client, f"runs/{run['id']}/promote/")
    model = TrainedModel.objects.get()
    assert (model.notes, model.summary["weights"]) == (15, run["costs"]["weights"])
    assert client.get(API + "evaluation/?note_set=open").json()["scores"]["concepts"]["f1"] == run["test_f1"]

    def get_model_summary():
        [entry] = client.get(API + "models/").json()
        return entry["origin"], entry["promoted_run"], entry["settings"]["features"], entry["settings"]["seed"]

    expected = {"experiment": experiment["id"], "run": "model"}, ["words", "affixes"], 7
    assert get_model_summary() == ("experiment", *expected)
    for _ in range(2):
        run_job(client, "train/", task="concepts", predict=False)
        assert get_model_summary() == ("training", *expected)
    run_job(client, "train/", task="concepts", predict=False, reset_settings=True)
    assert get_model_summary()[1::2] == (None, 0)


def test_a_run_that_learned_notes_locked_since_must_be_run_again_before_use(db):
    client = create_client(project := make_project(build_notes()))
    experiment = run_experiment(client)
    lock_notes(project, "p0-0")
    assert "Run again" in client.post(f"{API}runs/{experiment['runs'][0]['id']}/promote/").json()["detail"]
    repeated = run_job(client, f"experiments/{experiment['id']}/repeat/")
    [run] = client.get(f"{API}experiments/{repeated['id']}/").json()["runs"]
    run_job(client, f"runs/{run['id']}/promote/")
    assert run["trained_on"] == TrainedModel.objects.get().notes == 15


def test_an_experiment_starts_again_if_a_split_is_locked_while_it_runs(db):
    client = create_client(project := make_project(build_notes()))
    experiment = client.post(API + "experiments/", {"design": {"settings": SETTINGS, "folds": 2}}).json()
    execute_job(experiment["job"]["id"])
    execute_job(Job.objects.filter(parent=experiment["job"]["id"]).earliest("pk").pk)
    lock_notes(project, "p0-0")
    finish_jobs()
    assert [run["trained_on"] for run in client.get(f"{API}experiments/{experiment['id']}/").json()["runs"]] == [15]


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_a_training_shows_no_model_until_it_ends_and_none_that_read_a_split_locked_meanwhile(db, is_cancelled):
    client = create_client(project := make_project(build_notes()))
    job_id = client.post(API + "train/", {}).json()["id"]
    execute_job(job_id)
    execute_job(Job.objects.filter(parent=job_id).earliest("pk").pk)
    if is_cancelled:
        assert client.post(f"/api/jobs/{job_id}/cancel/").json()["status"] == "cancelled"
    assert client.get(API + "models/?all=true").json() == []
    lock_notes(project, "p0-0")
    if is_cancelled:
        client.post(f"/api/jobs/{job_id}/retry/")
    finish_jobs()
    models = client.get(API + "models/?all=true").json()
    assert [(model["task"], model["notes"]) for model in models] == [("assertions", 0), ("concepts", 15)]
    assert TrainedModel.all_objects.count() == 2


def test_scores_name_their_model_and_are_current_after_training_and_activation(db):
    client = create_client(make_project(build_notes()))

    def get_scored_model():
        evaluation = get_evaluation(client)
        return evaluation["models"]["concepts"]["id"], evaluation["is_outdated"]

    run_job(client, "train/", task="concepts")
    first_id = TrainedModel.objects.get().pk
    assert get_scored_model() == (first_id, False)
    call_command("train", project="ward", task="concepts", method="rules")
    assert get_scored_model() == (first_id, True)
    call_command("predict", project="ward")
    assert get_scored_model() == (TrainedModel.objects.get(active=True).pk, False)
    run_job(client, f"models/{first_id}/activate/")
    assert get_scored_model() == (first_id, False)


def test_gold_taken_from_one_model_layer_is_assisted_for_another(db):
    project = make_project([parse_markup("Has [fever].", "assisted"), parse_markup("Has a [cough].", "other")])
    for layer in ("predicted", "second"):
        call_command("predict", project="ward", layer=layer)
    Seeding.objects.create(note_id=get_note_id(project, "assisted"), layer="predicted")
    evaluation = create_client(project).get(API + "evaluation/?layer=second").json()
    assert evaluation["unassisted"]["notes"]["concepts"]["scored"] == 1
    Seeding.objects.update(is_undone=True)
    assert get_evaluation(create_client(project))["unassisted"] is None


def test_a_model_is_named_for_the_unannotated_notes_that_it_read(db):
    project = make_project([*build_notes(), Document(name="raw", text="Mrs Quennell is comfortable.")])
    call_command("train", project="ward")
    add_notes(project, [Document(name="later", text="Mr Ostrander is comfortable.")])

    def find_tasks(name):
        return [
            model.task
            for model in find_models_that_read(project, Access.for_system(project).get_notes().filter(name=name))
        ]

    assert (find_tasks("raw"), find_tasks("later")) == (["concepts"], [])
    TrainedModel.objects.update(unlabelled_digests=None)  # as in format version 1
    assert find_tasks("raw") == ["concepts"]
