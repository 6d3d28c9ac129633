"""Defines the `job` decorator, which makes a function executable by a worker or by a command."""

from collections.abc import Callable
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from clinreview.jobs import lifecycle
from clinreview.jobs.execution import execute_inline
from clinreview.jobs.models import ACTIVE_STATUSES, Job
from clinreview.jobs.registry import JobDefinition, Signature, register_job
from clinreview.jobs.runners import get_runner_id
from nlp_engine.progress import Progress, ignore_progress


class JobFunction(JobDefinition):
    @transaction.atomic
    def enqueue(self, project: Any, user: User | None, /, **parameters: Any) -> Job:
        """Queue the job for a worker. With `deduplicate`, return an active job with equal `parameters` instead."""
        if self.deduplicate:
            request = msgspec.json.decode(msgspec.json.encode(parameters))
            active_jobs = Job.objects.filter(
                project=project, kind=self.name, status__in=ACTIVE_STATUSES, cancel_asked=False
            )
            for active_job in active_jobs:
                if active_job.request == request:
                    return active_job
        new_job = self._create_job(project, user, parameters, in_command=False)
        lifecycle.enqueue_job(new_job)
        return new_job

    def run_inline(
        self, project: Any, user: User | None, progress: Progress = ignore_progress, /, **parameters: Any
    ) -> Any:
        """Execute the job and its subtasks in this process, and return its result. Its errors are raised."""
        return execute_inline(lambda: self._create_job(project, user, parameters, in_command=True), progress)

    def signature(self, **parameters: Any) -> Signature:
        """Return a deferred call of this function with `parameters`, for use in a `Chord`."""
        return Signature(self.name, parameters)

    def _create_job(self, project: Any, user: User | None, parameters: dict[str, Any], *, in_command: bool) -> Job:
        return Job.objects.create(
            title=self.title,
            kind=self.name,
            request=parameters,
            function=self.name,
            parameters=parameters,
            project=project,
            user=user,
            in_command=in_command,
            runner=get_runner_id() if in_command else "",  # a command owns its job; any worker can claim the others
        )


def job(
    name: str,
    title: str,
    *,
    cleanup: Callable[[Job], None] | None = None,
    deduplicate: bool = False,
    cancellable: bool = True,
    resumable: bool = True,
) -> Callable[[Callable[..., Any]], JobFunction]:
    """Decorate a module-level `function(context, **parameters)` that returns a JSON-like result or a `Chord`.

    `name` and the parameter names are stored with each job, so they never change. The function belongs in its app's
    `jobs` module.

    An interrupted function is executed again from its start. It must be idempotent, or else do its work in one
    transaction that ends with `context.finish`. `cleanup` is called after the job has failed or been cancelled, and may
    be followed by a retry. With `deduplicate`, equal requests share one active job. A job that cannot roll back partial
    work must not be `cancellable`. A retry keeps the finished subtasks of a `resumable` job, and restarts other jobs.
    """
    return lambda function: register_job(
        JobFunction(name, function, title, cleanup, deduplicate, cancellable, resumable)
    )
