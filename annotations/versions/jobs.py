"""Background jobs that name, restore and export gold versions."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction

from annotations.corpus.access import get_current_access
from annotations.corpus.schema_changes import apply_schema_change
from annotations.versions.gold_versions import (
    compute_version_facts,
    create_draft_version,
    create_missing_gold_rows,
    delete_draft_version,
    get_published_versions,
    plan_restore,
)
from annotations.versions.release_files import get_release_path
from annotations.versions.releases import write_release
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from clinreview.jobs.models import Job


def _delete_draft(stopped_job: Job) -> None:
    delete_draft_version(stopped_job.project, stopped_job.request["name"])


@job("versions.name_version", "Name a gold version", cleanup=_delete_draft)
def name_version(run: JobContext, *, name: str) -> dict[str, Any]:
    """Save the current gold as version `name`. The version is hidden until its counts are stored."""
    access = get_current_access(run.project, run.user)
    version = create_draft_version(access, name)
    run.report_progress(0.4, "Counting")
    version.facts = compute_version_facts(access, version)
    version.published = True
    with transaction.atomic():
        version.save()
        return run.finish({"name": name})


@job("versions.restore_version", "Restore a gold version")
def restore_version(run: JobContext, *, name: str) -> dict[str, Any]:
    """Restore the gold and schema of version `name` as one undoable batch. Gold on notes that it lacks is cleared."""
    access = get_current_access(run.project, run.user)
    version = get_published_versions(access).get(name=name)
    create_missing_gold_rows(access, version)
    with apply_schema_change(access, partial(plan_restore, access, version), run.report_progress) as outcome:
        return run.finish({"batch": outcome.batch.pk, "changed": len(outcome.changed_ids)})


@job("versions.export_version", "Export a gold version")
def export_version(run: JobContext, *, name: str, format: str, since: str) -> dict[str, Any]:
    """Write a ZIP archive of version `name` in `format`, with the changes since version `since` if it is given."""
    access = get_current_access(run.project, run.user)
    version = get_published_versions(access).get(name=name)
    directory = run.directory / "release"
    report = write_release(access, version, directory, format, since, run.report_progress)
    archive_path = get_release_path(run.project, run.job.pk)
    archive_path.parent.mkdir(exist_ok=True)
    Path(shutil.make_archive(str(directory), "zip", directory)).replace(archive_path)
    return {"name": name, "report": report}
