"""Token patterns match what the equivalent regular expression matches."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.concepts.batch import TokenBatch
from nlp_engine.concepts.recognizers.patterns import PatternMatcher
from nlp_engine.pattern_syntax import parse_pattern
from tests.support.recognizers import find_texts

# Each of these patterns is also a regular expression once its spaces are removed.
PATTERNS = st.recursive(
    st.sampled_from("xyz"),
    lambda inner: st.one_of(
        st.builds("({} {})".format, inner, inner),
        st.builds("({} | {})".format, inner, inner),
        st.builds("({} {}?)".format, inner, inner),
        st.builds("({}{{1,2}})".format, inner),
    ),
    max_leaves=4,
)


@given(PATTERNS, st.none() | PATTERNS, st.none() | PATTERNS, st.text("xyz", min_size=1, max_size=12))
def test_matches_equal_those_of_a_regular_expression(target, before, after, letters):
    def is_match(source, start, end):
        return re.fullmatch(source.replace(" ", ""), letters[start:end])

    count, expected = len(letters), {}
    for start in reversed(range(count)):
        for end in range(start + 1, count + 1):
            has_before = not before or any(is_match(before, index, start) for index in range(start))
            has_after = not after or any(is_match(after, end, index) for index in range(end, count + 1))
            if is_match(target, start, end) and has_before and has_after:
                expected[end] = start
    pattern = parse_pattern(f"{before or ''} [{target}] {after or ''}", (), max_step_count=10_000)
    spans = PatternMatcher(TokenBatch([" ".join(letters)]), None).find_matches([pattern])
    assert dict(zip(spans.token_ends.tolist(), spans.token_starts.tolist(), strict=True)) == expected


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("<number> -? pack -? year*", "A 40 pack-year history, or ten pack years.", ["40 pack-year", "ten pack years"]),
        ("pain [<number>] / 10", "Pain 7/10, nausea 3/10.", ["7"]),
        ('"(" [<word>] ")"', "Dyspnea (SOB) on day (2).", ["SOB"]),
        ("allergic to [<drug>]", "Allergic to penicillin, takes aspirin.", ["penicillin"]),
        ("bid", "Give B.I.D. now", ["B.I.D."]),
        ("<number> <unit>", "🙂 Weighs 70kg.", ["70kg"]),
        ("dr .? [<capitalized>]", "Seen by Dr. Ames.", ["Ames"]),
        ("fever <any>{1,3} cough", "Has fever. The cough is new.", []),
        ("fever . [the]", "Has fever. The cough is new.", []),
        ("[.] the", "Has fever. The cough is new.", []),
    ],
)
def test_pattern_finds_its_span_within_one_sentence(pattern, text, expected):
    assert find_texts(text, patterns=[pattern]) == expected


def test_nested_repetition_finishes_on_text_that_defeats_backtracking():
    assert find_texts("x " * 5000, patterns=["(x+)+ y"]) == []
