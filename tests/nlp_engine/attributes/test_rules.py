"""Tests the built-in rules on invented sentences, and how they are bound to attributes."""

import pytest

from nlp_engine.attributes import AttributeClassifier, AttributeSettings
from nlp_engine.schema import BUILTIN_ATTRIBUTES, AttributeType, Schema, SpanType
from tests.support.markup import parse_markup


def predict_spans(source, *attributes):
    schema = Schema(spans=(SpanType("problem", attributes=attributes),))
    [note] = AttributeClassifier(AttributeSettings(method="rules"), schema=schema).predict([parse_markup(source)])
    return note.spans


def predict_values(source, attribute):
    return [span.attributes.get(attribute.name) for span in predict_spans(source, attribute)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("No family history of [gout].", ["negated", "historical", "family"]),
        ("Family history of [gout].", ["affirmed", "historical", "family"]),
        ("FAMILY HISTORY: Negative for [stroke].", ["negated", "historical", "family"]),
        ("No history of [gout].", ["negated", "historical", "patient"]),
        ("Her roommate has [influenza].", ["affirmed", "current", "other"]),
        ("Denies [rash].", ["negated", "current", "patient"]),
        ("Call if [fever] develops.", ["affirmed", "hypothetical", "patient"]),
        ("[Abscess] cannot be ruled out.", ["affirmed", "current", "patient"]),
    ],
)
def test_negation_temporality_and_experiencer_are_independent(source, expected):
    names = ("negation", "temporality", "experiencer")
    [span] = predict_spans(source, *map(BUILTIN_ATTRIBUTES.get, names))
    assert [span.attributes[name] for name in names] == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("A man with a history of [COPD] and [gout] who presents with [dyspnea].", "historical historical current"),
        ("She has a 3-day history of [cough].", "current"),
        ("She has a two-week history of [cough].", "current"),
        ("History of present illness: [cough] and [fever].", "current current"),
        ("PAST MEDICAL HISTORY:\n1. [Asthma]\n2. [Gout]\n\nASSESSMENT: [Pneumonia].", "historical historical current"),
        ("Active problems: [asthma].", "current"),
        ("He had a [stroke] in 2009 and now has [vertigo].", "historical current"),
        ("[Pneumonia] three years ago, but [cough] two days ago.", "historical current"),
        ("S/p [myocardial infarction], admitted with [sepsis].", "historical current"),
        ("She had [chest pain] prior to arrival.", "current"),
        ("A 60-year-old with [angina].", "current"),
        ("[Edema] despite 2000 mg a day.", "current"),
        ("[Measles] as a child.", "historical"),
        ("The scan shows an [old infarct].", "historical"),
    ],
)
def test_temporality(source, expected):
    assert predict_values(source, BUILTIN_ATTRIBUTES["temporality"]) == expected.split()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Takes [aspirin] and [metformin].", "taking taking"),
        ("Stop [aspirin] and start [warfarin].", "stopped taking"),
        ("[Aspirin] was discontinued and [warfarin] was started.", "stopped taking"),
        ("Continue [furosemide], hold [lisinopril].", "taking held"),
        ("[Metformin] is on hold until the scan.", "held"),
        ("[Eliquis] is on hold for a dental extraction tomorrow.", "held"),
        ("Hold [warfarin] for 5 days, and bridge with [enoxaparin].", "held taking"),
        ("She was switched from [warfarin] to [apixaban].", "stopped taking"),
        ("He is no longer on [insulin].", "stopped"),
        ("Do not stop [prednisone].", "taking"),
        ("[Metoprolol] 25 mg, hold for a pulse below 60.", "taking"),
        ("Allergic to [penicillin], so [azithromycin] was given.", "allergy taking"),
        ("ALLERGIES: [Codeine].\nMEDICATIONS: [Aspirin].", "allergy taking"),
    ],
)
def test_drug_status(source, expected):
    assert predict_values(source, BUILTIN_ATTRIBUTES["status"]) == expected.split()


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        (AttributeType("Temporality", ("Historical", "Recent")), ["Historical", "Recent", "Recent"]),
        (AttributeType("when", ("past", "current")), ["past", "current", "current"]),
        (AttributeType("Negated", (True,)), [None, True, None]),
        (AttributeType("is_negated", (False, True)), [False, True, False]),
        (AttributeType("acute", (False, True)), [False, False, False]),
        (AttributeType("side", ("left", "right"), "left"), ["left", "left", "left"]),
        (AttributeType("side", ("left", "right")), [None, None, None]),
    ],
)
def test_rule_is_chosen_by_name_or_values_and_answers_in_the_attributes_values(attribute, expected):
    assert predict_values("History of [gout]. Denies [rash]. Call if [fever] develops.", attribute) == expected


def test_prediction_names_its_cue():
    [span] = predict_spans("History of [gout].", BUILTIN_ATTRIBUTES["temporality"])
    evidence = span.evidence["temporality"]
    assert (evidence.reason, evidence.places) == ("“History of” applies to it.", ((0, 10),))
