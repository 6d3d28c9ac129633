"""Provides what all benchmarks use: the public data, the peers' scripts, a temporary installation and timing."""

import importlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def require_shared_path(path: str) -> Path:
    """Return `path` in the public data beside the checkout. Exit with status 0 if it is absent."""
    if not (SHARED / path).exists():
        print(f"Skipped: ../shared/{path} is absent.")
        raise SystemExit(0)
    return SHARED / path


def import_peer_script(name: str) -> ModuleType:
    """Import the module `name` from ../shared/bench, without writing bytecode there."""
    sys.dont_write_bytecode = True
    if (directory := str(require_shared_path("bench"))) not in sys.path:
        sys.path.append(directory)
    return importlib.import_module(name)


@dataclass
class Timed[T]:
    result: T
    cpu: float  # seconds, including finished child processes
    wall: float


def measure_time[T](operation: Callable[[], T]) -> Timed[T]:
    """Call `operation`, and return its result with its CPU time and wall time."""
    cpu, wall = _get_cpu_seconds(), time.perf_counter()
    result = operation()
    return Timed(result, _get_cpu_seconds() - cpu, time.perf_counter() - wall)


@dataclass
class Installation:
    home: Path
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def environment(self) -> dict[str, str]:
        """The environment of the installation's processes. Bytecode caching is enabled, as it is for the peers."""
        defaults = {"CLINREVIEW_HOME": str(self.home), "PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
        return os.environ | defaults | self.variables

    def run(self, *arguments: object, stdin: str = "") -> Timed[str]:
        """Run `clinreview` with `arguments` in a subprocess, and return its timed standard output."""
        command = [sys.executable, "-m", "clinreview", *map(str, arguments)]
        timing = measure_time(
            lambda: subprocess.run(command, env=self.environment, input=stdin, capture_output=True, text=True)
        )
        if timing.result.returncode not in (0, 3):
            raise SystemExit(timing.result.stderr)
        return Timed(timing.result.stdout, timing.cpu, timing.wall)


@contextmanager
def create_installation() -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as home:
        yield Installation(Path(home))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `header` and `rows` as a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |")


def _get_cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
