"""Defines the context that a job's function receives."""

import time
from pathlib import Path
from typing import Any, cast

from clinreview.jobs import lifecycle
from clinreview.jobs.models import Job, Queue, Status
from clinreview.jobs.registry import Chord, Signature
from nlp_engine.progress import Progress, ignore_progress

PROGRESS_INTERVAL_SECONDS = 0.4  # the minimum time between two progress updates in the database


class JobCancelled(BaseException):
    """Unwinds a job that was cancelled or reassigned to another process. `except Exception` does not catch it."""


class JobContext:
    """The context of a running `job`. `on_progress` receives every progress report."""

    def __init__(self, job: Job, on_progress: Progress = ignore_progress) -> None:
        self.job = job
        # The type is inferred from the foreign key, because this package must not import the corpus app.
        self.project = _cast_to_non_null(job.project)
        self.user = job.user  # None if a command started the job
        self._on_progress = on_progress
        self._last_update_time = 0.0

    @property
    def directory(self) -> Path:
        """Return the directory that the job shares with its subtasks, creating it if needed."""
        self.job.directory.mkdir(parents=True, exist_ok=True)
        return self.job.directory

    @property
    def subtask_results(self) -> list[Any]:
        """Return the results of the latest chord's subtasks, in order."""
        return list(self.job.parts.order_by("pk").values_list("result", flat=True))

    def report_progress(self, fraction: float, step: str) -> None:
        """Report that `fraction` of the job is complete and `step` is running. Raise `JobCancelled` to stop the job.

        Database updates are throttled, so this can be called at any rate.
        """
        self.job.progress = fraction = min(1.0, max(0.0, float(fraction)))
        self._on_progress(fraction, step)
        if time.monotonic() - self._last_update_time < PROGRESS_INTERVAL_SECONDS:
            return
        rows = Job.objects.filter(pk=self.job.pk, status=Status.RUNNING, runner=self.job.runner, cancel_asked=False)
        if not rows.update(progress=fraction, step=step[:200]):
            raise JobCancelled
        self._last_update_time = time.monotonic()

    def restart(self) -> Chord:
        """Return the chord that restarts the job from its first function. A job returns it if its inputs changed."""
        self.job.progress = 0
        return Chord([], Signature(self.job.kind, self.job.request), "Starting again", end_progress=0)

    def move_to_queue(self, queue: Queue) -> Chord | None:
        """Return the chord that calls the current function again on `queue`, or None if it may run in this process.

        Only a root job can move. A subtask gets its queue from `Signature.route_to`.
        """
        if self.job.in_command or self.job.queue == queue:
            return None
        return Chord([], Signature(self.job.function, self.job.parameters, queue), end_progress=self.job.progress)

    def finish[T](self, result: T) -> T:
        """Mark the job as done with `result`. Call this last in the job's transaction, so that both commit together."""
        self._last_update_time = 0
        self.report_progress(1, "Saving")
        lifecycle.finish_job(self.job, Status.DONE, result=result)
        return result


def _cast_to_non_null[T](value: T | None) -> T:
    return cast("T", value)
