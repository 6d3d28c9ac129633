"""API views for gold versions."""

from django.http import FileResponse, Http404

from annotations.corpus import audit
from annotations.corpus.permissions import Permission
from annotations.corpus.training_data import get_gold_revision_name
from annotations.corpus.views import ProjectApi
from annotations.versions.gold_versions import get_published_versions, validate_version_name
from annotations.versions.jobs import export_version, name_version, restore_version
from annotations.versions.release_files import get_release_path
from annotations.versions.releases import NoteChange, iter_version_changes
from annotations.versions.schemas import ChangeEntry, NewVersion, ReleaseRequest, VersionComparisonQuery, VersionEntry
from clinreview.jobs.models import Job
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.pagination import PaginatedResponse, paginate_iterable
from nlp_engine import formats
from nlp_engine.errors import UserError


class VersionsApi(ProjectApi):
    @endpoint()
    def get(self) -> list[VersionEntry]:
        """List the named versions of the gold, newest first, with their counts and agreement."""
        current_name = get_gold_revision_name(self.access.project)
        rows = (
            get_published_versions(self.access)
            .order_by("-pk")
            .values_list("name", "created", "user__username", "facts")
        )
        return [VersionEntry(name, created, user, name == current_name, facts) for name, created, user, facts in rows]

    @endpoint(202)
    def post(self, body: NewVersion) -> JobStatus:
        """Save the current gold as a named version."""
        validate_version_name(self.access, body.name)
        return serialize_job(name_version.enqueue(self.access.project, self.user, name=body.name))


class ChangesApi(ProjectApi):
    @endpoint()
    def get(self, query: VersionComparisonQuery) -> PaginatedResponse[ChangeEntry]:
        """List the changes from version `old` to version `new`, or to the current gold."""
        return paginate_iterable(iter_version_changes(self.access, query.old, query.new), query, self._build_entries)

    def _build_entries(self, changes: list[NoteChange]) -> list[ChangeEntry]:
        audit.record_views(self.access, [change.name for change in changes], "versions")
        return [ChangeEntry(note, name, *line) for note, name, line in changes]


class RestoreApi(ProjectApi):
    write_permission = Permission.MANAGE

    @endpoint(202)
    def post(self, version: str) -> JobStatus:
        """Restore the gold to `version`. The job's result names a `batch` to undo."""
        name = get_published_versions(self.access).get(name=version).name
        return serialize_job(restore_version.enqueue(self.access.project, self.user, name=name))


class ExportVersionApi(ProjectApi):
    @endpoint(202)
    def post(self, version: str, body: ReleaseRequest) -> JobStatus:
        """Archive `version` with its counts, agreement, guidelines and changes. Then fetch `releases/JOB/`."""
        versions = get_published_versions(self.access)
        name = versions.get(name=version).name
        since = body.since and versions.get(name=body.since).name
        if body.format not in formats.WRITABLE:
            raise UserError(f"The formats are {', '.join(formats.WRITABLE)}.")
        return serialize_job(
            export_version.enqueue(self.access.project, self.user, name=name, format=body.format, since=since)
        )


class ReleaseApi(ProjectApi):
    @endpoint()
    def get(self, job: int) -> FileResponse:
        """Download the archive that your export job `job` created."""
        project = self.access.project
        export_job = Job.objects.get(pk=job, project=project, user=self.user, kind=export_version.name)
        if not (path := get_release_path(project, job)).exists():
            raise Http404("This archive is not there. Export the version again.")
        return FileResponse(
            path.open("rb"), as_attachment=True, filename=f"{project.name}-{export_job.parameters['name']}.zip"
        )
