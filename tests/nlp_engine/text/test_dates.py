"""Tests the parsing of metadata dates."""

from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.text.dates import AmbiguousDates, infer_date_order, parse_period

FORMATS = [
    ("%Y-%m-%d", ""),
    ("%Y/%m/%d", "dmy"),
    ("%Y%m%d", "dmy"),
    ("%Y-%m-%dT08:30:00Z", "dmy"),
    ("%Y%m%d083000", "dmy"),
    ("%d/%m/%Y", "dmy"),
    ("%d.%m.%y 08:30", "dmy"),
    ("%-m/%-d/%y", "mdy"),
    ("%m-%d-%Y 3:15 PM", "mdy"),
    ("%-d %B %Y", ""),
    ("%b %-d, %Y", "dmy"),
    ("%A, %B %-dth %Y", ""),
    ("%d-%b-%y", ""),
    ("%d%b%Y:08:30:00", ""),
    ("%Y-%m-%d 08:30:00.123", ""),
]


@given(st.dates(date(1960, 1, 1), date(2024, 12, 31)), st.sampled_from(FORMATS))
def test_a_formatted_date_is_parsed_back(day, entry):
    date_format, order = entry
    start, end = parse_period(day.strftime(date_format), order)
    assert start.date() == end.date() == day


@pytest.mark.parametrize(
    ("text", "first_day", "last_day"),
    [
        ("2020", date(2020, 1, 1), date(2020, 12, 31)),
        ("2020-02", date(2020, 2, 1), date(2020, 2, 29)),
        ("Feb 2020", date(2020, 2, 1), date(2020, 2, 29)),
        ("3/2020", date(2020, 3, 1), date(2020, 3, 31)),
        ("43831", date(2020, 1, 1), date(2020, 1, 1)),
        ("2151-07-16", date(2151, 7, 16), date(2151, 7, 16)),
    ],
)
def test_a_date_covers_its_whole_period(text, first_day, last_day):
    assert parse_period(text) == (
        datetime.combine(first_day, datetime.min.time()),
        datetime.combine(last_day, datetime.max.time()),
    )


@pytest.mark.parametrize(
    "text", ["", "unknown", "12", "March", "3/4", "2020-13-45", "31/02/2020", "10:30", "9" * 30, "p1"]
)
def test_other_text_is_not_a_date(text):
    assert parse_period(text) is None


def test_one_date_decides_the_order_of_its_column():
    assert infer_date_order(["03/04/2020", "25/04/2020"], "Dates") == "dmy"
    assert infer_date_order(["3/4/20", "4/25/20"], "Dates") == "mdy"
    assert infer_date_order(["2020-03-04", "05/05/2020"], "Dates") == ""


@pytest.mark.parametrize("texts", [["03/04/2020"], ["03/04/2020", "13/04/2020", "04/13/2020"]])
def test_ambiguous_dates_raise(texts):
    with pytest.raises(AmbiguousDates, match="date_order"):
        infer_date_order(texts, "Dates")
