import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.errors import UserError
from nlp_engine.labels import DocumentClassifier, LabelSettings, Triggers
from nlp_engine.labels.terms import parse_term
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.entries import Entry
from nlp_engine.schema import DocumentLabel, Schema, get_preset
from tests.support.labelled_notes import build_labelled_note


@pytest.fixture(scope="module")
def obesity_model():
    return DocumentClassifier(schema=get_preset("obesity")).fit([])


def predict_with_rules(text, name, values, lexicon=None, **triggers):
    settings = LabelSettings(triggers={name: Triggers(**triggers)} if triggers else {})
    model = DocumentClassifier(settings, schema=Schema(labels=(DocumentLabel(name, tuple(values)),)), lexicon=lexicon)
    return model.fit([]).predict([build_labelled_note(text)])[0].labels.get(name)


@pytest.mark.parametrize(
    ("text", "disease", "textual", "intuitive"),
    [
        ("No gout in 2001. Gout flare today.", "Gout", "Y", "Y"),
        ("Possible gout. Aspirate shows no gout.", "Gout", "N", "N"),
        ("Possible gout.", "Gout", "Q", "Q"),
        ("Cannot exclude gout.", "Gout", "Q", "Q"),
        ("Her aunt has gout.", "Gout", "U", "N"),
        ("Family history:\nGout.\nAssessment:\nWell.", "Gout", "U", "N"),
        ("Return if gout develops.", "Gout", "U", "N"),
        ("No fever, but he has gout.", "Gout", "Y", "Y"),
        ("Takes allopurinol daily.", "Gout", "U", "Y"),
        ("No gout. Takes colchicine for pericarditis.", "Gout", "N", "N"),
        ("Not on allopurinol.", "Gout", "U", "N"),
        ("ALLERGIES: allopurinol.", "Gout", "U", "N"),
        ("PMH: htn, type 2 DM.", "Hypertension", "Y", "Y"),
        ("PMH: htn, type 2 DM.", "Diabetes", "Y", "Y"),
        ("Has pulmonary HTN.", "Hypertension", "U", "N"),
        ("Portal hypertension and essential hypertension.", "Hypertension", "Y", "Y"),
        ("ECG shows ST segment depression.", "Depression", "U", "N"),
        ("A small SAH was seen.", "OSA", "U", "N"),
        ("Known hypercholesterolaemia.", "Hypercholesterolemia", "Y", "Y"),
        ("Several stones lie in the gallbladder.", "Gallstones", "Y", "Y"),
        ("Kidney stones. The gallbladder is normal.", "Gallstones", "U", "N"),
        ("Long-standing dyslipaemia.", "Hypercholesterolemia", "Y", "Y"),
        ("Left gonarthrosis.", "OA", "Y", "Y"),
        ("Left hemarthrosis.", "OA", "U", "N"),
        ("BMI is 34.2 today.", "Obesity", "U", "Y"),
        ("BMI: 24. Age 61.", "Obesity", "U", "N"),
        ("Ejection fraction was estimated at 25-30%.", "CHF", "U", "Y"),
        ("EF 55%.", "CHF", "U", "N"),
        ("EF 12/03/2019 was normal.", "CHF", "U", "N"),
        ("", "Gout", "U", "N"),
    ],
)
def test_rules_decide_both_judgments_with_no_training(obesity_model, text, disease, textual, intuitive):
    labels = obesity_model.predict([build_labelled_note(text)])[0].labels
    assert (labels[f"{disease}.textual"], labels[f"{disease}.intuitive"]) == (textual, intuitive)


def test_evidence_points_at_the_abbreviation_and_the_cue_as_written(obesity_model):
    text = "Mood 🙂.\r\nDenies htn."
    evidence = obesity_model.predict([build_labelled_note(text)])[0].evidence["Hypertension.textual"]
    assert [text[start:end] for start, end in evidence.places] == ["Denies", "htn"]
    assert evidence.reason == "The note denies “htn”."


@pytest.mark.parametrize(
    ("text", "values", "value"),
    [
        ("Well.", "YN", "N"),
        ("Possible gout.", "YN", "Y"),
        ("No gout.", "YU", "U"),
        ("Has gout.", ("no", "yes"), "yes"),
        ("No gout.", ("0", "1"), "0"),
        ("Has gout.", "NU", None),
    ],
)
def test_rules_emit_only_a_labels_own_values(text, values, value):
    assert predict_with_rules(text, "Gout", values) == value


def test_a_label_with_no_terms_starts_from_its_name_and_the_terminologies():
    assert predict_with_rules("An enlarged heart is seen.", "has_cardiomegaly", "YN") == "Y"
    assert predict_with_rules("No pleural effusions.", "PleuralEffusion", "YNU") == "N"


def test_a_categorical_label_takes_the_value_that_the_note_mentions():
    stroke_types = ("ischemic stroke", "hemorrhagic stroke")
    assert (
        predict_with_rules("No hemorrhagic stroke. Acute ischemic stroke.", "Stroke", stroke_types) == "ischemic stroke"
    )
    assert predict_with_rules("Well.", "Stroke", stroke_types) is None


def test_a_projects_terms_replace_the_built_in_ones():
    assert predict_with_rules("Has podagra.", "Gout", "YN", terms=("hot toe",)) == "N"
    assert predict_with_rules("Two hot toes.", "Gout", "YN", terms=("hot toe",)) == "Y"


def test_an_acronym_matches_only_in_capitals():
    assert predict_with_rules("History of ALL.", "Leukemia", "YN", terms=("ALL",)) == "Y"
    assert predict_with_rules("We saw all of them.", "Leukemia", "YN", terms=("ALL",)) == "N"


def test_triggers_match_after_the_lexicons_spelling_corrections(tmp_path):
    lexicon = Lexicon.builtin().with_records([Entry(kind="misspelling", form="gaoot", value="gout")], tmp_path)
    assert (
        predict_with_rules("Has gaoot.", "Gout", "YN"),
        predict_with_rules("Has gaoot.", "Gout", "YN", lexicon),
    ) == ("N", "Y")


@pytest.mark.parametrize("term", ["heart +", "BMI >= high", "> 3", "?", "a*b", "x" * 300])
def test_a_malformed_term_is_rejected_with_its_text(term):
    with pytest.raises(UserError, match=term[:1].replace("?", r"\?")):
        parse_term(term)


PIECES = [
    "gout",
    "h/o",
    "HTN",
    "no",
    "-",
    "'s",
    ".",
    "\r\n",
    "İ",
    "🙂",
    "BMI",
    "41",
    "w/",
    "(DM)",
    "gallbladder stones",
]


@given(st.lists(st.sampled_from([*PIECES, " ", " ", " "]), max_size=25).map("".join))
def test_evidence_ranges_are_valid_and_exclude_surrounding_whitespace(obesity_model, text):
    (predicted,) = obesity_model.predict([build_labelled_note(text)])
    assert len(predicted.labels) == 32
    for start, end in (text_range for evidence in predicted.evidence.values() for text_range in evidence.places):
        assert 0 <= start < end <= len(text)
        assert text[start:end] == text[start:end].strip()
