import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from nlp_engine.document import Annotations, Span
from nlp_engine.evaluation.agreement import Agreement
from tests.support.markup import parse_markup

VALUES = ["present", "absent", "possible"]
answer_rows = st.lists(st.tuples(*[st.sampled_from([0, 1, 2, None])] * 3), max_size=30).map(
    lambda rows: [(0, 0, 1), (1, 2, 1), *rows]
)


def build_annotations(value):
    """Return annotations with the answer `value` as an assertion and as a document label. None is no answer."""
    attributes, labels = ({}, {}) if value is None else ({"assertion": VALUES[value]}, {"Gout": "YNQ"[value]})
    return Annotations(
        spans=(Span("T1", 0, 4, "problem", attributes=attributes),),
        labels=labels,
        done=("concepts", "assertions", "labels"),
    )


@given(answer_rows)
def test_kappa_and_alpha_match_scikit_learn_and_krippendorff(rows):
    agreement = Agreement()
    for row in rows:
        agreement.add_note({name: build_annotations(value) for name, value in zip("abc", row, strict=True)})
    data = np.array(rows, dtype=float).T
    first, second = data[:2, ~np.isnan(data[:2]).any(axis=0)]
    pair, all_pairs = agreement.score_pair("a", "b"), agreement.score_all_pairs()
    for task in ("assertions", "labels"):
        assert pair[task]["kappa"] == pytest.approx(cohen_kappa_score(first, second))
        assert pair[task]["alpha"] == pytest.approx(krippendorff.alpha(data[:2], level_of_measurement="nominal"))
        assert all_pairs[task]["alpha"] == pytest.approx(krippendorff.alpha(data, level_of_measurement="nominal"))
    assert pair["assertions"]["f1"] == pytest.approx(f1_score(first, second, average="micro"))
    assert pair["labels"]["by_label"]["Gout"]["kappa"] == pytest.approx(pair["labels"]["kappa"])


def test_only_notes_that_both_finished_count():
    agreement = Agreement()
    agreement.add_note({"a": parse_markup("[fever] and [chills]"), "b": parse_markup("[fever] and chills")})
    agreement.add_note({"a": parse_markup("[gout]"), "b": parse_markup("gout", done=())})
    scores = agreement.score_pair("a", "b")["concepts"]
    assert (agreement.notes["a", "b"], scores["precision"], scores["recall"]) == (1, 1, 0.5)


def test_kappa_is_undefined_when_only_one_value_occurs():
    agreement = Agreement()
    agreement.add_note({"a": build_annotations(0), "b": build_annotations(0)})
    assert agreement.score_pair("a", "b")["labels"]["kappa"] is None


def test_label_kappa_is_the_mean_over_labels_and_not_the_pooled_value():
    agreement = Agreement()
    for index in range(10):
        first = {"Common": "N" if index == 0 else "Y", "Rare": "Y" if index == 0 else "N"}
        answers = {"a": first, "b": {"Common": "Y", "Rare": "N"}}
        agreement.add_note({name: Annotations(labels=labels, done=("labels",)) for name, labels in answers.items()})
    scores = agreement.score_pair("a", "b")["labels"]
    assert (scores["kappa"], scores["pooled_kappa"]) == (0, pytest.approx(0.8))
    assert agreement.score_all_pairs()["labels"]["alpha"] == pytest.approx(scores["by_label"]["Rare"]["alpha"])
