"""A trained CRF's weights, and the emission scores that they give to features."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nlp_engine.errors import UserError
from nlp_engine.ml.crf.features import Block, Features, Hashes
from nlp_engine.ml.crf.lattice import Lattice, Scores
from nlp_engine.text.tokens import Indices

FORMAT_VERSION = 1
CHUNK_CELL_COUNT = 20_000  # rows times tags; few enough to stay in the processor's cache
MAX_CACHED_BLOCKS, MAX_CACHED_BLOCK_ROWS = 256, 64
ARRAY_NAMES = ("seen", "transitions", "keys", "cells", "weights")
UNSEEN_TAG_SCORE = -30.0  # the score of a tag that training never saw


class KeyTable:
    """A vectorized lookup in a sorted array of hashes, bucketed by their leading bits."""

    def __init__(self, keys: Hashes) -> None:
        bits = len(keys).bit_length() + 2
        self._shift = np.uint64(64 - bits)
        self._keys = np.append(keys, np.uint64(2**64 - 1))
        self._bucket_offsets = np.bincount((keys >> self._shift).view(np.int64) + 1, minlength=2**bits).cumsum(
            dtype=np.int32
        )

    def find_keys(self, queries: Hashes) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Return the insertion index of each of `queries`, and whether the table contains it."""
        indices = self._bucket_offsets.take((queries >> self._shift).view(np.int64))
        table_keys = self._keys.take(indices)
        pending = (table_keys < queries).nonzero()[0]  # the few whose bucket starts with a smaller key
        indices[pending] = pending_indices = self._keys.searchsorted(queries[pending])
        table_keys[pending] = self._keys.take(pending_indices)
        return indices, table_keys == queries


class BlockScores(NamedTuple):
    """`table[n, row]` holds the tag scores that a block's row adds to the token that reads it at the nth offset."""

    rows: Indices | None
    first_offset: int
    table: Scores


