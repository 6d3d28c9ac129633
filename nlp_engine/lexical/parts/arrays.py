"""Stores lists of byte strings and of numbers as flat arrays that can be memory-mapped."""

from array import array
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def save_array(directory: Path, name: str, values: NDArray[Any]) -> None:
    np.save(directory / f"{name}.npy", values, allow_pickle=False)


def load_array(directory: Path, name: str) -> NDArray[Any]:
    """Memory-map the array `name` in `directory`, read-only."""
    return np.asarray(np.load(directory / f"{name}.npy", mmap_mode="r", allow_pickle=False))


class RaggedArray:
    """A memory-mapped array of variable-length rows."""

    def __init__(self, directory: Path, name: str) -> None:
        self._values = load_array(directory, name).data
        self._bounds = load_array(directory, f"{name}.bounds").data

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, row: int) -> memoryview:
        return self._values[self._bounds[row] : self._bounds[row + 1]]


class BytesWriter:
    """Collects the rows of a `RaggedArray` of bytes."""

    def __init__(self) -> None:
        self._values = bytearray()
        self._bounds = array("q", [0])

    def __getitem__(self, row: int) -> bytearray:
        return self._values[self._bounds[row] : self._bounds[row + 1]]

    def append(self, row: bytes) -> None:
        self._values += row
        self._bounds.append(len(self._values))

    def save(self, directory: Path, name: str) -> None:
        save_array(directory, name, np.frombuffer(self._values, np.uint8))
        save_array(directory, f"{name}.bounds", np.frombuffer(self._bounds, np.int64))


def save_grouped_values(directory: Path, name: str, rows: NDArray[Any], values: NDArray[Any], row_count: int) -> None:
    """Save a `RaggedArray` whose row r holds, in order, the `values` whose element in `rows` is r."""
    save_array(directory, name, values[np.argsort(rows, kind="stable")].astype(np.int32, copy=False))
    save_array(directory, f"{name}.bounds", np.concatenate([[0], np.bincount(rows, minlength=row_count).cumsum()]))
