"""Drives a whole installation from outside, through commands and HTTP."""

import json
import subprocess
from contextlib import contextmanager

import requests

from nlp_engine import formats
from tests.support.processes import (
    build_cli_command,
    build_environment,
    find_free_port,
    is_listening,
    run_process,
    wait_until,
)


class Installation:
    def __init__(self, home, **variables):
        self.home, self.port = home, find_free_port()
        self.env = build_environment(
            **{"CLINREVIEW_HOME": str(home), "DATABASE_URL": "", "CELERY_BROKER_URL": ""} | variables
        )
        del self.env["DJANGO_ALLOW_ASYNC_UNSAFE"]

    def run(self, *arguments, expect=0):
        process = subprocess.run(build_cli_command(*arguments), env=self.env, capture_output=True, text=True)
        assert process.returncode == expect, process.stderr
        assert "Traceback" not in process.stderr, process.stderr
        return process.stdout if expect == 0 else process.stderr

    def load(self, documents, project="ward"):
        """Import `documents` into `project`, and return a manager's API client."""
        source = self.home.parent / f"{project}.jsonl"
        formats.write(documents, source, "jsonl")
        self.run("import", source, "--project", project)
        token = self.run("user", "kim", "--project", project, "--role", "manager", "--token").split()[-1]
        return Client(self.port, token, project)

    def export_layer(self, project="ward", layer="gold"):
        target = self.home.parent / "exported.jsonl"
        self.run("export", "--project", project, "--format", "jsonl", "--layer", layer, "--out", target)
        return [json.loads(line) for line in target.read_bytes().splitlines()]

    @contextmanager
    def run_server(self, workers=1):
        with run_process(build_cli_command("serve", "--port", self.port, "--workers", workers), self.env) as server:
            wait_until(lambda: is_listening(self.port) or server.poll() is not None)
            assert server.poll() is None
            yield server


class Client(requests.Session):
    """An API session. A URL is relative to the project, or to /api if it starts with a slash."""

    def __init__(self, port, token, project):
        super().__init__()
        self.port, self.token, self.project, self.trust_env = port, token, project, False
        self.headers["Authorization"] = f"Token {token}"

    def request(self, method, url, **options):
        path = url if url.startswith("/") else f"/projects/{self.project}/{url}"
        return super().request(method, f"http://127.0.0.1:{self.port}/api{path}", **{"timeout": 120} | options)

    def wait_for_job(self, job):
        return wait_until(lambda: (status := self.get(f"/jobs/{job['id']}/").json())["finished"] and status)
