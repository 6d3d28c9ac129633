"""Compares clinreview, Label Studio and doccano with the peers' script. All run at once and alternate on each step."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import accumulate, cycle
from pathlib import Path
from statistics import median
from typing import Any
from uuid import uuid4

import psutil
import requests

from benchmarks.harness import Installation, import_peer_script
from benchmarks.scale import corpus
from benchmarks.scale.costs import Cost, Results, measure_alternately, measure_repeatedly, measure_resident_megabytes
from benchmarks.scale.databases import Database, run_database
from benchmarks.scale.sites import create_site
from benchmarks.serving import Server, create_session, run_peer, run_server

PEERS, PRODUCT = "Beside the peers", "clinreview"
KINDS = {"Label Studio": "LabelStudio", "doccano": "Doccano"}
MAX_DOCCANO_NOTES = 2000  # its import of 10,000 notes takes minutes, and their export hangs or takes 8 GB
CONCURRENT_SAVE_SECONDS = 3
PAGE_SIZE = 30


class ClinreviewAdapter:
    """Implements the peer script's `Peer` interface with the requests that clinreview's pages send."""

    labels = corpus.LABELS
    server: Server

    def __init__(self, app: Installation) -> None:
        self.app, self.exit_stack = app, ExitStack()

    def start(self) -> None:
        self.server = self.exit_stack.enter_context(run_server(self.app, workers=2))

    def stop(self) -> None:
        self.exit_stack.close()

    def processes(self) -> list[Any]:
        return self.server.processes()

    def login(self, name: str) -> requests.Session:
        (server := self._bind_session(create_session())).sign_in(user=name)
        return server.session

    def project(self, user: requests.Session, title: str) -> str:
        self._bind_session(user).call("POST", "projects/", json={"name": (name := uuid4().hex)})
        self.app.run("user", import_peer_script("peer_tools").USERS[1], "--project", name, "--role", "reviewer")
        return name

    def encode(self, notes: list[corpus.Note]) -> str:
        return "".join(corpus.encode_json_lines(notes))

    def load(self, user: requests.Session, project: str, payload: str) -> None:
        self._bind_session(user).load(project, payload)

    def settle(self, user: requests.Session, project: str) -> None:
        self._bind_session(user).wait_until_idle(project)

    def export(self, user: requests.Session, project: str) -> bytes:
        return self._bind_session(user).export(project)

    def page(self, user: requests.Session, project: str, word: str | None = None) -> list[int]:
        response = self._bind_session(user).call(
            "GET", f"projects/{project}/notes/", params={"page_size": PAGE_SIZE, "q": word}
        )
        return [note["id"] for note in response.json()["results"]]

    def open(self, user: requests.Session, project: str, note: int) -> Any:
        return self._bind_session(user).call("GET", f"projects/{project}/notes/{note}/").json()["layers"]["gold"]

    def save(self, user: requests.Session, project: str, note: int, opened: Any, index: int, label: str) -> None:
        edit = {"op": "relabel_span", "id": opened["spans"][index]["id"], "label": label}
        body = {"version": None, "edits": [edit], "key": str(uuid4())}
        self._bind_session(user).call("POST", f"projects/{project}/notes/{note}/layers/gold/edits/", json=body)

    def _bind_session(self, user: requests.Session) -> Server:
        user.trust_env = False
        return replace(self.server, session=user)


class ToolSession:
    """A tool with its database and, once it has started, two signed-in users and its latest project."""

    def __init__(self, name: str, tool: Any, database: Database, results: Results) -> None:
        self.name, self.tool, self.database, self.results = name, tool, database, results

    def list_processes(self) -> list[psutil.Process]:
        return [*self.tool.processes(), *self.database.list_processes()]

    def record_cost(self, step: str, cost: Cost) -> None:
        self.results.add(f"{PEERS}, on {self.database.title}", step, self.name, cost)

    def measure_start(self, step: str) -> None:
        start_time = time.perf_counter()
        self.tool.start()
        wall = self.tool.server.startup_seconds if self.name == PRODUCT else time.perf_counter() - start_time
        self.record_cost(step, Cost(wall))

    def sign_in(self) -> None:
        self.users = [self.tool.login(user) for user in import_peer_script("peer_tools").USERS]
        self.user = self.users[0]
        self.record_cost("Idle", Cost(megabytes=measure_resident_megabytes(self.tool.processes())))
        proportional_bytes = sum(process.memory_full_info().pss for process in self.tool.processes())
        self.record_cost("Idle, counting shared pages once", Cost(megabytes=proportional_bytes >> 20))

    def measure_import(self, notes: list[corpus.Note], step: str) -> None:
        self.project, payload = self.tool.project(self.user, f"{len(notes)} notes"), self.tool.encode(notes)
        cost, _ = measure_repeatedly(self.list_processes, lambda: self.tool.load(self.user, self.project, payload))
        self.record_cost(step, cost)
        if self.name == PRODUCT:
            cost, _ = measure_repeatedly(self.list_processes, lambda: self.tool.settle(self.user, self.project))
            self.record_cost(f"{step}: the background check for errors", cost)
        self.ids = self.tool.page(self.user, self.project)

    def measure_export(self, notes: list[corpus.Note]) -> None:
        cost, content = measure_repeatedly(self.list_processes, lambda: self.tool.export(self.user, self.project))
        span_count = (corpus if self.name == PRODUCT else import_peer_script("peer_tools")).count_spans(content)
        if span_count != sum(len(spans) for _, spans in notes):
            raise SystemExit(f"{self.name} exported {span_count} spans, which differs from the number imported.")
        self.record_cost(f"Export, {len(notes):,} notes", cost)

    def build_open_action(self, note_index: int) -> Callable[[], Any]:
        return lambda: self.tool.open(self.user, self.project, self.ids[note_index])

    def build_save_action(self, note_index: int) -> Callable[[], Any]:
        opened, labels = self.build_open_action(note_index)(), cycle(corpus.LABELS)
        return lambda: self.tool.save(self.user, self.project, self.ids[note_index], opened, 0, next(labels))

    def build_list_action(self, word: str | None) -> Callable[[], Any]:
        return lambda: self.tool.page(self.user, self.project, word)

    def measure_concurrent_saves(self, size: int) -> None:
        script = import_peer_script("peer_tools")
        saved = script.savers(self.tool, self.users, self.project, self.ids[:8], CONCURRENT_SAVE_SECONDS)
        print(f"{self.name}: {saved}", file=sys.stderr)
        if self.name == PRODUCT and set(saved["replies"]) != {"ok"}:
            raise SystemExit(f"Saves failed: {saved['replies']}")
        self.record_cost(f"8 savers, time for each save, {size:,} notes", Cost(1 / saved["saved_per_s"]))


@contextmanager
def run_tools(
    venvs: Mapping[str, Path], database_name: str, template_directory: Path, directory: Path, results: Results
) -> Iterator[list[ToolSession]]:
    """Start clinreview and the peers in `venvs`, each on a new database in `directory`, and yield their sessions.

    A peer's first start is slow, so its migrated installation is kept in `template_directory` and copied.
    """
    with ExitStack() as stack:
        site = stack.enter_context(create_site(directory / f"{PRODUCT}-{database_name}", database_name, 0))
        sessions = [ToolSession(PRODUCT, adapter := ClinreviewAdapter(site.app), site.database, results)]
        stack.callback(adapter.stop)
        sessions[0].measure_start("First start")
        adapter.stop()
        for name, venv in venvs.items():
            template = template_directory / f"template-{KINDS[name]}-{database_name}"
            if not (marker := template / "migrated").exists():
                with _create_peer_session(name, venv, template, database_name, results) as session:
                    session.measure_start("First start")
                (template / "db.sqlite3").touch()  # without it, the script migrates doccano at each start
                marker.touch()
            home = directory / f"{KINDS[name]}-{database_name}"
            subprocess.run(["cp", "-Rp", template, home], check=True)  # `copytree` would not keep the cluster's owner
            sessions.append(stack.enter_context(_create_peer_session(name, venv, home, database_name, results)))
        for session in sessions:
            session.measure_start("Restart")
            session.sign_in()
        yield sessions


def compare_tools(sessions: Sequence[ToolSession], sizes: Sequence[int], results: Results) -> None:
    script = import_peer_script("peer_tools")
    long_note = next(
        note for note in accumulate(cycle(corpus.load_case_reports()), script.join) if len(note[0]) >= 100_000
    )
    _import_notes(sessions, [long_note], "The first import, of a long note", results)
    imported = _import_notes(sessions, [long_note], "Import it into another project", results)
    _measure_step("Open a long note", imported, ToolSession.build_open_action, 0)
    _measure_step("Save, long note", imported, ToolSession.build_save_action, 0)
    for size in sizes:
        notes = list(corpus.generate_notes(size))
        median_span_count = median(len(spans) for _, spans in notes)
        note_index = min(range(PAGE_SIZE), key=lambda index: abs(len(notes[index][1]) - median_span_count))
        selected = [session for session in sessions if session.name != "doccano" or size <= MAX_DOCCANO_NOTES]
        imported = _import_notes(selected, notes, f"Import, {size:,} notes", results)
        _measure_step(f"List 30 of {size:,} notes", imported, ToolSession.build_list_action, None)
        _measure_step(f"Search {size:,} notes", imported, ToolSession.build_list_action, script.RARE)
        _measure_step(f"Open one of {size:,} notes", imported, ToolSession.build_open_action, note_index)
        _measure_step(f"Save one of {size:,} notes", imported, ToolSession.build_save_action, note_index)
        for session in imported:
            with results.catch_failure(f"{session.name}, concurrent saves and export"):
                session.measure_concurrent_saves(size)
                session.measure_export(notes)


@contextmanager
def _create_peer_session(
    name: str, venv: Path, home: Path, database_name: str, results: Results
) -> Iterator[ToolSession]:
    with (
        run_database(home, database_name) as database,
        run_peer(KINDS[name], venv, corpus.LABELS, home, database.url) as tool,
    ):
        yield ToolSession(name, tool, database, results)


def _import_notes(
    sessions: Sequence[ToolSession], notes: list[corpus.Note], step: str, results: Results
) -> list[ToolSession]:
    """Time the import of `notes` in each of `sessions`, and return those in which it succeeded."""
    imported = []
    for session in sessions:
        with results.catch_failure(f"{session.name}, {step}"):
            session.measure_import(notes, step)
            imported.append(session)
    return imported


def _measure_step[T](
    step: str, sessions: Sequence[ToolSession], build_action: Callable[[ToolSession, T], Callable[[], Any]], argument: T
) -> None:
    with sessions[0].results.catch_failure(step):
        actions = {session.name: (session.list_processes, build_action(session, argument)) for session in sessions}
        for session, cost in zip(sessions, measure_alternately(actions).values(), strict=True):
            session.record_cost(step, cost)
