"""Filters and sorts the note list. The editor's previous and next buttons follow the same order."""

import re
from collections import Counter
from functools import partial

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Left

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.metadata import format_value, load_metadata_table, parse_conditions
from annotations.corpus.models import GOLD, PREDICTED, Layer, Note, NoteLayer, NoteSet
from annotations.corpus.search import TextSearch
from annotations.pages.schemas import Neighbours, NoteQuery, NoteRow, NoteStatus
from annotations.review.listings import get_likely_findings
from clinreview.database import fetch_rows, filter_by_ids, read_slice
from clinreview.web.pagination import PaginatedResponse, build_page, paginate_queryset
from nlp_engine.errors import UserError

EXCERPT_LENGTH = 180
LEADING_CONTEXT_LENGTH = 50
MAX_METADATA_LENGTH = 200  # characters of a value in a row


def list_notes(access: Access, query: NoteQuery) -> PaginatedResponse[NoteRow]:
    """Return the page of the note list that `query` selects."""
    compared_layer, search = _get_compared_layer(access, query.against), _build_search(access, query)
    notes = _filter_notes(access, query, compared_layer)
    build_rows = partial(_build_rows, access, search=search, compared_layer=compared_layer)
    if query.uses_metadata:
        matching_ids = _apply_metadata_query(access, _list_ids(notes, search), query)
        return build_page(query, build_rows(matching_ids[query.row_slice]), len(matching_ids), is_total_known=True)
    if search is None:
        return paginate_queryset(notes.values_list("pk", flat=True), query, build_rows)
    matching_ids = search.find_ids(notes, query.max_count + 1)
    if not query.sort:
        sorted_ids = matching_ids
    elif len(matching_ids) <= query.max_count:
        sorted_ids = list(filter_by_ids(notes, matching_ids).values_list("pk", flat=True))
    else:
        sorted_ids = search.find_sorted_ids(notes, query.row_slice.stop)
    return build_page(query, build_rows(sorted_ids[query.row_slice]), len(matching_ids))


def find_neighbours(access: Access, note_id: int, query: NoteQuery) -> Neighbours:
    """Return the notes before and after `note_id` in the list, even if it no longer matches `query`."""
    name = access.get_notes().values_list("name", flat=True).get(pk=note_id)
    compared_layer, search = _get_compared_layer(access, query.against), _build_search(access, query)
    notes = _filter_notes(access, query, compared_layer)
    if query.uses_metadata:
        return _find_neighbours_by_metadata(access, note_id, _list_ids(notes, search), query, compared_layer)
    if query.sort == "name":
        before, after = [Q(name__lt=name)], [Q(name__gt=name)]
    elif query.sort == "disagreement" and compared_layer:
        rows = NoteLayer.objects.filter(layer=compared_layer, note=note_id)
        disagreement = rows.values_list("disagreement", flat=True).first() or 0
        before = [Q(disagreement=disagreement, sort_id__lt=note_id), Q(disagreement__gt=disagreement)]
        after = [Q(disagreement=disagreement, sort_id__gt=note_id), Q(disagreement__lt=disagreement)]
    elif search:
        previous_ids = search.find_ids(notes, 1, start_id=note_id - 1, is_descending=True)
        next_ids = search.find_ids(notes, 1, start_id=note_id + 1)
        return Neighbours(min(previous_ids, default=None), min(next_ids, default=None))
    else:
        before, after = [Q(sort_id__lt=note_id)], [Q(sort_id__gt=note_id)]

    def find_nearest(sorted_notes: QuerySet[Note], conditions: list[Q]) -> int | None:
        for candidates in map(sorted_notes.filter, conditions):
            note_ids = candidates.values_list("pk", flat=True)
            if nearest_ids := search.find_sorted_ids(candidates, 1) if search else read_slice(note_ids, 0, 1):
                return nearest_ids[0]
        return None

    return Neighbours(find_nearest(notes.reverse(), before), find_nearest(notes, after))


