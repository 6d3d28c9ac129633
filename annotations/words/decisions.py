"""Applies a curator's decision on a queued word. Marking a word as a name creates no entry."""

from collections.abc import Sequence
from typing import Annotated, Literal

from django.core.exceptions import PermissionDenied
from django.db import transaction
from msgspec import Meta, Struct
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.training_data import get_trainable_notes
from annotations.words.effects import EffectEstimator
from annotations.words.models import DecisionEffect, Scan, Sighting, Word
from lexicon import entry_editing, history, store
from lexicon.access import get_writable_lexicon
from lexicon.schemas import Id
from lexicon.snapshots import get_project_snapshot
from nlp_engine.curation.decisions import Decision, EntryAction, build_entries, select_variants
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.lexical import Entry, sense_entries
from nlp_engine.lexical.acronyms import extract_context_features, get_defined_expansions
from nlp_engine.lexical.entries import fold_form
from nlp_engine.lexical.morphology import pluralize_phrase
from nlp_engine.lexical.word_counts import MAX_WORD_LENGTH

Action = Literal[EntryAction, "name", "skip", "reopen", "keep"]
STATE_BY_ACTION = {
    "name": Word.State.NAME,
    "skip": Word.State.SKIPPED,
    "reopen": Word.State.OPEN,
    "keep": Word.State.SETTLED,
}
ACTIONS_BY_QUEUE = {
    Word.Queue.UNKNOWN: ("correct", "expand", "accept", "file", "nonword", "name", "skip", "reopen"),
    Word.Queue.ACRONYMS: ("prefer", "only", "add", "hint", "keep", "skip", "reopen"),
    Word.Queue.PHRASES: ("file", "keep", "name", "skip", "reopen"),
}


class PreviousWordState(Struct):
    id: Id
    state: Literal["open", "skipped", "name", "settled"]
    sent_by: str


class DecisionUndoData(Struct):
    """The data needed to undo a decision."""

    change: Id | None
    words: Annotated[list[PreviousWordState], Meta(max_length=200)]


def apply_word_decision(
    access: Access, word_ids: Sequence[int], action: Action, value: str, detail: str
) -> tuple[DecisionUndoData, int]:
    """Decide the words in `word_ids`, of which the first heads the group. Return the undo data and the effect."""
    words = select_variants(_get_words(access, word_ids, action), action)
    rows = Word.objects.filter(pk__in=[word.pk for word in words])
    previous_states = [PreviousWordState(word.pk, word.state, word.sent_by) for word in words]  # type: ignore[arg-type]
    if action in ("name", "skip", "reopen", "keep"):
        rows.update(state=STATE_BY_ACTION[action], sent_by="")
        return DecisionUndoData(None, previous_states), 0
    if any(word.state == Word.State.NAME for word in words):
        raise StaleEdit("That word has been marked as a name, which keeps it out of the lexicon. Reopen it first.")
    snapshot = get_project_snapshot(access.project)
    entries = build_entries(snapshot, words, Decision(action, value, detail))
    if words[0].sent_by:  # it may be a real word
        entry_editing.reject_real_word_corrections(snapshot, entries)
    effect = EffectEstimator(access, words, snapshot).estimate_effect(entries)
    with transaction.atomic():
        change_id = _store_entries(access, entries, effect)
        if words[0].queue != Word.Queue.ACRONYMS:
            rows.update(is_known=True, sent_by="", state=Word.State.OPEN)
        elif action in ("prefer", "only"):
            rows.update(state=Word.State.SETTLED)
    return DecisionUndoData(change_id, previous_states), effect


def preview_effects(access: Access, word_ids: Sequence[int], decisions: Sequence[Decision]) -> list[int | None]:
    """Return the effect of each of `decisions` on the words in `word_ids`, or None for one that would be refused."""
    words = _get_words(access, word_ids, "skip")
    snapshot = get_project_snapshot(access.project)
    estimator = EffectEstimator(access, words, snapshot)
    effects: list[int | None] = []
    for decision in decisions:
        try:
            effects.append(estimator.estimate_effect(build_entries(snapshot, words, decision)))
        except UserError:
            effects.append(None)
    return effects


