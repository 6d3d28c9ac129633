"""Runs a benchmark's installation and the peers as real servers, and provides an API client."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

import psutil
import requests

from benchmarks.harness import Installation, import_peer_script
from tests.support.sign_in import submit_sign_in_link


def create_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # never through a proxy
    return session


@dataclass
class Server:
    app: Installation
    address: str
    process: subprocess.Popen
    session: requests.Session = field(default_factory=create_session)
    startup_seconds: float = 0  # from the process start to the first response

    def create_sign_in_link(self, project: str = "", user: str = "kim", role: str = "manager") -> str:
        """Return a one-time sign-in link for `user`, after granting `role` in `project` if one is given."""
        role_options = ["--project", project, "--role", role] if project else []
        return self.address + urlsplit(self.app.run("user", user, *role_options).result.split()[-1]).path

    def sign_in(self, project: str = "", user: str = "kim", role: str = "manager") -> None:
        """Sign `user` in with a session cookie, as a browser does."""
        submit_sign_in_link(self.session, self.create_sign_in_link(project, user, role)).raise_for_status()

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        headers = {"X-CSRFToken": self.session.cookies.get("csrftoken") or ""}
        response = self.session.request(method, f"{self.address}/api/{path}", headers=headers, timeout=600, **options)
        if not response.ok:
            raise requests.HTTPError(
                f"{response.status_code} for {method} {path}: {response.text[:300]}", response=response
            )
        return response

    def wait_for_result(self, job: dict[str, Any]) -> Any:
        """Poll `job` until it finishes, and return its result. Exit if it does not succeed."""
        start_time = time.perf_counter()
        while not (job := self.call("GET", f"jobs/{job['id']}/").json())["finished"]:
            time.sleep(min(0.5, 0.02 + (time.perf_counter() - start_time) / 30))
        if job["status"] != "done":
            raise SystemExit(f"{job['title']}: {job['error']}")
        return job["result"]

    def wait_until_idle(self, project: str) -> None:
        for job in self.call("GET", f"projects/{project}/jobs/").json()["results"]:
            if not job["finished"]:
                self.wait_for_result(job)

    def load(self, project: str, lines: str | IO[bytes]) -> Any:
        """Upload the JSON Lines `lines` and import them into `project`, as the import page does."""
        upload = self.call("POST", f"projects/{project}/imports/", files={"files": ("notes.jsonl", lines)}).json()
        return self.wait_for_result(
            self.call("POST", f"projects/{project}/imports/{upload['id']}/start/", json={}).json()
        )

    def export(self, project: str) -> bytes:
        export_result = self.wait_for_result(
            self.call("POST", f"projects/{project}/exports/", json={"format": "jsonl"}).json()
        )
        return self.call("GET", f"projects/{project}/exports/{export_result['id']}/file/").content

    def processes(self) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]


@contextmanager
def run_server(app: Installation, workers: int = 1) -> Iterator[Server]:
    """Run `clinreview serve` for `app` on a free loopback port, and yield once all `workers` are running."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "clinreview", "serve", "--port", str(port), "--workers", str(workers)]
    start_time = time.perf_counter()
    with subprocess.Popen(command, env=app.environment, stdout=subprocess.DEVNULL) as process:
        server = Server(app, f"http://127.0.0.1:{port}", process)
        try:
            _get_when_ready(server, "/")
            server.startup_seconds = time.perf_counter() - start_time
            while _get_when_ready(server, "/health/").json()["workers"] < workers:
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()


def _get_when_ready(server: Server, path: str) -> requests.Response:
    while server.process.poll() is None:
        with suppress(requests.ConnectionError):
            return server.session.get(server.address + path)
        time.sleep(0.02)
    raise SystemExit("The server has stopped.")


@contextmanager
def run_peer(kind: str, venv: Path, labels: list[str], home: Path, database_url: str = "") -> Iterator[Any]:
    """Yield the peer script's `kind`, "LabelStudio" or "Doccano", not yet started, on loopback without telemetry.

    Its files are in `home`. It uses SQLite, or else PostgreSQL at `database_url`.
    """
    tool = getattr(import_peer_script("peer_tools"), kind)(venv, home, labels)
    variables, spawn = _build_peer_variables(kind, home, database_url), tool.spawn

    def spawn_with_variables(*command: object) -> Any:
        tool.env |= variables  # here, because `start` sets the variables for SQLite
        return spawn(*command)

    tool.spawn = spawn_with_variables
    try:
        yield tool
    finally:
        tool.stop()


def _build_peer_variables(kind: str, home: Path, database_url: str) -> dict[str, str]:
    if kind == "Doccano":  # it stalls while its queue shares the database's file
        database = {"DATABASE_URL": f"{database_url}?sslmode=disable"} if database_url else {}
        return database | {"CELERY_BROKER_URL": f"sqla+sqlite:///{home}/queue.db"}
    url = urlsplit(database_url)
    fields = {"USER": url.username, "HOST": url.hostname, "PORT": url.port, "NAME": url.path[1:]}
    variables = {f"POSTGRE_{name}": str(value) for name, value in fields.items()}
    return variables | {"DJANGO_DB": "postgresql"} if database_url else {}


@contextmanager
def run_peer_server(kind: str, venv: Path, labels: list[str]) -> Iterator[tuple[Any, Any]]:
    """Start the peer `kind` from `venv`, and yield it with a signed-in session."""
    with tempfile.TemporaryDirectory() as home, run_peer(kind, venv, labels, Path(home)) as tool:
        tool.start()
        user, _ = map(tool.login, import_peer_script("peer_tools").USERS)
        yield tool, user
