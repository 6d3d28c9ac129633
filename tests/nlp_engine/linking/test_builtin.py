import pytest

from nlp_engine.linking import ConceptLinker
from nlp_engine.linking.builtin import load_builtin_terminology


@pytest.mark.parametrize(
    ("label", "phrase", "expected_code"),
    [
        ("problem", "hypertension", "I10"),
        ("problem", "arthritis", "M19.90"),
        ("problem", "coronary artery disease", "I25.10"),
        ("problem", "Parkinson disease", "G20.A1"),
        ("problem", "left knee pain", "M25.562"),
        ("problem", "prostate cancer", "C61"),
        ("problem", "bleeding", "R58"),
        ("problem", "cyst", None),
        ("treatment", "Tylenol", "DB00316"),
        ("treatment", "ferrous sulfate", "DB13257"),
        ("treatment", "vitamin D", "DB11094"),
        ("treatment", "vitamin K", None),
        ("treatment", "physical therapy", None),
    ],
)
def test_default_terminology_codes_phrase(label, phrase, expected_code):
    (ranking,) = ConceptLinker().rank_phrases([phrase], label)
    assert (ranking.link and ranking.link.id) == expected_code


@pytest.mark.parametrize(
    ("query", "expected_code"),
    [("E11.9", "E11.9"), ("e119", "E11.9"), ("I1", "I10"), ("hypertension", "I10"), ("arthritis", "M19.90")],
)
def test_icd_search_finds_code_first(query, expected_code):
    assert load_builtin_terminology("ICD-10-CM").search(query)[0].code == expected_code


def test_icd_hierarchy_reaches_seventh_characters():
    terminology = load_builtin_terminology("ICD-10-CM")
    assert {"E11.9", "E11.65"} < terminology.find_descendants("E11") < terminology.find_descendants("E08-E13")
    assert "E10.9" not in terminology.find_descendants("E11")
    assert {"S72.001A", "S72.90XA"} < terminology.find_descendants("S72")
    assert terminology.get_name("S72.001A").endswith("right femur, initial encounter for closed fracture")
