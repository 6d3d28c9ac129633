"""Builds and queries one segment of the search index: the posting list of each character trigram of some texts.

Characters are case-folded and reduced to `_SYMBOL_COUNT` symbols, so a query gives a superset of the matching texts.
A segment has the number of trigrams, the sorted trigrams and the offset of each posting list as 32-bit integers, and
then the posting lists as 16-bit text positions.
"""

from collections.abc import Iterable, Sequence
from itertools import batched
from string import ascii_lowercase, digits, punctuation
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

_POSITION_BITS = 12
SEGMENT_SIZE = 2**_POSITION_BITS  # texts
ALL_POSITIONS = np.arange(SEGMENT_SIZE)
_SYMBOL_COUNT = 101  # a trigram and a position then fit in 32 bits
_NEEDS_FOLDING = 255  # stands for a character that does not fold to exactly one, such as ß
_MAX_INTERSECTED_LISTS = 12
_MAX_BATCH_SYMBOLS = 2**16  # the arrays of a batch stay in the processor's cache
_PADDING = "\0\0"  # after each text, so that its last two characters also start trigrams

TrigramRanges = NDArray[np.uint32]  # rows of (start, stop); a text must have a trigram from each range


def fold_case(text: str) -> str:
    """Fold `text` so that characters are equal if a database or `re` treats them so, which includes Turkish I."""
    return text.casefold().replace("\N{LATIN SMALL LETTER DOTLESS I}", "i").replace("\N{COMBINING DOT ABOVE}", "")


def _build_symbol_table() -> NDArray[np.uint8]:
    """Return the symbol of each UTF-16 code unit. Common characters have their own, and the others share the rest."""
    common_characters = f"\0\n {ascii_lowercase}{digits}{punctuation}"
    shared_count = _SYMBOL_COUNT - len(common_characters)
    table = (len(common_characters) + np.arange(2**16) % shared_count).astype(np.uint8)
    table[list(common_characters.encode())] = range(len(common_characters))
    table[0xD800:0xE000] = _SYMBOL_COUNT - 1  # surrogates, which then need no folding
    for block in batched(np.arange(2**16, dtype="<u4").view("<U1").tolist(), 256, strict=True):
        if fold_case(characters := "".join(block)) != characters:
            for character in characters:
                folded = fold_case(character)
                table[ord(character)] = table[ord(folded)] if len(folded) == 1 else _NEEDS_FOLDING
    return table


_SYMBOLS = _build_symbol_table()


def build_segment(texts: Iterable[tuple[int, str]]) -> bytes:
    """Return the segment of `texts`. Each comes with its position, which is less than `SEGMENT_SIZE`."""
    key_batches, batch, symbol_count = [], {}, 0
    for position, text in texts:
        batch[position] = symbols = _convert_to_symbols(text + _PADDING)
        if (symbol_count := symbol_count + len(symbols)) >= _MAX_BATCH_SYMBOLS:
            key_batches.append(_compute_keys(batch))
            batch, symbol_count = {}, 0
    keys = np.concatenate([*key_batches, _compute_keys(batch)])
    keys.sort()
    postings = keys.astype("<u2")
    postings &= SEGMENT_SIZE - 1
    trigrams = np.right_shift(keys, _POSITION_BITS, out=keys)
    starts = np.flatnonzero(_mark_run_starts(trigrams))
    header = np.concatenate([[len(starts)], trigrams[starts], starts, [len(keys)]])
    return header.astype("<u4").tobytes() + postings.data


def compute_trigram_ranges(substrings: Iterable[str]) -> TrigramRanges:
    """Return the ranges for the texts that contain all `substrings`. A short one is a prefix of many trigrams."""
    ranges: set[tuple[int, int]] = set()
    for symbols in filter(None, map(_convert_to_symbols, substrings)):
        missing_count = max(0, 3 - len(symbols))
        starts = _compute_trigrams(symbols + bytes(missing_count)).tolist()
        ranges.update((start, start + _SYMBOL_COUNT**missing_count) for start in starts)
    return np.array(list(ranges), np.uint32).reshape(-1, 2)


def find_positions(segment: BinaryIO, alternatives: Sequence[TrigramRanges]) -> NDArray[np.intp]:
    """Return the sorted positions in the file `segment` that satisfy all the ranges of one of `alternatives`.

    Reading its header and a few posting lists is faster than the page faults of a memory map.
    """
    count = int.from_bytes(segment.read(4), "little")
    header = np.frombuffer(segment.read(8 * count + 4), "<u4")
    trigrams, offsets = header[:count], header[count:]
    matches_any = np.zeros(SEGMENT_SIZE, np.bool_)
    for ranges in alternatives:
        bounds = sorted(offsets.take(trigrams.searchsorted(ranges)).tolist(), key=lambda bound: bound[1] - bound[0])
        positions = ALL_POSITIONS
        for start, stop in bounds[:_MAX_INTERSECTED_LISTS]:
            segment.seek(8 * count + 8 + 2 * start)
            has_trigram = np.zeros(SEGMENT_SIZE, np.bool_)
            has_trigram[np.frombuffer(segment.read(2 * (stop - start)), "<u2").astype(np.intp)] = True
            if not len(positions := positions.compress(has_trigram.take(positions))):
                break
        matches_any[positions] = True
    return matches_any.nonzero()[0]


def _convert_to_symbols(text: str) -> bytes:
    symbols = _SYMBOLS.take(np.frombuffer(text.encode("utf-16-le", "surrogatepass"), "<u2")).tobytes()
    return _convert_to_symbols(fold_case(text)) if _NEEDS_FOLDING in symbols else symbols


def _compute_trigrams(symbols: bytes) -> NDArray[np.uint32]:
    values = np.frombuffer(symbols, np.uint8).astype(np.uint32)
    return (values[:-2] * _SYMBOL_COUNT + values[1:-1]) * _SYMBOL_COUNT + values[2:]


def _compute_keys(texts: dict[int, bytes]) -> NDArray[np.uint32]:
    """Return each distinct pair of a trigram and a position, packed into one integer. `texts` holds symbols."""
    keys = _compute_trigrams(b"".join(texts.values())) << _POSITION_BITS
    keys |= np.array(list(texts), np.uint32).repeat([len(symbols) for symbols in texts.values()])[: len(keys)]
    keys.sort()
    return keys.compress(_mark_run_starts(keys))


def _mark_run_starts(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    is_start = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start
