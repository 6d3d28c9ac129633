"""Token features for CRFs, as 64-bit hashes that are stored once for all tokens with the same value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import count
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from nlp_engine.text.tokens import Indices

Hashes = NDArray[np.uint64]

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hash_string(value: str) -> int:
    """Return a hash of `value` that is the same in every process. The empty string hashes to 0."""
    return crc32(value.encode("utf-8", "surrogatepass"))


def hash_strings(values: Iterable[str]) -> Hashes:
    return np.fromiter(map(hash_string, values), np.uint64)


def combine_hashes(left: NDArray[np.integer], right: NDArray[np.integer]) -> Hashes:
    """Combine `left` and `right` elementwise into one hash."""
    mixed = (left.astype(np.uint64, copy=False) + 1) * HASH_MULTIPLIER
    return (mixed ^ (mixed >> 29)) + right.astype(np.uint64, copy=False)


class Column(NamedTuple):
    """One feature's value for each row of a block (or several values, in a second dimension). 0 is no value.

    A token sees the values of the tokens that lie at `offsets` from it, within its sentence.
    """

    name: str
    values: NDArray[np.integer]
    offsets: tuple[int, ...] = (0,)


class Block(NamedTuple):
    """Columns with the same rows, such as a row per distinct word. `rows` gives each token's; None is a row each."""

    rows: Indices | None
    columns: Sequence[Column]

    @classmethod
    def from_strings(cls, name: str, values: Sequence[str], offsets: tuple[int, ...] = (0,)) -> Block:
        """Build a block from one string per token, where "" means no value."""
        distinct, rows = factorize(values)
        return cls(rows, [Column(name, hash_strings(distinct), offsets)])

    @classmethod
    def from_codes(
        cls, name: str, codes: NDArray[np.integer], offsets: tuple[int, ...] = (0,), code_count: int = 0
    ) -> Block:
        """Build a block from one integer per token, where 0 means no value. All are below `code_count`, if given."""
        values = np.arange(code_count or codes.max(initial=0) + 1)
        return cls(codes.astype(np.intp, copy=False), [Column(name, values, offsets)])

    def hash_attributes(self) -> BlockAttributes:
        """Return the attributes that each row gives to the tokens that read it."""
        arrays = [column.values.T if column.values.ndim > 1 else column.values[None] for column in self.columns]
        signature = tuple(
            [(name, len(array), offsets) for (name, _, offsets), array in zip(self.columns, arrays, strict=True)]
        )
        sources, salts, slices = _plan_attributes(signature)
        values = np.concatenate(arrays, dtype=np.uint64, casting="unsafe").take(sources, axis=0)
        return BlockAttributes((values + salts) * HASH_MULTIPLIER, values != 0, slices)


class BlockAttributes(NamedTuple):
    """Attribute hashes, by attribute and row. `slices` selects the attributes of each offset, in ascending order."""

    keys: Hashes
    is_set: NDArray[np.bool_]
    slices: dict[int, slice]


@lru_cache(maxsize=1024)
def _plan_attributes(
    signature: tuple[tuple[str, int, tuple[int, ...]], ...],
) -> tuple[Indices, Hashes, dict[int, slice]]:
    """Return each attribute's index among the columns' values, its salt, and the attributes of each offset.

    `signature` holds each column's name, its number of values, and its offsets.
    """
    inputs = [(name, offsets) for name, width, offsets in signature for _ in range(width)]
    sources: list[int] = []
    salt_names: list[str] = []
    slices = {}
    for offset in sorted({offset for _, offsets in inputs for offset in offsets}):
        indices = [index for index, (_, offsets) in enumerate(inputs) if offset in offsets]
        slices[offset] = slice(len(sources), len(sources) + len(indices))
        sources += indices
        salt_names += [f"{inputs[index][0]}[{offset}]" for index in indices]
    return np.array(sources, np.intp), (hash_strings(salt_names) * HASH_MULTIPLIER)[:, None], slices


@dataclass(frozen=True, eq=False)
class Features:
    """The features of many sentences, concatenated.

    Sentence n is never empty, and holds the tokens `sentence_offsets[n]` to `sentence_offsets[n + 1]`.
    """

    sentence_offsets: Indices
    blocks: Sequence[Block]

    def __len__(self) -> int:
        return int(self.sentence_offsets[-1])

    def iterate_views(self) -> Iterator[tuple[Hashes, NDArray[np.bool_], Indices | None]]:
        """Yield for each block and offset its attribute hashes, their mask, and the row that each token reads.

        The row is -1 where the offset leaves the sentence.
        """
        find_neighbours = cache(lambda offset: self.shift_values(np.arange(len(self)), offset, -1))
        for block in self.blocks:
            padded_rows = None if block.rows is None else np.concatenate([block.rows, [-1]])
            keys, is_set, slices = block.hash_attributes()
            for offset, attributes in slices.items():
                rows = block.rows
                if offset:
                    rows = find_neighbours(offset) if padded_rows is None else padded_rows.take(find_neighbours(offset))
                yield keys[attributes].T, is_set[attributes].T, rows

    def shift_values(self, values: NDArray, offset: int, fill_value: int) -> NDArray:
        """Return the entry of `values` at `offset` from each token, or `fill_value` outside its sentence."""
        shifted = np.roll(values, -offset)
        for step in range(abs(offset)):
            edge_tokens = self.sentence_offsets[1:] - 1 - step if offset > 0 else self.sentence_offsets[:-1] + step
            shifted[edge_tokens[self.lengths > step]] = fill_value
        return shifted

    def select_sentences(self, sentences: Indices) -> Features:
        """Return the features of `sentences`, in that order."""
        lengths = self.lengths[sentences]
        tokens = concatenate_ranges(self.sentence_offsets[sentences], lengths)
        blocks = [
            Block(None, [column._replace(values=column.values[tokens]) for column in columns])
            if rows is None
            else Block(rows[tokens], columns)
            for rows, columns in self.blocks
        ]
        return Features(np.append(0, lengths.cumsum()), blocks)

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.sentence_offsets)


def factorize[T](values: Iterable[T]) -> tuple[list[T], Indices]:
    """Return the distinct `values` in order of first appearance, and the index of each value among them."""
    index_by_value: dict[T, int] = defaultdict(count().__next__)
    rows = np.fromiter(map(index_by_value.__getitem__, values), np.intp)
    return list(index_by_value), rows


def concatenate_ranges(starts: Indices, lengths: Indices) -> Indices:
    """Return the concatenation of the integer ranges given by `starts` and `lengths`."""
    values = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return values + np.arange(len(values))


def compute_sentence_positions(bounds: Indices) -> tuple[Indices, Indices]:
    """Return for each token from `bounds[0]` on how many tokens precede it in its sentence, and how many follow."""
    lengths, tokens = bounds[1:] - bounds[:-1], np.arange(bounds[0], bounds[-1])
    return tokens - bounds[:-1].repeat(lengths), (bounds[1:] - 1).repeat(lengths) - tokens


def build_boundary_mask(bounds: Indices) -> NDArray[np.bool_]:
    """Return a mask over the tokens and the end position that is true at each of `bounds`."""
    is_boundary = np.zeros(bounds[-1] + 1, np.bool_)
    is_boundary[bounds] = True
    return is_boundary
