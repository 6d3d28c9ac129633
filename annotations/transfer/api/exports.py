"""Serves the API that starts, downloads and deletes exports."""

from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, Http404

from annotations.corpus import audit
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.transfer.exporting import select_export_notes
from annotations.transfer.jobs import export_file
from annotations.transfer.models import Export
from annotations.transfer.retention import delete_expired_transfers, delete_transfer
from annotations.transfer.schemas import Entry, NewExport, serialize_transfer, serialize_transfers
from clinreview.jobs import lifecycle
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.pagination import PageQuery, PaginatedResponse, paginate_queryset
from nlp_engine.formats import WRITABLE
from nlp_engine.formats.registry import get_format
from nlp_engine.io.file_names import sanitize_file_name


class ExportView(ProjectApi):
    write_permission = Permission.READ_ALL

    def list_records(self) -> QuerySet[Export]:
        """Return the user's own exports, or all of the project's for a manager."""
        records = Export.objects.filter(project=self.access.project).select_related("project", "user", "job")
        return records if self.access.can_manage else records.filter(user=self.user)


class ExportsApi(ExportView):
    @endpoint()
    def get(self, query: PageQuery) -> PaginatedResponse[Entry]:
        """List the exports that are still on the server, newest first."""
        delete_expired_transfers()
        return paginate_queryset(self.list_records().order_by("-pk"), query, serialize_transfers)

    @endpoint(202)
    @transaction.atomic
    def post(self, body: NewExport) -> JobStatus:
        """Export a layer. The `id` in the job's result identifies the export. A directory is delivered as a zip."""
        output_format, project = get_format(body.format, WRITABLE), self.access.project
        select_export_notes(self.access, body.layer, body.note_set, only_done=body.only_done)
        name = sanitize_file_name(f"{project.name}-{body.layer}-{output_format.name}") + output_format.suffix.replace(
            "/", ".zip"
        )
        filters = {"layer": body.layer, "note_set": body.note_set, "only_done": body.only_done}
        record = Export.objects.create(project=project, user=self.user, name=name, format=output_format.name, **filters)
        record.job = export_file.enqueue(project, self.user, number=record.pk)
        record.save(update_fields=["job"])
        return serialize_job(record.job)


class ExportApi(ExportView):
    @endpoint()
    def get(self, number: int) -> Entry:
        """Get an export with its whole report."""
        return serialize_transfer(self.list_records().get(pk=number))

    @endpoint()
    def delete(self, number: int) -> None:
        """Remove an export from the server."""
        record = self.list_records().get(pk=number)
        if record.job:
            lifecycle.cancel_job(record.job)
        delete_transfer(record)


class ExportFileApi(ExportView):
    @endpoint()
    def get(self, number: int) -> FileResponse:
        """Download the exported file."""
        record = self.list_records().get(pk=number)
        if not (record.report and record.path.is_file()):
            raise Http404("This export is not ready.")
        audit.record_event(self.access, "downloaded", detail=record.name)
        return FileResponse(record.path.open("rb"), as_attachment=True, filename=record.name)
