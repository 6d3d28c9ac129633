import numpy as np
import pytest

from nlp_engine.errors import NotEnoughData
from nlp_engine.ml.linear import LinearModel

ROWS = [["red", "round"], ["green", "long"], ["yellow", "long"], ["red"], ["green"], ["yellow"]] * 3
TARGETS = ["apple", "bean", "corn"] * 6


@pytest.mark.parametrize("learner", ["svm", "logistic"])
@pytest.mark.parametrize("targets", [TARGETS, ["apple", "other", "other"] * 6])
def test_it_learns_and_survives_saving(learner, targets, tmp_path):
    LinearModel.train(ROWS, targets, learner=learner).save(tmp_path / "model")
    model = LinearModel.load(tmp_path / "model")
    assert model.predict(ROWS) == targets
    assert np.allclose(model.compute_probabilities([["red", "unseen"], []]).sum(axis=1), 1)
    assert model.get_top_features(["long", "red", "unseen"], "apple") == ["red"]
    assert model.predict([]) == []


def test_logistic_probabilities_are_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    targets = ["a", "a", "b", "b", "b"]
    expected = LogisticRegression().fit([[1], [1], [1], [0], [0]], targets).predict_proba([[1], [0]])
    model = LinearModel.train([["x"], ["x"], ["x"], [], []], targets, learner="logistic")
    assert np.allclose(model.compute_probabilities([["x"], []]), expected, atol=1e-4)


def test_one_class_is_always_answered_and_no_examples_is_an_error():
    assert LinearModel.train([["a"]], ["only"]).predict([["b"]]) == ["only"]
    with pytest.raises(NotEnoughData):
        LinearModel.train([], [])
