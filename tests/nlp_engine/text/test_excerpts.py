import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.text.excerpts import build_excerpt

NOTE = "Woke with\nsharp chest pain radiating leftwards today"


@pytest.mark.parametrize(
    ("ranges", "margin", "max_length", "expected"),
    [
        ([(16, 26)], 10, None, "sharp chest pain radiating"),
        ([(16, 26)], 9, None, "sharp chest pain"),
        ([(22, 26), (5, 9)], 5, None, "Woke with\nsharp chest pain"),
        ([(5, 52)], 4, 4, "with"),
        ([], 8, None, "Woke with\nsharp"),
        ([(16, 26)], 99, None, NOTE),
    ],
)
def test_excerpt_includes_whole_words_within_margin(ranges, margin, max_length, expected):
    assert build_excerpt(NOTE, ranges, margin, max_length=max_length).text == expected


@given(st.text("ab \n🙂", min_size=1), st.data(), st.integers(0, 9))
def test_excerpt_covers_its_range_and_stays_within_margin(text, data, margin):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    offset, excerpt_text = build_excerpt(text, [(start, end)], margin)
    assert excerpt_text == text[offset : offset + len(excerpt_text)]
    assert start - margin <= offset <= start < end <= offset + len(excerpt_text) <= end + margin
