"""Lays out a CNN input channel so that the convolution processes each distinct item and sequence once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nlp_engine.ml.vectors import Vectors


class Windows(NamedTuple):
    """One batch of one channel."""

    vectors: np.ndarray  # [sets of filters, distinct items, width]
    rows: np.ndarray  # for each position in each window, its row in the table of (set, item, position) responses
    window_of_row: np.ndarray
    sequence_of_window: np.ndarray
    sequences: np.ndarray  # [sets of filters, notes]: which distinct sequence each note has


class Channel:
    """Holds each note's words or concepts, for each filter set. Padding and unknown items have the zero vector."""

    def __init__(self, filter_sets: Sequence[Sequence[Sequence[str]]], vectors: Vectors, kernel: int) -> None:
        self._kernel = kernel
        self._table = np.vstack([np.zeros((1, vectors.dimension), np.float32), vectors.matrix])
        row_by_key = {key: row for row, key in enumerate(vectors.keys, 1)}
        self._windows: list[np.ndarray] = []
        index_by_sequence: dict[tuple[str, ...], int] = {}
        for items in (tuple(items) for notes in filter_sets for items in notes):
            if items not in index_by_sequence:
                index_by_sequence[items] = len(index_by_sequence)
                padded = [row_by_key.get(item, 0) for item in items] + [0] * (kernel - len(items))
                self._windows.append(sliding_window_view(np.array(padded, np.int32), kernel))
        self._sequences = np.array([[index_by_sequence[tuple(items)] for items in notes] for notes in filter_sets])

    @property
    def shape(self) -> tuple[int, int]:
        """The number of filter sets, and the vector dimension."""
        return len(self._sequences), self._table.shape[1]

    def build_batch(self, note_indices: np.ndarray) -> Windows:
        """Return the convolution windows of the notes at `note_indices`."""
        items_by_set, positions_by_set, sequences = [], [], []
        lengths: list[int] = []
        for sequence_indices in self._sequences[:, note_indices]:
            distinct, sequence_by_note = np.unique(sequence_indices, return_inverse=True)
            windows = [self._windows[index] for index in distinct]
            cells = np.concatenate(windows)
            is_used = np.bincount(cells.ravel()) > 0
            items_by_set.append(np.flatnonzero(is_used))
            positions_by_set.append((np.cumsum(is_used) - 1)[cells])
            sequences.append(sequence_by_note + len(lengths))
            lengths.extend(map(len, windows))
        max_item_count = max(map(len, items_by_set))
        items = np.zeros((len(items_by_set), max_item_count), np.intp)
        for row, set_values in zip(items, items_by_set, strict=True):
            row[: len(set_values)] = set_values
        positions = np.concatenate(
            [set_values + index * max_item_count for index, set_values in enumerate(positions_by_set)]
        )
        return Windows(
            vectors=self._table[items],
            rows=(positions * self._kernel + np.arange(self._kernel)).ravel().astype(np.int32),
            window_of_row=np.arange(len(positions), dtype=np.int32).repeat(self._kernel),
            sequence_of_window=np.arange(len(lengths), dtype=np.int32).repeat(lengths),
            sequences=np.array(sequences, np.int32),
        )
