import numpy as np
import pytest

from nlp_engine.experiments.bootstrap import compute_paired_bootstrap


def test_the_bootstrap_agrees_with_resampling_note_by_note():
    generator = np.random.default_rng(0)
    first = generator.integers(0, 4, (80, 3))
    second = first + generator.integers(0, 2, (80, 3)) * [1, 0, 0]
    result = compute_paired_bootstrap(
        *({str(n): tuple(row) for n, row in enumerate(group)} for group in (first, second))
    )

    def compute_f1(rows):
        tp, fp, fn = rows.sum(axis=0)
        return 2 * tp / (2 * tp + fp + fn)

    differences = [
        compute_f1(second[indices]) - compute_f1(first[indices]) for indices in generator.integers(0, 80, (2000, 80))
    ]
    assert result.difference == pytest.approx(compute_f1(second) - compute_f1(first))
    assert [result.low, result.high] == pytest.approx(np.quantile(differences, [0.025, 0.975]), abs=0.004)
    same = {"a": (1, 1, 0), "b": (2, 0, 1)}
    assert (result.p < 0.01, compute_paired_bootstrap(same, same).p) == (True, 1)
