"""Receives an import's files, which stay in the project's directory until the import is started."""

from collections.abc import Sequence
from itertools import zip_longest

from django.core.files.uploadedfile import UploadedFile
from django.db.models import F

from annotations.corpus.access import Access
from annotations.transfer.models import Import
from annotations.transfer.retention import delete_expired_transfers, delete_transfer
from clinreview.web.files import check_upload_size, save_upload
from nlp_engine.io.file_names import sanitize_file_name
from nlp_engine.io.limits import MAX_UPLOAD_BYTES

_MAX_PATH_DEPTH = 16


def start_upload(access: Access, files: Sequence[UploadedFile], paths: Sequence[str]) -> Import:
    """Create an import with its first `files`."""
    delete_expired_transfers()
    top_level_name = (paths[0] if paths else files[0].name or "").strip("/").partition("/")[0]
    record = Import.objects.create(project=access.project, user=access.user, name=sanitize_file_name(top_level_name))
    try:
        add_files(record, files, paths)
    except BaseException:
        delete_transfer(record)
        raise
    return record


def add_files(record: Import, files: Sequence[UploadedFile], paths: Sequence[str]) -> None:
    """Save `files` at their relative `paths`, which are sanitized to stay inside the directory of `record`."""
    size = sum(file.size or 0 for file in files)
    check_upload_size(record.size + size, MAX_UPLOAD_BYTES)
    record.directory.mkdir(parents=True, exist_ok=True)
    for file, path in zip_longest(files, paths[: len(files)]):
        parts = [part for part in (path or file.name or "").split("/") if part not in ("", ".", "..")]
        if not parts or any(part.startswith((".", "~$", "__MACOSX")) for part in parts):
            continue
        save_upload(file, record.directory.joinpath(*map(sanitize_file_name, parts[-_MAX_PATH_DEPTH:])))
    Import.objects.filter(pk=record.pk).update(size=F("size") + size)
    record.size += size
