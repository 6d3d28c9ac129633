from collections import Counter

import pytest

from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.labels import compute_label_scores, count_labels
from nlp_engine.evaluation.significance import compute_wilson_interval, run_t_test

MIXED_RESULTS = ("YYYYUUUUNQ", "YYYUUUUYNU")
PERFECT_RESULTS = ("YYUUUU", "YYUUUU")


def score_labels(**labels):
    counts = Counter()
    for name, (gold, system) in labels.items():
        for gold_value, predicted_value in zip(gold, system, strict=True):
            counts += count_labels({name: gold_value}, {name: predicted_value} if predicted_value != "-" else {})
    return compute_label_scores(counts)


@pytest.mark.parametrize(
    ("diseases", "classes", "macro", "micro"),
    [
        ([MIXED_RESULTS], {"Y": 0.75, "N": 1, "Q": 0, "U": 0.6667}, (0.5875, 0.625, 0.6042), 0.7),
        ([PERFECT_RESULTS], {"Y": 1, "U": 1}, (1, 1, 1), 1),
        (
            [MIXED_RESULTS, PERFECT_RESULTS],
            {"Y": 0.8333, "N": 1, "Q": 0, "U": 0.8235},
            (0.6528, 0.6771, 0.6642),
            0.8125,
        ),
        ([("YYUUUU", "YQUUUU")], {"Y": 0.6667, "U": 1}, (1, 0.75, 0.8333), 0.8333),
        ([("Y" * 10 + "U" * 497, "Y" * 9 + "U" * 498)], {"Y": 0.9474, "U": 0.999}, (0.999, 0.95, 0.9732), 0.998),
        ([("Y" * 10 + "U" * 497, "Y" * 8 + "U" * 499)], {"Y": 0.8889, "U": 0.998}, (0.998, 0.9, 0.9434), 0.9961),
    ],
    ids="ABCDEF",
)
def test_scores_match_the_reference_values(diseases, classes, macro, micro):
    scores = score_labels(**{f"d{index}": pair for index, pair in enumerate(diseases)})
    assert {value: scores["by_value"][value]["f1"] for value in classes} == pytest.approx(classes, abs=5e-5)
    assert [scores[f"macro_{key}"] for key in ("precision", "recall", "f1")] == pytest.approx(macro, abs=5e-5)
    assert scores["micro_f1"] == scores["accuracy"] == pytest.approx(micro, abs=5e-5)


def test_answering_no_everywhere_scores_zero():
    scores = score_labels(Gout=("YNNN", "NNNN"))
    assert (scores["f1"], scores["accuracy"], scores["ppv"]) == (0, 0.75, None)


def test_a_label_without_gold_is_not_counted_and_a_missing_prediction_is_a_false_negative():
    assert not count_labels({}, {"Gout": "Y"})
    scores = score_labels(Gout=("YYN", "Y--"))
    assert (scores["precision"], scores["recall"], scores["accuracy"]) == (1, 0.5, pytest.approx(1 / 3))


def test_status_spellings_are_normalized_and_categorical_labels_count_every_class():
    assert score_labels(Gout=(["yes", "no", "no"], ["no", "no", "no"]))["f1"] == 0
    assert score_labels(Smoking=(["never", "former"], ["never", "never"]))["f1"] == 0.5


def test_textual_and_intuitive_judgments_are_also_scored_separately():
    scores = score_labels(**{"Gout.textual": MIXED_RESULTS, "Gout.intuitive": ("YN", "YN")})["by_judgment"]
    assert (scores["textual"]["accuracy"], scores["intuitive"]["accuracy"]) == (0.7, 1)


def test_diagnostic_measures_come_with_intervals():
    scores = score_labels(Gout=("YYYYNNNNNN", "YYYNYYNNNN"))
    assert [scores[key]["value"] for key in ("sensitivity", "specificity", "ppv", "npv")] == [
        3 / 4,
        4 / 6,
        3 / 5,
        4 / 5,
    ]
    assert (scores["ppv"]["low"], scores["ppv"]["high"]) == compute_wilson_interval(3, 5)


@pytest.mark.parametrize(("successes", "trials"), [(0, 7), (3, 5), (81, 263), (9, 9)])
def test_intervals_match_scipy(successes, trials):
    from scipy.stats import binomtest

    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert compute_wilson_interval(successes, trials) == pytest.approx(tuple(expected))


def test_the_t_test_gives_the_reference_figures():
    result = run_t_test([0.8016, 0.8012, 0.8020, 0.8018, 0.8015, 0.8019, 0.8014, 0.8017, 0.8021, 0.8018], 0.8014)
    assert (result.mean, result.t, result.p) == pytest.approx((0.8017, 3.4017, 0.00785), abs=5e-5)


def test_the_t_test_has_no_p_value_without_variance():
    assert run_t_test([0.9, 0.9, 0.9], 0.8).p is None
    with pytest.raises(NotEnoughData):
        run_t_test([0.9], 0.8)
