"""Accepts, dismisses and undoes decisions on a finding, a pattern, or occurrences selected in a search."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from msgspec.structs import replace

from annotations.corpus import editing
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Layer
from annotations.corpus.schema_store import change_schema, refresh_schema
from annotations.review.dismissals import find_dismissals
from annotations.review.edit_preview import NoteView
from annotations.review.finding_state import load_note_views, read_open_findings, recheck_findings
from annotations.review.label_history import LabelHistory, map_relation_type
from annotations.review.models import DecidedPlace, Decision, Listing, StoredFinding, Verdict
from nlp_engine.editing.edits import Edit
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.schema import RelationType, Schema
from nlp_engine.validation.finding import Finding

STALE_NOTE_MESSAGE = "The note has changed since this was shown, so nothing was applied."


class Fix(NamedTuple):
    """The edits to one occurrence. `takes` is the number of dependent annotations that its preview would remove."""

    note: int
    edits: Sequence[Edit]
    takes: int | None = None


@dataclass
class DecisionResult:
    decision: Decision
    skipped: int  # occurrences that had changed
    closed: list[int]  # the findings that are no longer open, overlapping ones included


def get_active_decisions() -> QuerySet[Decision]:
    """Return the decisions whose edits have not been undone elsewhere, such as in the editor."""
    return Decision.objects.filter(batch__undone_by__isnull=True)


def decide_findings(
    access: Access, verdict: str, finding_ids: Sequence[int], takes: Mapping[int, int], alternative: int | None = None
) -> DecisionResult:
    """Record `verdict` on those of `finding_ids` that are open. `alternative` selects an alternative fix by index."""
    if alternative is not None and (verdict != Verdict.ACCEPTED or len(finding_ids) > 1):
        raise UserError("`alternative` requires the verdict `accepted` and exactly one finding.")
    with _lock_and_load_history(access) as history:
        listing, rows = load_finding_rows(access, finding_ids)
        layer = editing.get_editable_layer(access, listing.layer.name)
        views = load_note_views(access, layer, {row.note_id for row in rows})
        if not (findings := read_open_findings(layer, history, rows, views)):
            raise StaleEdit(_explain_closed_finding(access, layer, history, rows[0]))
        rows = [row for row in rows if row.pk in findings]
        if alternative is not None:
            findings[rows[0].pk] = _select_alternative(findings[rows[0].pk], alternative)

        decision = _build_decision(access, layer, against=listing.against, verdict=verdict)
        if verdict == Verdict.ACCEPTED and (allow := findings[rows[0].pk].allow):
            decision.allowed, rows = _allow_pairs(access, allow), rows[:1]
        elif verdict == Verdict.ACCEPTED:
            fixes = [Fix(row.note_id, findings[row.pk].edits, takes.get(row.pk)) for row in rows]
            reason = "Fixed a possible error" if len(rows) == 1 else "Fixed a group of possible errors"
            rows = [rows[index] for index in _apply_fixes(access, decision, fixes, views, reason)]
        decision.save()
        first_finding, pattern_count = findings[rows[0].pk], len({row.pattern for row in rows})
        title = (
            first_finding.action
            if len(rows) == 1
            else first_finding.title
            if pattern_count == 1
            else "Several possible errors"
        )
        DecidedPlace.objects.bulk_create(_build_decision_item(decision, row, title) for row in rows)
        return DecisionResult(
            decision, len(set(finding_ids)) - len(rows), recheck_findings(access, layer, {row.note_id for row in rows})
        )


def fix_occurrences(access: Access, title: str, fixes: Sequence[Fix], layer_name: str = GOLD) -> DecisionResult:
    """Apply `fixes` from a phrase search to layer `layer_name`, as one decision named `title`."""
    with _lock_and_load_history(access):
        layer = editing.get_editable_layer(access, access.get_layer(layer_name).name)
        decision = _build_decision(access, layer, verdict=Verdict.ACCEPTED, on_findings=False)
        views = load_note_views(access, layer, {fix.note for fix in fixes})
        note_ids = [fixes[index].note for index in _apply_fixes(access, decision, fixes, views, "Bulk fix")]
        decision.save()
        DecidedPlace.objects.bulk_create(
            DecidedPlace(decision=decision, note_id=note_id, title=title) for note_id in note_ids
        )
        return DecisionResult(decision, len(fixes) - len(note_ids), recheck_findings(access, layer, set(note_ids)))


def undo_decision(access: Access, decision_id: int) -> int:
    """Undo decision `decision_id`, preserving later edits. Return the number of notes that those edits blocked."""
    with _lock_and_load_history(access) as history:
        decision = Decision.objects.select_related("layer").get(pk=decision_id, layer__in=access.get_layers())
        editing.get_editable_layer(access, decision.layer.name)
        skipped = len(editing.undo_edit_batch(access, decision.batch_id).skip_reasons) if decision.batch_id else 0
        if decision.allowed:
            _withdraw_pairs(access, decision.allowed, history.get_mapping(decision.schema_revision))
        note_ids = set(decision.places.values_list("note", flat=True))
        # After a new run, a dismissed finding about the schema may be attached to a different note.
        if decision.places.filter(kind="schema").exists():
            schema_findings = StoredFinding.objects.filter(listing__layer=decision.layer, kind="schema")
            note_ids.update(schema_findings.values_list("note", flat=True))
        decision.delete()
        recheck_findings(access, decision.layer, note_ids)
        return skipped


def load_finding_rows(access: Access, finding_ids: Sequence[int]) -> tuple[Listing, list[StoredFinding]]:
    """Return the list that `finding_ids` belong to, and those of their rows that the user may see."""
    rows = list(StoredFinding.objects.filter(pk__in=finding_ids).order_by("pk"))
    visible = Listing.objects.filter(layer__in=access.get_layers()).exclude(state=Listing.State.HIDDEN)
    listings = visible.select_related("layer").in_bulk({row.listing_id for row in rows})
    if not (rows := [row for row in rows if row.listing_id in listings]):
        raise StaleEdit("This possible error is not in the list any more.")
    if len({(listing.layer_id, listing.against) for listing in listings.values()}) > 1:
        raise UserError("Findings from different lists cannot be in one request.")
    return listings[rows[0].listing_id], rows


@contextmanager
def _lock_and_load_history(access: Access) -> Iterator[LabelHistory]:
    """Hold the project lock in a transaction, reload the schema, and yield the label history."""
    with project_transaction(access.project.pk):
        refresh_schema(access.project)
        yield LabelHistory(access.project)


def _explain_closed_finding(access: Access, layer: Layer, history: LabelHistory, row: StoredFinding) -> str:
    """Return the error message for a decision on the closed finding `row`, naming whoever decided it first."""
    finding = history.read_finding(row)
    [dismissal_id] = find_dismissals(layer, history, [(row.note_id, finding)]) if finding else [None]
    decisions = get_active_decisions().filter(layer=layer).select_related("user")
    earlier_decision = (
        decisions.filter(pk=dismissal_id) if dismissal_id else decisions.filter(places__key=row.key)
    ).last()
    if earlier_decision is None:
        return STALE_NOTE_MESSAGE
    subject = "You have" if earlier_decision.user == access.user else f"{earlier_decision.user or 'Someone'} has"
    verb = "accepted" if earlier_decision.verdict == Verdict.ACCEPTED else "dismissed"
    return f"{subject} already {verb} this possible error. You can undo that under Possible errors, Decided."


def _select_alternative(finding: Finding, index: int) -> Finding:
    """Return `finding` with the edits and action of its alternative at `index`."""
    if index >= len(finding.alternatives):
        raise UserError(f"`alternative` is {index}, but the finding has {len(finding.alternatives)} alternatives.")
    alternative = finding.alternatives[index]
    return replace(finding, edits=alternative.edits, action=alternative.action)


def _apply_fixes(
    access: Access, decision: Decision, fixes: Sequence[Fix], views: Mapping[int, NoteView], reason: str
) -> list[int]:
    """Apply the `fixes` that still do what their preview showed, set `decision.batch`, and return their indexes."""
    groups, applied = defaultdict(list), []
    for index, fix in enumerate(fixes):
        preview = views[fix.note].preview_edits(fix.edits) if fix.note in views else None
        if preview and (fix.takes is None or len(preview["takes"]) <= fix.takes):
            views[fix.note].session.apply(fix.edits)
            groups[fix.note].append(fix.edits)
            applied.append(index)
    if not applied:
        raise StaleEdit(STALE_NOTE_MESSAGE)
    sources = [decision.against] if decision.against else []
    decision.batch = editing.edit_notes(access, groups, reason, decision.layer.name, sources=sources)[0].batch
    return applied


def _allow_pairs(access: Access, requested: RelationType) -> dict[str, Any]:
    """Add the pairs of `requested` to its relation type, and return the value for `Decision.allowed`."""
    previous_pairs = next(entry.pairs for entry in access.project.schema.relations if entry.name == requested.name)
    added_pairs = tuple(pair for pair in requested.pairs if pair not in previous_pairs)
    _set_pairs(access, requested.name, previous_pairs + added_pairs)
    return {"name": requested.name, "pairs": added_pairs, "previous_pairs": previous_pairs}


def _withdraw_pairs(access: Access, allowed: dict[str, Any], mapping: LabelMapping) -> None:
    """Reverse `_allow_pairs`. An added pair stays if a merge has since made it equal to one of the previous pairs."""
    added, previous = (
        map_relation_type(RelationType(allowed["name"], tuple(map(tuple, allowed.get(field, ())))), mapping)
        for field in ("pairs", "previous_pairs")
    )
    current = next((entry for entry in access.project.schema.relations if added and entry.name == added.name), None)
    if not (added and current and current.pairs):
        return
    withdrawn_pairs = set(added.pairs).difference(previous.pairs if previous else ())
    if not (pairs := tuple(pair for pair in current.pairs if pair not in withdrawn_pairs)):
        raise StaleEdit(f"{current.name} allows no other pair of labels now. Change it on the Schema page.")
    _set_pairs(access, current.name, pairs)


def _set_pairs(access: Access, name: str, pairs: tuple[tuple[str, str], ...]) -> None:
    """Set the allowed label `pairs` of relation type `name`. Raise `PermissionDenied` unless the user is a manager."""
    if not access.can_manage:
        raise PermissionDenied("Only a manager can change the schema.")

    def replace_pairs(schema: Schema) -> Schema:
        relations = (replace(entry, pairs=pairs) if entry.name == name else entry for entry in schema.relations)
        return replace(schema, relations=tuple(relations))

    change_schema(access.project, replace_pairs)


def _build_decision(access: Access, layer: Layer, **fields: Any) -> Decision:
    return Decision(layer=layer, user=access.user, schema_revision=access.project.schema_revision, **fields)


def _build_decision_item(decision: Decision, row: StoredFinding, title: str) -> DecidedPlace:
    """Copy `row` under its own label names, so that a dismissal still matches after a merge is undone."""
    finding = row.finding
    fields = ("note_id", "key", "task", "kind", "label", "pattern", "score", "schema_revision")
    return DecidedPlace(
        decision=decision,
        title=title,
        phrase=finding.phrase,
        start=finding.start,
        end=finding.end,
        edits_json=msgspec.json.encode(finding.edits),
        **{field: getattr(row, field) for field in fields},
    )
