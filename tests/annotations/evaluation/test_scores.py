import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from annotations.corpus.access import Access
from annotations.corpus.models import NoteSet, Seeding
from annotations.corpus.projects import ensure_layer
from annotations.corpus.store import write_rows
from annotations.evaluation import comparison, count_cache
from annotations.evaluation.scores import evaluate_layer
from tests.support.markup import parse_markup
from tests.support.projects import create_client, get_note_id, make_project

pytestmark = pytest.mark.django_db
URL = "/api/projects/ward/evaluation/"
GOLD = [parse_markup(f"No [rash|problem|absent] on [iron|treatment] {n}.", f"n{n}") for n in range(6)]
PREDICTED = [parse_markup(f"No [rash|problem|present] on [iron|test] {n}.", f"n{n}") for n in range(5)]


@pytest.fixture(autouse=True)
def use_small_chunks(monkeypatch):
    for module in (comparison, count_cache):
        monkeypatch.setattr(module, "NOTE_IDS_PER_CHUNK", 2)


def make_predicted_project(trained=(), given=()):
    project = make_project(GOLD)
    layer = ensure_layer(project, "predicted")
    layer.source = {"given": list(given)}
    layer.save()
    trained_on = {get_note_id(project, name): ["concepts"] for name in trained}
    write_rows(layer, {get_note_id(project, note.name): note for note in PREDICTED}, trained_on=trained_on)
    return project


def run_evaluate(*arguments):
    out, err = StringIO(), StringIO()
    call_command("evaluate", "--project", "ward", *arguments, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_training_notes_are_excluded_and_counted_for_each_dependent_task():
    make_predicted_project(trained=["n0", "n1"])
    scores = json.loads(run_evaluate("--json")[0])
    assert [scores["concepts"][key] for key in ("f1", "tp", "notes", "left_out", "missing")] == [0.5, 3, 3, 2, 1]
    assert scores["left_out"] == {"concepts": 2, "assertions": 2}
    assert scores["overall"]["f1"] == pytest.approx(1 / 3)
    table, remarks = run_evaluate()
    assert table.splitlines()[1].split() == ["concepts", "50.0%", "50.0%", "50.0%", "6"]
    assert "2 left out" in remarks


def test_if_every_note_was_trained_on_the_command_gives_advice_and_no_score():
    make_predicted_project(trained=[note.name for note in PREDICTED])
    out, err = run_evaluate("--json")
    assert json.loads(out) == {"left_out": {"concepts": 5, "assertions": 5}}
    assert "clinreview experiment" in err


def test_spans_copied_from_gold_are_not_scored():
    assert evaluate_layer(Access.for_system(make_predicted_project(given=["concepts"]))).scores.keys() == {"assertions"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("--layer", "gold"), "another layer"), (("--layer", "x"), "no layer"), (("--set", "x"), "no note set")],
)
def test_an_invalid_name_raises_an_error(arguments, message):
    make_predicted_project()
    with pytest.raises(CommandError, match=message):
        run_evaluate(*arguments)


def test_an_edit_changes_the_score_and_recounts_only_its_chunk(monkeypatch):
    project = make_predicted_project()
    assert evaluate_layer(Access.for_system(project)).scores["concepts"]["tp"] == 5
    calls, count_chunk = [], count_cache._count_chunk
    monkeypatch.setattr(
        count_cache, "_count_chunk", lambda *arguments: calls.append(arguments) or count_chunk(*arguments)
    )
    write_rows(ensure_layer(project, "gold"), {get_note_id(project, "n0"): PREDICTED[0]})
    assert (evaluate_layer(Access.for_system(project)).scores["concepts"]["tp"], len(calls)) == (6, 1)
    Access.for_system(project).get_notes().filter(name="n0").delete()
    assert evaluate_layer(Access.for_system(project)).scores["concepts"]["tp"] == 4


def test_counting_past_the_time_limit_gives_no_score_and_resumes():
    access = Access.for_system(make_predicted_project())
    results = [evaluate_layer(access, time_limit=0) for _ in range(4)]
    assert (results[0].scores, results[0].progress < results[1].progress) == ({}, True)
    assert results[-1].scores["concepts"]["tp"] == 5


def test_a_note_set_is_scored_by_itself():
    project = make_predicted_project()
    NoteSet.objects.create(project=project, name="test").notes.add(get_note_id(project, "n3"))
    assert create_client(project).get(URL, {"note_set": "test"}).json()["scores"]["concepts"]["tp"] == 1


def test_examples_are_paginated_and_exclude_training_notes():
    client = create_client(make_predicted_project(trained=["n1"]), "viewer")
    cell = {"task": "concepts", "gold": "treatment", "predicted": "test", "page_size": 3}
    pages = [client.get(URL + "examples/", cell | {"page": page}).json() for page in (1, 2)]
    assert [[example["name"] for example in page["results"]] for page in pages] == [["n0", "n2", "n3"], ["n4"]]
    assert [(page["count"], page["has_next"]) for page in pages] == [(4, True), (4, False)]
    assert pages[0]["results"][0]["predicted"] == [{"start": 11, "end": 15, "label": "test"}]


@pytest.mark.parametrize(("role", "status"), [("annotator", 403), ("outsider", 404)])
def test_scores_are_hidden_from_those_who_may_not_see_gold(role, status):
    client = create_client(make_predicted_project(), role)
    urls = (URL, URL + "examples/?task=concepts", URL.removeprefix("/api"))
    assert [client.get(url).status_code for url in urls] == [status] * 3


def test_notes_that_were_not_pre_annotated_are_also_scored_separately():
    project = make_predicted_project()
    assert "unassisted" not in json.loads(run_evaluate("--json")[0])["concepts"]
    Seeding.objects.create(note_id=get_note_id(project, "n0"), layer="predicted")
    concepts = json.loads(run_evaluate("--json")[0])["concepts"]
    assert (concepts["notes"], concepts["unassisted"]["notes"], concepts["unassisted"]["tp"]) == (5, 4, 4)
    assert "did not begin from" in run_evaluate()[0]


def test_a_set_recreated_under_the_same_name_is_recounted(monkeypatch):
    for module in (comparison, count_cache):
        monkeypatch.setattr(module, "NOTE_IDS_PER_CHUNK", 10**9)
    project = make_predicted_project(trained=["n0", "n3"])
    for names, left_out in ((("n0", "n3"), 2), (("n1", "n2"), 0)):
        NoteSet.objects.all().delete()
        NoteSet.objects.create(project=project, name="test").notes.set(get_note_id(project, name) for name in names)
        assert evaluate_layer(Access.for_system(project), note_set="test").notes["concepts"].left_out == left_out


@pytest.mark.parametrize(
    ("leak", "task", "notes"),
    [({"trained": ["n0", "n1"]}, "assertions", 3), ({"given": ["concepts"]}, "concepts", None)],
)
def test_a_paired_interval_excludes_the_same_notes_as_the_scores(leak, task, notes):
    client = create_client(make_predicted_project(**leak))
    query = {"first": "layer:predicted", "second": "layer:predicted", "task": task}
    assert client.get("/api/projects/ward/bootstrap/", query).json().get("notes") == notes
