from itertools import combinations

import numpy as np
import pytest

from nlp_engine.ml.crf.span_crf import SHARED_COUNT, SpanCrf, TagScores
from nlp_engine.validation.spans.semi_markov import SpanLattice


def enumerate_marginals(starts, ends, scores):
    """Sum over all non-overlapping subsets of at most five spans."""
    totals, partition = np.zeros(len(scores)), 0.0
    for size in range(6):
        for subset in map(list, combinations(np.argsort(starts, kind="stable"), size)):
            if (ends[subset][:-1] <= starts[subset][1:]).all():
                totals[subset] += (weight := np.exp(scores[subset].sum()))
                partition += weight
    return totals / partition, np.log(partition)


@pytest.mark.parametrize("seed", range(3))
def test_the_spans_found_are_those_above_the_threshold_by_enumeration(seed):
    random = np.random.default_rng(seed)
    scores = TagScores(*(random.normal(size=shape).astype(np.float32) for shape in ((5, SHARED_COUNT + 2), (4, 2))))
    bounds = np.array([0, 3, 5])
    ranges = [*combinations(range(4), 2), *combinations(range(3, 6), 2)]
    spans = np.array([(start, end, label) for start, end in ranges for label in range(2)])
    marginals, _ = enumerate_marginals(spans[:, 0], spans[:, 1], scores.score_spans(*spans.T))
    for threshold in (0.01, 0.1, 0.3):
        actual = np.vstack([np.column_stack(arrays) for arrays in scores.find_spans(bounds, threshold)])
        assert sorted(actual.tolist()) == spans[marginals > threshold].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_the_span_lattice_agrees_with_enumeration(seed):
    random = np.random.default_rng(seed)
    starts = random.integers(0, 5, 9) * 3
    ends, scores = starts + random.integers(1, 6, 9), random.normal(size=9)
    marginals, log_partition = SpanLattice(starts, ends).compute_marginals(scores)
    expected_marginals, expected_log_partition = enumerate_marginals(starts, ends, scores)
    assert marginals == pytest.approx(expected_marginals) and log_partition == pytest.approx(expected_log_partition)


@pytest.mark.parametrize("hidden_size", [0, 8])
def test_training_learns_spans_of_each_label_in_held_out_sentences(hidden_size):
    from scipy.sparse import csr_array

    # The words 0 and 1 are outside. Word 2 is a span of label 0, and the words 3 and 4 are one of label 1.
    words, tags = np.tile([0, 2, 1, 3, 4], 400), np.tile([0, 4, 0, 5, 7], 400)
    matrix, bounds = csr_array(np.eye(5, dtype=np.float32).repeat(4, axis=1)[words]), np.arange(0, 2001, 5)
    model = SpanCrf(20, 2, hidden_size, seed=0)
    model.fit(matrix, bounds, tags, np.arange(1, 400), epochs=5)
    spans = np.vstack([np.column_stack(arrays) for arrays in model.predict(matrix[:5]).find_spans(bounds[:2], 0.8)])
    assert spans.tolist() == [[1, 2, 0], [3, 5, 1]]
