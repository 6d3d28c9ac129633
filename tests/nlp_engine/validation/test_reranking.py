from typing import NamedTuple

import pytest

from nlp_engine.validation.reranking import rescore


class Row(NamedTuple):
    pattern: str
    kind: str = "missing"
    note: str = "a"
    score: float = 0.5
    task: str = "concepts"
    label: str = "problem"


def test_no_decisions_change_nothing():
    assert rescore([Row("heparin", score=0.3)], []) == pytest.approx([0.3])
    assert rescore([], [(Row("heparin"), True)]) == []


@pytest.mark.parametrize("accepted", [True, False])
def test_decisions_move_their_pattern_most_and_other_tasks_not_at_all(accepted):
    decided = [(Row("heparin", note=note), accepted) for note in "xy"]
    findings = [Row("heparin"), Row("gout"), Row("stop", "punctuation"), Row("negation", task="assertions")]
    changes = [(score - 0.5) * (1 if accepted else -1) for score in rescore(findings, decided)]
    assert changes[0] > 0.25 > changes[1] > changes[2] > changes[3] == 0


def test_overconfident_scores_are_recalibrated_to_the_acceptance_rates():
    decided = [
        (Row(f"{score} {index}", note=f"{score} {index}", score=score), index % 10 < accepted_of_ten)
        for score, accepted_of_ten in ((0.95, 4), (0.5, 2))
        for index in range(200)
    ]
    assert rescore([Row("new", score=0.95), Row("new", score=0.5)], decided) == pytest.approx([0.4, 0.2], abs=0.05)


def test_decisions_never_invert_the_order_of_otherwise_equal_findings():
    decided = [
        (Row(f"{score} {index}", note=f"{score} {index}", score=score), score < 0.5)
        for score in (0.99, 0.15)
        for index in range(300)
    ]
    scores = rescore([Row("new", score=score) for score in (0.01, 0.15, 0.5, 0.9, 1.0)], decided)
    assert scores == sorted(scores)


def test_one_pattern_accepted_in_bulk_does_not_outweigh_many_separate_dismissals():
    bulk = [(Row("heparin", note=f"h{n}"), True) for n in range(500)]
    singles = [(Row(f"word {n}", note=f"w{n}"), False) for n in range(20)]
    assert rescore([Row("new")], bulk + singles)[0] < 0.5
