"""Handles file uploads and CSV downloads."""

import shutil
from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent, TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request

from nlp_engine.errors import UserError
from nlp_engine.io.limits import MAX_UPLOAD_BYTES, MB
from nlp_engine.io.tables import iter_csv_lines

CSV_LINES_PER_CHUNK = 200  # each chunk costs the server a system call


def get_uploaded_files(request: Request, field: str, max_bytes: int = MAX_UPLOAD_BYTES) -> list[UploadedFile]:
    """Return the files, at least one, of the multipart `field`. Reject a request above `max_bytes` before parsing."""
    length = request.META.get("CONTENT_LENGTH", "")
    check_upload_size(int(length) if length.isdecimal() else 0, max_bytes)
    try:
        files = request.FILES.getlist(field)
    except (TooManyFieldsSent, TooManyFilesSent) as error:
        raise UserError(f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at a time, or a zip.") from error
    if not files:
        raise UserError(f'Send one or more files, as the form field "{field}".')
    return files


def check_upload_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise UserError(f"An upload may hold {max_bytes // MB} MB at most. Compress it first.")


def save_upload(file: UploadedFile, target: Path) -> None:
    """Copy `file` to `target`. Raise `UserError` instead of overwriting an existing file."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as output_file:
            shutil.copyfileobj(file, output_file)
    except (FileExistsError, NotADirectoryError) as error:
        raise UserError(f"The upload has two files named {target.name}.") from error


def build_csv_response(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": str(content_disposition_header(as_attachment=True, filename=name))}
    chunks = map("".join, batched(iter_csv_lines(header, rows), CSV_LINES_PER_CHUNK, strict=False))
    return StreamingHttpResponse(chunks, "text/csv; charset=utf-8", headers=headers)
