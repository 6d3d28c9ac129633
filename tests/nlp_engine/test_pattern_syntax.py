"""Invalid token patterns are refused with their cause."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.errors import UserError
from nlp_engine.pattern_syntax import parse_pattern
from nlp_engine.recognizer_settings import PATTERN_CLASSES


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("(a | b", "expected '\\)', not the end"),
        ("a ) b", "expected the end of the pattern"),
        ("a |", "expected a word"),
        ("<numbr> mg", "no class <numbr>"),
        ("a?", "at least one token"),
        ("x [a{0,2}]", "at least one token"),
        ("a{3,1}", "a repetition looks like"),
        ("a{11}", "maximum of 10"),
        ("((a+)+)+", "more than 200"),
        (r"\d+ mg", "regular expression syntax"),
        ("a.*b", "regular expression syntax"),
        ("[a] [b]", "expected a word"),
        ("(" * 200 + "a" + ")" * 200, "nested more than"),
    ],
)
def test_invalid_pattern_is_refused_with_its_cause(source, cause):
    with pytest.raises(UserError, match=cause):
        parse_pattern(source, PATTERN_CLASSES)


@given(st.text('ab1 ()[]{},|?+*<>"', max_size=12))
def test_any_text_is_parsed_or_refused_with_a_user_error(source):
    with suppress(UserError):
        assert parse_pattern(source, PATTERN_CLASSES).target
