"""Validates and applies a curator's changes to entries."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from django.db import transaction
from msgspec import Meta, Struct
from msgspec.structs import replace

from lexicon import store
from lexicon.coding import validate_code_entries
from lexicon.models import Change, Lexicon
from lexicon.snapshots import get_project_snapshot
from nlp_engine import lexical
from nlp_engine.errors import UserError
from nlp_engine.lexical import Entry
from nlp_engine.lexical.entries import MAX_FORM_LENGTH, MAX_VALUE_LENGTH, fold_form
from nlp_engine.lexical.entry_applicability import check_entries_apply, is_real_word
from nlp_engine.lexical.entry_validation import validate_entry

SUMMARY_TEMPLATES = {
    "misspelling": "Corrected {form} to {value}",
    "abbreviation": "Expanded {form} to {value}",
    "nonword": "Marked {form} as a non-word",
    "word": "Accepted {form}",
    "gazetteer": "Filed {form} under {value}",
    "code": "Coded {form} as {value}",
}


class Sense(Struct):
    form: Annotated[str, Meta(max_length=MAX_FORM_LENGTH)]
    value: Annotated[str, Meta(max_length=MAX_VALUE_LENGTH)]


def replace_entries(
    lexicon: Lexicon,
    author: store.Author,
    ids: Sequence[int],
    entries: Sequence[Entry],
    removed_senses: Sequence[Sense] = (),
    *,
    summary: str = "",
) -> Change | None:
    """Remove the rows in `ids` and `removed_senses`, and store `entries` as the curator's own, as one change.

    Raise `UserError` if two entries contradict each other, or if one would not apply.
    """
    entries = [validate_entry(replace(entry, source="")) for entry in entries]
    _reject_conflicts(list(dict.fromkeys(entries)))
    count = len(entries) or len(ids) + len(removed_senses)
    if ids or removed_senses:
        summary = f"{'Edited' if entries else 'Removed'} {_format_count(count)}"
    else:
        summary = summary or _summarize_entries(entries)
    if entries or removed_senses:
        snapshot = get_project_snapshot(author.project)
        validate_code_entries(snapshot, [entry for entry in entries if entry.kind == "code"])
        if word_entries := [entry for entry in entries if entry.kind != "code"]:
            check_entries_apply(snapshot, word_entries, _get_sibling_entries(lexicon, word_entries, ids))
        overrides, sense_ids = _resolve_removed_senses(lexicon, snapshot, removed_senses)
        entries, ids = overrides + entries, [*ids, *sense_ids]
    return store.change_entries(lexicon, author, summary, entries, ids)


@transaction.atomic
def update_entry_fields(
    lexicon: Lexicon, author: store.Author, ids: Sequence[int], fields: Mapping[str, Any]
) -> Change | None:
    """Set `fields` on the rows in `ids`. Raise `UserError` if a result would merge with or replace another entry."""
    store.lock_lexicon(lexicon)
    rows = store.get_rows(lexicon, ids)
    entries = [validate_entry(replace(row.record, **fields)) for row in rows]
    other_slots = set(map(store.compute_slot, entries)).difference(row.slot for row in rows)
    _reject_conflicts([*entries, *store.get_slot_entries(lexicon, other_slots).values()])
    retyped = [entry for entry, row in zip(entries, rows, strict=True) if row.kind != entry.kind]
    reject_real_word_corrections(get_project_snapshot(author.project), retyped)
    if "kind" in fields or "case" in fields or any(entry.kind == "code" for entry in entries):
        return replace_entries(lexicon, author, ids, entries)
    # No other field decides whether an entry applies.
    curated = [replace(entry, source="") for entry in entries]
    return store.change_entries(lexicon, author, f"Edited {_format_count(len(entries))}", curated, ids)


def reject_real_word_corrections(snapshot: lexical.Lexicon, entries: Sequence[Entry]) -> None:
    """Raise `UserError` if one of `entries` corrects a word that is in a dictionary or gazetteer of `snapshot`."""
    for entry in entries:
        form = entry.form.strip()
        if entry.kind == "misspelling" and is_real_word(snapshot, form):
            gazetteer_names = ", ".join(snapshot.get_word_info(form).gazetteers) or "accepted words"
            raise UserError(
                f"{entry.form!r} is a real word (listed in: {gazetteer_names}). Confirm to correct it everywhere."
            )


def _reject_conflicts(entries: Sequence[Entry]) -> None:
    """Raise `UserError` if two of `entries` have the same slot."""
    slot_counts = Counter(map(store.compute_slot, entries))
    if conflict := next((entry for entry in entries if slot_counts[store.compute_slot(entry)] > 1), None):
        raise UserError(
            f"{conflict.form!r} would have {slot_counts[store.compute_slot(conflict)]} entries "
            "that replace each other, "
            "so nothing was changed. Remove all but one of them first."
        )


def _get_sibling_entries(lexicon: Lexicon, entries: Sequence[Entry], removed_ids: Sequence[int]) -> list[Entry]:
    """Return the curated entries that have the form of one of `entries` and that will remain beside them."""
    keys = {fold_form(entry.form) for entry in entries}
    slots = set(map(store.compute_slot, entries))
    removed = set(removed_ids)
    rows = lexicon.entries.filter(source="", **({"key__in": keys} if len(keys) < store.BATCH_SIZE else {}))
    return [row.record for row in rows if row.key in keys and row.slot not in slots and row.pk not in removed]


def _resolve_removed_senses(
    lexicon: Lexicon, snapshot: lexical.Lexicon, senses: Sequence[Sense]
) -> tuple[list[Entry], list[int]]:
    """Return the entries of weight 0 that override the inherited `senses`, and the IDs of the stored ones."""
    overrides, ids = [], []
    for sense in senses:
        key, value = fold_form(sense.form), sense.value.lower()
        rows = [row for row in lexicon.entries.filter(kind="abbreviation", key=key) if row.value.lower() == value]
        ids += [row.pk for row in rows]
        records = filter(None, (part.get_word_record(key) for part in snapshot.parts))
        definitions = [entry for record in records for entry in record.entries if entry.value.lower() == value]
        if len(definitions) > len(rows):  # a lower part defines the sense too
            overrides.append(replace(definitions[-1], weight=0, hints=(), source="", contexts=()))
    return overrides, ids


def _format_count(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"


def _summarize_entries(entries: Sequence[Entry]) -> str:
    if not entries:
        return ""
    suffix = f", and {len(entries) - 1} more" if entries[1:] else ""
    return SUMMARY_TEMPLATES[entries[0].kind].format(form=entries[0].form, value=entries[0].value) + suffix
