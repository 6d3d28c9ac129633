"""Deletes uploads and exports, which are copies of notes outside the database."""

import shutil
from datetime import timedelta

from django.utils import timezone

from annotations.corpus.models import Project
from annotations.transfer.models import Export, Import, Transfer
from clinreview.jobs.models import ACTIVE_STATUSES, Job

UPLOAD_RETENTION = timedelta(days=1)
EXPORT_RETENTION = timedelta(days=7)


def delete_files(record: Transfer) -> None:
    shutil.rmtree(record.directory, ignore_errors=True)


def delete_transfer(record: Transfer) -> None:
    """Delete `record` with its files."""
    delete_files(record)
    record.delete()


def delete_expired_transfers() -> None:
    """Delete the pending uploads and the exports that are past their retention period and have no active job."""
    now = timezone.now()
    uploads = Import.objects.filter(status=Import.Status.UPLOADED, created__lt=now - UPLOAD_RETENTION)
    for records in (uploads, Export.objects.filter(created__lt=now - EXPORT_RETENTION)):
        for record in records.exclude(job__status__in=ACTIVE_STATUSES).select_related("project"):
            delete_transfer(record)


def delete_exports(project: Project) -> None:
    for export in Export.objects.filter(project=project).select_related("project"):
        delete_transfer(export)


def purge_imports(project: Project) -> None:
    """Delete the pending uploads of `project`, and the quotes of notes in its import reports and job errors."""
    imports = Import.objects.filter(project=project)
    Job.objects.filter(pk__in=imports.values("job")).exclude(error="").update(error="The import failed.")
    for record in imports.select_related("project"):
        if record.status == Import.Status.UPLOADED:
            delete_transfer(record)
        elif record.report:
            for group in (*record.report["losses"], *record.report["remarks"]):
                group["places"] = []
            record.save(update_fields=["report"])
