import threading
import time
from dataclasses import replace

import pytest

from nlp_engine.errors import UserError
from nlp_engine.llm import client as client_module
from nlp_engine.llm.chat import ChatRequest, Failure, Message, ServerUnavailable
from nlp_engine.llm.client import ChatClient
from nlp_engine.llm.server import Server, get_server, require_server
from tests.support.llm_server import DISCONNECT, HANG, Response, run_stand_in_server
from tests.support.processes import find_free_port

IMMEDIATE_RETRY = {"Retry-After": "0.001"}


def send_texts(texts=("note",), on_poll=lambda: None, replies=None, **settings):
    replies = {} if replies is None else replies
    requests = ((text, ChatRequest((Message("user", text),), {"type": "object"})) for text in texts)
    with ChatClient(replace(require_server(), **settings)) as client:
        client.send_requests(requests, replies.__setitem__, on_poll)
    return replies


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ('{"a": 1}', {"a": 1}),
        ('Here is {the answer}:\n```json\n{"a": 1}\n```\nAnything else?', {"a": 1}),
        ('<think>Perhaps {"a": 2}.</think>\n{"a": 1}', {"a": 1}),
        ('{"a": "</think>"}', {"a": "</think>"}),
        ('<think>Perhaps {"a": 2}', Failure.CUT_OFF),
        (Response({"a": 1}, finish_reason="length"), Failure.CUT_OFF),
        ('{"spans": [{"text": "pain"}, {"te', Failure.MALFORMED),
        ('{"a": 1} {"a": 2}', Failure.MALFORMED),
        ("I cannot help with that.", Failure.MALFORMED),
        ("", Failure.MALFORMED),
        (Response("exceeds the available context size", 400), Failure.TOO_LONG),
    ],
)
def test_reply_is_decoded_or_fails_without_a_retry(llm_server, response, expected):
    llm_server.respond = lambda _: response
    assert send_texts() == {"note": expected}
    assert len(llm_server.requests) == 1


@pytest.mark.parametrize(
    ("response", "failure"),
    [
        (Response(status=429, headers=IMMEDIATE_RETRY), Failure.RATE_LIMITED),
        (Response(status=503, headers=IMMEDIATE_RETRY), Failure.SERVER_ERROR),
        (DISCONNECT, Failure.SERVER_ERROR),
        (HANG, Failure.TIMEOUT),
    ],
)
def test_transient_failure_is_retried(llm_server, response, failure):
    responses = {"once": iter([response, {"a": 1}]), "always": iter([response] * 2)}
    llm_server.respond = lambda request: next(responses[request.note])
    timeout_seconds = 1 if response is HANG else 60
    assert send_texts(responses, max_retries=1, timeout_seconds=timeout_seconds) == {
        "once": {"a": 1},
        "always": failure,
    }
    assert len(llm_server.requests) == 4


def test_retry_waits_for_retry_after(llm_server):
    times = []

    def respond(request):
        times.append(time.monotonic())
        return {} if len(times) > 1 else Response(status=429, headers={"Retry-After": "1"})

    llm_server.respond = respond
    assert send_texts() == {"note": {}}
    assert times[1] - times[0] >= 1


def test_rejected_response_format_is_not_sent_again(llm_server):
    llm_server.respond = lambda request: Response("Bad request", 400) if "response_format" in request.body else {}
    assert send_texts("ab", concurrency=1) == {"a": {}, "b": {}}
    modes = [request.body.get("response_format", {}).get("type") for request in llm_server.requests]
    assert modes == ["json_schema", "json_object", None, None]


def test_concurrency_is_bounded(llm_server):
    barrier, semaphore = threading.Barrier(3), threading.Semaphore(3)

    def respond(request):
        is_within_limit = semaphore.acquire(blocking=False)
        barrier.wait(30)
        semaphore.release()
        return {"is_within_limit": is_within_limit}

    llm_server.respond = respond
    assert list(send_texts("abcdefghi", concurrency=3).values()) == [{"is_within_limit": True}] * 9


