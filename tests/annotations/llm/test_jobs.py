import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotations.corpus.models import AuditEvent, Layer, NoteSet
from annotations.llm import runs
from annotations.llm.models import CachedResult
from annotations.training.jobs import train_models
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job
from nlp_engine.document import Document
from nlp_engine.schema import Schema, SpanType
from tests.support.llm_server import Response, build_quoting_responder
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project

API = "/api/projects/ward"
SCHEMA = Schema(spans=(SpanType("problem"),))
NOTES = [Document(name=f"n{number}", text=f"Has a rash on day {number}.") for number in range(6)]
quote_rashes = build_quoting_responder(rash="problem")


def run_command(*arguments):
    call_command(*arguments, "--project", "ward", stdout=(output := io.StringIO()), stderr=io.StringIO())
    return output.getvalue()


def predict(*arguments):
    return run_command("predict", "--method", "llm", "--layer", "llm", *arguments)


def list_labels(project):
    return [[span.label for span in load_stored_document(project, note.name, "llm").spans] for note in NOTES]


def test_nothing_runs_without_the_url(db, monkeypatch):
    monkeypatch.delenv("CLINREVIEW_LLM_URL", raising=False)
    client = create_client(make_project(NOTES, schema=SCHEMA))
    with pytest.raises(CommandError, match="CLINREVIEW_LLM_URL") as error:
        predict()
    assert error.value.returncode == 1
    for path, body in (("predict", {"method": "llm"}), ("llm/runs", {}), ("llm/trials", {"prompts": [0]})):
        assert "CLINREVIEW_LLM_URL" in client.post(f"{API}/{path}/", body).json()["detail"]
    assert (client.get(f"{API}/llm/").json()["host"], Job.objects.count()) == (None, 0)


def test_failed_notes_are_reported_and_only_they_are_sent_again(db, llm_server, monkeypatch):
    monkeypatch.setenv("CLINREVIEW_LLM_API_KEY", "secret-key")
    project = make_project([*NOTES, Document(name="copy", text=NOTES[0].text)], schema=SCHEMA)
    invented = [{"text": "fever", "label": "problem"}, {"text": "rash", "label": "skin"}]
    replies = {NOTES[1].text: Response({"spans": []}, finish_reason="length"), NOTES[2].text: {"spans": invented}}
    llm_server.respond = lambda request: replies.get(request.note) or quote_rashes(request)
    with pytest.raises(CommandError, match="Notes not done: 1") as error:
        predict()
    assert (error.value.returncode, len(llm_server.requests)) == (3, 6)
    assert ["concepts" in load_stored_document(project, name, "llm").done for name in ("n1", "n2")] == [False, True]
    response = create_client(project).get(f"{API}/llm/")
    [run] = response.json()["runs"]
    assert (run["notes"], run["omissions"]) == (6, {"quotes": 1, "labels": 1})
    assert [(item["name"], item["cause"]) for item in run["failures"]] == [("n1", "the reply was cut off")]
    llm_server.respond = quote_rashes
    assert f"Annotated 7 of 7 notes with stand-in at {llm_server.host}" in predict()
    assert [request.note for request in llm_server.requests[6:]] == [NOTES[1].text]
    project.refresh_from_db()
    assert project.schema == SCHEMA
    events = AuditEvent.objects.filter(detail__contains=llm_server.host)
    assert [events.filter(action=action).count() for action in ("ran language model", "sent")] == [2, 8]
    stored = str([list(model.objects.values()) for model in (Job, AuditEvent, Layer, CachedResult)])
    assert not any(secret in stored + response.text for secret in ("secret-key", "rash", "fever"))


def test_run_without_any_answer_keeps_the_previous_layer(db, llm_server):
    project, llm_server.respond = make_project(NOTES, schema=SCHEMA), quote_rashes
    predict()
    assert create_client(project).delete(f"{API}/llm/cache/").status_code == 204
    llm_server.respond = lambda _: "Sorry."
    with pytest.raises(CommandError, match=r"(?s)n5: the reply was malformed.*was not written"):
        predict()
    assert (list_labels(project), Layer.objects.filter(name="llm").count()) == ([["problem"]] * 6, 1)


