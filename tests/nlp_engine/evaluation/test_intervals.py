from collections import Counter

import numpy as np
import pytest

from nlp_engine.evaluation import Cell
from nlp_engine.evaluation.intervals import compute_intervals, count_note_moments

HIT, SPURIOUS, MISSED = (Cell("concepts", "exact", *pair) for pair in [("a", "a"), (None, "a"), ("a", None)])


def compute_concept_intervals(notes):
    items = [item for counts in notes for item in count_note_moments(Counter(counts)).items()]
    return compute_intervals(items).get("concepts")


def test_notes_with_one_span_each_give_nearly_the_wilson_interval():
    intervals = compute_concept_intervals([{HIT: 1}] * 80 + [{MISSED: 1}] * 20)
    assert intervals.recall == pytest.approx((0.711, 0.867), abs=0.003)
    assert intervals.precision == pytest.approx((0.954, 1), abs=0.003)
    assert intervals.by_class["a"].f1 == intervals.f1


def test_a_confusion_counts_against_both_classes_and_one_note_gives_no_interval():
    note = {HIT: 3, Cell("concepts", "exact", "a", "b"): 1, Cell("concepts", "overlap", "a", "a"): 9}
    by_class = compute_concept_intervals([note] * 50).by_class
    assert by_class["a"].recall[0] < 0.75 < by_class["a"].recall[1] < by_class["a"].precision[0]
    assert (by_class["b"].precision[0], by_class["b"].recall) == (0, None)
    assert compute_concept_intervals([note]) is None


@pytest.mark.parametrize("note_count", [10, 40])
def test_the_interval_covers_the_true_f1_when_errors_cluster_in_notes(note_count):
    generator, covered_count = np.random.default_rng(0), 0
    for _ in range(400):
        accuracies, sizes = generator.beta(4, 1, note_count), generator.integers(1, 60, note_count)
        counts = (
            generator.multinomial(size, [p, (1 - p) / 2, (1 - p) / 2])
            for size, p in zip(sizes, accuracies, strict=True)
        )
        low, high = compute_concept_intervals(
            [dict(zip((HIT, SPURIOUS, MISSED), row.tolist(), strict=True)) for row in counts]
        ).f1
        covered_count += low <= 2 * 0.8 / 1.8 <= high
    assert 0.91 <= covered_count / 400 <= 0.98
