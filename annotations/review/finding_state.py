"""Keeps the state of findings current. A finding is open while its edits apply and it has not been dismissed.

Accepting, manual edits, schema changes and undos therefore need no bookkeeping: the notes in the edit log, and the
findings that a schema change can affect, are checked again.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import batched
from typing import Any

from django.db.models import Q

from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Change, Layer, NoteLayer, Project
from annotations.corpus.schema_store import refresh_schema
from annotations.corpus.streaming import NOTE_BATCH_SIZE, stream_documents
from annotations.review.dismissals import find_dismissals
from annotations.review.edit_preview import NoteView
from annotations.review.label_history import LabelHistory
from annotations.review.models import Listing, StoredFinding
from clinreview.database import fetch_rows
from nlp_engine.document import Document
from nlp_engine.validation.finding import Finding, compute_digest


def refresh_finding_states(access: Access, listing: Listing) -> None:
    """Recheck the findings of `listing` that edits or schema changes may have affected since its last check."""
    statement = "SELECT MAX(id) FROM corpus_change WHERE layer_id = %s AND id > %s"
    [(last_change,)] = fetch_rows(statement, [listing.layer_id, listing.seen_change])
    schema_state = get_schema_state(access.project)
    if last_change is None and schema_state == listing.seen_schema:
        return
    changes = Change.objects.filter(layer=listing.layer_id, pk__gt=listing.seen_change)
    affected = listing.findings.filter(_match_affected_findings(listing.seen_schema, schema_state))
    recheck_findings(
        access, listing.layer, {*changes.values_list("note", flat=True), *affected.values_list("note", flat=True)}
    )
    unchanged = Listing.objects.filter(pk=listing.pk, seen_change=listing.seen_change)
    listing.seen_change, listing.seen_schema = last_change or listing.seen_change, schema_state
    unchanged.update(seen_change=listing.seen_change, seen_schema=schema_state)


def get_schema_state(project: Project) -> dict[str, Any]:
    """Summarize the parts of the schema on which the state of a finding depends."""
    schema = project.schema
    return {
        "revision": project.schema_revision,
        "spans": sorted(schema.span_labels),
        "relations": compute_digest(schema.relations, schema.declared),
        "labels": compute_digest(schema.labels),
    }


def recheck_findings(access: Access, layer: Layer, note_ids: Iterable[int]) -> list[int]:
    """Reopen or close the findings of `layer` on `note_ids`, in every list. Return the IDs of those newly closed."""
    closed_ids: list[int] = []
    listing_ids = set(
        Listing.objects.filter(layer=layer).exclude(state=Listing.State.REPLACED).values_list("pk", flat=True)
    )
    for id_batch in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        with project_transaction(layer.project_id):
            refresh_schema(access.project)
            rows = [row for row in StoredFinding.objects.filter(note__in=id_batch) if row.listing_id in listing_ids]
            views = load_note_views(access, layer, {row.note_id for row in rows})
            open_ids = read_open_findings(layer, LabelHistory(access.project), rows, views).keys()
            previously_open_ids = {row.pk for row in rows if row.state == StoredFinding.State.OPEN}
            set_finding_state(open_ids - previously_open_ids, StoredFinding.State.OPEN)
            set_finding_state(previously_open_ids - open_ids, StoredFinding.State.CLOSED)
            closed_ids += previously_open_ids - open_ids
    return closed_ids


def read_open_findings(
    layer: Layer, history: LabelHistory, rows: Sequence[StoredFinding], views: Mapping[int, NoteView]
) -> dict[int, Finding]:
    """Return, by ID, the findings of `rows` that apply to `views` and have not been dismissed."""
    applicable = [
        (row, finding)
        for row in rows
        if (finding := history.read_finding(row))
        and row.note_id in views
        and is_applicable(finding, views[row.note_id])
    ]
    dismissals = find_dismissals(layer, history, [(row.note_id, finding) for row, finding in applicable])
    return {
        row.pk: finding
        for (row, finding), dismissal_id in zip(applicable, dismissals, strict=True)
        if dismissal_id is None
    }


def set_finding_state(finding_ids: Iterable[int], state: StoredFinding.State) -> None:
    for id_batch in batched(finding_ids, 2000, strict=False):
        StoredFinding.objects.filter(pk__in=id_batch).update(state=state)


def is_applicable(finding: Finding, view: NoteView) -> bool:
    """Return whether `finding` would still change the note in `view`, or its schema."""

    def is_forbidden(name: str, head: str, tail: str) -> bool:
        return any(entry.name == name and not entry.allows(head, tail) for entry in view.schema.relations)

    if finding.allow:
        return any(is_forbidden(finding.allow.name, *pair) for pair in finding.allow.pairs)
    if (delta := view.compute_delta(finding.edits)) is None:
        return False
    if (finding.task, finding.kind) != ("relations", "contradiction"):
        return True
    spans = view.session.draft.spans  # the finding reports a relation that the schema forbade
    return any(
        is_forbidden(relation.label, spans[relation.head].label, spans[relation.tail].label)
        for relation in delta.before.relations
    )


def load_note_views(access: Access, layer: Layer, note_ids: Collection[int]) -> dict[int, NoteView]:
    """Return a `NoteView` of `layer` by note ID, for the visible notes among `note_ids`."""
    schema = access.project.schema
    return {note_id: NoteView(note, schema) for note_id, note in load_documents_by_id(access, layer, note_ids).items()}


def load_documents_by_id(access: Access, layer: Layer, note_ids: Collection[int]) -> dict[int, Document]:
    """Return the documents of `layer` by note ID, for the visible notes among `note_ids`."""
    return dict(stream_documents(access.get_notes().filter(pk__in=note_ids), NoteLayer.objects.filter(layer=layer)))


def _match_affected_findings(before: Mapping[str, Any], after: Mapping[str, Any]) -> Q:
    """Match the findings that may open or close between two results of `get_schema_state`."""
    if before.get("revision") != after["revision"] or not set(before["spans"]) <= set(after["spans"]):
        return Q()
    condition = Q(task__in=[task for task in ("relations", "labels") if before[task] != after[task]])
    return condition if before["spans"] == after["spans"] else condition | Q(state=StoredFinding.State.CLOSED)
