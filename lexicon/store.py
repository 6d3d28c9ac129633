"""The write path of a lexicon. Each change is logged with the state that it replaced, and audited."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Protocol

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from annotations.corpus.audit import store_project_event
from annotations.corpus.models import Project
from lexicon.access import get_lexicon_projects
from lexicon.cues.lists import encode_cues, get_cues, get_inherited_cues
from lexicon.models import Change, ChangeItem, Entry, Lexicon
from nlp_engine import lexical
from nlp_engine.errors import StaleEdit
from nlp_engine.lexical.cues import Cue
from nlp_engine.lexical.entries import fold_form, parse_code_value
from nlp_engine.lexical.entry_validation import validate_entry
from nlp_engine.linking.results import normalize_phrase

CUES = "cues"  # the slot of the cue list
BATCH_SIZE = 500
# Entries are compiled in two tiers, so that a curator's change never recompiles a long imported list.
CURATED, LISTED = "curated", "listed"

Slots = Mapping[str, lexical.Entry | None]


class Author(Protocol):
    """The user and project of a change. `Access` and `JobContext` both implement it."""

    @property
    def project(self) -> Project | None: ...
    @property
    def user(self) -> User | None: ...


def compute_slot(entry: lexical.Entry) -> str:
    """Return the slot of `entry`: a hash that it shares with the entries that it replaces.

    A form has one correction, class or lemma, but any number of senses and gazetteers, and one code for each
    terminology.
    """
    if entry.kind == "abbreviation":
        parts = [entry.kind, entry.form, entry.value.lower()]
    elif entry.kind == "code":
        parts = [entry.kind, normalize_phrase(entry.form), parse_code_value(entry.value)[0]]
    else:
        parts = (
            [entry.kind, fold_form(entry.form), entry.value] if entry.kind == "gazetteer" else [fold_form(entry.form)]
        )
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=16).hexdigest()


@transaction.atomic
def change_entries(
    lexicon: Lexicon, author: Author, summary: str, add: Iterable[lexical.Entry] = (), remove: Sequence[int] = ()
) -> Change | None:
    """Remove the entries with the IDs in `remove`, then store `add`. Return None if nothing changed."""
    added = {compute_slot(entry): entry for entry in map(validate_entry, add)}
    lock_lexicon(lexicon)
    removed = dict.fromkeys(row.slot for row in get_rows(lexicon, remove))
    return write_change(lexicon, author, summary, entries=removed | added)


def get_rows(lexicon: Lexicon, ids: Sequence[int]) -> list[Entry]:
    """Return the entry rows with `ids`. Raise `StaleEdit` if one no longer exists."""
    rows = list(lexicon.entries.in_bulk(set(ids)).values())
    if len(rows) < len(set(ids)):
        raise StaleEdit("Someone has changed or removed that entry since you loaded it. Reload and try again.")
    return rows


def get_slot_entries(lexicon: Lexicon, slots: Iterable[str]) -> dict[str, lexical.Entry]:
    """Return the stored entry, by slot, for each of `slots` that is occupied in `lexicon`."""
    batches = batched(slots, BATCH_SIZE, strict=False)
    return {row.slot: row.record for batch in batches for row in lexicon.entries.filter(slot__in=batch)}


def lock_lexicon(lexicon: Lexicon) -> None:
    """Lock the row of `lexicon` until the transaction ends, and reload it."""
    lexicon.refresh_from_db(from_queryset=Lexicon.objects.select_for_update())


def write_change(
    lexicon: Lexicon,
    author: Author,
    summary: str,
    *,
    operation: str = "edit",
    entries: Slots | None = None,
    cues: Sequence[Cue] | None = None,
    terminology_count: int = 0,
) -> Change | None:
    """Store `entries` by slot (None empties a slot) and `cues` as one change. Return None if nothing differs.

    The caller holds the lock, has validated the entries, and writes the `terminology_count` terminology rows.
    `operation` names the change in the audit trail, which never receives `summary`.
    """
    before = get_slot_entries(lexicon, entries or ())
    after = {slot: entry for slot, entry in (entries or {}).items() if entry != before.get(slot)}
    old_cues = () if cues is None else get_cues(lexicon)
    has_new_cues = cues is not None and tuple(cues) != old_cues
    size = len(after) + has_new_cues + terminology_count
    if not size:
        return None
    username = author.user.username if author.user else ""
    change = Change.objects.create(
        lexicon=lexicon, project=author.project, user=username, summary=summary[:300], size=size
    )
    _write_entries(change, before, after)
    if cues is not None and has_new_cues:
        _write_cues(change, old_cues, tuple(cues))
    lexicon.revision += 1
    lexicon.save(update_fields=["revision", "compiled", "cues", "base_cues"])

    counts = Counter(
        f"entries {'added' if slot not in before else 'changed' if entry else 'removed'}"
        for slot, entry in after.items()
    )
    counts += {"cues added": len(set(cues or ()) - set(old_cues)), "cues removed": len(set(old_cues) - set(cues or ()))}
    counts += {"terminologies": terminology_count}
    details = ", ".join(f"{name}: {count:,}" for name, count in counts.items())
    audit_change(lexicon, author, f"{operation} ({details})")
    return change


def audit_change(lexicon: Lexicon, author: Author, detail: str) -> None:
    """Add an event to the audit trail of each project that reads `lexicon`. `detail` must not contain a form."""
    project_ids = list(get_lexicon_projects(lexicon).values_list("pk", flat=True))
    prefix = "site lexicon: " if lexicon.is_site else ""
    store_project_event(project_ids=project_ids, actor=author.user, action="lexicon changed", detail=prefix + detail)


def _write_entries(change: Change, before: Mapping[str, lexical.Entry], after: Slots) -> None:
    """Write the slots in `after` with their history items, and invalidate the affected compiled tiers."""
    lexicon = change.lexicon
    for batch in batched(after, BATCH_SIZE, strict=False):
        if replaced := [slot for slot in batch if slot in before]:
            lexicon.entries.filter(slot__in=replaced).delete()
        Entry.objects.bulk_create(_build_row(change, slot, entry) for slot in batch if (entry := after[slot]))
        ChangeItem.objects.bulk_create(_build_item(change, slot, before.get(slot), after[slot]) for slot in batch)
    stale_tiers = {
        LISTED if entry.source else CURATED
        for slot in after
        for entry in (before.get(slot), after[slot])
        if entry and entry.kind != "code"
    }
    lexicon.compiled = {
        tier: part for tier, part in lexicon.compiled.items() if not tier.startswith(tuple(stale_tiers))
    }


def _write_cues(change: Change, before: tuple[Cue, ...], after: tuple[Cue, ...]) -> None:
    """Log the cue list's change from `before` to `after`, and set it on the lexicon without saving that row."""
    lexicon = change.lexicon
    ChangeItem.objects.create(change=change, slot=CUES, key="", before=encode_cues(before), after=encode_cues(after))
    inherited = get_inherited_cues(lexicon)
    if after == inherited:
        lexicon.cues = lexicon.base_cues = None
    else:
        lexicon.cues, lexicon.base_cues = encode_cues(after), encode_cues(inherited)


def _build_row(change: Change, slot: str, entry: lexical.Entry) -> Entry:
    owners = {"lexicon_id": change.lexicon_id, "change_id": change.pk}
    return Entry(slot=slot, key=fold_form(entry.form), **owners, **msgspec.structs.asdict(entry))


def _build_item(change: Change, slot: str, before: lexical.Entry | None, after: lexical.Entry | None) -> ChangeItem:
    form = next(entry.form for entry in (before, after) if entry)
    states = {"before": msgspec.to_builtins(before), "after": msgspec.to_builtins(after)}
    return ChangeItem(change_id=change.pk, slot=slot, key=fold_form(form), **states)
