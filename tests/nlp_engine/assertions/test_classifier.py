import pytest

from nlp_engine.assertions import FEATURE_SETS, AssertionClassifier, AssertionSettings
from nlp_engine.document import Document, Span
from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.schema import Schema, SpanType
from tests.support.markup import parse_markup

PROBLEMS = ["fever", "cough", "rash", "gout", "nausea", "edema", "asthma", "anemia"]
# "Shuns" is a negation cue that the rules do not have.
GOLD = [
    parse_markup(
        f"Has [{problem}|problem|present]. Shuns [{other_problem}|problem|absent]. No [{problem}|problem|absent].",
        f"{problem}{other_problem}",
    )
    for problem in PROBLEMS
    for other_problem in PROBLEMS[:2]
]
UNSEEN_NOTE = parse_markup("Has [chills]. Shuns [pain]. Gave [aspirin|treatment].")


def predict_assertions(model, note=UNSEEN_NOTE):
    return [span.assertion for span in model.predict([note])[0].spans]


@pytest.mark.parametrize("method", ["svm", "crf", "auto"])
def test_a_learner_learns_corpus_specific_cues_and_loads_after_saving(method, tmp_path):
    AssertionClassifier(AssertionSettings(method)).fit(GOLD).save(tmp_path)
    model = AssertionClassifier.load(tmp_path)
    assert predict_assertions(model) == ["present", "absent", None]
    (probabilities,) = model.probabilities([UNSEEN_NOTE])
    assert probabilities["T2"]["absent"] > 0.5
    assert sum(probabilities["T2"].values()) == pytest.approx(1)
    assert model.summary()["weights"] > 0
    assert "The rules say present" in model.predict([UNSEEN_NOTE])[0].spans[1].evidence["assertion"].reason


def test_the_summary_reports_the_selected_method():
    summary = AssertionClassifier().fit(GOLD).summary()
    assert summary["compared"][summary["method"]] > summary["compared"]["rules"]
    assert "cross-validation" in summary["messages"][0]


@pytest.mark.parametrize("gold", [[], GOLD[:2], GOLD[:1] * 20])
def test_with_too_little_gold_the_rules_predict_and_report_their_cue(gold):
    model = AssertionClassifier().fit(gold)
    (note,) = model.predict([parse_markup("Denies [rash].")])
    assert (note.spans[0].assertion, note.spans[0].evidence["assertion"].places) == ("absent", ((0, 6),))
    assert "assertions" in note.done
    assert "use the rules" in model.summary()["messages"][0]


def test_the_schema_determines_which_spans_take_an_assertion():
    schema = Schema(spans=(SpanType("problem"), SpanType("treatment", takes_assertion=True)))
    assert predict_assertions(AssertionClassifier(schema=schema).fit([])) == [None, None, "present"]


@pytest.mark.parametrize("method", ["svm", "crf"])
@pytest.mark.parametrize("features", [(), *((name,) for name in FEATURE_SETS)])
def test_each_feature_set_works_alone_on_unusual_spans(method, features):
    spans = (Span("T1", 3, 4, "problem"), Span("T2", 0, 10, "problem"), Span("T3", 10, 11, "problem"))
    model = AssertionClassifier(AssertionSettings(method, features)).fit(GOLD[:3])
    assert set(predict_assertions(model, Document(name="n", text="Ow. No pus ", spans=spans))) <= {"present", "absent"}
    assert model.predict([Document(name="n", text="")])[0].spans == ()


def test_an_explicit_learner_requires_gold_and_fitting():
    with pytest.raises(NotEnoughData, match="nothing to learn"):
        AssertionClassifier(AssertionSettings("crf")).fit([UNSEEN_NOTE])
    with pytest.raises(NotTrained):
        AssertionClassifier().predict([UNSEEN_NOTE])


@pytest.mark.parametrize("method", ["auto", "svm", "crf"])
def test_gold_without_the_default_class_falls_back_to_rules(method):
    gold = [parse_markup(f"Day {day}. Free of [rash|problem|absent]. Has a [cough].", f"n{day}") for day in range(40)]
    model = AssertionClassifier(AssertionSettings(method=method)).fit(gold)
    [predicted] = model.predict([parse_markup("He presented with [chest pain].")])
    assert (model.summary()["method"], predicted.spans[0].assertion) == ("rules", "present")
