"""Tests sense selection in context, confirmed contexts, and multi-token entries."""

import pytest
from msgspec.structs import replace

from nlp_engine.lexical import Entry, Lexicon
from nlp_engine.lexical.acronyms import extract_context_features
from nlp_engine.pipeline import Pipeline


@pytest.fixture
def extend_lexicon(tmp_path):
    return lambda *entries: Lexicon.builtin().with_records(entries, tmp_path)


def get_expansion(lexicon, text, form):
    tokens = lexicon.tokenize(text)
    return lexicon.verify(tokens)[tokens.find_token_range(text.index(form), len(text))[0]].value


def predict_spans(lexicon, text):
    (note,) = Pipeline(lexicon=lexicon).predict([text])
    return [(span.quote(text), span.label, span.assertion) for span in note.spans]


def extract_features(text, form):
    tokens = Lexicon.builtin().tokenize(text)
    return extract_context_features(tokens, tokens.words.index(form), Lexicon.builtin().words)


def test_a_confirmed_context_decides_similar_occurrences_and_their_predictions(extend_lexicon):
    confirmed, similar, unlike = "Left eye has a PE tear.", "A small PE tear was seen.", "Takes heparin for PE."
    sense = Entry("abbreviation", "PE", "pigment epithelium", weight=0.01)
    assert get_expansion(extend_lexicon(sense), confirmed, "PE") == "pulmonary embolism"
    lexicon = extend_lexicon(replace(sense, contexts=(extract_features(confirmed, "PE"),)))
    readings = [get_expansion(lexicon, text, "PE") for text in (confirmed, similar, unlike)]
    assert readings == ["pigment epithelium", "pigment epithelium", "pulmonary embolism"]

    sense = Entry("abbreviation", "CAD", "computer-aided detection", weight=0.01)
    lexicon = extend_lexicon(replace(sense, contexts=(extract_features("Read with CAD software.", "CAD"),)))
    assert predict_spans(lexicon, "The CAD software ran.") == []
    assert predict_spans(lexicon, "Has CAD.") == [("CAD", "problem", "present")]


def test_context_features_exclude_names_and_numbers():
    features = extract_features("EXAM: Okonjo saw Rose Baker at 98 on RA today", "RA")
    assert features == ("<on", ">today", "@examination", "saw", "today")


@pytest.mark.parametrize(("hint", "text"), [("y/o", "A 9 y/o with CP."), ("walker,", "Uses a walker for CP.")])
def test_hints_with_punctuation_match(extend_lexicon, hint, text):
    lexicon = extend_lexicon(Entry("abbreviation", "CP", "cleft palate", weight=0.2, hints=(hint,)))
    assert get_expansion(lexicon, text, "CP") == "cleft palate"
    assert get_expansion(lexicon, "Has CP.", "CP") == "chest pain"


@pytest.mark.parametrize(
    ("form", "expansion", "span_count"),
    [
        ("5-ASA", "mesalamine", 1),
        ("5FU", "fluorouracil", 1),
        ("vit D", "vitamin D", 1),
        ("+ve", "positive", 0),
        ("4-ASA", "a name that no terminology has", 0),
    ],
)
def test_an_entry_of_several_tokens_is_read_and_predicted(extend_lexicon, form, expansion, span_count):
    lexicon, text = extend_lexicon(Entry("abbreviation", form, expansion)), f"She is on {form} now."
    assert get_expansion(lexicon, text, form) == expansion
    assert predict_spans(lexicon, text) == [(form, "treatment", None)] * span_count


def test_full_stop_after_curated_abbreviation_does_not_end_sentence(extend_lexicon):
    text = "denies xtrm. pain"
    assert predict_spans(Lexicon.builtin(), text) == [("pain", "problem", "present")]
    assert predict_spans(extend_lexicon(Entry("abbreviation", "xtrm", "extremity")), text)[0][2] == "absent"
