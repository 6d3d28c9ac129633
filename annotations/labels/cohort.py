"""Builds the table of notes, or patients, against document labels."""

from collections.abc import Iterator
from datetime import datetime
from itertools import batched

import numpy as np

from annotations.corpus.access import Access
from annotations.corpus.layer_names import get_default_layer_name
from annotations.corpus.metadata import load_metadata_table, parse_conditions
from annotations.corpus.models import GOLD, PREDICTED
from annotations.corpus.search import TextSearch
from annotations.labels.concepts import ConceptIndex
from annotations.labels.label_matrix import UNKNOWN_CODE, load_label_codes
from annotations.labels.roll_up import NO_SOURCE, PatientGroups, list_cell_values, roll_up_label
from annotations.labels.schemas import CohortQuery, CohortRow, ConceptFilter
from nlp_engine.errors import UserError
from nlp_engine.labels.topics import build_labels

ROW_BATCH_SIZE = 2000


class Cohort:
    """The rows that `query` selects. Its `where` filter applies after notes are aggregated by patient."""

    def __init__(self, access: Access, query: CohortQuery) -> None:
        required_values = parse_conditions(query.where, "where")
        self._access, self._is_by_patient = access, query.by == "patient"
        self.labels = tuple(build_labels(access.project.schema))
        self._note_ids = np.array(list(access.get_notes().order_by("pk").values_list("pk", flat=True)), np.int64)
        self._metadata = load_metadata_table(access)
        self.patients = self._metadata.patients
        self.other_layer = _choose_other_layer(access, query.layer)
        self.source = query.layer or f"{GOLD}, else {self.other_layer}"
        self.concept: ConceptFilter | None = None
        self.date_field: str | None = None
        self.undated_count = 0
        self._dates: dict[int, datetime] = {}
        if self._is_by_patient and query.rollup in ("latest", "as_of"):
            self._load_dates(query)
        self._codes, is_gold, self._is_differing = self._load_codes(query.layer)
        self._is_predicted = (self._codes != UNKNOWN_CODE) & ~is_gold
        mask = self._match_notes(query)
        self._first_note_indices = np.arange(len(self._note_ids))
        self._note_counts = np.ones(len(self._note_ids), np.intp)
        self._source_indices: np.ndarray | None = None
        if self._is_by_patient and len(self._note_ids):
            groups = self._group_by_patient()
            self._roll_up(groups, is_gold, query)
            mask = groups.reduce(np.logical_or, mask)
        if query.differing:
            mask &= self._is_differing.any(axis=1)
        for name, value in required_values.items():
            column, code = self._find_column_and_code(name, value)
            mask &= self._codes[:, column] == code
        self.selected_indices = np.flatnonzero(mask)

    def build_rows(self, indices: np.ndarray) -> Iterator[CohortRow]:
        """Yield the rows at `indices`, which are items of `selected_indices`."""
        values_by_column = [list_cell_values(label) for label in self.labels]
        for batch in map(list, batched(indices.tolist(), ROW_BATCH_SIZE, strict=False)):
            note_ids = self._note_ids[self._first_note_indices[batch]].tolist()
            names = dict(self._access.get_notes().filter(pk__in=note_ids).values_list("pk", "name"))
            for index, note_id, codes in zip(batch, note_ids, self._codes[batch].tolist(), strict=True):
                source_ids = self._list_source_ids(index)
                yield CohortRow(
                    note=note_id,
                    name=names.get(note_id, ""),
                    patient=self.patients.get(note_id),
                    notes=int(self._note_counts[index]),
                    values=[values[code] or None for values, code in zip(values_by_column, codes, strict=True)],
                    predicted=self._is_predicted[index].nonzero()[0].tolist(),
                    differing=self._is_differing[index].nonzero()[0].tolist(),
                    sources=source_ids,
                    dates=[self._format_date(source_id) for source_id in source_ids] if self.date_field else [],
                )

    def count_values(self) -> list[dict[str, int]]:
        """Count the selected rows by value, for each label. The value "" means no value."""
        counts_by_column = (np.bincount(column).tolist() for column in self._codes[self.selected_indices].T)
        return [
            {value: count for value, count in zip(list_cell_values(label), counts, strict=False) if count}
            for label, counts in zip(self.labels, counts_by_column, strict=True)
        ]

    def build_table(self) -> tuple[list[str], Iterator[list[object]]]:
        """Return the header and the selected rows for an export.

        The column `predicted_labels` lists the labels whose value is not from gold, or says `all`. If values come from
        other than the default layers, a last column `layer` names the layers of each row. A roll-up by date adds
        the date of each value's note.
        """
        label_names = [label.name for label in self.labels]
        if self._is_by_patient:
            key_columns = ["patient", "notes", "first_note"]
        else:
            key_columns = ["note", "patient"] if self.patients else ["note"]
        has_layer_column = self.source != f"{GOLD}, else {PREDICTED}"

        def build_cells(row: CohortRow) -> list[object]:
            keys = {"patient": row.patient, "notes": row.notes, "first_note": row.name, "note": row.name}
            predicted_names = [label_names[column] for column in row.predicted]
            predicted = "all" if label_names and predicted_names == label_names else "; ".join(predicted_names)
            cells: list[object] = [*(keys[column] for column in key_columns), *row.values, *row.dates, predicted]
            if not has_layer_column:
                return cells
            has_gold = sum(value is not None for value in row.values) > len(row.predicted)
            layers = [GOLD] * has_gold + [self.other_layer] * bool(row.predicted)
            return [*cells, "; ".join(layers)]

        date_columns = [f"{name} date" for name in label_names] if self.date_field else []
        header = [
            *key_columns,
            *label_names,
            *date_columns,
            "predicted_labels",
            *(["layer"] if has_layer_column else []),
        ]
        return header, map(build_cells, self.build_rows(self.selected_indices))

    def _load_dates(self, query: CohortQuery) -> None:
        """Read the notes' dates. For the roll-up `as_of`, remove the notes that are later or undated."""
        self.date_field = query.date_field or next(iter(self._metadata.date_fields), None)
        if not self.date_field:
            raise UserError("This roll-up needs dates. Choose the metadata field that has them (`date_field`).")
        self._dates = self._metadata.get_dates(self.date_field, query.date_order)
        note_ids = self._note_ids.tolist()
        self.undated_count = sum(note_id not in self._dates for note_id in note_ids)
        if query.rollup == "as_of":
            if not query.as_of:
                raise UserError("Give the date as of which to roll up (`as_of`).")
            end = self._metadata.parse_date(query.as_of, self.date_field, query.date_order).end
            earlier_ids = [note_id for note_id in note_ids if self._dates.get(note_id, datetime.max) <= end]
            self._note_ids = np.array(earlier_ids, np.int64)

    def _load_codes(self, layer: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the codes to show for `layer`, and masks of those from gold and of where the two layers differ."""
        gold = load_label_codes(self._access, GOLD, self.labels, self._note_ids)
        other = load_label_codes(self._access, self.other_layer, self.labels, self._note_ids)
        has_gold = gold != UNKNOWN_CODE
        is_differing = (gold != other) & has_gold & (other != UNKNOWN_CODE)
        if layer in ("", GOLD):
            return gold if layer else np.where(has_gold, gold, other), has_gold, is_differing
        return other, np.zeros_like(has_gold), is_differing

    def _match_notes(self, query: CohortQuery) -> np.ndarray:
        """Return a mask of the notes that have the text and the concept of `query`."""
        mask = np.ones(len(self._note_ids), np.bool_)
        if query.q.strip():
            matching_ids = TextSearch.parse(self._access.project, query.q).find_ids(self._access.get_notes())
            mask &= np.isin(self._note_ids, matching_ids)
        if query.concept.strip():
            self.concept, note_ids = load_concept_index(self._access, query.layer).find_notes(
                query.concept, descendants=query.descendants, affirmed=query.affirmed
            )
            mask &= np.isin(self._note_ids, list(note_ids))
        return mask

    def _group_by_patient(self) -> PatientGroups:
        """Group the notes by patient. A note without one is its own group."""
        group_ids: dict[str | int, int] = {}
        keys = [self.patients.get(note_id, note_id) for note_id in self._note_ids.tolist()]
        groups = np.array([group_ids.setdefault(key, len(group_ids)) for key in keys])
        order = np.argsort(groups, kind="stable")
        _, starts, self._note_counts = np.unique(groups[order], return_index=True, return_counts=True)
        self._first_note_indices = order[starts]
        return PatientGroups(order, starts)

    def _roll_up(self, groups: PatientGroups, is_gold: np.ndarray, query: CohortQuery) -> None:
        """Replace the cells of the notes with those of the patients. An undated note counts as the earliest."""
        rank_by_date = {date: rank for rank, date in enumerate(sorted(set(self._dates.values())), 1)}
        rank_by_note = {note_id: rank_by_date[date] for note_id, date in self._dates.items()}
        date_ranks = np.array([rank_by_note.get(note_id, 0) for note_id in self._note_ids.tolist()])
        shape = len(groups.starts), len(self.labels)
        codes, sources, is_predicted = np.zeros(shape, np.int32), np.zeros(shape, np.intp), np.zeros(shape, np.bool_)
        for column, label in enumerate(self.labels):
            note_codes, gold_mask = self._codes[:, column], is_gold[:, column]
            arguments = gold_mask, date_ranks, groups, query.rollup
            codes[:, column], sources[:, column] = roll_up_label(label, note_codes, *arguments)
            is_predicted[:, column] = (sources[:, column] != NO_SOURCE) & ~gold_mask[sources[:, column]]
            if query.rollup == "mixed" and not label.is_status:  # `mixed` is gold's only if gold alone gives it
                gold_codes, _ = roll_up_label(label, np.where(gold_mask, note_codes, UNKNOWN_CODE), *arguments)
                is_predicted[:, column] = gold_codes != codes[:, column]
        self._codes, self._source_indices, self._is_predicted = codes, sources, is_predicted
        self._is_differing = groups.reduce(np.logical_or, self._is_differing)

    def _list_source_ids(self, row_index: int) -> list[int | None]:
        if self._source_indices is None:
            return []
        note_indices = self._source_indices[row_index].tolist()
        return [None if index == NO_SOURCE else int(self._note_ids[index]) for index in note_indices]

    def _format_date(self, note_id: int | None) -> str | None:
        return self._dates[note_id].date().isoformat() if note_id in self._dates else None

    def _find_column_and_code(self, name: str, value: str) -> tuple[int, int]:
        """Return the column of the label `name` and the code of `value`. Raise `UserError` if either is unknown."""
        for column, label in enumerate(self.labels):
            if label.name == name and value in (choices := list_cell_values(label)):
                return column, choices.index(value)
        raise UserError(f"There is no document label {name!r} with the value {value!r}.")


def load_concept_index(access: Access, selected_layer: str) -> ConceptIndex:
    """Index the links of `selected_layer`, or by default those of gold and of the latest predictions."""
    other_layer = _choose_other_layer(access, selected_layer)
    return ConceptIndex(access, [selected_layer] if selected_layer else [GOLD, other_layer])


def _choose_other_layer(access: Access, selected: str) -> str:
    """Return the layer that is shown or compared with gold: the `selected` one, or else the latest predictions."""
    if selected not in ("", GOLD):
        return access.get_layer(selected).name
    name = get_default_layer_name(access.project)
    return name if access.get_layers().filter(name=name).exists() else PREDICTED
