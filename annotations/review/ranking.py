"""Ranks a listing's open findings by validation's scores, recalibrated by the decisions made since."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Max
from numpy.typing import NDArray

from annotations.corpus.models import Project
from annotations.review.decisions import get_active_decisions
from annotations.review.label_history import LabelHistory
from annotations.review.listings import MIN_LIKELY_SCORE
from annotations.review.models import DecidedPlace, Listing, StoredFinding, Verdict
from nlp_engine.validation.reranking import CategoricalColumn, FindingFeatures, Recalibration

MAX_DECISION_ITEMS = 3000  # the most recent ones are used for recalibration
FILTER_FIELDS = ("task", "kind", "label", "pattern", "note", "cosmetic")
_STORED_FIELDS = ("score", "task", "kind", "label", "pattern", "note", "schema_revision")

Indexes = NDArray[np.intp]
Filters = Mapping[str, Hashable]


class _Row(NamedTuple):
    score: float
    task: str
    kind: str
    label: str
    pattern: str
    note: int


class FindingTable:
    """The immutable columns of all findings of a listing, in ID order. It holds no note text."""

    def __init__(self, listing_id: int, history: LabelHistory) -> None:
        stored = StoredFinding.objects.filter(listing=listing_id).values_list("pk", "cosmetic", *_STORED_FIELDS)
        records = sorted(stored)
        rows = [_build_row(history, *record[2:]) for record in records]
        self.ids = np.array([record[0] for record in records], np.int64)
        self.is_likely = np.array([row.score >= MIN_LIKELY_SCORE for row in rows], bool)  # before recalibration
        self.features = FindingFeatures(rows)
        self.columns = {
            field: CategoricalColumn.encode(getattr(row, field) for row in rows)
            for field in FILTER_FIELDS
            if field != "cosmetic"
        } | {"cosmetic": CategoricalColumn.encode(record[1] for record in records)}


class Ranking:
    """The current state and score of each finding of `listing`. Its methods take and return indexes into `table`."""

    def __init__(self, project: Project, listing: Listing) -> None:
        size = listing.findings.aggregate(count=Count("*"), last_id=Max("pk"))
        self.table = _load_table(project, listing.pk, (listing.created, project.schema_revision, *size.values()))
        closed_ids = listing.findings.filter(state=StoredFinding.State.CLOSED).values_list("pk", flat=True)
        self._is_open = ~np.isin(self.table.ids, list(closed_ids))
        self.scores = Recalibration(_load_decisions(project, listing)).predict(self.table.features)

    def select(self, filters: Filters) -> Indexes:
        """Return the open findings that match `filters`, in ID order."""
        mask = self._is_open.copy()
        for field, value in filters.items():
            column = self.table.columns[field]
            mask &= column.codes == column.code_by_value.get(value, -1)
        return np.flatnonzero(mask)

    def rank(self, filters: Filters, min_score: float = 0) -> Indexes:
        """Return the open findings that match `filters`, by descending score."""
        indexes = self.select(filters)
        indexes = indexes[self.scores[indexes] >= min_score]
        return indexes[np.argsort(-self.scores[indexes], kind="stable")]

    def count_by(self, field: str, filters: Filters) -> dict[Any, int]:
        """Count the open findings for each value of `field`, under the filters on the other fields."""
        column = self.table.columns[field]
        indexes = self.select({name: value for name, value in filters.items() if name != field})
        counts = np.bincount(column.codes[indexes], minlength=len(column.code_by_value)).tolist()
        pairs = sorted(zip(column.code_by_value, counts, strict=True), key=lambda pair: -pair[1])
        return {value: count for value, count in pairs if count}

    def count_likely(self, filters: Filters) -> int:
        """Count the open findings that other pages call likely errors, minor or not, under the other `filters`."""
        indexes = self.select({name: value for name, value in filters.items() if name != "cosmetic"})
        return int(self.table.is_likely[indexes].sum())

    @property
    def pattern_codes(self) -> NDArray[np.int32]:
        return self.table.columns["pattern"].codes


@lru_cache(maxsize=8)
def _load_table(project: Project, listing_id: int, version: Hashable) -> FindingTable:
    """Return the table of listing `listing_id`.

    `version` is only a cache key. It changes when findings are added, deleted or renamed.
    """
    return FindingTable(listing_id, LabelHistory(project))


def _load_decisions(project: Project, listing: Listing) -> list[tuple[_Row, bool]]:
    """Return the most recently decided findings of the listing's layer, each with whether it was accepted."""
    decisions = get_active_decisions().filter(layer=listing.layer_id, against=listing.against, on_findings=True)
    items = DecidedPlace.objects.filter(decision__in=decisions.order_by("-pk").values("pk")[:MAX_DECISION_ITEMS])
    records = items.order_by("-pk").values_list("decision__verdict", *_STORED_FIELDS)[:MAX_DECISION_ITEMS]
    history = LabelHistory(project)
    return [(_build_row(history, *record[1:]), record[0] == Verdict.ACCEPTED) for record in records]


def _build_row(
    history: LabelHistory, score: float, task: str, kind: str, label: str, pattern: str, note: int, revision: int
) -> _Row:
    return _Row(score, task, kind, history.get_label(task, label, revision) or label, pattern, note)
