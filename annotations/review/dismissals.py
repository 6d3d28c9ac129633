"""Matches findings to dismissals, which persist across validation runs and label renames."""

from collections.abc import Iterator, Sequence
from itertools import batched

from msgspec.structs import replace

from annotations.corpus.models import Layer
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.review.label_history import LabelHistory, get_current_key
from annotations.review.models import DecidedPlace, Verdict
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.validation.finding import Finding


def find_dismissals(layer: Layer, history: LabelHistory, findings: Sequence[tuple[int, Finding]]) -> list[int | None]:
    """For each (note ID, finding with current label names), return the ID of a decision that dismisses it, or None.

    A dismissal states that the annotation is correct, so it applies when any fix of a finding is the dismissed one.
    """
    dismissals = DecidedPlace.objects.filter(decision__layer=layer).exclude(decision__verdict=Verdict.ACCEPTED)
    examples = dict(findings)
    decision_ids_by_note: dict[int, dict[str, int]] = {}
    for note_ids in batched(examples, NOTE_BATCH_SIZE, strict=False):
        for item in dismissals.filter(note__in=note_ids).defer("title", "phrase"):
            if key := get_current_key(item, examples[item.note_id], history):
                decision_ids_by_note.setdefault(item.note_id, {})[key] = item.decision_id
    # A finding about the schema is identified by its relation type, and its note is only an example.
    decision_id_by_relation_type = {}
    if any(finding.allow for _, finding in findings):
        rows = dismissals.filter(kind="schema").values_list("label", "schema_revision", "decision")
        decision_id_by_relation_type = {
            history.get_label("relations", label, revision): decision_id for label, revision, decision_id in rows
        }
    original_mapping = history.get_original_mapping() if decision_ids_by_note else LabelMapping()

    def find_dismissal(note_id: int, finding: Finding) -> int | None:
        if finding.allow:
            return decision_id_by_relation_type.get(finding.allow.name)
        if decision_ids := decision_ids_by_note.get(note_id):
            keys = _iter_keys(finding, original_mapping)
            return next((decision_ids[key] for key in keys if key in decision_ids), None)
        return None

    return [find_dismissal(note_id, finding) for note_id, finding in findings]


def _iter_keys(finding: Finding, original_mapping: LabelMapping) -> Iterator[str]:
    """Yield every key under which a dismissal of `finding` may be stored."""
    for edits in (finding.edits, *(alternative.edits for alternative in finding.alternatives)):
        yield replace(finding, edits=edits).key
    # Format version 1 stored a dismissal's key without its edits, so that key cannot be mapped forward.
    if original_mapping and (original_edits := original_mapping.map_edits(finding.edits)):
        yield replace(finding, edits=original_edits).key
