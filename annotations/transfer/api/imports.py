"""Serves the API that uploads, previews, starts and undoes imports."""

import msgspec
from django.core.files.uploadedfile import UploadedFile
from drf_spectacular.utils import extend_schema

from annotations.corpus.locking import project_transaction
from annotations.corpus.permissions import Permission
from annotations.corpus.projects import validate_url_name
from annotations.corpus.views import ProjectApi
from annotations.transfer import uploads
from annotations.transfer.jobs import import_upload, undo_import_job
from annotations.transfer.models import Import
from annotations.transfer.previews import Preview, build_preview
from annotations.transfer.retention import delete_expired_transfers, delete_transfer
from annotations.transfer.schemas import Choices, Entry, UndoRequest, serialize_transfer, serialize_transfers
from annotations.transfer.undo import UndoPreview, preview_undo
from clinreview.jobs.models import ACTIVE_STATUSES
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.files import get_uploaded_files
from clinreview.web.pagination import PageQuery, PaginatedResponse, paginate_queryset
from nlp_engine.errors import StaleEdit
from nlp_engine.formats import READABLE
from nlp_engine.formats.registry import get_format

_FORM = {
    "multipart/form-data": {
        "type": "object",
        "required": ["files"],
        "properties": {
            "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
            "paths": {"type": "array", "items": {"type": "string"}},
        },
    }
}


class ImportView(ProjectApi):
    read_permission = write_permission = Permission.MANAGE

    def get_record(self, number: int) -> Import:
        return Import.objects.select_related("project", "user", "job").get(project=self.access.project, pk=number)

    def get_idle_record(self, number: int, *statuses: str) -> Import:
        """Return the import `number`. Raise `StaleEdit` if it has an active job or none of `statuses`."""
        record = self.get_record(number)
        if record.job and record.job.status in ACTIVE_STATUSES:
            raise StaleEdit("A job is working on this import. Wait for it, or cancel it.")
        if record.status not in statuses:
            raise StaleEdit(f"That cannot be done with an import that is {record.status}.")
        return record

    def parse_form(self) -> tuple[list[UploadedFile], list[str]]:
        """Return the uploaded files and their relative paths."""
        return get_uploaded_files(self.request, "files"), self.request.POST.getlist("paths")


class ImportsApi(ImportView):
    @endpoint()
    def get(self, query: PageQuery) -> PaginatedResponse[Entry]:
        """List the project's imports, newest first."""
        delete_expired_transfers()
        records = Import.objects.filter(project=self.access.project).select_related("user", "job")
        return paginate_queryset(records.order_by("-pk"), query, serialize_transfers)

    @extend_schema(request=_FORM)
    @endpoint(201)
    def post(self) -> Entry:
        """Upload up to 100 files, or an archive. Nothing is stored in the corpus until the import is started."""
        return serialize_transfer(uploads.start_upload(self.access, *self.parse_form()))


class ImportApi(ImportView):
    @endpoint()
    def get(self, number: int) -> Entry:
        """Get an import with its whole report."""
        return serialize_transfer(self.get_record(number))

    @endpoint()
    def delete(self, number: int) -> None:
        """Remove an upload that has not been imported."""
        delete_transfer(self.get_idle_record(number, Import.Status.UPLOADED))


class FilesApi(ImportView):
    @extend_schema(request=_FORM)
    @endpoint()
    def post(self, number: int) -> None:
        """Add more of a folder's files to an upload."""
        uploads.add_files(self.get_idle_record(number, Import.Status.UPLOADED), *self.parse_form())


class PreviewApi(ImportView):
    @endpoint()
    def post(self, number: int, body: Choices) -> Preview:
        """Read the upload's first records: its format, labels, columns and problems, and a few notes."""
        return build_preview(
            self.access, self.get_idle_record(number, Import.Status.UPLOADED), body.format, body.options
        )


class StartApi(ImportView):
    @endpoint(202)
    def post(self, number: int, body: Choices) -> JobStatus:
        """Import the upload, and then delete it."""
        with project_transaction(self.access.project.pk):
            record = self.get_idle_record(number, Import.Status.UPLOADED)
            validate_url_name(body.options.layer, "layer")
            record.format = body.format and get_format(body.format, READABLE).name
            record.options = msgspec.to_builtins(body.options)
            record.job = import_upload.enqueue(self.access.project, self.user, number=number)
            record.save(update_fields=["format", "options", "job"])
            return serialize_job(record.job)


class UndoImportApi(ImportView):
    @endpoint()
    def get(self, number: int) -> UndoPreview:
        """Count the notes that an undo would delete, and list what would go with them."""
        return preview_undo(self.access, self.get_record(number))

    @endpoint(202)
    def post(self, number: int, body: UndoRequest) -> JobStatus:
        """Remove what an import stored, but for what has been worked on since.

        If assignments, note sets or exports would lose notes, the reply is 409 and names them, unless `confirm` is set.
        """
        with project_transaction(self.access.project.pk):
            record = self.get_idle_record(number, Import.Status.DONE, Import.Status.STORING)
            if not body.confirm and (consequences := preview_undo(self.access, record).consequences):
                raise StaleEdit(f"{' '.join(consequences)} Set confirm to undo the import.")
            record.job = undo_import_job.enqueue(self.access.project, self.user, number=number)
            record.save(update_fields=["job"])
            return serialize_job(record.job)
