"""Measures a step's time and memory, and stores the results."""

import json
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import Any

import psutil

Processes = Callable[[], list[psutil.Process]]
ROUNDS, MAX_ROUND_REPEATS = 7, 9
ROUND_SECONDS = 0.1  # for each action
DURATIONS = "The benchmark's own parts"


class TimeLimitReached(BaseException):
    """Ends the benchmark before the step that is its argument."""


@dataclass
class Cost:
    wall: float = 0  # seconds; the median where a step is repeated
    cpu: float = 0  # seconds, in the watched processes
    megabytes: int = 0  # the peak of their resident memory, summed, without PostgreSQL's
    first: float = 0  # seconds for the first repetition, with cold caches


@contextmanager
def monitor_processes(processes: Processes) -> Iterator[Cost]:
    """Yield a `Cost` that is filled in with the usage of `processes` when the block ends."""
    cost, stop_event = Cost(), threading.Event()

    def sample_memory() -> None:
        while not stop_event.wait(0.2):
            cost.megabytes = max(cost.megabytes, measure_resident_megabytes(processes()))

    sampler = threading.Thread(target=sample_memory)
    sampler.start()
    cpu, start_time = _sum_cpu_seconds(processes()), time.perf_counter()
    try:
        yield cost
        cost.wall, cost.cpu = time.perf_counter() - start_time, _sum_cpu_seconds(processes()) - cpu
    finally:
        stop_event.set()
        sampler.join()
    cost.megabytes = max(cost.megabytes, measure_resident_megabytes(processes()))


def measure_repeatedly[T](
    processes: Processes, operation: Callable[[], T], times: int = 1, max_seconds: float = math.inf
) -> tuple[Cost, T]:
    """Call `operation` `times` times or until `max_seconds` pass. Return the cost of one call and the last result."""
    wall_times = []
    with monitor_processes(processes) as cost:
        for _ in range(times):
            start_time = time.perf_counter()
            result = operation()
            wall_times.append(time.perf_counter() - start_time)
            if sum(wall_times) > max_seconds:
                break
    return Cost(median(wall_times), cost.cpu / len(wall_times), cost.megabytes, wall_times[0]), result


def measure_alternately(actions: Mapping[str, tuple[Processes, Callable[[], object]]]) -> dict[str, Cost]:
    """Time `actions` in short alternating rounds, so that system noise affects each equally."""
    rounds = [
        [measure_repeatedly(*action, MAX_ROUND_REPEATS, ROUND_SECONDS)[0] for action in actions.values()]
        for _ in range(ROUNDS)
    ]
    return {
        name: Cost(
            median(cost.wall for cost in costs), fmean(cost.cpu for cost in costs), costs[-1].megabytes, costs[0].first
        )
        for name, costs in zip(actions, zip(*rounds, strict=True), strict=True)
    }


def measure_resident_megabytes(processes: list[psutil.Process]) -> int:
    """Sum the memory of `processes`, except PostgreSQL's, each of which would count the shared buffers again."""

    def read_bytes(process: psutil.Process) -> int:
        return 0 if process.name() == "postgres" else int(process.memory_info().rss)

    return int(_sum_over_processes(processes, read_bytes)) >> 20


def _sum_cpu_seconds(processes: list[psutil.Process]) -> float:
    return _sum_over_processes(processes, lambda process: sum(process.cpu_times()[:4]))


def _sum_over_processes(processes: list[psutil.Process], read: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += read(process)
    return total


@dataclass
class Results:
    """Costs by table, step and column. Each is appended to `path` immediately, and replaces any earlier value.

    No step starts after `deadline`, a value of `time.monotonic`.
    """

    path: Path
    deadline: float = math.inf
    failures: list[str] = field(default_factory=list)
    tables: dict[str, dict[str, dict[str, Cost]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for line in self.path.read_text().splitlines() if self.path.exists() else ():
            *key, cost = json.loads(line)
            self._store_cost(key, Cost(**cost))

    def add(self, table: str, step: str, column: str, cost: Cost) -> None:
        self._store_cost([table, step, column], cost)
        with self.path.open("a") as file:
            print(json.dumps([table, step, column, asdict(cost)]), file=file)
        description = f"{1000 * cost.wall:,.1f} ms, {1000 * cost.cpu:,.1f} CPU ms, {cost.megabytes} MB"
        print(f"{column}: {step}: {description}", file=sys.stderr)

    @contextmanager
    def catch_failure(self, step: str) -> Iterator[None]:
        """Record an error in the block as a failure of `step`, and continue after the block."""
        if time.monotonic() > self.deadline:
            raise TimeLimitReached(step)
        try:
            yield
        except (Exception, SystemExit) as error:  # noqa: BLE001
            self.failures.append(f"{step}: {type(error).__name__}: {str(error)[-500:]}")
            print("FAILED", self.failures[-1], file=sys.stderr)

    @contextmanager
    def run_part(self, name: str) -> Iterator[None]:
        """Like `catch_failure`, and also record the duration of the block, which includes its untimed setup."""
        start_time = time.perf_counter()
        with self.catch_failure(name):
            yield
        self.add(DURATIONS, name, "Duration", Cost(time.perf_counter() - start_time))

    def _store_cost(self, key: list[Any], cost: Cost) -> None:
        table, step, column = key
        self.tables.setdefault(table, {}).setdefault(step, {})[column] = cost
