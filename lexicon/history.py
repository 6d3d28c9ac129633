"""Undoes changes to a lexicon. An undo is itself a change, so undoing it is a redo."""

from typing import Any

import msgspec
from django.db import transaction

from annotations.corpus.access import Access
from lexicon import store
from lexicon.access import get_readable_terminologies, get_writable_lexicon
from lexicon.cues.lists import decode_cues, get_cues, merge_cues
from lexicon.models import Change, ChangeItem, Lexicon
from lexicon.project_lexicons import check_removal_permission
from nlp_engine import lexical
from nlp_engine.errors import StaleEdit
from nlp_engine.lexical.cues import Cue


class LexiconUndoResult(msgspec.Struct):
    change: int
    undone: int
    skipped: int  # items that someone has changed since, which stay as they are


@transaction.atomic
def undo_lexicon_change(access: Access, change_id: int) -> LexiconUndoResult:
    """Check the user's permissions, then undo change `change_id` of the project's lexicon."""
    lexicon = get_writable_lexicon(access)
    for terminology in lexicon.terminologies.filter(change=change_id, undone_by=None):
        check_removal_permission(access, terminology)
    return revert_change(lexicon, access, change_id)


@transaction.atomic
def revert_change(lexicon: Lexicon, author: store.Author, change_id: int) -> LexiconUndoResult:
    """Restore the entries, cues and terminologies of change `change_id` that no later change has modified."""
    store.lock_lexicon(lexicon)
    change = lexicon.changes.get(pk=change_id)
    if change.undone:
        raise StaleEdit("That change has been undone already.")
    items = {slot: states for slot, *states in change.items.values_list("slot", "before", "after")}
    cues = _revert_cues(get_cues(lexicon), *items.pop(store.CUES)) if store.CUES in items else None
    current = store.get_slot_entries(lexicon, items)
    entries = {
        slot: _decode_entry(before)
        for slot, (before, after) in items.items()
        if current.get(slot) == _decode_entry(after)
    }
    terminologies = get_readable_terminologies(lexicon, author.project)
    imported = terminologies.filter(change=change, undone_by=None)
    deactivated = terminologies.filter(undone_by=change)
    inverse = store.write_change(
        lexicon,
        author,
        f"Undid: {change.summary}".removeprefix("Undid: Undid: "),
        operation="undo",
        entries=entries,
        cues=cues,
        terminology_count=imported.count() + deactivated.count(),
    )
    if inverse is None:
        raise StaleEdit("Nothing of that change can be undone: it has all been changed or removed since.")
    imported.update(undone_by=inverse)
    deactivated.update(undone_by=None, change=inverse)
    change.undone = True
    change.save(update_fields=["undone"])
    return LexiconUndoResult(inverse.pk, inverse.size, max(change.size - inverse.size, 0))


@transaction.atomic
def retract_change(access: Access, change_id: int) -> None:
    """Undo change `change_id`. If it only added entries, delete it from the history: a form may be a patient's name."""
    undone = undo_lexicon_change(access, change_id)
    changes = Change.objects.filter(pk__in=[change_id, undone.change])
    added_count = ChangeItem.objects.filter(change=change_id, before__isnull=True).exclude(slot=store.CUES).count()
    if added_count == undone.undone and not (undone.skipped or changes.exclude(user=access.username).exists()):
        changes.delete()


def _revert_cues(current: tuple[Cue, ...], stored_before: Any, stored_after: Any) -> tuple[Cue, ...]:
    """Return `current` without a change's effect, or unchanged if every cue that it added has been edited since."""
    before, after = decode_cues(stored_before), decode_cues(stored_after)
    added = set(after).difference(before)
    return current if added and added.isdisjoint(current) else merge_cues(current, after, before)


def _decode_entry(state: object) -> lexical.Entry | None:
    return None if state is None else msgspec.convert(state, lexical.Entry)
