"""Finds the latest job of a kind in a project."""

from collections.abc import Collection

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from clinreview.jobs.decorators import JobFunction
from clinreview.jobs.models import Job
from clinreview.jobs.schemas import JobStatus, serialize_jobs


def get_last_job_status(access: Access, function: JobFunction, layer_names: Collection[str] = ()) -> JobStatus | None:
    """Return the status of the job that `find_last_job` returns, or None if there is none."""
    last_job = find_last_job(access, function, layer_names)
    return serialize_jobs([last_job])[0] if last_job else None


def find_last_job(access: Access, function: JobFunction, layer_names: Collection[str] = ()) -> Job | None:
    """Return the project's latest top-level job of `function`. With `layer_names`, its `layer` must be one of them.

    Call this before reading the job's results. Otherwise a response can show a finished job without them.
    """
    jobs = Job.objects.filter(project=access.project, parent=None, kind=function.name).order_by("-pk")
    if layer_names:
        requests = jobs.values_list("pk", "request")
        job_id = next((job_id for job_id, request in requests if request.get("layer", GOLD) in layer_names), None)
        return None if job_id is None else jobs.filter(pk=job_id).first()
    return jobs.first()