def _find_neighbours_by_metadata(
    access: Access, note_id: int, matching_ids: list[int], query: NoteQuery, compared_layer: Layer | None
) -> Neighbours:
    """Find `note_id` in the order of all notes, because an edit may have removed it from `matching_ids`."""
    if note_id not in matching_ids:
        all_notes = _filter_notes(access, NoteQuery(sort=query.sort), compared_layer)
        listed_ids = {note_id, *matching_ids}
        matching_ids = [pk for pk in all_notes.values_list("pk", flat=True) if pk in listed_ids]
    ordered_ids: list[int | None] = [None, *_apply_metadata_query(access, matching_ids, query), None]
    if note_id not in ordered_ids:
        return Neighbours(None, None)
    index = ordered_ids.index(note_id)
    return Neighbours(ordered_ids[index - 1], ordered_ids[index + 1])


def _list_ids(notes: QuerySet[Note], search: TextSearch | None) -> list[int]:
    return search.find_sorted_ids(notes) if search else list(notes.values_list("pk", flat=True))


def _apply_metadata_query(access: Access, note_ids: list[int], query: NoteQuery) -> list[int]:
    """Return the `note_ids` that match the metadata filters of `query`, in its order."""
    table = load_metadata_table(access)
    if query.patient_of is not None:
        if (patient := table.patients.get(query.patient_of)) is None:
            raise UserError("The note `patient_of` has no patient in its metadata.")
        note_ids = [note_id for note_id in note_ids if table.patients.get(note_id) == patient]
    for field, condition in parse_conditions(query.meta, "meta").items():
        note_ids = table.filter_notes(note_ids, field, condition, query.date_order)
    if field := query.sort_field:
        return table.sort_notes(note_ids, field, query.date_order, is_descending=query.sort.startswith("-"))
    if query.patient_of is not None and not query.sort and table.date_fields:
        return table.sort_notes(note_ids, table.date_fields[0], query.date_order)
    return note_ids


def _get_compared_layer(access: Access, name: str) -> Layer | None:
    """Return layer `name`, or a default, whose disagreement with gold is shown.

    Return None for an annotator, because the disagreement would leak information about gold.
    """
    if not access.can_read_all:
        return None
    if name:
        return access.get_layer(name)
    layers = [layer for layer in access.load_layers() if layer.name != GOLD]
    return min(layers, key=lambda layer: layer.name != PREDICTED, default=None)


def _filter_notes(access: Access, query: NoteQuery, compared_layer: Layer | None) -> QuerySet[Note]:
    """Return the notes that match `query`, apart from its text and metadata, in order.

    The alias `sort_id` is the note ID from the index of the leading filter, so that a page needs no sort.
    """
    if not access.can_read_all and (query.findings or query.set or query.against or query.sort == "disagreement"):
        raise UserError("Annotators can search, and filter by their own labels and status.")
    notes = _filter_by_annotations(access, query)
    if query.findings:
        notes = notes.filter(pk__in=get_likely_findings(access).values("note"))
    if query.set:
        notes = notes.filter(sets=_get_note_set(access, query.set))
    if query.sort == "disagreement" and compared_layer:
        ranked = notes.filter(layers__layer=compared_layer).alias(disagreement=F("layers__disagreement"))
        return ranked.alias(sort_id=F("layers__note")).order_by("-disagreement", "sort_id")
    return notes.order_by("name" if query.sort == "name" else "sort_id")


