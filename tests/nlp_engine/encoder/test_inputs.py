from itertools import accumulate

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nlp_engine.encoder.inputs import Window, group_into_batches, split_into_windows


def test_windows_hold_whole_sentences_and_overlap_inside_a_long_one():
    assert list(split_into_windows([0, 3, 8, 10], 19, 8)) == [
        Window(0, 8, 0, 8),
        Window(8, 10, 8, 10),
        Window(10, 16, 10, 14),
        Window(12, 19, 14, 18),
        Window(16, 19, 18, 19),
    ]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 300), max_size=12), st.integers(4, 254))
def test_window_cores_partition_the_note(sentence_lengths, max_size):
    *starts, subword_count = accumulate(sentence_lengths, initial=0)
    windows = list(split_into_windows(starts, subword_count, max_size))
    assert [index for item in windows for index in range(item.core_start, item.core_end)] == list(range(subword_count))
    assert all(item.start <= item.core_start < item.core_end <= item.end <= item.start + max_size for item in windows)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 200), max_size=40))
def test_batches_hold_each_sequence_once_within_the_size(lengths):
    lengths = np.array(lengths)
    batches = group_into_batches(lengths, 150, np.random.default_rng(0))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * lengths[batch].max() <= 150 for batch in batches)