def confirm_context(access: Access, note_id: int, start: int, end: int, sense: str) -> tuple[DecisionUndoData, int]:
    """Store that the abbreviation at `start` to `end` of a note means `sense`. Return the undo data and the effect."""
    text = access.get_notes().values_list("text", flat=True).get(pk=note_id)
    if not get_trainable_notes(access.project).filter(pk=note_id).exists():
        raise UserError("This note is in a locked test split, so the lexicon may not learn from it.")
    snapshot = get_project_snapshot(access.project)
    form = " ".join(text[start:end].split())
    senses = snapshot.get_word_info(form).senses if len(form) <= MAX_WORD_LENGTH else ()
    if len(senses) < 2:
        raise UserError("Select an abbreviation that has several senses.")
    tokens = snapshot.tokenize(text)
    if defined := get_defined_expansions(tokens, snapshot.words).get(form):
        raise UserError(f"This note defines {form!r} as {defined!r}, which overrides the lexicon here.")
    if fold_form(senses[0].form) != fold_form(form):  # a plural
        form = form[:-1]
        sense = next(
            (
                candidate.value
                for candidate in snapshot.get_word_info(form).senses
                if pluralize_phrase(candidate.value) == sense
            ),
            sense,
        )
    features = extract_context_features(tokens, tokens.find_token_range(start, end)[0], snapshot.words)
    entries = sense_entries.confirm_sense(snapshot, form, sense, features)
    words = list(Word.objects.filter(project=access.project, queue=Word.Queue.ACRONYMS, key=form))
    effect = EffectEstimator(access, words, snapshot).estimate_effect(entries)
    summary = f"Confirmed {form} as {sense} in one context"
    return DecisionUndoData(_store_entries(access, entries, effect, summary), []), effect


@transaction.atomic
def undo_word_decision(access: Access, undo_data: DecisionUndoData) -> None:
    """Retract the lexicon change in `undo_data`, and restore the words' previous states."""
    if undo_data.change:
        history.retract_change(access, undo_data.change)
    for word in undo_data.words:
        Word.objects.filter(project=access.project, pk=word.id).update(state=word.state, sent_by=word.sent_by[:150])


def submit_word(access: Access, note_id: int, start: int, end: int, *, is_name: bool) -> None:
    """Move the word at `start` to `end` of a note to the front of the queue, or with `is_name` mark it as a name."""
    if is_name and not access.can_review:
        raise PermissionDenied("Only reviewers and managers mark names.")
    text = access.get_notes().values_list("text", flat=True).get(pk=note_id)
    surface_form = " ".join(text[start:end].split())
    if not surface_form or len(surface_form) > MAX_WORD_LENGTH or end > len(text):
        raise UserError(f"Select a word or phrase of up to {MAX_WORD_LENGTH} characters.")
    key = fold_form(surface_form)
    with transaction.atomic():
        defaults = {"written": surface_form, "head": key, "count": 0, "notes": 1}
        word, _ = Word.objects.get_or_create(
            project=access.project, queue=Word.Queue.UNKNOWN, key=key, defaults=defaults
        )
        if is_name:
            Word.objects.filter(pk=word.pk).update(state=Word.State.NAME, sent_by="")
        elif word.state != Word.State.NAME:
            Word.objects.filter(pk=word.pk).update(state=Word.State.OPEN, sent_by=access.username)
        Sighting.objects.get_or_create(word=word, note_id=note_id, start=start, end=end)


def _get_words(access: Access, word_ids: Sequence[int], action: Action) -> list[Word]:
    """Return the words in `word_ids`, in that order. Raise `UserError` if `action` does not apply to one."""
    words_by_id = Word.objects.filter(project=access.project).in_bulk(word_ids)
    if len(words_by_id) < len(set(word_ids)):
        raise StaleEdit("The queue has been scanned again. Reload it.")
    if any(action not in ACTIONS_BY_QUEUE[Word.Queue(word.queue)] for word in words_by_id.values()):
        raise UserError(f"{action!r} is not an action of this word's queue.")
    return [words_by_id[word_id] for word_id in dict.fromkeys(word_ids)]


@transaction.atomic
def _store_entries(access: Access, entries: Sequence[Entry], effect: int, summary: str = "") -> int | None:
    """Store `entries` and their `effect`, and return the ID of the change. An active sense keeps its case rule."""
    lexicon = get_writable_lexicon(access)
    slots = [store.compute_slot(entry) for entry in entries if entry.kind == "abbreviation" and entry.weight]
    cases = {slot: sense.case for slot, sense in store.get_slot_entries(lexicon, slots).items() if not sense.source}
    entries = [replace(entry, case=cases.get(store.compute_slot(entry), entry.case)) for entry in entries]
    change = entry_editing.replace_entries(lexicon, access, (), entries, summary=summary)
    # An undo can restore the snapshot that the words were last checked against, so force another check.
    Scan.objects.filter(project=access.project).update(lexicon="")
    if change is None:
        return None
    DecisionEffect.objects.create(project=access.project, change=change, prediction_count=effect)
    return change.pk
