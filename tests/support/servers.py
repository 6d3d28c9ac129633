"""Runs temporary PostgreSQL and Redis servers on loopback, for tests and benchmarks."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.support.processes import find_free_port, is_listening, wait_until
from tests.support.programs import find_postgres_directory


class Postgres:
    def __init__(self, directory):
        self.directory, self.port, self._names = directory, find_free_port(), count()
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(directory, self.user)
        self._run_program(
            "initdb", "-D", "data", "-U", "clinreview", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"
        )

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run_program("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """Stop as in a crash: nothing is flushed, and the next start recovers from the write-ahead log."""
        self._run_program("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def create_database(self):
        name = f"db{next(self._names)}"
        self._run_program("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "clinreview", name)
        return f"postgres://clinreview@127.0.0.1:{self.port}/{name}"

    def _run_program(self, program, *arguments):
        command = [find_postgres_directory() / program, *arguments]
        subprocess.run(command, cwd=self.directory, user=self.user, check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self, directory):
        self.directory, self.port = directory, find_free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.directory, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def run_temporary_server(server_class):
    with tempfile.TemporaryDirectory(prefix="clinreview-server-") as directory:
        server = server_class(Path(directory))
        server.start()
        try:
            yield server
        finally:
            server.stop()
