"""Reads the inbox: open findings in context, their supporting occurrences, and their patterns."""

from collections.abc import Iterator
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.review.edit_preview import EditPreview, NoteView, PreviewState
from annotations.review.finding_state import is_applicable, load_note_views, set_finding_state
from annotations.review.label_history import LabelHistory
from annotations.review.listings import get_current_listing
from annotations.review.models import Listing, StoredFinding
from annotations.review.ranking import Filters, Indexes, Ranking
from annotations.review.second_opinions.reading import OpinionEntry, find_opinions
from nlp_engine.editing.edits import Edit
from nlp_engine.validation.finding import Finding

OCCURRENCE_CONTEXT_LENGTH = 60
NOTE_OPENING_FACTOR = 5  # with no range to centre on, the context is this many times longer


class AlternativePreview(Struct):
    """An alternative fix. To accept it, send `index` as the decision's `alternative`."""

    index: int
    action: str
    score: float
    edits: tuple[Edit, ...]
    before: PreviewState
    after: PreviewState
    takes: list[str]


class FindingPreview(EditPreview, kw_only=True):
    """An open finding with its context and edit preview.

    `alike` counts the open findings of its pattern, and `places` the occurrences that support its reason.

    On a document label, `sought_terms` are the triggers of `topic` that had no match, and `candidate_terms` are phrases
    of the note that could be added to them.

    `layer` is the layer that the fix changes, and `opinion` the language model's second opinion, if it was asked.
    """

    id: int
    task: str
    kind: str
    score: float
    reason: str
    action: str
    pattern: str
    title: str
    phrase: str
    alike: int
    places: int
    cosmetic: bool
    alternatives: list[AlternativePreview]
    topic: str
    sought_terms: tuple[str, ...]
    candidate_terms: tuple[str, ...]
    layer: str
    opinion: OpinionEntry | None = None


class FindingsPage(Struct):
    """A page of findings. `count` is the length of the whole list, in the unit of `offset` and `limit`."""

    results: list[FindingPreview]
    more: bool
    count: int


class Pattern(Struct):
    pattern: str
    title: str
    task: str
    kind: str
    label: str
    size: int
    score: float


class PatternsPage(Struct):
    results: list[Pattern]
    more: bool
    count: int


class PageRequest(NamedTuple):
    """Selects a page. With `per_pattern`, `offset` and `limit` count patterns, each with at most that many findings."""

    offset: int
    limit: int
    per_pattern: int | None = None
    min_score: float = 0


def get_findings_page(
    access: Access, listing: Listing, filters: Filters, page: PageRequest, context_length: int
) -> FindingsPage:
    """Return a page of the open findings. One that no longer applies is closed instead of returned."""
    ranking = Ranking(access.project, listing)
    indexes, count = _select_page(ranking, ranking.rank(filters, page.min_score), page)
    pattern_sizes = np.bincount(ranking.pattern_codes[ranking.select({})])
    rows = StoredFinding.objects.in_bulk(ranking.table.ids[indexes].tolist())
    views = load_note_views(access, listing.layer, {row.note_id for row in rows.values()})
    history, results, findings = LabelHistory(access.project), [], []
    for index in indexes.tolist():
        row = rows.get(int(ranking.table.ids[index]))
        finding = history.read_finding(row) if row else None
        if row and finding and row.note_id in views and is_applicable(finding, views[row.note_id]):
            finding = replace(finding, score=float(ranking.scores[index]))
            pattern_size = int(pattern_sizes[ranking.pattern_codes[index]])
            view = views[row.note_id]
            results.append(_serialize_finding(row, finding, listing.layer.name, view, pattern_size, context_length))
            findings.append((row.note_id, finding))
    for result, opinion in zip(results, find_opinions(listing.layer, history, findings), strict=True):
        result.opinion = opinion
    set_finding_state(rows.keys() - {result.id for result in results}, StoredFinding.State.CLOSED)
    audit.record_views(access, (result.note for result in results), "inbox")
    return FindingsPage(results, page.offset + page.limit < count, count)


def iter_open_findings(access: Access, layer_name: str = GOLD) -> Iterator[tuple[int, Finding]]:
    """Yield all open findings of layer `layer_name` with their IDs, by descending score."""
    if (listing := get_current_listing(access, layer_name)) is None:
        return
    ranking, history = Ranking(access.project, listing), LabelHistory(access.project)
    indexes = ranking.rank({})
    ids_and_scores = zip(ranking.table.ids[indexes].tolist(), ranking.scores[indexes].tolist(), strict=True)
    for batch in batched(ids_and_scores, 500, strict=False):
        rows = StoredFinding.objects.only("content", "schema_revision").in_bulk([row_id for row_id, _ in batch])
        for row_id, score in batch:
            if row_id in rows and (finding := history.read_finding(rows[row_id])):
                yield row_id, replace(finding, score=score)


