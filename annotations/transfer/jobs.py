"""Runs imports, undos and exports as jobs. A job's result holds only counts; the report is stored with the record."""

from collections.abc import Callable
from typing import Any

import msgspec

from annotations.corpus.access import Access, get_current_access
from annotations.corpus.permissions import Permission
from annotations.transfer.exporting import export_layer
from annotations.transfer.importing import hold_import_lock, run_import
from annotations.transfer.models import Export, Import, Transfer
from annotations.transfer.retention import delete_files
from annotations.transfer.undo import undo_import
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from nlp_engine.errors import UserError
from nlp_engine.formats import Options, Report


@job("transfer.import_upload", "Import")
def import_upload(run: JobContext, *, number: int) -> dict[str, Any]:
    """Import the upload with the ID `number`, then delete its files."""
    access, record = _load_record(run, Import, number, Permission.MANAGE)
    if record.status in (Import.Status.UPLOADED, Import.Status.STORING):
        record.job = run.job
        options = msgspec.convert(record.options, Options)
        run_import(access, record, record.directory, record.format, options, run.report_progress)
    delete_files(record)
    return _build_result(record)


@job("transfer.take_import_out", "Undo import", cancellable=False)
def undo_import_job(run: JobContext, *, number: int) -> dict[str, Any]:
    """Undo the import with the ID `number`."""
    access, record = _load_record(run, Import, number, Permission.MANAGE)
    with hold_import_lock(access.project, run.report_progress):
        record.refresh_from_db()
        if record.status in (Import.Status.DONE, Import.Status.STORING):
            undo_import(access, record, run.report_progress)
    delete_files(record)
    return _build_result(record)


@job("transfer.export_file", "Export")
def export_file(run: JobContext, *, number: int) -> dict[str, Any]:
    """Write the file of the export with the ID `number`."""

    def write_file(access: Access, record: Export) -> Report:
        filters: dict[str, Any] = {"note_set": record.note_set, "only_done": record.only_done}
        return export_layer(access, record.path, record.format, record.layer, progress=run.report_progress, **filters)

    return run_export(run, number, write_file)


def run_export(run: JobContext, number: int, write_file: Callable[[Access, Export], Report]) -> dict[str, Any]:
    """Call `write_file` for the export with the ID `number`, store its report, and return the job's result."""
    access, record = _load_record(run, Export, number, Permission.READ_ALL)
    delete_files(record)
    record.report = write_file(access, record).to_json()
    if not Export.objects.filter(pk=record.pk).update(report=record.report):
        delete_files(record)
        raise UserError("The export was removed, or notes were deleted, while it was being written. Export again.")
    return _build_result(record)


def _load_record[T: Transfer](run: JobContext, model: type[T], number: int, right: Permission) -> tuple[Access, T]:
    """Return the job's access and the record `number` of `model`. Raise `UserError` if either is gone."""
    access = get_current_access(run.project, run.user)
    if not access.has_permission(right):
        raise UserError(f"{access.username} no longer has the right to do this.")
    if not (record := model._default_manager.filter(project=run.project, pk=number).first()):
        raise UserError("Its files have been removed. Start again.")
    record.project = access.project
    return access, record


def _build_result(record: Transfer) -> dict[str, Any]:
    loss_counts = {group["kind"]: group["count"] for group in record.report.get("losses", ())}
    return {"id": record.pk, "counts": record.report.get("counts", {}), "losses": loss_counts}
