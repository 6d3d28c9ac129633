"""API views for the consistency table and for the occurrences of a phrase."""

from annotations.corpus.views import ProjectApi
from annotations.review.attribute_fixes import AttributeFix
from annotations.review.consistency import get_consistency_table
from annotations.review.job_history import get_last_job_status
from annotations.review.jobs import count_phrases
from annotations.review.models import Phrase
from annotations.review.phrases import OccurrencePage, find_phrase_occurrences, normalize_phrase
from annotations.review.schemas import ConsistencyTable, OccurrencesQuery, PhraseRow, PhrasesQuery
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.pagination import paginate_queryset

ORDERINGS = {"odd": ("-odd", "-total", "pk"), "total": ("-total", "pk")}


class OccurrencesApi(ProjectApi):
    @endpoint()
    def get(self, query: OccurrencesQuery) -> OccurrencePage:
        """List the occurrences of phrase `q`, with the edits that would label it `to`, or `remove` its label.

        With `attribute`, the edits set it to `value` (`true` for a flag), or clear it if there is no `value`.
        With `done`, search only the notes whose concepts are marked done.
        """
        label = "" if query.remove else query.to
        fix = None if query.attribute is None else AttributeFix(self.access.project.schema, query)
        return find_phrase_occurrences(
            self.access,
            query.q,
            label,
            attribute_fix=fix,
            only_done=query.done,
            after=query.after,
            layer_name=query.layer,
        )


class PhrasesApi(ProjectApi):
    @endpoint()
    def get(self, query: PhrasesQuery) -> ConsistencyTable:
        """List the recurring phrases of the gold with their label counts.

        `label` filters by the most frequent label.
        """
        last_job = get_last_job_status(self.access, count_phrases)
        table = get_consistency_table(self.access)
        rows = table.phrases.all() if table else Phrase.objects.none()
        rows = rows.filter(phrase__contains=normalize_phrase(query.q)) if query.q else rows
        rows = rows.filter(label=query.label) if query.label else rows
        columns = rows.order_by(*ORDERINGS[query.order]).values_list(*PhraseRow.__struct_fields__)
        return ConsistencyTable(
            phrases=paginate_queryset(columns, query, lambda page: [PhraseRow(*row) for row in page]),
            at=table.created if table else None,
            outdated=table is None or table.revision != table.layer.revision,
            job=last_job,
        )

    @endpoint(202)
    def post(self) -> JobStatus:
        """Count the phrases again."""
        return serialize_job(count_phrases.enqueue(self.access.project, self.user))
