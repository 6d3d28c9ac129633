from itertools import pairwise
from random import Random

import numpy as np
import pytest

from nlp_engine.document import Document, Span
from nlp_engine.errors import NotEnoughData
from nlp_engine.validation.error_estimation import Interval, draw_sample, estimate_errors
from nlp_engine.validation.passages import split_passages


def simulate_estimates(scores, error_counts, sample_count=200):
    for seed in range(sample_count):
        sample = draw_sample(scores, 100, np.random.default_rng(seed))
        observations = [(stratum, {"problem": int(error_counts[index])}) for index, stratum in sample.passages]
        yield estimate_errors(sample.stratum_sizes, observations).total


@pytest.mark.parametrize("score_quality", ["calibrated", "inverted", "absent", "half unscored"])
@pytest.mark.parametrize("error_rate", [0.02, 0.8])
def test_the_estimate_is_unbiased_and_its_interval_covers_whatever_the_scores_are(score_quality, error_rate):
    rng = np.random.default_rng(0)
    rates = rng.gamma(0.5, 2 * error_rate, 2000)
    error_counts = rng.poisson(rates)
    scores = {
        "calibrated": rates,
        "inverted": rates.max() - rates,
        "absent": np.zeros(2000),
        "half unscored": np.where(np.arange(2000) % 2, rates, np.nan),
    }[score_quality]
    intervals = list(simulate_estimates(scores, error_counts))
    assert np.mean([interval.estimate for interval in intervals]) == pytest.approx(error_counts.sum(), rel=0.15)
    assert np.mean([interval.lower <= error_counts.sum() <= interval.upper for interval in intervals]) >= 0.85


def test_informative_scores_reduce_the_variance():
    rng = np.random.default_rng(1)
    rates = np.where(rng.random(2000) < 0.05, 4, 0.02)
    error_counts = rng.poisson(rates)
    stratified, uniform = (
        np.std([interval.estimate for interval in simulate_estimates(scores, error_counts)])
        for scores in (rates, np.zeros(2000))
    )
    assert stratified < 0.7 * uniform


@pytest.mark.parametrize("passage_count", [1, 2, 7, 100, 101, 500])
def test_a_sample_has_distinct_passages_from_every_stratum(passage_count):
    rng = np.random.default_rng(passage_count)
    sample = draw_sample(rng.random(passage_count) ** 8, 100, rng)
    assert len({index for index, _ in sample.passages}) == len(sample.passages) == min(100, passage_count)
    assert sum(sample.stratum_sizes) == passage_count
    assert {stratum for _, stratum in sample.passages} == set(range(len(sample.stratum_sizes)))


def test_checking_every_passage_gives_the_exact_count():
    estimate = estimate_errors([2, 1], [(0, {"a": 2}), (0, {}), (1, {"a": 1, "b": 1})])
    assert (estimate.total, estimate.by_label["b"]) == (Interval(4, 4, 4, 4), Interval(1, 1, 1, 1))


def test_a_sample_without_errors_still_has_an_upper_limit():
    estimate = estimate_errors([10_000], [(0, {})] * 100, ["a"]).by_label["a"]
    assert (estimate.estimate, estimate.lower) == (0, 0)
    assert estimate.upper == pytest.approx(300, rel=0.02)  # the rule of three


def test_a_stratum_without_observations_is_refused():
    with pytest.raises(NotEnoughData, match="Stratum 1"):
        estimate_errors([5, 5], [(0, {})])


@pytest.mark.parametrize("seed", range(20))
def test_passages_partition_the_text_and_cut_no_span(seed):
    random = Random(seed)
    separators = random.choice([[" ", " ", ". ", "\n"], [" "], [""]])
    text = "".join("word" + random.choice(separators) for _ in range(random.randint(1, 800)))
    starts = [random.randrange(len(text)) for _ in range(30)]
    spans = tuple(
        Span(f"T{n}", start, min(start + random.randint(1, 60), len(text)), "a") for n, start in enumerate(starts)
    )
    passages = split_passages(Document(name="note", text=text, spans=spans), "concepts")
    assert (passages[0][0], passages[-1][1]) == (0, len(text))
    assert all(first[0] < first[1] == second[0] for first, second in pairwise(passages))
    assert all(any(start <= span.start and span.end <= end for start, end in passages) for span in spans)
    assert max(end - start for start, end in passages) < 1500