def test_held_out_notes_are_never_examples_and_examples_are_not_scored(db, llm_server):
    gold = [parse_markup(f"Has a [rash] at {n}.", f"g{n}", meta={"patient": min(n, 8)}) for n in range(10)]
    project, llm_server.respond = make_project(gold), quote_rashes
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "g9"))
    predict()
    examples = {text for request in llm_server.requests for text in request.examples}
    assert examples
    assert examples.isdisjoint([gold[8].text, gold[9].text])
    scores = json.loads(run_command("evaluate", "--layer", "llm", "--json"))["concepts"]
    assert (scores["f1"], scores["notes"], scores["left_out"]) == (1, 10 - len(examples), len(examples))
    assert scores["model"]["name"] == "stand-in with the built-in prompt"
    audited = AuditEvent.objects.filter(action="sent", detail__startswith="as an example")
    assert {event.note for event in audited} == {note.name for note in gold if note.text in examples}


def test_cancelled_run_stays_hidden_and_resumes_after_a_rename(db, llm_server, monkeypatch):
    monkeypatch.setattr(runs, "BATCH_NOTE_COUNT", 2)
    project, llm_server.respond = make_project(NOTES, schema=SCHEMA), quote_rashes
    client = create_client(project, "reviewer")
    job_id = client.post(f"{API}/llm/runs/", {}).json()["id"]
    for _ in range(2):
        execute_job(job_id)
    client.post(f"/api/jobs/{job_id}/cancel/")
    status = client.get(f"{API}/llm/").json()
    assert (status["job"]["status"], status["runs"], len(llm_server.requests)) == ("cancelled", [], 2)
    rename = {"kind": "spans", "name": "problem", "to": "finding"}
    assert create_client(project).post(f"{API}/schema/rename/", rename).status_code == 202
    finish_jobs()
    llm_server.respond = build_quoting_responder(rash="finding")
    client.post(f"/api/jobs/{job_id}/retry/")
    finish_jobs()
    assert list_labels(project) == [["finding"]] * 6
    assert sorted(request.note for request in llm_server.requests) == [note.text for note in NOTES]
    assert '"finding": A disease' in llm_server.requests[-1].body["messages"][0]["content"]


def test_worker_with_another_host_sends_nothing(db, llm_server, monkeypatch):
    create_client(make_project(NOTES, schema=SCHEMA)).post(f"{API}/llm/runs/", {})
    monkeypatch.setenv("CLINREVIEW_LLM_URL", llm_server.url.replace("127.0.0.1", "localhost"))
    with pytest.raises(ValueError, match="Nothing was sent there"):
        finish_jobs()
    assert llm_server.requests == []


def test_given_and_task_combine_the_language_model_with_gold_and_stored_models(db, llm_server):
    project = make_project([parse_markup("No [rash|problem|absent]. Has [gout|problem|present].")])
    llm_server.respond = lambda _: {"spans": [{"text": "rash", "label": "problem", "assertion": "possible"}]}
    predict("--given", "concepts")
    assert [span.assertion for span in load_stored_document(project, layer="llm").spans] == ["possible", None]
    train_models.run_inline(project, None, task="assertions", method="rules")
    predict("--task", "concepts")
    assert [span.assertion for span in load_stored_document(project, layer="llm").spans] == ["absent"]


def test_deleting_a_note_deletes_its_results(db, llm_server):
    project = make_project(NOTES, schema=SCHEMA)
    predict()
    body = {"notes": [get_note_id(project, "n0")], "confirm": True}
    assert create_client(project).post(f"{API}/delete-notes/", body).status_code == 200
    assert CachedResult.objects.count() == 5
