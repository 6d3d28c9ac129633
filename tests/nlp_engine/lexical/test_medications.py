import pytest

from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.medications import find_medications
from nlp_engine.text.tokens import tokenize
from tests.support.markup import parse_markup


def find_note_fields(text):
    tokens = tokenize(text)
    return tokens, find_medications([tokens], Lexicon.builtin())[0]


@pytest.mark.parametrize(
    "source",
    [
        "[Amoxicillin|drug] [500mg|dose] [p.o.|route] [t.i.d.|frequency] [for 10 days|duration].",
        "Give [40 mg|dose] of [IV|route] [Lasix|drug] [twice a day|frequency].",
        "[Ibuprofen|drug] [1-2 tablets|dose] [by mouth|route] [every 6 hours|frequency] [as needed|frequency].",
        "[Vancomycin|drug] [15 mg/kg|dose] [q12h|frequency] [x 2 weeks|duration]",
        "Stop [warfarin|drug]. Walk daily for 2 weeks.",
        "He lost 20 g in two weeks.",
    ],
)
def test_a_drug_comes_with_its_dose_route_frequency_and_duration(source):
    note = parse_markup(source)
    tokens, fields = find_note_fields(note.text)
    assert [
        (note.text[tokens.starts[field.token_start] : tokens.ends[field.token_end - 1]], field.name) for field in fields
    ] == [(span.quote(note.text), span.label) for span in note.spans]


def test_each_field_belongs_to_its_own_drug():
    tokens, fields = find_note_fields("Aspirin 81 mg daily and 5 mg of warfarin nightly")
    assert [tokens.words[field.drug] for field in fields] == ["Aspirin"] * 3 + ["warfarin"] * 3
