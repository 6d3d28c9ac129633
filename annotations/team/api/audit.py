"""API views for the audit trail and for deletion."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from annotations.corpus import audit
from annotations.corpus.models import AuditEvent
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.team.deletion import delete_notes, delete_project
from annotations.team.schemas import AuditEntry, AuditQuery, NoteDeletion, NoteDeletionRequest, ProjectDeletionRequest
from annotations.training.provenance import find_models_that_read
from annotations.training.schemas import serialize_models
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.files import build_csv_response
from clinreview.web.pagination import PaginatedResponse, paginate_queryset
from nlp_engine.errors import UserError


class ManagerOnlyApi(ProjectApi):
    read_permission = write_permission = Permission.MANAGE


class AuditQueryApi(ManagerOnlyApi):
    def filter_events(self, query: AuditQuery) -> QuerySet[AuditEvent, Any]:
        lookups = {
            "user": query.user,
            "action": query.action,
            "note": query.note,
            "created__date__gte": query.since,
            "created__date__lte": query.until,
        }
        events = AuditEvent.objects.filter(
            project=self.access.project, **{lookup: value for lookup, value in lookups.items() if value}
        )
        return events.order_by("-pk").values_list(*AuditEntry.__struct_fields__)


class AuditApi(AuditQueryApi):
    @endpoint()
    def get(self, query: AuditQuery) -> PaginatedResponse[AuditEntry]:
        """List who viewed, changed, exported or deleted which note, newest first. An empty `user` is a command."""
        return paginate_queryset(self.filter_events(query), query, lambda page: [AuditEntry(*row) for row in page])


class AuditActionsApi(ManagerOnlyApi):
    @endpoint()
    def get(self) -> list[str]:
        """List the actions that occur in the project's audit trail."""
        events = AuditEvent.objects.filter(project=self.access.project)
        return sorted(events.values_list("action", flat=True).distinct())


class AuditExportApi(AuditQueryApi):
    @endpoint()
    def get(self, query: AuditQuery) -> StreamingHttpResponse:
        """Export all matching audit events as CSV."""
        audit.record_event(self.access, "exported", detail="the audit trail")
        rows = ((created.isoformat(), *fields) for created, *fields in self.filter_events(query).iterator(2000))
        return build_csv_response("audit.csv", ("when", "user", "action", "note", "detail"), rows)


class DeleteNotesApi(ManagerOnlyApi):
    @endpoint()
    def post(self, body: NoteDeletionRequest) -> NoteDeletion:
        """List the models that were trained on `notes`. With `confirm`, also delete the notes permanently."""
        notes = self.access.get_notes().filter(pk__in=body.notes)
        note_count = notes.count()
        if body.confirm and note_count:
            models = delete_notes(self.access, notes)
        else:
            models = find_models_that_read(self.access.project, notes)
        model_ids = {model.pk for model in models}
        entries = [
            entry for entry in serialize_models(self.access.project, include_inactive=True) if entry.id in model_ids
        ]
        return NoteDeletion(note_count, body.confirm, entries)


class DeleteProjectApi(ManagerOnlyApi):
    @endpoint(202)
    def post(self, body: ProjectDeletionRequest) -> JobStatus:
        """Delete the project with its notes, models, uploads and exports. `name` must repeat its name."""
        if body.name != self.access.project.name:
            raise UserError("That is not the project's name.")
        return serialize_job(delete_project(self.access))
