import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.lexical.quantities import Quantity, parse_quantity

CASES = {
    "0.05 mg": Quantity(0.05, "mg"),
    ".125MG": Quantity(0.125, "mg"),
    "50,000 units": Quantity(50_000, "unit"),
    "0,125 mg": Quantity(0.125, "mg"),
    "7,2 mmol/l": Quantity(7.2, "mmol/L"),
    "1.2 million units": Quantity(1_200_000, "unit"),
    "88 µg": Quantity(88, "mcg"),
    "two puffs": Quantity(2, "puff"),
    "twenty-five mg": Quantity(25, "mg"),
    "five hundred milligrams": Quantity(500, "mg"),
    "1/2 tab": Quantity(0.5, "tablet"),
    "1½ tablets": Quantity(1.5, "tablet"),
    "one and a half tablets": Quantity(1.5, "tablet"),
    "half a tablet": Quantity(0.5, "tablet"),
    "1-2 tabs": Quantity(1, "tablet", 2),
    "one to two tabs": Quantity(1, "tablet", 2),
    "one-two tabs": Quantity(1, "tablet", 2),
    "5 mg to 10 mg": Quantity(5, "mg", 10),
    "5/325 mg": Quantity(5, "mg", 325),
    "1/20": Quantity(1, "", 20),
    "120/80 mm Hg": Quantity(120, "mmHg", 80),
    "250 mg/5 mL": Quantity(250, "mg/5 mL"),
    "75 mg/m²": Quantity(75, "mg/m2"),
    "2 mg per kg": Quantity(2, "mg/kg"),
    "two 500 mg tablets": Quantity(500, "mg"),
    "<0.01 ng/mL": Quantity(0.01, "ng/mL", None, "<"),
    "greater than 60": Quantity(60, "", None, ">"),
    "-2.5": Quantity(-2.5),
    "45 U/L": Quantity(45, "U/L"),
    "7.2 x10^9/L": Quantity(7.2, "x10^9/L"),
    "98%": Quantity(98, "%"),
    "38.5 °C": Quantity(38.5, "°C"),
    "HbA1c 9.1": Quantity(9.1),
    "20 pack-years": Quantity(20, "pack-years"),
    "for 10 days": Quantity(10, "day"),
    "x7 days": Quantity(7, "day"),
    "10-day course": Quantity(10, "day"),
    "for a week": Quantity(1, "week"),
    "negative": None,
    "type 2 diabetes": None,
    "vitamin B12": None,
    "COVID-19": None,
    "": None,
}


@pytest.mark.parametrize("text", CASES)
def test_numbers_and_units_are_separated(text):
    assert parse_quantity(text) == CASES[text]


@given(st.lists(st.sampled_from([*"0123456789.,/-x<½ ", "mg", "half", "one", "a ", " and ", "hundred", "٣", "İ"])))
def test_any_text_gives_a_number_or_nothing(pieces):
    quantity = parse_quantity("".join(pieces))
    assert quantity is None or isinstance(quantity.value, int | float)
