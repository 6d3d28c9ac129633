"""Tests what the attribute classifier learns, and when it keeps a rule."""

from msgspec.structs import replace

from nlp_engine.attributes import AttributeClassifier
from nlp_engine.schema import AttributeType, Schema, SpanType
from nlp_engine.tasks import keep_given_annotations
from tests.support.attributed_notes import SCHEMA, build_note, build_severity_notes
from tests.support.markup import parse_markup

UNSEEN = parse_markup("Has terrible [itching]. Has faint [edema]. Also [gout] on day 2. History of [asthma].")


def predict_values(classifier, name, note=UNSEEN):
    return [span.attributes.get(name) for span in classifier.predict([note])[0].spans]


def test_unset_attribute_without_a_default_is_learned_as_no_value():
    classifier = AttributeClassifier(schema=SCHEMA).fit(build_severity_notes(12))
    assert predict_values(classifier, "severity")[:3] == ["severe", "mild", None]


def test_rule_stays_in_use_while_the_learner_is_no_better():
    classifier = AttributeClassifier(schema=SCHEMA).fit(build_severity_notes(12))
    assert predict_values(classifier, "temporality") == ["current", "current", "current", "historical"]
    assert any(message.startswith("temporality uses its rule") for message in classifier.summary()["messages"])


def test_learner_replaces_a_rule_that_the_gold_contradicts():
    values = {"temporality": "historical"}, {"temporality": "current"}
    gold = [build_note(f"Bygone [gout] {n}. Has [rash].", *values, name=str(n)) for n in range(20)]
    classifier = AttributeClassifier(schema=SCHEMA).fit(gold)
    assert predict_values(classifier, "temporality", parse_markup("Bygone [acne]. Has [acne].")) == [
        "historical",
        "current",
    ]


def test_unset_attribute_with_a_default_is_unknown():
    schema = Schema(spans=(SpanType("problem", attributes=(AttributeType("side", ("left", "right"), "left"),)),))
    gold = [build_note("Sore [knee]. Sore [hip].", {"side": "right"}, {}, name=str(n)) for n in range(5)]
    classifier = AttributeClassifier(schema=schema).fit(gold)
    assert classifier.summary()["method"] == "rules"
    assert predict_values(classifier, "side", gold[0]) == ["left", "left"]


def test_label_never_gets_a_value_that_only_another_label_allows():
    gold = [
        build_note("Terrible [rash] with [aspirin|drug].", {"level": "severe"}, {"level": "high"}, name=str(n))
        for n in range(5)
    ]
    classifier = AttributeClassifier().fit(gold)
    assert predict_values(classifier, "level", parse_markup("Terrible [rash|drug] with [aspirin].")) == [
        "high",
        "severe",
    ]


def test_prediction_keeps_the_assertion_and_undefined_attributes():
    note = build_note("Also [gout|problem|absent] on day 2.", {"severity": "mild", "comment": "check"})
    [predicted] = AttributeClassifier(schema=SCHEMA).fit(build_severity_notes(12)).predict([note])
    assert predicted.spans[0].attributes == {"assertion": "absent", "comment": "check", "temporality": "current"}


def test_given_assertions_do_not_carry_attributes_or_links():
    note = build_note("[Gout|problem|absent]", {"severity": "mild", "code": "1"})
    [span] = keep_given_annotations(note, ["concepts", "assertions"]).spans
    assert (span.attributes, span.links) == ({"assertion": "absent"}, ())
    assert keep_given_annotations(note, ["concepts", "assertions", "attributes", "links"]).spans == note.spans


def test_span_of_white_space_gets_the_default():
    note = parse_markup("Gout [ ]")
    classifier = AttributeClassifier(schema=SCHEMA).fit([replace(note, done=("attributes",)), *build_severity_notes(3)])
    assert predict_values(classifier, "temporality", note) == ["current"]
