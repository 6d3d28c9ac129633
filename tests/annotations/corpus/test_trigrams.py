"""Tests that a segment's candidates include every match, and few other texts."""

import re
import sys
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.corpus import trigrams
from annotations.corpus.trigrams import SEGMENT_SIZE, build_segment, compute_trigram_ranges, find_positions

TEXTS = st.text("abAB \nßSsİıiI\u0307ﬁΣσςéÉ\U00010400\U00010428🙂", max_size=12)


def find_candidates(texts, *alternatives):
    segment = build_segment(texts.items())
    return find_positions(BytesIO(segment), list(map(compute_trigram_ranges, alternatives))).tolist()


@given(st.dictionaries(st.integers(0, SEGMENT_SIZE - 1), TEXTS, min_size=1), st.data())
def test_every_match_is_a_candidate(texts, data):
    text = data.draw(st.sampled_from(list(texts.values())))
    query = data.draw(st.sampled_from([str.upper, str.lower, str]))(text[data.draw(st.integers(0, 9)) :][:4])
    expected = {
        position
        for position, text in texts.items()
        if query.upper() in text.upper() or re.search(re.escape(query), text, re.IGNORECASE)
    }
    assert expected <= set(find_candidates(texts, [query]))


def test_all_cases_of_a_character_have_the_same_trigrams():
    for character in filter(lambda character: character.swapcase() != character, map(chr, range(sys.maxunicode))):
        variants = character, character.upper(), character.lower()
        assert len({compute_trigram_ranges([variant]).tobytes() for variant in variants}) == 1, ascii(character)


@pytest.mark.parametrize(
    ("alternatives", "expected"),
    [
        ([["FEVER"]], [0, 4095]),
        ([["z"]], [7]),
        ([["er"]], [0, 4095]),
        ([["yf"]], []),  # the end of one text and the start of the next
        ([["qz"]], []),
        ([["no", "fev"]], [0]),
        ([["no"], ["diz"]], [0, 7]),
    ],
)
@pytest.mark.parametrize("batch_size", [1, 1000])
def test_other_texts_are_not_candidates(monkeypatch, batch_size, alternatives, expected):
    monkeypatch.setattr(trigrams, "_MAX_BATCH_SYMBOLS", batch_size)
    assert find_candidates({0: "No fever", 3: "", 7: "Dizzy", 4095: "Fever."}, *alternatives) == expected