class Crf:
    """`weights[n]` belongs to the attribute `keys[cells[0, n]]` and the tag `tags[cells[1, n]]`. Keys are sorted."""

    def __init__(
        self, tags: list[str], seen: Indices, transitions: Scores, keys: Hashes, cells: Indices, weights: Scores
    ) -> None:
        self.tags, self.transitions = tags, transitions
        arrays: list[np.ndarray] = [seen, transitions, keys, cells.astype(np.int32), weights]
        self._arrays = dict(zip(ARRAY_NAMES, arrays, strict=True))
        self._prior = np.full(len(tags), UNSEEN_TAG_SCORE, np.float32)
        self._prior[seen] = 0
        self._table = KeyTable(keys)
        self._state_weights = np.zeros((len(keys) + 1, len(tags)), np.float32)  # row 0 is for unknown attributes
        self._state_weights[cells[0] + 1, cells[1]] = weights
        self._chunk_size = max(1, CHUNK_CELL_COUNT // len(tags))
        self._small_tables: dict[tuple[object, ...], tuple[int, Scores]] = {}

    @classmethod
    def from_cells(
        cls, tags: list[str], seen: Indices, transitions: Scores, keys: Hashes, tag_indices: Indices, weights: NDArray
    ) -> Self:
        """Build a model in which `weights[n]` belongs to the attribute `keys[n]` and the tag `tag_indices[n]`."""
        distinct_keys, rows = np.unique(keys, return_inverse=True)
        return cls(tags, seen, transitions, distinct_keys, np.stack([rows, tag_indices]), weights.astype(np.float32))

    @property
    def weight_count(self) -> int:
        """The number of nonzero weights."""
        return len(self._arrays["weights"]) + int(np.count_nonzero(self.transitions))

    def build_lattice(self, features: Features, scored_blocks: Sequence[BlockScores] = ()) -> Lattice:
        """Return the emission scores of `features` and `scored_blocks`, with the model's transitions."""
        blocks, bounds = [*scored_blocks, *map(self.score_block, features.blocks)], features.sentence_offsets
        emissions = self._prior[None].repeat(len(features), axis=0)
        cuts = bounds.searchsorted([*range(0, len(features), self._chunk_size), len(features)]).tolist()
        for first_sentence, last_sentence in pairwise(dict.fromkeys(cuts)) if blocks else ():
            _add_block_scores(emissions, blocks, bounds[first_sentence : last_sentence + 1])
        return Lattice(emissions, self.transitions, bounds)

    def score_block(self, block: Block) -> BlockScores:
        """Return the scores of each row of `block`. Those of a small block are cached by its content."""
        name, values, offsets = block.columns[0]
        if len(block.columns) > 1 or values.size > MAX_CACHED_BLOCK_ROWS or block.rows is None:
            return BlockScores(block.rows, *self._compute_table(block))
        key = name, offsets, values.dtype, values.shape, values.tobytes()
        if (table := self._small_tables.get(key)) is None:
            if len(self._small_tables) >= MAX_CACHED_BLOCKS:
                self._small_tables = {}
            table = self._small_tables[key] = self._compute_table(block)
        return BlockScores(block.rows, *table)

    def _compute_table(self, block: Block) -> tuple[int, Scores]:
        """Return the `first_offset` and the `table` of the scores of `block`."""
        keys, is_set, slices = block.hash_attributes()
        first_offset, row_count = min(slices), keys.shape[1]
        table = np.zeros((max(slices) - first_offset + 1, row_count, len(self.tags)), np.float32)
        for start in range(0, row_count, self._chunk_size):
            chunk = slice(start, start + self._chunk_size)
            indices, is_known = self._table.find_keys(keys[:, chunk].ravel())
            weight_rows = ((indices + 1) * is_known).reshape(len(keys), -1) * is_set[:, chunk]
            weights = self._state_weights.take(weight_rows, axis=0)
            for offset, attributes in slices.items():
                np.add.reduce(weights[attributes], out=table[offset - first_offset, chunk])
        return first_offset, table

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, format=FORMAT_VERSION, tags=self.tags, **self._arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            if stored["format"] > FORMAT_VERSION:
                raise UserError(f"{path.name} was written by a later release of clinreview. Upgrade to use it.")
            return cls(stored["tags"].tolist(), *(stored[name] for name in ARRAY_NAMES))


def _add_block_scores(emissions: Scores, blocks: Sequence[BlockScores], bounds: Indices) -> None:
    """Add the scores of `blocks` to `emissions`, for the consecutive sentences with the offsets `bounds`."""
    first_offset = min([block.first_offset for block in blocks])
    offsets = range(first_offset, max([block.first_offset + len(block.table) for block in blocks]))
    tokens = slice(bounds.item(0), bounds.item(-1))
    emissions = emissions[tokens]
    sums = np.zeros((len(offsets), *emissions.shape), np.float32)  # by offset, token that is read, and tag
    for rows, block_offset, table in blocks:
        block_sums = sums[block_offset - first_offset :][: len(table)]
        block_sums += table[:, tokens] if rows is None else table.take(rows[tokens], axis=1)
    offset_indices, distances = _list_boundary_crossings(offsets)
    crossing_tokens = np.maximum(distances + (bounds[1:-1] - tokens.start), 0)
    sums[offset_indices, np.minimum(crossing_tokens, len(emissions) - 1)] = 0
    for offset, scores in zip(offsets, sums, strict=True):
        shifted_scores = scores[offset:] if offset >= 0 else scores[:offset]
        readers = emissions[max(-offset, 0) :][: len(shifted_scores)]
        readers += shifted_scores


@cache
def _list_boundary_crossings(offsets: range) -> tuple[Indices, Indices]:
    """Return the index in `offsets` and the distance from a sentence's start of each token that is read across it."""
    pairs = [
        (index, distance) for index, offset in enumerate(offsets) for distance in range(min(offset, 0), max(offset, 0))
    ]
    offset_indices, distances = np.array(pairs, np.intp).reshape(-1, 2, 1).swapaxes(0, 1)
    return offset_indices, distances
