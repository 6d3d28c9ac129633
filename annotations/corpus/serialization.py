"""Serializes projects and notes for the API and for pages that embed them."""

from collections.abc import Mapping

from django.db.models import Count

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.active_tasks import infer_active_tasks, load_task_preferences
from annotations.corpus.annotation_cache import decode_cached
from annotations.corpus.editing import SavedEdits
from annotations.corpus.models import Change, Layer, NoteLayer
from annotations.corpus.schemas import HistoryEntry, LayerEntry, LayerState, NoteDetail, ProjectDetail
from nlp_engine.document import Annotations
from nlp_engine.text.sections import find_sections


def serialize_project(access: Access) -> ProjectDetail:
    """Serialize the project of `access`, with the layers that the user may see."""
    project = access.project
    layers = [
        LayerEntry(name, kind, access.can_edit(name, kind))
        for name, kind in access.get_layers().order_by("pk").values_list("name", "kind")
    ]
    return ProjectDetail(project.name, access.role, project.schema, project.guidelines, access.home_layer, layers)


def serialize_note(access: Access, note_id: int) -> NoteDetail:
    """Serialize the note `note_id` with every visible layer, and record the view in the audit trail.

    The user's home layer is always included, at version 0 if it has no row.
    """
    note = access.get_note(note_id)
    rows = _load_rows(access, note_id, access.home_layer)
    annotations = {
        name: decode_cached(row.content) if name == access.home_layer else row.annotations for name, row in rows.items()
    }
    layers = _serialize_layers(access, rows, annotations)
    audit.record_views(access, [note.name])
    return NoteDetail(note.pk, note.name, note.text, note.meta, find_sections(note.text), access.home_layer, layers)


def serialize_layer(access: Access, note_id: int, layer_name: str, saved: SavedEdits | None = None) -> LayerState:
    """Serialize the annotations of `note_id` in `layer_name`, at version 0 if the layer has no row.

    The annotations that have just been `saved` are not read again.
    """
    rows = _load_rows(access, note_id, layer_name, defers_content=saved is not None)
    annotations = saved.annotations if saved else decode_cached(rows[layer_name].content)
    state = _serialize_layers(access, rows, {layer_name: annotations})[layer_name]
    if saved:
        state.version, state.batch = saved.version, saved.batch.pk
    return state


def serialize_changes(changes: list[Change]) -> list[HistoryEntry]:
    batch_changes = Change.objects.filter(batch__in={change.batch_id for change in changes})
    note_counts = dict(batch_changes.values_list("batch").annotate(Count("note", distinct=True)))
    return [
        HistoryEntry(
            batch=change.batch_id,
            layer=change.layer.name,
            version=change.version,
            user=change.batch.user.username if change.batch.user else None,
            when=change.batch.created,
            reason=change.batch.reason,
            undone=hasattr(change.batch, "undone_by"),
            notes=note_counts[change.batch_id],
            delta=change.delta,
        )
        for change in changes
    ]


def _load_rows(
    access: Access, note_id: int, required_name: str, *, defers_content: bool = False
) -> dict[str, NoteLayer]:
    """Return the visible rows of `note_id` by layer name. If `required_name` has none, an empty row comes first."""
    rows = {row.layer.name: row for row in access.load_note_rows(note_id, defers_content=defers_content)}
    if required_name in rows:
        return rows
    kind = Layer.Kind.ANNOTATOR if required_name == access.username else Layer.Kind.GOLD
    return {required_name: NoteLayer(layer=Layer(name=required_name, kind=kind), version=0, content=b"{}")} | rows


def _serialize_layers(
    access: Access, rows: Mapping[str, NoteLayer], annotations_by_layer: Mapping[str, Annotations]
) -> dict[str, LayerState]:
    """Serialize the layers in `annotations_by_layer`. `rows` holds all the visible rows of one note."""
    preferences = load_task_preferences(access)
    annotator_masks = [row.done_mask for row in rows.values() if row.layer.kind == Layer.Kind.ANNOTATOR]
    states = {}
    for name, annotations in annotations_by_layer.items():
        row = rows[name]
        is_editable = access.can_edit(name, row.layer.kind)
        states[name] = LayerState(
            version=row.version,
            kind=row.layer.kind,
            editable=is_editable,
            trained_on=row.trained_on,
            spans=annotations.spans,
            relations=annotations.relations,
            events=annotations.events,
            sets=annotations.sets,
            labels=annotations.labels,
            evidence=annotations.evidence,
            done=annotations.done,
            active_tasks=(),
        )
        if is_editable:
            states[name].active_tasks = infer_active_tasks(
                access.project.schema, preferences, name, annotator_masks, annotations, annotations
            )
    return states
