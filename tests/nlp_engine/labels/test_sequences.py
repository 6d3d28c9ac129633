"""Tests sequence terms."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.errors import UserError
from nlp_engine.labels.sequences import SequenceIndex
from nlp_engine.labels.terms import parse_term
from nlp_engine.text.tokens import tokenize


def find_quotes(term, text):
    matches = SequenceIndex(tokenize(text)).find_matches(parse_term(term).sequence)
    return [[text[start:end] for start, end in ranges] for ranges in matches]


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("quit|gave-up smok*", "gave up smoking, quit work", [["gave up smoking"]]),
        ("former|ex (heavy) smoker", "former heavy smoker; ex smoker", [["former heavy smoker"], ["ex smoker"]]),
        ("former ~2 smoker", "former very heavy smoker", [["former very heavy smoker"]]),
        ("former ~1 smoker", "former very heavy smoker", []),
        ("former ~3 smoker", "former cook, smoker", []),
        ("smoker ... quit", "a smoker for years. He quit", [["smoker", "quit"]]),
        ("smoker ... quit", "a smoker. He cooks. He quit", []),
        ("@number packs", "1.5 packs, two packs, ice packs", [["1.5 packs"], ["two packs"]]),
        ("alcohol : no|none", "alcohol:\nnone", [["alcohol:\nnone"]]),
    ],
)
def test_a_sequence_matches_its_words_in_order(term, text, expected):
    assert find_quotes(term, text) == expected


@pytest.mark.parametrize(
    "term", ["@nothing here", "(a|b)", "a|b ...", "(a) ... b", "a ... ~2 b", "a ~99 b", "a|b c*d", "a|b||c"]
)
def test_a_malformed_sequence_raises(term):
    with pytest.raises(UserError):
        parse_term(term)


@given(st.lists(st.sampled_from(["a", "b", "c", ",", ". ", "\n"]), max_size=40).map(" ".join))
def test_the_ranges_of_a_match_hold_its_words(text):
    for first, second in find_quotes("(c) a ... b|c (a)", text):
        assert first.split() in (["a"], ["c", "a"])
        assert second.split()[0] in "bc" and second.split()[1:] in ([], ["a"])
