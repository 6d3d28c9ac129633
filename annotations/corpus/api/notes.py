"""Defines the API views that read and edit a note, list its history and undo a batch."""

from typing import Any

from rest_framework.response import Response

from annotations.corpus import editing
from annotations.corpus.active_tasks import set_task_preferences
from annotations.corpus.models import Change
from annotations.corpus.permissions import Permission
from annotations.corpus.schemas import EditRequest, HistoryEntry, LayerState, NoteDetail, TaskPreferences, UndoResult
from annotations.corpus.serialization import serialize_changes, serialize_layer, serialize_note
from annotations.corpus.undo import undo_batch
from annotations.corpus.views import ProjectApi
from clinreview.web.api import endpoint
from clinreview.web.pagination import PageQuery, PaginatedResponse, paginate_queryset
from nlp_engine.errors import StaleEdit


class NoteApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, note: int) -> NoteDetail:
        """Get a note's text and the layers that you may see."""
        return serialize_note(self.access, note)


class EditsApi(ProjectApi):
    write_permission = Permission.ANNOTATE

    @endpoint()
    def post(self, note: int, layer: str, body: EditRequest) -> LayerState:
        """Apply all the edits or none. A stale version or a failed expectation gives 409, with the current `layer`.

        `version` may be null where the edits state their own expectations. A retry with the same `key` has no effect.
        If the edits copy another layer's annotations, name it in `sources`: scores then treat the note as assisted.
        """
        try:
            saved = editing.edit_note(
                self.access,
                note,
                layer,
                body.edits,
                version=body.version,
                reason=body.reason,
                key=body.key,
                sources=body.sources,
            )
        except StaleEdit as error:
            response: Any = Response({"detail": str(error), "layer": serialize_layer(self.access, note, layer)}, 409)
            return response
        return serialize_layer(self.access, note, layer, saved)


class ActiveTasksApi(ProjectApi):
    write_permission = Permission.ANNOTATE

    @endpoint()
    def patch(self, body: TaskPreferences) -> TaskPreferences:
        """Set the tasks that you work on in this project. Marking a note done completes only those."""
        return TaskPreferences(set_task_preferences(self.access, body.tasks))


class HistoryApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, note: int, query: PageQuery) -> PaginatedResponse[HistoryEntry]:
        """List the changes to a note, newest first."""
        changes = Change.objects.filter(
            note=self.access.get_notes().only("pk").get(pk=note), layer__in=self.access.get_layers()
        )
        ordered_changes = changes.select_related("layer", "batch__user", "batch__undone_by").order_by("-pk")
        return paginate_queryset(ordered_changes, query, serialize_changes)


class UndoApi(ProjectApi):
    write_permission = Permission.ANNOTATE

    @endpoint()
    def post(self, batch: int) -> UndoResult:
        """Undo an edit or a bulk fix, keeping later work. To redo, undo the `batch` in the response."""
        result = undo_batch(self.access, batch)
        return UndoResult(result.batch.pk, len(result.changed_ids), result.skip_reasons)
