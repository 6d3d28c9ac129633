"""API views for searching and changing entries, and for the history of those changes."""

from typing import Any

import msgspec
from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from msgspec.structs import asdict

from annotations.corpus.views import ProjectApi
from clinreview.web.api import endpoint
from clinreview.web.pagination import PaginatedResponse, paginate_queryset
from lexicon import entry_editing, history, models
from lexicon.access import get_project_lexicon, get_writable_lexicon
from lexicon.models import Change, ChangeItem, Lexicon
from lexicon.schemas import (
    BulkEdit,
    ChangeResult,
    EntryChange,
    EntryChanges,
    EntryFilter,
    EntryQuery,
    HistoryQuery,
    LoggedChange,
    NewEntry,
    StoredEntry,
)
from lexicon.snapshots import get_project_snapshot
from lexicon.store import CUES
from nlp_engine import lexical
from nlp_engine.errors import StaleEdit
from nlp_engine.lexical.entries import Entry, Kind, fold_form
from nlp_engine.lexical.sense_entries import get_default_weight

MAX_ITEMS_PER_CHANGE = 5


def _serialize_change(change: Change | None) -> ChangeResult:
    return ChangeResult(change.pk, change.size) if change else ChangeResult(None, 0)


def filter_entries(lexicon: Lexicon, text: str, kind: Kind | None) -> QuerySet[models.Entry]:
    """Return the entries of `lexicon` of `kind` whose form or value contains `text`, or whose source equals it."""
    rows = lexicon.entries.all()
    if text := text.strip():
        rows = rows.filter(Q(key__contains=fold_form(text)) | Q(value__icontains=text) | Q(source=text))
    return rows.filter(kind=kind) if kind else rows


def get_matching_ids(lexicon: Lexicon, entry_filter: EntryFilter | None) -> list[int]:
    """Return the IDs that `entry_filter` selects. Raise `StaleEdit` if the user saw another number of them."""
    if entry_filter is None:
        return []
    ids = list(filter_entries(lexicon, entry_filter.q, entry_filter.kind).values_list("pk", flat=True))
    if len(ids) != entry_filter.count:
        raise StaleEdit(f"{len(ids):,} entries match now, not {entry_filter.count:,}. Reload and try again.")
    return ids


def _resolve_weight(snapshot: lexical.Lexicon, entry: NewEntry) -> Entry:
    fields = asdict(entry)
    if entry.weight is None:
        fields["weight"] = get_default_weight(snapshot, entry.form.strip(), entry.value)
    return Entry(**fields)


class EntriesApi(ProjectApi):
    @endpoint()
    def get(self, query: EntryQuery) -> PaginatedResponse[StoredEntry]:
        """List the entries whose form or value contains `q`."""
        rows = filter_entries(get_project_lexicon(self.access.project), query.q, query.kind)
        order: list[Any] = ["-pk"] if query.order == "newest" else ["key", "-weight", "pk"]
        if query.q.strip() and query.order == "form":
            order.insert(0, ExpressionWrapper(Q(key=fold_form(query.q.strip())), BooleanField()).desc())
        values = rows.order_by(*order).values_list(
            *StoredEntry.__struct_fields__[:-2], "change__user", "change__created"
        )
        return paginate_queryset(values, query, lambda page: [StoredEntry(*row) for row in page])

    @endpoint()
    def post(self, body: EntryChanges) -> ChangeResult:
        """Remove entries and add others, as one change. Correcting a known word needs `correct_real_words`."""
        lexicon = get_writable_lexicon(self.access)
        snapshot = get_project_snapshot(self.access.project)
        entries = [_resolve_weight(snapshot, entry) for entry in body.add]
        if not body.correct_real_words:
            entry_editing.reject_real_word_corrections(snapshot, entries)
        ids = body.remove + get_matching_ids(lexicon, body.remove_matching)
        return _serialize_change(entry_editing.replace_entries(lexicon, self.access, ids, entries, body.remove_senses))

    @endpoint()
    def patch(self, body: BulkEdit) -> ChangeResult:
        """Set the given fields of the entries in `ids` and `matching`. It is refused if an entry would be lost."""
        lexicon = get_writable_lexicon(self.access)
        fields = {name: value for name, value in asdict(body).items() if value is not None}
        ids = fields.pop("ids") + get_matching_ids(lexicon, fields.pop("matching", None))
        return _serialize_change(entry_editing.update_entry_fields(lexicon, self.access, ids, fields))


class HistoryApi(ProjectApi):
    @endpoint()
    def get(self, query: HistoryQuery) -> PaginatedResponse[LoggedChange]:
        """List the lexicon's changes, newest first. With `form`, list only the changes to that form."""
        changes = get_project_lexicon(self.access.project).changes.order_by("-pk")
        items = ChangeItem.objects.exclude(slot=CUES)
        if query.form:
            items = items.filter(key=fold_form(query.form))
            changes = changes.filter(pk__in=items.values("change"))

        def serialize_changes(page: list[Change]) -> list[LoggedChange]:
            logged_changes = {
                change.pk: LoggedChange(
                    change.pk, change.user, change.created, change.summary, change.size, change.undone, []
                )
                for change in page
            }
            numbered_items = items.filter(change__in=logged_changes).annotate(
                row_number=Window(RowNumber(), [F("change")], order_by="pk")
            )
            for change_id, *states in numbered_items.filter(row_number__lte=MAX_ITEMS_PER_CHANGE).values_list(
                "change", "before", "after"
            ):
                logged_changes[change_id].items.append(EntryChange(*msgspec.convert(states, list[Entry | None])))
            return list(logged_changes.values())

        return paginate_queryset(changes, query, serialize_changes)


class UndoApi(ProjectApi):
    @endpoint()
    def post(self, change: int) -> history.LexiconUndoResult:
        """Undo `change`, except for entries that were changed since. Undoing the response's change redoes it."""
        return history.undo_lexicon_change(self.access, change)
