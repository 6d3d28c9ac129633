import random

import pytest
from msgspec.structs import replace

from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.labels import DocumentClassifier, LabelSettings
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.schema import get_preset
from tests.support.labelled_notes import build_labelled_corpus, build_labelled_note

HEART = {
    "The heart is quite bulky.": "Y",
    "Bulky outline of the heart.": "Y",
    "The heart is not bulky.": "N",
    "The liver is bulky.": "N",
    "The heart is normal.": "N",
    "The outline is quite clear.": "N",
}
# "Gouty" is a trigger but does not indicate gout in this corpus, which only a learner can detect.
GOUT = {"Gout flare.": "Y", "Gouty look.": "U", "Feels well.": "U", "No gout.": "N"}


def predict_values(model, label, *texts):
    return [note.labels[label] for note in model.predict([build_labelled_note(text) for text in texts])]


def test_terms_are_mined_for_a_label_with_an_uninformative_name():
    model = DocumentClassifier(LabelSettings(method="rules")).fit(build_labelled_corpus("F7", HEART))
    texts = "Bulky appearance of the heart.", "No bulky heart.", "Bulky spleen. Heart is fine."
    assert predict_values(model, "F7", *texts) == ["Y", "N", "N"]
    assert model.summary()["notes"] == 72


def test_nothing_is_mined_from_labels_that_are_noise():
    notes, generator = build_labelled_corpus("F7", HEART), random.Random(1)
    shuffled = [replace(note, labels={"F7": generator.choice("YNN")}) for note in notes]
    assert DocumentClassifier(LabelSettings(method="rules")).fit(shuffled).model.rule_set.triggers["F7"].terms == ()


@pytest.mark.parametrize("method", ["logistic", "svm", "wide"])
def test_a_learner_decides_the_common_classes_and_rules_the_rare_ones(method, tmp_path):
    settings = LabelSettings(method=method)
    model = DocumentClassifier(settings, schema=get_preset("obesity")).fit(build_labelled_corpus("Gout_textual", GOUT))
    texts = "Has gout.", "A gouty look.", "No gout.", "Possible gout."
    assert predict_values(model, "Gout.textual", *texts) == ["Y", "U", "N", "Q"]
    assert "overrules" in model.predict([build_labelled_note(texts[1])])[0].evidence["Gout.textual"].reason
    model.save(tmp_path)
    notes = [build_labelled_note(text) for text in texts]
    assert DocumentClassifier.load(tmp_path).predict(notes) == model.predict(notes)


def test_without_q_an_uncertain_hit_goes_to_the_learner():
    notes = build_labelled_corpus("Gout", {"Has gout.": "Y", "Possible gout.": "N", "Feels well.": "N"})
    model = DocumentClassifier(LabelSettings(method="svm")).fit(notes)
    assert predict_values(model, "Gout", "Gout again.", "Probable gout.") == ["Y", "N"]


def test_a_categorical_label_is_learned():
    notes = build_labelled_corpus(
        "Smoking", {"Smokes daily.": "current", "Quit in 1990.": "former", "Lifelong abstainer.": "never"}
    )
    model = DocumentClassifier().fit(notes)
    assert predict_values(model, "Smoking", "She quit last year.", "He smokes.") == ["former", "current"]


def test_the_default_selects_a_method_by_cross_validation_and_reports_it():
    summary = DocumentClassifier().fit(build_labelled_corpus("Gout_textual", GOUT)).summary()
    scores = summary["comparison"]["scores"]
    assert scores["rules"]["f1"] < scores[summary["method"]]["f1"] == 1
    assert f"chose {summary['method']}" in summary["messages"][0]


@pytest.mark.parametrize("method", ["auto", "svm", "cnn"])
@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        (build_labelled_corpus("Gout", {"Feels well.": "N"}), "every labelled note has the same value"),
        (
            build_labelled_corpus("Gout", {"Has gout.": "Y", "No gout.": "N", "Well.": "N"}, each=1),
            "at least 5 examples",
        ),
    ],
)
def test_one_class_or_three_examples_fall_back_to_rules_with_a_message(method, notes, cause):
    model = DocumentClassifier(LabelSettings(method=method)).fit(notes)
    (message,) = model.summary()["messages"]
    assert model.summary()["method"] == "rules"
    assert message.startswith("Rules alone decide Gout") and cause in message
    assert predict_values(model, "Gout", "Gout flare.", "Well.") == ["Y", "N"]


def test_a_missing_judgment_is_not_a_negative_example():
    unjudged = [
        replace(note, labels={"Other": "N"})
        for note in build_labelled_corpus("Gout", {"Has gout.": "Y"}, each=40, seed=1)
    ]
    notes = build_labelled_corpus("Gout", {"Has gout.": "Y", "Feels well.": "N"}) + unjudged
    assert predict_values(DocumentClassifier(LabelSettings(method="logistic")).fit(notes), "Gout", "Has gout.") == ["Y"]


def test_a_feature_cache_changes_no_result():
    notes = build_labelled_corpus("F7", HEART)
    uncached, cached = (DocumentClassifier(LabelSettings(method="wide")) for _ in range(2))
    cached.pool = FeatureCache(notes[::-1])
    assert cached.fit(notes[:60]).probabilities(notes[60:]) == uncached.fit(notes[:60]).probabilities(notes[60:])


def test_missing_training_and_missing_labels_raise_errors():
    with pytest.raises(NotTrained):
        DocumentClassifier().predict([build_labelled_note("Well.")])
    with pytest.raises(NotEnoughData, match="no document labels"):
        DocumentClassifier().fit([build_labelled_note("Well.")])
