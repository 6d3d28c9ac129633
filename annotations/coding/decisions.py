"""Applies a coding decision to the mentions of a phrase and to the lexicon, in one transaction, and undoes it."""

import dataclasses
from contextlib import suppress

from django.db import transaction
from msgspec.structs import replace

from annotations.coding.phrases import filter_mentions, find_mention_note_ids, get_codable_layer, index_decisions
from annotations.coding.schemas import CodingRequest, CodingResult, CodingUndoData, CodingUndoResult, MentionReference
from annotations.corpus import editing
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Batch, Layer
from annotations.corpus.permissions import Role
from lexicon import entry_editing, history
from lexicon.access import get_writable_lexicon
from lexicon.coding import load_coding_decisions, resolve_terminologies, validate_code_entries
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Document, Evidence, Link, Span
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.lexical import Entry
from nlp_engine.lexical.entries import format_code_value
from nlp_engine.linking import Terminology, TerminologyCatalog, normalize_phrase
from nlp_engine.linking.linker import EVIDENCE_KEY

BATCH_REASON = "Coded a phrase"
DECIDED_EVIDENCE = Evidence(1, "A curator decided this phrase")


def apply_coding_decision(access: Access, request: CodingRequest) -> CodingResult:
    """Store the decision in `request` in the lexicon, and set the link of the phrase's mentions in its layer.

    In a model's layer, this writes the links that the next prediction would. No note becomes done for links, because
    its links would then score predictions that come from the same decisions.
    """
    project, label = access.project, request.label
    lexicon, layer = get_writable_lexicon(access), get_codable_layer(access, request.layer)
    if not (title := resolve_terminologies(project, [label]).get(label)):
        raise UserError(f"Label {label!r} has no terminology. Choose one in the schema.")
    entry, snapshot = (
        Entry("code", request.phrase, format_code_value(title, request.code)),
        get_project_snapshot(project),
    )
    validate_code_entries(snapshot, [entry])
    terminology = TerminologyCatalog(snapshot).get_terminology(title)
    concept = terminology.get_concept(request.code) if request.code else None
    if request.code and not concept:
        raise UserError(f"{title} has no code {request.code!r}.")
    link = concept.to_link() if concept else None
    if not (note_ids := find_mention_note_ids(access, layer, label, request.phrase)):
        raise StaleEdit(f"Layer {layer.name!r} has no mention of this phrase with label {label!r} any more.")
    previous_code = index_decisions(load_coding_decisions(project)).get((title, normalize_phrase(request.phrase)))
    replaceable_keys = {None, Link(title, previous_code).key if previous_code else None}
    exceptions, changed_count = set(request.exceptions), 0

    def code_mentions(note_id: int, document: Document) -> Document:
        nonlocal changed_count
        changed_spans = {
            span.id: _replace_link(span, link, terminology, is_prediction=layer.kind == Layer.Kind.MODEL)
            for span in filter_mentions(document, label, request.phrase)
            if span.link_key != (link and link.key)
            and MentionReference(note_id, span.id) not in exceptions
            and (span.link_key in replaceable_keys or not request.keep_other_codes)
        }
        changed_count += len(changed_spans)
        return replace(document, spans=tuple(changed_spans.get(span.id, span) for span in document.spans))

    with project_transaction(project.pk):
        if not access.get_layers().filter(pk=layer.pk).exists():
            raise StaleEdit(f"A new prediction has replaced layer {layer.name!r}. Reload the page.")
        change = entry_editing.replace_entries(lexicon, access, (), [entry])
        result = editing.BulkEditResult(editing.create_batch(access, BATCH_REASON))
        editing.rewrite_notes(access, result, layer, dict.fromkeys(note_ids), code_mentions)
        if not result.changed_ids:
            result.batch.delete()
    return CodingResult(CodingUndoData(change.pk if change else None, result.batch.pk), changed_count)


@transaction.atomic
def undo_coding_decision(access: Access, undo_data: CodingUndoData) -> CodingUndoResult:
    """Revert the links and the lexicon entry of one decision, except where someone has changed them since."""
    lexicon, skipped_note_count, is_reverted = get_writable_lexicon(access), 0, False
    if undo_data.batch:
        batch = Batch.objects.get(project=access.project, pk=undo_data.batch, reason=BATCH_REASON)
        # Only a manager may undo their own batch in a model's layer, but a reviewer may make this one.
        try:
            result = editing.undo_edit_batch(dataclasses.replace(access, role=Role.MANAGER), batch.pk)
            skipped_note_count, is_reverted = len(result.skip_reasons), True
        except StaleEdit:
            skipped_note_count = batch.changes.count()
    if undo_data.change:
        change = lexicon.changes.filter(items__after__kind="code").distinct().get(pk=undo_data.change)
        with suppress(StaleEdit):
            history.retract_change(access, change.pk)
            is_reverted = True
    if not is_reverted:
        raise StaleEdit("This decision has been undone or replaced already.")
    return CodingUndoResult(skipped_note_count)


def _replace_link(span: Span, link: Link | None, terminology: Terminology, *, is_prediction: bool) -> Span:
    """Return `span` with `link` in place of its first link and its other links to `terminology`.

    Without `link`, the span has no link at all, since a remaining one would count as its concept.
    """
    other_links = [other for other in span.links[1:] if not terminology.resolve_link(other)]
    evidence = {name: value for name, value in span.evidence.items() if name != EVIDENCE_KEY}
    if is_prediction:
        evidence[EVIDENCE_KEY] = DECIDED_EVIDENCE
    return replace(span, links=(link, *other_links) if link else (), evidence=evidence)
