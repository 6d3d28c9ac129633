"""Imports a file, directory or archive into a project. All of it is validated before anything is stored."""

from contextlib import AbstractContextManager
from pathlib import Path

from django.db import transaction
from filelock import FileLock

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.editing import create_batch
from annotations.corpus.models import Project
from annotations.corpus.projects import validate_url_name
from annotations.corpus.search_index import update_index
from annotations.corpus.signals import notes_imported
from annotations.corpus.store import analyze_note_table, set_importing
from annotations.transfer.models import Import
from annotations.transfer.storage import CorpusWriter
from annotations.transfer.undo import roll_back_unfinished
from clinreview.file_locks import hold_file_lock
from nlp_engine import formats
from nlp_engine.formats import Corpus, Options, Report
from nlp_engine.progress import Progress, ignore_progress, scale_progress

_READING_FRACTION = 0.4


def import_path(
    access: Access,
    path: Path,
    format_name: str | None = None,
    options: Options | None = None,
    progress: Progress = ignore_progress,
) -> tuple[Import, Report]:
    """Import the local `path` in this process, and return the import's record and report."""
    name = path.resolve().name.encode(errors="replace").decode()[:300]
    record = Import.objects.create(project=access.project, user=access.user, name=name)
    try:
        return record, run_import(access, record, path, format_name, options or Options(), progress)
    except BaseException:
        Import.objects.filter(pk=record.pk, status=Import.Status.UPLOADED).delete()
        raise


def run_import(
    access: Access, record: Import, path: Path, format_name: str | None, options: Options, progress: Progress
) -> Report:
    """Read `path` and store it as `record`.

    Its notes are hidden until all are stored, and any failure rolls it back.
    """
    with hold_import_lock(access.project, progress):
        roll_back_unfinished(access)
        access.project.refresh_from_db()
        corpus = read_corpus(
            access, path, format_name, options, progress=scale_progress(progress, 0, _READING_FRACTION)
        )
        update_index(access.project)
        with transaction.atomic():
            record.batch = create_batch(access, "Import")
            record.status, record.format, record.new_layers = Import.Status.STORING, corpus.format, []
            record.schema_before = record.schema_after = ""
            record.save()
            set_importing(access.project, record.batch)
        try:
            layers = CorpusWriter(record, corpus).store_all(scale_progress(progress, _READING_FRACTION, 1))
            analyze_note_table(corpus.report.counts["notes"])
            update_index(access.project)
            _mark_done(access, record, corpus.report)
        except BaseException:
            roll_back_unfinished(access)
            raise
    if layers is not None:
        in_command = record.job_id is None
        notes_imported.send(None, project=access.project, user=access.user, layers=layers, in_command=in_command)
    return corpus.report


def read_corpus(
    access: Access,
    path: Path,
    format_name: str | None,
    options: Options,
    *,
    limit: int | None = None,
    progress: Progress = ignore_progress,
) -> Corpus:
    """Read `path` with the project's schema, and with its notes' texts for annotations that come without them."""

    def get_known_text(name: str) -> str | None:
        is_storable = "\0" not in name and name == name.encode(errors="replace").decode()
        return (
            access.get_notes().filter(name=name.strip()).values_list("text", flat=True).first() if is_storable else None
        )

    for layer in (options.layer, *filter(None, options.layers.values())):
        validate_url_name(layer, "layer")
    schema = access.project.schema
    return formats.read(
        path, format_name or None, options, schema=schema, known_text=get_known_text, limit=limit, progress=progress
    )


def hold_import_lock(project: Project, progress: Progress = ignore_progress) -> AbstractContextManager[None]:
    """Hold the import lock of `project`, so that no import depends on notes that another may roll back."""
    return hold_file_lock(create_import_lock(project), progress, "Waiting for another import")


def create_import_lock(project: Project) -> FileLock:
    project.directory.mkdir(parents=True, exist_ok=True)
    return FileLock(project.directory / "import.lock")


@transaction.atomic
def _mark_done(access: Access, record: Import, report: Report) -> None:
    record.status, record.report = Import.Status.DONE, report.to_json()
    set_importing(access.project, None)
    record.save(update_fields=["status", "report"])
    audit.record_event(access, "imported", detail=f"{record.format}: {report.summary}")
