"""Defines the API views that poll, cancel and retry jobs."""

from django.core.exceptions import PermissionDenied
from django.http import Http404

from annotations.corpus.access import get_member_access
from annotations.corpus.views import ProjectApi
from clinreview.jobs import lifecycle
from clinreview.jobs.models import Job
from clinreview.jobs.schemas import JobStatus, serialize_job, serialize_jobs
from clinreview.web.api import Api, endpoint
from clinreview.web.pagination import PageQuery, PaginatedResponse, paginate_queryset


class JobQuery(PageQuery):
    name: str = ""  # stored job names such as `training.train`, separated by commas; by default, all
    mine: bool = False  # only the jobs that the user started


class JobsApi(ProjectApi):
    is_polled = True

    @endpoint()
    def get(self, query: JobQuery) -> PaginatedResponse[JobStatus]:
        """List a project's jobs, newest first."""
        jobs = Job.objects.filter(project=self.access.project, parent=None).order_by("-pk")
        if query.name:
            jobs = jobs.filter(kind__in=query.name.split(","))
        if query.mine:
            jobs = jobs.filter(user=self.user)
        return paginate_queryset(jobs, query, serialize_jobs)


class JobView(Api):
    """Base view of one job. Members other than annotators can read it; its creator or a manager can control it."""

    def get_job(self, job_id: int, *, needs_control: bool = False) -> Job:
        job = Job.objects.select_related("project", "user").get(pk=job_id, parent=None)
        access = get_member_access(self.user, job.project.name) if job.project else None
        if not (access.can_read_all if access else job.user == self.user):
            raise Http404
        if needs_control and job.user != self.user and not (access and access.can_manage):
            raise PermissionDenied("Only a manager, or whoever started a job, can cancel or retry it.")
        return job


class JobApi(JobView):
    is_polled = True

    @endpoint()
    def get(self, job: int) -> JobStatus:
        """Get a job's progress and result."""
        return serialize_jobs([self.get_job(job)])[0]


class CancelApi(JobView):
    @endpoint()
    def post(self, job: int) -> JobStatus:
        """Cancel a job."""
        stored_job = self.get_job(job, needs_control=True)
        lifecycle.cancel_job(stored_job)
        return serialize_job(stored_job)


class RetryApi(JobView):
    @endpoint()
    def post(self, job: int) -> JobStatus:
        """Run a failed or cancelled job again, keeping the results of its finished subtasks."""
        stored_job = self.get_job(job, needs_control=True)
        lifecycle.retry_job(stored_job)
        return serialize_job(stored_job)