def get_supporting_occurrences(access: Access, finding_id: int) -> list[EditPreview]:
    """Return the occurrences that support the reason of finding `finding_id`, with their current annotations."""
    row = StoredFinding.objects.select_related("listing__layer").get(
        pk=finding_id, listing__layer__in=access.get_layers()
    )
    finding = LabelHistory(access.project).read_finding(row)
    occurrences = finding.places if finding else ()
    note_ids = dict(
        access.get_notes().filter(name__in={occurrence.note for occurrence in occurrences}).values_list("name", "pk")
    )
    views = load_note_views(access, row.listing.layer, note_ids.values())
    audit.record_views(access, note_ids, "inbox")
    return [
        EditPreview(
            key=f"{note_id}:{occurrence.start}-{occurrence.end}",
            note=occurrence.note,
            note_id=note_id,
            start=occurrence.start,
            end=occurrence.end,
            label=occurrence.label,
            context=views[note_id].build_context(occurrence.start, occurrence.end, OCCURRENCE_CONTEXT_LENGTH),
        )
        for occurrence in occurrences
        if (note_id := note_ids.get(occurrence.note, 0)) in views
    ]


def get_patterns_page(access: Access, listing: Listing, filters: Filters, page: PageRequest) -> PatternsPage:
    """Return patterns of two or more open findings, by the number of errors that one decision is likely to fix."""
    ranking = Ranking(access.project, listing)
    indexes = ranking.select(filters)
    _, first_positions, groups, sizes = np.unique_all(ranking.pattern_codes[indexes])
    mean_scores = np.bincount(groups, ranking.scores[indexes]) / sizes
    order = np.argsort(-sizes * mean_scores**2, kind="stable")
    order = order[sizes[order] > 1]
    selected = order[page.offset : page.offset + page.limit]
    example_ids = ranking.table.ids[indexes[first_positions[selected]]].tolist()
    rows, history = StoredFinding.objects.in_bulk(example_ids), LabelHistory(access.project)
    patterns = [
        Pattern(row.pattern, finding.title, row.task, row.kind, finding.label, size, score)
        for row_id, size, score in zip(
            example_ids, sizes[selected].tolist(), mean_scores[selected].tolist(), strict=True
        )
        if (row := rows.get(row_id)) and (finding := history.read_finding(row))
    ]
    return PatternsPage(patterns, page.offset + page.limit < len(order), len(order))


def _select_page(ranking: Ranking, indexes: Indexes, page: PageRequest) -> tuple[Indexes, int]:
    """Return the ranked `indexes` that are on `page`, and the length of the whole list."""
    if page.per_pattern is None:
        return indexes[page.offset : page.offset + page.limit], len(indexes)
    codes = ranking.pattern_codes[indexes]
    first_positions = np.sort(np.unique(codes, return_index=True)[1])
    positions = np.flatnonzero(np.isin(codes, codes[first_positions[page.offset : page.offset + page.limit]]))
    # Sorted by pattern, a finding's rank within its pattern is its distance from the pattern's first finding.
    positions = positions[np.argsort(codes[positions], kind="stable")]
    ranks = np.arange(len(positions)) - np.searchsorted(codes[positions], codes[positions])
    return indexes[np.sort(positions[ranks < page.per_pattern])], len(first_positions)


def _serialize_finding(
    row: StoredFinding, finding: Finding, layer_name: str, view: NoteView, pattern_size: int, context_length: int
) -> FindingPreview:
    """Return `finding` with its context and the previews of its edits and alternatives in `view`."""
    start, end = finding.start, finding.end
    if start is None:  # a document label has no range, so its context is centred on the evidence in its note
        ranges = (
            (occurrence.start, occurrence.end) for occurrence in finding.places if occurrence.note == finding.note
        )
        start, end = next(ranges, (None, None))
    copied_fields = (
        "note", "start", "end", "label", "task", "kind", "score", "reason", "action", "title", "phrase",
        "topic", "sought_terms", "candidate_terms",
    )  # fmt: skip
    preview: dict[str, Any] = view.preview_edits(finding.edits) or {}
    return FindingPreview(
        id=row.pk,
        layer=layer_name,
        key=row.key,
        note_id=row.note_id,
        pattern=row.pattern,
        cosmetic=row.cosmetic,
        alike=pattern_size,
        places=len(finding.places),
        context=view.build_context(
            start, end, context_length * NOTE_OPENING_FACTOR if start is None else context_length
        ),
        alternatives=[
            AlternativePreview(index, alternative.action, alternative.score, **alternative_preview)
            for index, alternative in enumerate(finding.alternatives)
            if (alternative_preview := view.preview_edits(alternative.edits))
        ],
        **{field: getattr(finding, field) for field in copied_fields},
        **preview,
    )
