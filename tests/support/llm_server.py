"""A stand-in for an OpenAI-compatible server on loopback, with scripted replies and failures."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def note(self):
        """The text of the note in the last message."""
        return self.body["messages"][-1]["content"].split("Note:\n", 1)[-1]

    @property
    def examples(self):
        """The texts of the notes in the earlier messages."""
        return [message["content"].split("Note:\n", 1)[-1] for message in self.body["messages"][1:-1:2]]


@dataclass
class Response:
    """An HTTP response. With status 200, `content` is the model's message, as text or as a JSON value."""

    content: object = ""
    status: int = 200
    finish_reason: str = "stop"
    headers: dict = field(default_factory=dict)

    def encode(self):
        content = self.content if isinstance(self.content, str) else json.dumps(self.content)
        choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": self.finish_reason}
        return json.dumps({"choices": [choice]} if self.status == 200 else {"error": {"message": content}}).encode()


HANG = object()  # as a reply: never answer
DISCONNECT = object()  # as a reply: close the connection


class StandInServer(ThreadingHTTPServer):
    """Records `requests`, and answers with `respond(request)`: a `Response`, its content, `HANG` or `DISCONNECT`."""

    request_queue_size = 64

    def __init__(self, respond=lambda request: {"spans": []}):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests, self.models = respond, [], ["stand-in"]
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.variables = {"CLINREVIEW_LLM_URL": self.url, "CLINREVIEW_LLM_MODEL": "stand-in"}
        self.is_closed = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, json.dumps({"data": [{"id": name} for name in self.server.models]}).encode(), {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        reply = self.server.respond(request)
        if reply is HANG:
            self.server.is_closed.wait()
        elif reply is not DISCONNECT:
            response = reply if isinstance(reply, Response) else Response(reply)
            self._send(response.status, response.encode(), response.headers)

    def _send(self, status, body, headers):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def run_stand_in_server(*arguments):
    """Yield a running `StandInServer`. Pass its `variables` to a subprocess."""
    with StandInServer(*arguments) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.is_closed.set()
            server.shutdown()


@contextmanager
def use_stand_in_server(monkeypatch):
    """Yield a running `StandInServer` that is configured as this process's language model."""
    with run_stand_in_server() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


def build_quoting_responder(**labels_by_quote):
    """Return a `respond` function that lists each of the quotes as often as the note has it."""

    def respond(request):
        quotes = re.findall("|".join(labels_by_quote), request.note)
        return {"spans": [{"text": quote, "label": labels_by_quote[quote]} for quote in quotes]}

    return respond
