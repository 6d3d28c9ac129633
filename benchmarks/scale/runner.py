"""Times requests, jobs and commands on one installation."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import psutil

from benchmarks.harness import Installation
from benchmarks.scale.costs import Results, measure_repeatedly, monitor_processes
from benchmarks.scale.sites import PROJECT, Site
from benchmarks.serving import Server

MAX_REPEATS = 15
REPEAT_SECONDS = 0.1  # a GET is not repeated after this time
REQUESTS, JOBS, COMMANDS, PAGES = "Requests", "Jobs", "Commands", "Pages"


@dataclass
class ScenarioRunner:
    """Sends and times requests.

    A route is relative to the project's API unless it starts with a slash, and its `{names}` are filled from
    `parameters`. A timed step that fails is recorded in `results`, and returns None.
    """

    site: Site
    server: Server
    results: Results
    project: str = PROJECT
    parameters: dict[str, Any] = field(default_factory=dict)

    def call(self, method: str, route: str, **options: Any) -> Any:
        """Send an untimed request to `route`, and return the decoded JSON or the raw body."""
        path = route[1:] if route.startswith("/") else f"projects/{self.project}/{route}"
        response = self.server.call(method, path.format(**self.parameters), **options)
        return response.json() if response.headers.get("Content-Type") == "application/json" else response.content

    def list_processes(self) -> list[psutil.Process]:
        return self.site.list_processes(self.server)

    def time_get(self, *routes: str) -> Any:
        """Time a GET of each of `routes`, and return the last response."""
        for route in routes:
            response, send_request = None, partial(self.call, "GET", route)
            with self._catch_failure(step := f"GET {route}"):
                first_cost, _ = measure_repeatedly(list, send_request)
                cost, response = measure_repeatedly(self.list_processes, send_request, MAX_REPEATS, REPEAT_SECONDS)
                self.results.add(REQUESTS, step, self.site.title, replace(cost, first=first_cost.wall))
        return response

    def time_request(self, method: str, route: str, body: Any = None, *, times: int = 1, **options: Any) -> Any:
        """Time a request to `route`, repeated `times` times. `body` may be a function that builds each body."""

        def send_request() -> Any:
            return self.call(method, route, json=body() if callable(body) else body, **options)

        response = None
        with self._catch_failure(step := f"{method} {route}"):
            cost, response = measure_repeatedly(self.list_processes, send_request, times)
            self.results.add(REQUESTS, step, self.site.title, cost)
        return response

    def time_job(self, route: str, body: Any = None, *, name: str = "", **options: Any) -> Any:
        """Time a POST to `route` until the job that it starts is done, and return the job's result."""
        result = None
        with self._catch_failure(step := f"POST {route} {name}".strip()):
            with monitor_processes(self.list_processes) as cost:
                response = self.call("POST", route, json=body, **options)
                self.parameters["job"] = (job := response.get("job") or response)["id"]
                result = self.server.wait_for_result(job)
            self.results.add(JOBS, step, self.site.title, cost)
        return result

    def time_command(self, name: str, *arguments: object, stdin: str = "", app: Installation | None = None) -> None:
        """Time the command `name` with `arguments`. `name` labels the result."""
        benchmark_process = psutil.Process()
        existing_processes = set(benchmark_process.children(recursive=True))

        def list_processes() -> list[psutil.Process]:
            new_processes = set(benchmark_process.children(recursive=True)) - existing_processes
            return [*new_processes, *self.site.database.list_processes()]

        with self._catch_failure(name):
            with monitor_processes(list_processes) as cost:
                timing = (app or self.site.app).run(*name.split(), *arguments, stdin=stdin)
            # The command has exited by now, so `cost.cpu` is the database's alone.
            self.results.add(COMMANDS, name, self.site.title, replace(cost, cpu=cost.cpu + timing.cpu))

    def _catch_failure(self, step: str) -> AbstractContextManager[None]:
        return self.results.catch_failure(f"{self.site.title}, {step}")
