"""The inputs of an encoder: subword sequences, the windows that cut a long note, and batches of similar length."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nlp_engine.text.tokens import Indices

NO_TARGET = -100  # the loss ignores it
WINDOW_SIZE = 128  # in subwords
WINDOW_MARGIN = 24  # the subwords of context on each side of a cut inside a sentence


class EncoderInput(NamedTuple):
    """One sequence, and the positions in it at which classes are predicted."""

    subword_ids: Indices
    positions: Indices
    targets: Indices | None = None  # for training: a class index or NO_TARGET, by position and head
    sampling_rate: float = 1  # for training: the probability that an epoch includes it


class Window(NamedTuple):
    """A subword range that is encoded together, and the part of it whose predictions are used."""

    start: int
    end: int
    core_start: int
    core_end: int


def split_into_windows(sentence_starts: Sequence[int], subword_count: int, max_size: int) -> Iterator[Window]:
    """Yield windows of at most `max_size` subwords whose cores partition the note.

    A window holds consecutive whole sentences. A longer sentence is cut into windows that overlap.
    """
    size = min(WINDOW_SIZE, max_size)
    margin = min(WINDOW_MARGIN, size // 4)
    start = end = 0
    for sentence_end in sorted({*sentence_starts, subword_count} - {0}):
        if sentence_end - start > size and start < end:
            yield Window(start, end, start, end)
            start = end
        end = sentence_end
        if end - start > size:
            for core_start in range(start, end, core_size := size - 2 * margin):
                core_end = min(core_start + core_size, end)
                yield Window(max(core_start - margin, start), min(core_end + margin, end), core_start, core_end)
            start = end
    if start < end:
        yield Window(start, end, start, end)


def group_into_batches(lengths: Indices, batch_size: int, random: np.random.Generator | None = None) -> list[Indices]:
    """Return the indices of sequences of similar `lengths`, in batches of at most `batch_size` padded subwords.

    With `random`, both the members of the batches and their order vary.
    """
    noise = random.uniform(0.95, 1.05, len(lengths)) if random else 1
    batches: list[list[int]] = []
    max_length = 0
    for index in np.argsort(lengths * noise, kind="stable").tolist():
        max_length = max(max_length, lengths[index])
        if not batches or (len(batches[-1]) + 1) * max_length > batch_size:
            batches.append([])
            max_length = lengths[index]
        batches[-1].append(index)
    order = random.permutation(len(batches)).tolist() if random else range(len(batches))
    return [np.array(batches[index]) for index in order]
