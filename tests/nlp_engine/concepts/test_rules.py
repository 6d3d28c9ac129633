import pytest

from nlp_engine.concepts import ConceptSettings, ConceptTagger
from nlp_engine.concepts.batch import TokenBatch
from nlp_engine.concepts.conventions import Conventions
from nlp_engine.concepts.flattening import flatten_spans
from nlp_engine.schema import Schema, SpanType, get_preset
from tests.support.markup import parse_markup


def keys(note):
    return [(span.quote(note.text), span.label) for span in note.spans]


@pytest.mark.parametrize(
    "source",
    [
        "Denies [chest pain]. An [ECG|test] was normal, so [aspirin|treatment] was stopped.",
        "Has [severe left-sided headache] and [HTN].",
        "The [digoxin level|test] was high on [digoxin|treatment].",
        "Started [Zorvexa|treatment] 20 mg for [blorbitis]; the diagnosis stands.",
        "ALLERGIES:, None.,MEDICATIONS:, [Lasix|treatment].",
        "No [fever]—[cough] persists.",
        "Sister [diabetes], brother [asthma].",
        "She went home with her daughter in April.",
        "Had a [3 cm right adrenal mass], [2+ pitting edema] and [pain in the left knee].",
        "Status post [gastric bypass surgery|treatment]; [elevated troponin] and [decreased appetite].",
        "Denies [suicidal or homicidal ideation], [ventricular ectopy] or [blood per rectum].",
        "Has [steroid-dependent asthma] and [difficulty walking], and is [mildly confused].",
        "Has [nausea] [vomiting] [diarrhea] on [IV Lasix|treatment] [aspirin|treatment].",
        "ALLERGIES:, [Penicillin].,MEDICATIONS,1. [Zorvexa|treatment].,2. [Calcium|treatment].",
        "Received [hepatitis B|treatment] #1 and a [flu shot|treatment], but has [hepatitis C].",
        "Cognitive function is intact. Seen in the asthma clinic.",
        "IMMUNIZATIONS: Up to date.\nPAIN SCALE: reviewed.\n[BLOOD PRESSURE|test]: 120/80",
        "Has [RA] on [methotrexate|treatment]. [Saturation|test] is 98% on RA.",
        "EXAM:\nMS: alert.\nLABS:\n[PT|test]/[INR|test] is normal.",
        "",
    ],
)
def test_rules_find_problems_tests_and_treatments(source):
    note = parse_markup(source)
    assert keys(ConceptTagger(ConceptSettings("rules")).predict([note.strip_annotations()])[0]) == keys(note)


def test_with_no_gold_the_default_is_rules_and_says_so():
    summary = ConceptTagger().fit([]).summary()
    assert summary["method"] == "rules"
    assert "lexicon and rules" in summary["messages"][0]


@pytest.mark.parametrize(
    ("schema", "expected"),
    [(get_preset("i2b2-2010"), ("a cough", "problem")), (Schema((SpanType("Problem"),)), ("cough", "Problem"))],
)
def test_rules_follow_the_schema(schema, expected):
    assert keys(ConceptTagger(schema=schema).fit([]).predict([parse_markup("Has a cough.")])[0]) == [expected]


@pytest.mark.parametrize(
    ("habit", "predicted", "expected"),
    [
        ("Has [a rash].", "Saw the [cut] and [a burn.]", ["the cut", "a burn"]),
        ("Has a [rash].", "Saw [the cut] and [A fib].", ["cut", "A fib"]),
        ("Has [rash] now", "Saw [the cut] and a [burn.]", ["the cut", "burn."]),
    ],
)
def test_predictions_take_on_the_golds_habits_at_their_edges(habit, predicted, expected):
    def spans_of(notes):
        batch = TokenBatch([note.text for note in notes])
        return batch, flatten_spans(batch, notes, ["problem"]).spans

    batch, spans = spans_of([note := parse_markup(predicted)])
    fitted = Conventions.fit(*spans_of([parse_markup(habit)] * 6)).apply(batch, spans)
    places = zip(batch.starts[fitted.token_starts], batch.ends[fitted.token_ends - 1], strict=True)
    assert [note.text[start:end] for start, end in places] == expected
