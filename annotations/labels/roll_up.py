"""Reduces the label values of each patient's notes to one value, and records the note that it comes from."""

from typing import NamedTuple

import numpy as np

from annotations.labels.label_matrix import UNKNOWN_CODE
from annotations.labels.schemas import RollUp
from nlp_engine.labels.topics import Label

MIXED = "mixed"  # the value of a patient whose notes have different values
NO_SOURCE = -1


class PatientGroups(NamedTuple):
    order: np.ndarray  # the note indices, sorted by patient
    starts: np.ndarray  # each patient's first position in `order`

    def reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Apply `operation` to the `values` of each patient's notes."""
        return operation.reduceat(values[self.order], self.starts)


def list_cell_values(label: Label) -> tuple[str, ...]:
    """Return the value for each code of `label`: "" for no value, its own values, and one that stands for `MIXED`."""
    mixed_value = MIXED
    while mixed_value in label.values:
        mixed_value = f"({mixed_value})"
    return "", *label.values, mixed_value


def roll_up_label(
    label: Label, codes: np.ndarray, is_gold: np.ndarray, date_ranks: np.ndarray, groups: PatientGroups, method: RollUp
) -> tuple[np.ndarray, np.ndarray]:
    """Return each patient's code of `label`, and the index of its note or `NO_SOURCE`.

    `codes`, `is_gold` and `date_ranks` have an item for each note. A note that does not mention the label decides only
    if no other note has a value.
    """
    value_ranks = np.array([0, *(len(label.values) - label.ranked_values.index(value) for value in label.values)])
    is_informative = codes != UNKNOWN_CODE
    if silent_value := label.status_values.get("U") if label.is_status else label.unmentioned_value:
        is_informative &= codes != label.values.index(silent_value) + 1
    if method in ("latest", "as_of"):
        keys = is_gold, value_ranks[codes], date_ranks, is_informative, codes != UNKNOWN_CODE
    else:
        keys = date_ranks, is_gold, value_ranks[codes], is_informative, codes != UNKNOWN_CODE
    notes_by_priority = np.lexsort(keys)  # the last key is the primary one
    sources = notes_by_priority[groups.reduce(np.maximum, np.argsort(notes_by_priority))]
    patient_codes = codes[sources]
    if method == "mixed" and not label.is_status:
        mixed_code = len(label.values) + 1
        lowest = groups.reduce(np.minimum, np.where(is_informative, codes, mixed_code))
        highest = groups.reduce(np.maximum, np.where(is_informative, codes, UNKNOWN_CODE))
        patient_codes = np.where(lowest < highest, mixed_code, patient_codes)
    return patient_codes, np.where(patient_codes == UNKNOWN_CODE, NO_SOURCE, sources)
