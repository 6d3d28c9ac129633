"""The job that writes a workbook. Its file is an export, which the transfer app serves and deletes."""

from typing import Any

from annotations.corpus.access import Access
from annotations.tables.exporting import export_workbook
from annotations.tables.schemas import TableSelection
from annotations.transfer.jobs import run_export
from annotations.transfer.models import Export
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from nlp_engine.io.report import Report


@job("tables.export_workbook", "Export the mention table")
def export_mention_workbook(run: JobContext, *, number: int, label: str) -> dict[str, Any]:
    """Write the tables of `label` to the file of the export with the ID `number`."""

    def write_file(access: Access, record: Export) -> Report:
        selection = TableSelection(
            label=label, layer=record.layer, note_set=record.note_set, only_checked=record.only_done
        )
        record.directory.mkdir(parents=True, exist_ok=True)
        return export_workbook(access, selection, record.path, run.report_progress)

    return run_export(run, number, write_file)
