"""Creates installations of a given size, on SQLite or on PostgreSQL with Redis. An existing one is reused."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.harness import Installation
from benchmarks.scale import corpus
from benchmarks.scale.databases import Database, run_database
from benchmarks.serving import Server, run_server
from tests.support.servers import Redis, run_temporary_server

PROJECT = "ward"
SAMPLE, SAMPLE_NOTES = "sample", 20  # a small project, whose models predict for the large one
ANNOTATOR = "ann"

NoteGenerator = Callable[[int], Iterable[corpus.Note]]


@dataclass
class Site:
    app: Installation
    directory: Path
    database: Database
    size: int

    @property
    def title(self) -> str:
        return f"{self.database.title} {self.size:,}"

    def ensure_source(self, generate: NoteGenerator = corpus.generate_notes) -> Path:
        """Return the file of notes from `generate`, which the installations of one size share. Write it if needed."""
        path = self.directory.with_name(f"{generate.__name__.removeprefix('generate_')}-{self.size}.jsonl")
        if not path.exists():
            corpus.write_notes(path.with_suffix(".partial"), generate(self.size), has_metadata=True).rename(path)
        return path

    def import_gold(self, generate: NoteGenerator = corpus.generate_notes) -> None:
        """Import the notes of `PROJECT` with their gold, unless an earlier run has."""
        if not (marker := self.directory / "imported").exists():
            self.app.run("import", self.ensure_source(generate), "--project", PROJECT)
            marker.touch()

    def populate(self) -> None:
        """Import gold for every note and an annotator's layer for a tenth of them, and train the sample project."""
        self.import_gold()
        if not (marker := self.directory / "filled").exists():
            annotator_notes = ((text, spans[:-1]) for text, spans in corpus.generate_notes(self.size // 10))
            self.app.run("user", ANNOTATOR, "--project", PROJECT, "--role", "annotator")
            extra_path = corpus.write_notes(self.directory / "more.jsonl", annotator_notes)
            self.app.run("import", extra_path, "--project", PROJECT, "--layer", ANNOTATOR)
            corpus.write_notes(extra_path, corpus.load_case_reports()[:SAMPLE_NOTES])
            self.app.run("import", extra_path, "--project", SAMPLE)
            self.app.run("train", "--project", SAMPLE)
            marker.touch()

    @contextmanager
    def run_signed_in_server(self, workers: int) -> Iterator[Server]:
        """Serve with `workers`, signed in as a manager of `PROJECT` and, if there is one, of the sample project."""
        with run_server(self.app, workers) as server:
            server.sign_in(PROJECT)
            if (self.directory / "filled").exists():
                server.create_sign_in_link(SAMPLE)
            yield server

    def list_processes(self, server: Server) -> list[psutil.Process]:
        """Return the processes of `server` and of the database."""
        return server.processes() + self.database.list_processes()


@contextmanager
def create_site(directory: Path, database_name: str, size: int) -> Iterator[Site]:
    app = Installation(directory / "home")
    with run_database(directory, database_name) as database, ExitStack() as stack:
        if database.url:
            redis = stack.enter_context(run_temporary_server(Redis))
            app.variables = {"DATABASE_URL": database.url, "CELERY_BROKER_URL": redis.url}
        yield Site(app, directory, database, size)
