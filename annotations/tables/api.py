"""The API that previews and exports the mention table."""

from django.db import transaction
from django.http import StreamingHttpResponse

from annotations.corpus import audit
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.tables.exporting import export_table, load_workbook_tables
from annotations.tables.jobs import export_mention_workbook
from annotations.tables.schemas import TablePage, TablePageQuery, TableQuery, TableSelection
from annotations.tables.study_tables import StudyTables
from annotations.transfer.models import Export
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.files import build_csv_response
from nlp_engine.io.file_names import sanitize_file_name


class MentionsApi(ProjectApi):
    @endpoint()
    def get(self, query: TablePageQuery) -> TablePage:
        """List a page of the mentions of a span label, of all notes, or of the data dictionary."""
        tables = StudyTables(self.access, query)
        stop, row_count = query.page * query.page_size, tables.count_rows(query.table)
        rows = tables.iterate_rows(
            query.table,
            lambda names: audit.record_views(self.access, names, "mention table"),
            stop - query.page_size,
            stop,
        )
        paging = query.page, query.page_size, row_count, True, stop < row_count
        return TablePage(list(rows), *paging, tables.columns[query.table], tables.counts)


class MentionsExportApi(ProjectApi):
    write_permission = Permission.READ_ALL

    @endpoint()
    def get(self, query: TableQuery) -> StreamingHttpResponse:
        """Download one of the three tables as CSV."""
        header, rows = export_table(self.access, StudyTables(self.access, query), query.table)
        return build_csv_response(f"{self._build_file_stem(query)}-{query.table}.csv", header, rows)

    @endpoint(202)
    def post(self, body: TableSelection) -> JobStatus:
        """Write the three tables as an XLSX workbook. Get it from `exports/{id}/file/`, by the `id` of the result."""
        load_workbook_tables(self.access, body)
        project, name = self.access.project, f"{self._build_file_stem(body)}-mentions.xlsx"
        filters = {"layer": body.layer, "note_set": body.note_set, "only_done": body.only_checked}
        with transaction.atomic():
            record = Export.objects.create(
                project=project, user=self.user, name=name, format="mention table", **filters
            )
            record.job = export_mention_workbook.enqueue(project, self.user, number=record.pk, label=body.label)
            record.save(update_fields=["job"])
        return serialize_job(record.job)

    def _build_file_stem(self, selection: TableSelection) -> str:
        return sanitize_file_name("-".join(filter(None, (self.access.project.name, selection.layer, selection.label))))