def _filter_by_annotations(access: Access, query: NoteQuery) -> QuerySet[Note]:
    """Return the notes that have the status and label of `query` in the user's own layer."""
    notes: QuerySet[Note] = access.get_notes().alias(sort_id=F("pk"))
    if not (query.status or query.label):
        return notes
    layer_id = access.get_layers().filter(name=access.home_layer).values_list("pk", flat=True).first() or 0
    if query.status in ("done", "started"):
        # `is_done=True` would compile to a bare column, which SQLite does not look up in an index.
        notes = notes.filter(layers__layer=layer_id, layers__is_done__in=[query.status == "done"])
        notes = notes.alias(sort_id=F("layers__note"))
    elif query.status:
        excluded_state: dict[str, object] = {} if query.status == "new" else {"is_done__in": [True]}
        excluded_state |= {"labels_only": False} if query.status == "spans-open" else {}
        notes = notes.filter(~Exists(NoteLayer.objects.filter(layer=layer_id, note=OuterRef("pk"), **excluded_state)))
    if query.label:
        notes = notes.filter(label_counts__layer=layer_id, label_counts__label=query.label)
        notes = notes.alias(sort_id=F("label_counts__note"))
    return notes


def _build_search(access: Access, query: NoteQuery) -> TextSearch | None:
    """Return the search for the notes that match the text of `query` or have it as their name, if it has any."""
    if not (search_text := query.q.strip()):
        return None
    statement = "SELECT id FROM corpus_note WHERE project_id = %s AND name = %s"
    rows = fetch_rows(statement, [access.project.pk, search_text])
    return TextSearch.parse(access.project, search_text, rows[0][0] if rows else None)


def _get_note_set(access: Access, name: str) -> NoteSet:
    if note_set := NoteSet.objects.filter(project=access.project, name=name).first():
        return note_set
    raise UserError(f"There is no note set named {name!r}.")


def _build_rows(
    access: Access, note_ids: list[int], search: TextSearch | None, compared_layer: Layer | None
) -> list[NoteRow]:
    """Return the list rows for `note_ids`, in that order, and record the views in the audit trail."""
    if not note_ids:
        return []
    pattern = "|".join(alternative.pattern for alternative in search.alternatives) if search else ""
    text_column = F("text") if search else Left("text", EXCERPT_LENGTH)
    note_values = filter_by_ids(Note.objects.all(), note_ids).values_list("pk", "name", text_column, "meta")
    notes = {note_id: (name, text, meta) for note_id, name, text, meta in note_values}
    fields = "note", "layer__name", "is_done", "labels_only", "span_count", "disagreement"
    progress: dict[int, tuple[NoteStatus, int]] = {}
    disagreements: dict[int, int] = {}
    for row in filter_by_ids(access.get_annotation_rows(), note_ids, "note").values_list(*fields, named=True):
        if row.layer__name == access.home_layer:
            status: NoteStatus = "labels-done" if row.labels_only else "done" if row.is_done else "started"
            progress[row.note] = status, row.span_count
        if compared_layer and row.layer__name == compared_layer.name:
            disagreements[row.note] = row.disagreement
    finding_counts = Counter(
        filter_by_ids(get_likely_findings(access), note_ids, "note").values_list("note", flat=True)
    )
    audit.record_views(access, (name for name, *_ in notes.values()), "note list")
    return [
        NoteRow(
            note_id,
            notes[note_id][0],
            *_build_excerpt(notes[note_id][1], pattern),
            *progress.get(note_id, ("new", 0)),
            disagreement=disagreements.get(note_id) if note_id in progress else None,
            findings=finding_counts[note_id] if access.can_read_all else None,
            meta={field: format_value(value)[:MAX_METADATA_LENGTH] for field, value in notes[note_id][2].items()},
        )
        for note_id in note_ids
        if note_id in notes
    ]


def _build_excerpt(text: str, pattern: str) -> tuple[str, tuple[int, int] | None]:
    """Return an excerpt of `text` around the first match of `pattern`, and the match's range in it."""
    hit = re.search(pattern, text, re.IGNORECASE) if pattern else None
    if not hit:
        return text[:EXCERPT_LENGTH], None
    start = max(0, hit.start() - LEADING_CONTEXT_LENGTH)
    if start:
        start = text.find(" ", start, hit.start()) + 1 or start
    return text[start : max(start + EXCERPT_LENGTH, hit.end())], (hit.start() - start, hit.end() - start)
