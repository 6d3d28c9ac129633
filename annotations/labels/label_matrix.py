"""Loads the document labels of a layer as a matrix of value codes, which is cached until the layer changes."""

from functools import lru_cache
from uuid import UUID

import msgspec
import numpy as np

from annotations.corpus.access import Access
from annotations.corpus.models import NoteLayer
from nlp_engine.labels.topics import Label

UNKNOWN_CODE = 0  # any other code is the index of a value among its label's values, plus 1


class _LabelsOnly(msgspec.Struct, gc=False):
    labels: dict[str, str] = {}


_decode_labels = msgspec.json.Decoder(_LabelsOnly).decode


def load_label_codes(access: Access, layer_name: str, labels: tuple[Label, ...], note_ids: np.ndarray) -> np.ndarray:
    """Return the codes of `labels` for the ascending `note_ids`. All are unknown if `layer_name` does not exist."""
    codes = np.full((len(note_ids), len(labels)), UNKNOWN_CODE, np.int32)
    if layer := access.get_layers().filter(name=layer_name).first():
        stored_ids, stored_codes = _read_layer_codes(access.project.key, layer.pk, layer.revision, labels)
        is_requested = np.isin(stored_ids, note_ids)
        codes[note_ids.searchsorted(stored_ids[is_requested])] = stored_codes[is_requested]
    return codes


@lru_cache(maxsize=4)
def _read_layer_codes(
    project_key: UUID, layer_id: int, revision: int, labels: tuple[Label, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the note IDs of `layer_id` and their codes for `labels`. `project_key` and `revision` key the cache."""
    names = [label.name for label in labels]
    distinct_rows: dict[tuple[str | None, ...], int] = {}  # many notes have the same values
    note_ids, row_indices = [], []
    for note_id, content in NoteLayer.objects.filter(layer=layer_id).values_list("note", "content").iterator(2000):
        row = tuple(map(_decode_labels(content).labels.get, names))
        note_ids.append(note_id)
        row_indices.append(distinct_rows.setdefault(row, len(distinct_rows)))
    codes = np.zeros((len(distinct_rows), len(labels)), np.int32)
    for column, (label, values) in enumerate(zip(labels, zip(*distinct_rows, strict=True), strict=False)):
        code_by_value = {
            value: label.values.index(str(label.get_gold_value({label.name: value}))) + 1 for value in label.values
        }
        codes[:, column] = [code_by_value.get(value, UNKNOWN_CODE) for value in values]
    return np.array(note_ids, np.int64), codes[np.array(row_indices, np.intp)]
