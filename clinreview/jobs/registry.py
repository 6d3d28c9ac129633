"""Registers job definitions under the stable names that the database stores, and describes calls by those names."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.utils.module_loading import autodiscover_modules

from clinreview.jobs.models import Job, Queue
from nlp_engine.errors import UserError


@dataclass
class JobDefinition:
    name: str
    function: Callable[..., Any]
    title: str
    cleanup: Callable[[Job], None] | None
    deduplicate: bool
    cancellable: bool
    resumable: bool


@dataclass
class Signature:
    """A deferred call of the job function named `function`."""

    function: str
    parameters: dict[str, Any]
    queue: Queue = Queue.DEFAULT

    def route_to(self, queue: Queue) -> Signature:
        """Return this call, to be executed by a worker that serves `queue`."""
        return replace(self, queue=queue)


@dataclass
class Chord:
    """Returned by a job function to run `subtasks` on any workers and then `callback`, which may return a chord too."""

    subtasks: list[Signature]
    callback: Signature
    step: str = ""  # the status text while the subtasks run
    end_progress: float = 0.95  # the job's progress once the subtasks are done


_definitions: dict[str, JobDefinition] = {}


def register_job[Definition: JobDefinition](definition: Definition) -> Definition:
    """Make `definition` available under its name. Raise `ValueError` if another job has that name."""
    if _definitions.setdefault(definition.name, definition) is not definition:
        raise ValueError(f"Two jobs are named {definition.name!r}.")
    return definition


def get_job_definition(name: str) -> JobDefinition:
    """Return the job `name`, importing the `jobs` module of each app if it is not registered yet."""
    if name not in _definitions:
        autodiscover_modules("jobs")
    if name not in _definitions:
        raise UserError(f"This release has no job named {name!r}. Start the work again from its page.")
    return _definitions[name]


def list_job_definitions() -> list[JobDefinition]:
    """Return the jobs of all installed apps."""
    autodiscover_modules("jobs")
    return list(_definitions.values())
