"""Tests the built-in smoking triggers, and the triggers that a label's names give."""

from pathlib import Path

import pytest

from nlp_engine.document import Document
from nlp_engine.labels import DocumentClassifier, LabelSettings, Triggers
from nlp_engine.schema import DocumentLabel, Schema

SMOKING = DocumentLabel("Smoking", ("current", "former", "never", "not_mentioned"))


def read_sentences(path):
    """Return the expected value of each sentence in the file at `path`."""
    expected = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            value = line[1:-1]
        elif line and not line.startswith("#"):
            expected[line.replace("\\n", "\n")] = value
    return expected


def predict_values(label, texts, triggers=None):
    classifier = DocumentClassifier(LabelSettings(triggers=triggers or {}), schema=Schema(labels=(label,))).fit([])
    predictions = classifier.predict([Document(name="note", text=text) for text in texts])
    return {document.text: document.labels.get(label.name) for document in predictions}


def test_smoking_status_needs_no_training():
    expected = read_sentences(Path(__file__).with_name("smoking_sentences.txt"))
    assert len(expected) > 100
    assert predict_values(SMOKING, expected) == expected


def test_smoking_triggers_apply_under_other_names_and_orders():
    label = DocumentLabel("tobacco_status", ("Ex-smoker", "Non-smoker", "Smoker", "unknown"))
    expected = {
        "Smoked for years and still smokes.": "Smoker",
        "Quit smoking.": "Ex-smoker",
        "Denies tobacco.": "Non-smoker",
        "Well.": "unknown",
    }
    assert predict_values(label, expected) == expected


def test_a_former_smoker_is_not_current_if_the_label_has_no_value_for_them():
    expected = {
        "Former smoker.": None,
        "Quit smoking in 2001.": None,
        "Smokes daily.": "current",
        "Nonsmoker.": "never",
    }
    assert predict_values(DocumentLabel("Smoking", ("current", "never")), expected) == expected


def test_a_term_that_contains_a_negation_does_not_hide_it_from_other_values():
    triggers = {"Smoking=never": Triggers(("no tobacco",)), "Smoking=current": Triggers(("tobacco use",))}
    assert predict_values(SMOKING, ["He has no tobacco use."], triggers) == {"He has no tobacco use.": "never"}


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (
            DocumentLabel("Alcohol use", ("current", "former", "never")),
            {
                "CURRENT MEDICATIONS: none. Never had surgery.": None,
                "Alcohol use: former": "former",
                "Current heavy alcohol use.": "current",
                "Denies alcohol.": "never",
            },
        ),
        (
            DocumentLabel("Gout", ("yes", "no", "unknown")),
            {"Yes, he has a cough.": "unknown", "Has gout.": "yes", "No gout.": "no"},
        ),
        (
            DocumentLabel("Tumor stage", ("1", "2", "3")),
            {"Take 2 tablets.": None, "Tumor stage: 3": "3"},
        ),
    ],
)
def test_a_generic_value_is_a_trigger_only_beside_the_name_of_its_label(label, expected):
    assert predict_values(label, expected) == expected
