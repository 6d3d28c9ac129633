"""API views that import files into a lexicon and export it."""

import shutil
import tempfile
from pathlib import Path

from django.db import transaction
from django.http import StreamingHttpResponse
from django.utils.text import get_valid_filename

from annotations.corpus.views import ProjectApi
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.files import build_csv_response, get_uploaded_files, save_upload
from lexicon.access import get_writable_lexicon
from lexicon.exporting import iter_export_rows
from lexicon.jobs import import_files
from lexicon.schemas import ImportOptions
from nlp_engine.io.files import validate_encoding
from nlp_engine.lexical.readers.exchange import COLUMNS


class ImportApi(ProjectApi):
    @endpoint(202)
    def post(self, query: ImportOptions) -> JobStatus:
        """Import the files sent as the multipart field `file`. `kind` says what a list with no header holds."""
        get_writable_lexicon(self.access)
        validate_encoding(query.encoding)
        uploads = get_uploaded_files(self.request, "file")
        with tempfile.TemporaryDirectory() as temp_directory:
            staging_directory = Path(temp_directory) / "files"
            for upload in uploads:
                save_upload(upload, staging_directory / _sanitize_file_name(upload.name or ""))
            with transaction.atomic():  # no worker sees the job before its files are in place
                options = {"kind": query.kind, "gazetteer": query.gazetteer, "encoding": query.encoding}
                job = import_files.enqueue(self.access.project, self.user, **options)
                job.directory.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(staging_directory, job.directory)
        return serialize_job(job)


class ExportApi(ProjectApi):
    @endpoint()
    def get(self) -> StreamingHttpResponse:
        """Export the lexicon as CSV, without licensed terminologies."""
        return build_csv_response("lexicon.csv", COLUMNS, iter_export_rows(self.access.project))


def _sanitize_file_name(name: str) -> str:
    return get_valid_filename(f"_{name}")[1:].lstrip(".")[-60:] or "upload"
