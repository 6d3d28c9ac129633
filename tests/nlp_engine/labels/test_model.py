"""Tests how a label with several values is decided, and when the model abstains."""

import json

import pytest
from msgspec.structs import replace

from nlp_engine.labels import DocumentClassifier, LabelSettings, Triggers
from nlp_engine.schema import DocumentLabel, Schema
from tests.support.labelled_notes import build_labelled_corpus, build_labelled_note

AID = DocumentLabel("Aid", ("cane", "walker", "independent", "silent"))
UNRELATED_TEXTS = ["CURRENT MEDICATIONS: aspirin.", "Sleeping well. Walks daily.", "Knee pain since March."]


def fit_classifier(label, notes=(), **settings):
    return DocumentClassifier(LabelSettings(**settings), schema=Schema(labels=(label,))).fit(list(notes))


def predict_values(classifier, *texts):
    predictions = classifier.predict([build_labelled_note(text) for text in texts])
    return [next(iter(note.labels.values()), None) for note in predictions]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["cane", None, None]),
        (
            {"precedence": ("walker",), "negated": "independent", "unmentioned": "silent"},
            ["walker", "independent", "silent"],
        ),
        ({"min_confidence": 0.8, "negated": "independent"}, [None, "independent", None]),
    ],
)
def test_the_settings_of_a_label_apply_and_are_saved(settings, expected, tmp_path):
    fit_classifier(replace(AID, **settings)).save(tmp_path)
    assert (
        predict_values(DocumentClassifier.load(tmp_path), "Uses a cane or a walker.", "No cane.", "Well.") == expected
    )


@pytest.mark.parametrize("method", ["auto", "rules", "logistic", "svm", "wide"])
@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (DocumentLabel("Smoking", ("current", "former", "never", "not_mentioned")), "not_mentioned"),
        (DocumentLabel("Habit", ("current", "former", "never")), None),
    ],
)
def test_ten_notes_do_not_teach_a_value_for_notes_without_a_mention(method, label, expected):
    notes = build_labelled_corpus(label.name, {"Smokes daily.": "current", "Quit smoking.": "former"}, each=5)
    assert predict_values(fit_classifier(label, notes, method=method), *UNRELATED_TEXTS) == [expected] * 3


def test_the_learner_does_not_overrule_a_value_that_it_has_not_seen():
    notes = build_labelled_corpus("Aid", {"Has a cane.": "cane", "Has a walker.": "walker"})
    assert predict_values(fit_classifier(AID, notes, method="wide"), "She is independent.") == ["independent"]


def test_the_learner_answers_without_a_trigger_where_the_gold_shows_that_it_can():
    sentences = {"Leans on a long wooden stick outdoors.": "cane", "Pushes the wheeled metal frame indoors.": "walker"}
    triggers = {f"Aid={value}": Triggers((value,)) for value in AID.values}
    classifier = fit_classifier(AID, build_labelled_corpus("Aid", sentences, each=40), method="wide", triggers=triggers)
    assert predict_values(classifier, *sentences, "Knee pain.") == ["cane", "walker", None]


def test_a_negation_in_one_labels_term_still_negates_another_label():
    schema = Schema(labels=(DocumentLabel("Abstinent", ("Y", "N")), DocumentLabel("Asthma", ("Y", "N"))))
    settings = LabelSettings(triggers={"Abstinent": Triggers(("no tobacco",))})
    (note,) = (
        DocumentClassifier(settings, schema=schema).fit([]).predict([build_labelled_note("No tobacco or asthma.")])
    )
    assert note.labels == {"Abstinent": "Y", "Asthma": "N"}


def test_a_model_of_format_1_loads(tmp_path):
    fit_classifier(AID).save(tmp_path)
    stored = json.loads((tmp_path / "labels.json").read_text())
    del stored["definitions"]
    (tmp_path / "labels.json").write_text(json.dumps(stored | {"format": 1}))
    assert predict_values(DocumentClassifier.load(tmp_path), "Uses a walker.", "Well.") == ["walker", None]
