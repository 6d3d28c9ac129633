"""API views that decide findings, apply bulk fixes, and undo either."""

from collections.abc import Sequence
from functools import partial

from django.db.models import Count, F, Min

from annotations.corpus.access import Access
from annotations.corpus.views import ProjectApi
from annotations.review import decisions
from annotations.review.label_history import LabelHistory, map_text
from annotations.review.models import DecidedPlace, Decision
from annotations.review.retraining import retrain_if_due
from annotations.review.schemas import DecideRequest, DecisionEntry, DecisionsQuery, DecisionUndoResult, FixRequest
from clinreview.web.api import endpoint
from clinreview.web.pagination import PaginatedResponse, paginate_queryset


def _serialize_decisions(history: LabelHistory, rows: Sequence[Decision]) -> list[DecisionEntry]:
    """Return an entry for each decision in `rows`, titled after its first item under the current label names."""
    items = DecidedPlace.objects.filter(decision__in=rows).values("decision")
    sizes_by_first_id = dict(items.annotate(first=Min("pk"), size=Count("*")).values_list("first", "size"))
    first_items = DecidedPlace.objects.filter(pk__in=sizes_by_first_id).annotate(name=F("note__name"))
    first_item_by_decision = {item.decision_id: item for item in first_items}
    entries = []
    for decision in rows:
        username = decision.user.username if decision.user else None
        entry = DecisionEntry(
            decision.pk, decision.verdict, username, decision.created, decision.batch_id, decision.layer.name
        )
        if item := first_item_by_decision.get(decision.pk):
            entry.title = map_text(item.title, history.get_mapping(decision.schema_revision))
            entry.phrase = item.phrase
            entry.size = sizes_by_first_id[item.pk]
            if entry.size == 1:
                entry.note, entry.note_id = item.name, item.note_id
        entries.append(entry)
    return entries


def _finish_decision(access: Access, result: decisions.DecisionResult) -> DecisionEntry:
    """Schedule retraining if it is due, and return the entry for the new decision in `result`."""
    retrain_if_due(access, result.decision)
    (entry,) = _serialize_decisions(LabelHistory(access.project), [result.decision])
    entry.skipped, entry.outdated = result.skipped, result.closed
    return entry


class DecisionsApi(ProjectApi):
    @endpoint()
    def get(self, query: DecisionsQuery) -> PaginatedResponse[DecisionEntry]:
        """List decisions and bulk fixes, newest first."""
        rows = (
            decisions.get_active_decisions().filter(layer__in=self.access.get_layers()).select_related("user", "layer")
        )
        rows = rows.filter(verdict=query.verdict) if query.verdict else rows
        return paginate_queryset(
            rows.order_by("-pk"), query, partial(_serialize_decisions, LabelHistory(self.access.project))
        )

    @endpoint(201)
    def post(self, body: DecideRequest) -> DecisionEntry:
        """Accept findings, dismiss them, or dismiss them as the `engine`'s fault. 409 if none is still open."""
        result = decisions.decide_findings(self.access, body.verdict, body.findings, body.takes, body.alternative)
        return _finish_decision(self.access, result)


class FixesApi(ProjectApi):
    @endpoint(201)
    def post(self, body: FixRequest) -> DecisionEntry:
        """Apply the edits that `places/` proposed to `layer`, as one decision. 409 if none still applies."""
        fixes = [decisions.Fix(fix.note, fix.edits, fix.takes) for fix in body.places]
        return _finish_decision(self.access, decisions.fix_occurrences(self.access, body.title, fixes, body.layer))


class UndoDecisionApi(ProjectApi):
    @endpoint()
    def post(self, decision: int) -> DecisionUndoResult:
        """Undo `decision`, preserving the edits made since, and reopen its findings."""
        return DecisionUndoResult(decisions.undo_decision(self.access, decision))
