"""Runs the database of one installation, which is SQLite or a PostgreSQL cluster in its directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.servers import Postgres

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}


@dataclass
class Database:
    title: str
    url: str = ""  # empty for SQLite
    server: psutil.Process | None = None

    def list_processes(self) -> list[psutil.Process]:
        return [self.server, *self.server.children()] if self.server else []


class PersistentPostgres(Postgres):
    """A PostgreSQL server that reuses the cluster in its directory, if there is one."""

    def _run_program(self, program: str, *arguments: str) -> None:
        if program != "initdb" or not (self.directory / "data").exists():
            super()._run_program(program, *arguments)

    def stop(self) -> None:
        self._run_program("pg_ctl", "-D", "data", "-m", "fast", "-w", "stop")


@contextmanager
def run_database(directory: Path, name: str) -> Iterator[Database]:
    """Yield the running database `name`, a key of `DATABASES`, of the installation in `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    if name == "sqlite":
        yield Database(DATABASES[name])
        return
    is_new = not (cluster_directory := directory / "postgres").exists()
    cluster_directory.mkdir(exist_ok=True)
    postgres = PersistentPostgres(cluster_directory)
    postgres.start()
    try:
        url = postgres.create_database() if is_new else f"postgres://clinreview@127.0.0.1:{postgres.port}/db0"
        process_id = int((cluster_directory / "data" / "postmaster.pid").read_text().split()[0])
        yield Database(DATABASES[name], url, psutil.Process(process_id))
    finally:
        postgres.stop()
