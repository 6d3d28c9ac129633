import io
import json
import subprocess
import sys
import textwrap
import zipfile

import pytest
from django.core.management import call_command

from annotations.corpus.models import GoldVersion
from annotations.experiments.models import Experiment
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, make_project
from tests.support.shared import ROOT

API = "/api/projects/ward/"
DRUGS = ["zorbex", "quillamab", "dravenol", "fentrix", "morbital", "plexorin"]
NOTES = [
    parse_markup(
        f"Day {n}. Gave [{drug}|treatment] for [her pain|problem|present].", f"n{n}", relations=[("T1", "TrAP", "T2")]
    )
    for n, drug in enumerate(DRUGS * 2)
]
CONCEPTS = {"concepts": {"features": ["words", "affixes"]}}


def start_experiment(client, test_set="", **design):
    response = client.post(
        API + "experiments/", {"design": {"settings": CONCEPTS, "folds": 3} | design, "test_set": test_set}
    )
    assert response.status_code == 202, response.json()
    return response.json()


def finish_experiment(client, experiment):
    finish_jobs()
    return client.get(f"{API}experiments/{experiment['id']}/").json()


def remove_first_spans(client, project, count):
    for note in NOTES[:count]:
        path = f"{API}notes/{get_note_id(project, note.name)}/layers/gold/edits/"
        client.post(path, {"version": None, "edits": [{"op": "remove_span", "id": "T1"}]})


def test_the_command_gives_scores_by_task_and_the_features_kept(db, capsys):
    make_project(NOTES)
    call_command(
        "experiment", "--select", "--json", project="ward", task="concepts", folds=3, features=["words", "numbers"]
    )
    output = json.loads(capsys.readouterr().out)
    assert (output["concepts"]["f1"], output["features"]) == (1, ["words"])


def test_test_notes_and_their_copies_are_not_learned_and_the_tasks_are_pooled(db, capsys):
    make_project(NOTES)
    make_project(NOTES[:3], "held")
    call_command("experiment", "--json", project="ward", task="all", folds=2, test_project="held")
    output = json.loads(capsys.readouterr().out)
    assert (output["notes"]["training"], output["test"]["overall"]["support"], output["overall"]["support"]) == (
        9,
        12,
        36,
    )


def test_a_repeat_gives_the_same_scores_after_the_gold_changes(db):
    project = make_project(NOTES)
    client = create_client(project)
    remove_first_spans(client, project, 3)
    first = finish_experiment(client, start_experiment(client, kind="curve"))
    remove_first_spans(client, project, 9)
    repeated = finish_experiment(client, client.post(f"{API}experiments/{first['id']}/repeat/").json())
    scores = [[(run["f1"], run["costs"]["bits"]) for run in entry["runs"]] for entry in (first, repeated)]
    assert (scores[0], first["gold"]) == (scores[1], repeated["gold"])
    assert len(set(scores[0])) > 1
    for experiment in (first, repeated):
        assert GoldVersion.objects.count() == 1
        client.delete(f"{API}experiments/{experiment['id']}/")
    assert not GoldVersion.objects.exists()


def test_curation_is_measured_on_the_same_notes_with_a_paired_interval(db):
    project = make_project(NOTES)
    client = create_client(project)
    remove_first_spans(client, project, 10)
    client.post(API + "versions/", {"name": "rough"})
    finish_jobs()
    for note in NOTES[:10]:
        [change] = client.get(f"{API}notes/{get_note_id(project, note.name)}/history/").json()["results"]
        client.post(f"{API}batches/{change['batch']}/undo/")
    before, after = finish_experiment(client, start_experiment(client, kind="curation", earlier_gold="rough"))["runs"]
    difference = client.get(f"{API}bootstrap/?first=run:{before['id']}&second=run:{after['id']}&task=concepts").json()
    assert (difference["notes"], difference["difference"]) == (12, pytest.approx(after["f1"] - before["f1"]))
    assert difference["low"] > 0


def test_a_cancelled_experiment_resumes_with_the_remaining_trials(db):
    client = create_client(make_project(NOTES))
    experiment = start_experiment(client, kind="seeds", repeats=2)
    job = experiment["job"]["id"]
    execute_job(job)
    execute_job(Job.objects.filter(parent=job).earliest("pk").pk)
    assert client.post(f"/api/jobs/{job}/cancel/").json()["status"] == "cancelled"
    client.post(f"/api/jobs/{job}/retry/")
    assert Job.objects.filter(parent=job, status="queued").count() == 4 * 4 - 1
    assert finish_experiment(client, experiment)["tables"][1]["title"] == "Paired t-test over 2 seeds"


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"settings": {"labels": {"word_vectors": "vectors.txt"}}}, "those of the project"),
        ({"settings": {"concepts": {"features": ["stars"]}}}, "no feature set named 'stars'"),
        ({"settings": {"relations": {}}, "kind": "window"}, "have no window"),
        ({"settings": CONCEPTS, "kind": "curation", "earlier_lexicon": "../models"}, "has used a lexicon named"),
    ],
)
def test_an_invalid_design_is_rejected_in_the_request(db, design, message):
    assert message in create_client(make_project(NOTES)).post(API + "experiments/", {"design": design}).json()["detail"]
    assert not Experiment.objects.exists()


def test_a_downloaded_model_runs_as_its_readme_says_without_django(db, tmp_path):
    client = create_client(make_project(NOTES))
    call_command("train", project="ward", task="concepts")
    [model] = client.get(API + "models/").json()
    zipfile.ZipFile(io.BytesIO(client.get(f"{API}models/{model['id']}/download/").getvalue())).extractall(tmp_path)
    warning, _, example = (tmp_path / "model/README.txt").read_text().partition("patient data.")
    script = textwrap.dedent(example).replace("She denies chest pain.", "Gave vextrol for her pain.")
    script += "import sys; print([span.label for span in note.spans], 'django' in sys.modules)"
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env={"PYTHONPATH": str(ROOT)}, text=True
    )
    assert ("holds words" in warning, output) == (True, "['treatment', 'problem'] False\n")
