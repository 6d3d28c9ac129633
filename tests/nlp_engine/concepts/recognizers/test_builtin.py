"""Each built-in recognizer finds its kind of span, and not its look-alikes."""

import pytest

from tests.support.recognizers import find_texts

CASES = [
    ("drug", "Takes metoprolol succinate and Lasix.", ["metoprolol succinate", "Lasix"]),
    ("drug", "Started Zorbexa 5 mg daily. Zorbexa helped.", ["Zorbexa", "Zorbexa"]),
    ("drug", "Uses Zorbexa nasal spray 50 mcg daily.", ["Zorbexa"]),
    ("drug", "The digoxin level was high, and potassium 3.1 mEq/L.", []),
    ("drug", "Give potassium 20 mEq, except on Sundays.", ["potassium"]),
    ("drug", "Anticoagulation clinic: the warfarin nurse gave heparin.", ["heparin"]),
    ("dose", "Aspirin 81 mg, two puffs of albuterol, and 1% lidocaine.", ["81 mg", "two puffs", "1%"]),
    ("dose", "Prednisone 1 mg/kg/day, and Lasix 40 mg a day.", ["1 mg/kg/day", "40 mg"]),
    ("dose", "On insulin, glucose was 240 mg/dL and HbA1c 9%.", []),
    ("dose", "Blood loss was 50 mL.", []),
    ("route", "Vancomycin 1 g IV, then oral linezolid.", ["IV", "oral"]),
    ("route", "Cisplatin for stage IV cancer, with poor oral intake and CEA 4 ng/mL.", []),
    ("frequency", "Lasix 40 mg a day, and Tylenol every 6 hours.", ["a day", "every 6 hours"]),
    ("frequency", "Take metformin with the evening meal.", ["with the evening meal"]),
    ("frequency", "I discussed heparin with the night team.", []),
    ("frequency", "She walks daily. Once the heparin was in, we began.", []),
    ("duration", "Amoxicillin 500 mg t.i.d. for 10 days. Cough for 3 weeks.", ["for 10 days"]),
    ("date", "Seen 3/14/2021, 2021-03-15 and March 16th, 2021.", ["3/14/2021", "2021-03-15", "March 16th, 2021"]),
    ("date", "Quit in 1998. BP 120/80, strength 5/5, a dose of 2000 mg. It may help.", ["1998"]),
    ("measurement", "A 3 x 2 cm mass. Sodium 135, glucose 7.2 mmol/L.", ["3 x 2 cm", "135", "7.2 mmol/L"]),
    ("measurement", "Aspirin 81 mg since 3/14/2021.", []),
    ("problem", "A CT showed pneumonia.", ["pneumonia"]),
]


@pytest.mark.parametrize(("builtin", "text", "expected"), CASES)
def test_builtin_finds_its_spans(builtin, text, expected):
    assert find_texts(text, builtins=[builtin]) == expected


@pytest.mark.parametrize("text", ["", " \n", "5", "a", "1/" * 3000])
def test_builtins_accept_degenerate_text(text):
    assert find_texts(text, builtins=["drug", "dose", "route", "frequency", "duration", "test"]) == []