def test_cancellation_keeps_late_replies_and_aborts_the_rest(llm_server, monkeypatch):
    monkeypatch.setattr(client_module, "DRAIN_TIMEOUT_SECONDS", 1.5)
    is_cancelled, replies = threading.Event(), {}
    responses = {"a": {}, "b": HANG, "c": Response(status=503, headers=IMMEDIATE_RETRY)}

    def respond(request):
        is_cancelled.wait(30)
        time.sleep(0.1)
        return responses[request.note]

    def cancel_when_full():
        if len(llm_server.requests) == 3:
            is_cancelled.set()
            raise KeyboardInterrupt

    llm_server.respond = respond
    with pytest.raises(KeyboardInterrupt):
        send_texts("abcde", cancel_when_full, replies, concurrency=3)
    assert replies == {"a": {}}
    assert sorted(request.note for request in llm_server.requests) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("status", "message", "request_count"),
    [
        (401, "CLINREVIEW_LLM_API_KEY", 1),
        (404, "CLINREVIEW_LLM_MODEL", 1),
        (500, "16 requests in a row", 16),
        (400, "rejected", 48),
    ],
)
def test_unusable_server_stops_the_run_without_quoting_it(llm_server, status, message, request_count):
    llm_server.respond = lambda _: Response("Mrs Private", status)
    with pytest.raises(ServerUnavailable, match=message) as error:
        send_texts(map(str, range(40)), concurrency=1, max_retries=0)
    assert "Private" not in str(error.value)
    assert error.value.__cause__ is None
    assert len(llm_server.requests) == request_count


def test_closed_port_stops_the_run(llm_server):
    with pytest.raises(ServerUnavailable, match=r"Cannot connect to 127\.0\.0\.1"):
        send_texts(url=f"http://127.0.0.1:{find_free_port()}/v1", max_retries=0)


@pytest.mark.parametrize("api_key", ["", "ours"])
def test_only_the_configured_server_gets_notes_and_only_its_own_key(llm_server, monkeypatch, api_key):
    with run_stand_in_server() as other_server:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, other_server.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "foreign")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: foreign\nAuthorization: foreign\nHost: foreign")
        llm_server.respond = lambda _: Response(status=307, headers={"Location": other_server.url})
        with pytest.raises(ServerUnavailable, match="Redirects are not followed"):
            send_texts(api_key=api_key)
    [request] = llm_server.requests
    assert other_server.requests == []
    assert "foreign" not in str(request.headers)
    assert request.headers.get("authorization") == ("Bearer ours" if api_key else None)


def test_model_defaults_to_the_only_one(llm_server):
    send_texts(model="")
    assert llm_server.requests[0].body["model"] == "stand-in"
    llm_server.models.append("second")
    with pytest.raises(ServerUnavailable, match=r"CLINREVIEW_LLM_MODEL.*second"):
        send_texts(model="")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CLINREVIEW_LLM_URL", ""),
        ("CLINREVIEW_LLM_URL", "localhost:8080"),
        ("CLINREVIEW_LLM_URL", "http://kim:secret@127.0.0.1/v1"),
        ("CLINREVIEW_LLM_URL", "http://127.0.0.1:secret/v1"),
        ("CLINREVIEW_LLM_API_KEY", "secret\nkey"),
        ("CLINREVIEW_LLM_CONCURRENCY", "0"),
    ],
)
def test_invalid_variable_is_named_without_its_secret(llm_server, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=name) as error:
        require_server()
    assert "secret" not in str(error.value)


def test_server_settings_come_from_the_environment(llm_server, monkeypatch):
    monkeypatch.setenv("CLINREVIEW_LLM_URL", f"http://{llm_server.host}/")
    monkeypatch.setenv("CLINREVIEW_LLM_API_KEY", "secret")
    assert get_server() == Server(llm_server.url, "stand-in", "secret")
    assert "secret" not in repr(get_server())
