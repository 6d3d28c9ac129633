import json

import pytest

from annotations.corpus.models import AuditEvent, Note
from annotations.review.models import SecondOpinion
from clinreview.jobs.models import Job
from tests.support.findings import fill_inbox
from tests.support.llm_server import Response, use_stand_in_server
from tests.support.projects import finish_jobs


@pytest.fixture
def server(monkeypatch):
    with use_stand_in_server(monkeypatch) as server:
        server.respond = lambda request: {"reason": "A <b>treatment</b>\0 given.", "answer": "Accept"}
        yield server


def ask_about(inbox, server, findings):
    response = inbox.post("second-opinions/", findings=[finding["id"] for finding in findings], host=server.host)
    finish_jobs()
    return Job.objects.get(pk=response.json()["id"]).result


def list_answers(inbox):
    return [finding["opinion"] and finding["opinion"]["answer"] for finding in inbox.list_findings()]


def test_each_finding_is_sent_once_with_only_its_own_note_and_is_audited(inbox, server):
    assert inbox.get("second-opinions/") == {"host": server.host}
    assert ask_about(inbox, server, inbox.list_findings()[:1]) == {"answered": 1, "failed": {}, "skipped": 0}
    assert json.loads(server.requests[0].note) == {
        "passage": "Day 1 🙂 <b>still</b> on ⟦heparin⟧ with no bleeding.",
        "current_spans": [{"text": "bleeding", "label": "problem"}],
        "proposed_change": "Label “heparin” as treatment",
    }
    opinion = {"model": "stand-in", "answer": "accept", "reason": "A <b>treatment</b> given."}
    assert inbox.list_findings()[0]["opinion"] == opinion
    events = AuditEvent.objects.filter(action="sent").values_list("user", "note", "detail")
    assert list(events) == [("reviewer", "day-1", f"second opinion from stand-in at {server.host}")]

    fill_inbox(inbox.project)
    findings = inbox.list_findings()
    inbox.decide("dismissed", findings[1])
    assert ask_about(inbox, server, findings) == {"answered": 2, "failed": {}, "skipped": 2}
    assert (len(server.requests), list_answers(inbox)) == (3, ["accept"] * 3)


def test_a_request_has_the_definitions_of_the_active_prompt_under_the_current_names(inbox, create_inbox, server):
    assert inbox.post("llm/prompts/", definitions={"spans": {"treatment": "Only anticoagulants."}}).json()["number"]
    create_inbox(inbox.project, "manager").change_label("treatment", "therapy")
    ask_about(inbox, server, inbox.list_findings()[:1])
    system_message = server.requests[0].body["messages"][0]["content"]
    assert "- therapy: Only anticoagulants." in system_message
    assert "- problem: A disease, symptom or abnormal finding." in system_message


def test_an_opinion_follows_a_rename_and_is_deleted_with_its_note(inbox, create_inbox, server):
    ask_about(inbox, server, inbox.list_findings()[:1])
    create_inbox(inbox.project, "manager").change_label("treatment", "drug")
    finding = inbox.get_finding("day-1")
    assert finding["opinion"]["reason"] == "A <b>drug</b> given."
    assert ask_about(inbox, server, [finding])["skipped"] == 1
    Note.objects.filter(name="day-1").delete()
    assert not SecondOpinion.objects.exists()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"answer": "maybe", "reason": "Hm."}, "the reply was malformed"),
        ({"answer": "accept"}, "the reply was malformed"),
        (Response('{"reason": "It', finish_reason="length"), "the reply was cut off"),
    ],
)
def test_an_unusable_reply_is_reported_and_can_be_asked_again(inbox, server, reply, cause):
    respond, server.respond = server.respond, lambda request: reply
    assert ask_about(inbox, server, inbox.list_findings()[:1]) == {"answered": 0, "failed": {cause: 1}, "skipped": 0}
    assert inbox.list_findings()[0]["opinion"] == {"model": "stand-in", "answer": None, "reason": cause}
    server.respond = respond
    ask_about(inbox, server, inbox.list_findings()[:1])
    assert list_answers(inbox) == ["accept", None, None, None]


def test_nothing_is_sent_to_an_unconfirmed_host_or_during_an_earlier_request(inbox, server, monkeypatch):
    body = {"findings": [inbox.list_findings()[0]["id"]], "host": server.host}
    assert inbox.post("second-opinions/", **body | {"host": "other"}).status_code == 400
    assert [inbox.post("second-opinions/", **body).status_code for _ in range(2)] == [202, 409]
    monkeypatch.delenv("CLINREVIEW_LLM_URL")
    assert inbox.get("second-opinions/")["host"] is None
    assert "CLINREVIEW_LLM_URL" in inbox.post("second-opinions/", **body).json()["detail"]
    assert server.requests == []
