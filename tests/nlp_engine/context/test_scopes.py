import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlp_engine.context.cue_matching import compile_cues
from nlp_engine.context.scopes import Scopes
from nlp_engine.document import ASSERTIONS
from nlp_engine.lexical.cues import Cue, load_starter_cues, validate_cue
from nlp_engine.text.tokens import tokenize
from tests.support.markup import parse_markup

LINES = Path(__file__).with_name("assertions.txt").read_text("utf-8").splitlines()


def classify_marked_spans(source, cues=None):
    note = parse_markup(re.sub(r"\|(\w+)\]", r"|problem|\1]", source.replace("\\n", "\n")))
    tokens = tokenize(note.text)
    scopes = Scopes(tokens, compile_cues(cues or load_starter_cues()))
    return note, scopes.classify_spans([tokens.find_token_range(span.start, span.end) for span in note.spans])


@pytest.mark.parametrize("source", [line for line in LINES if line and not line.startswith("#")])
def test_marked_spans_have_expected_assertions(source):
    note, judgments = classify_marked_spans(source)
    assert [judgment.label for judgment in judgments] == [span.assertion or "present" for span in note.spans]


def test_judgment_includes_cue_range_and_reason():
    note, (judgment,) = classify_marked_spans("Today she is Negative  for [fever].")
    assert note.text[slice(*judgment.cue_ranges[0])] == "Negative  for"
    assert "Negative for" in judgment.reason


def test_custom_cue_supports_choices_and_limit():
    cues = (Cue("{kein|keine} {neue|}", "absent", "forward", limit=1),)
    assert [judgment.label for judgment in classify_marked_spans("Keine neue [Dyspnoe], [Husten]", cues)[1]] == [
        "absent",
        "present",
    ]


def test_lexicon_types_switch_at_each_cue_and_sentence():
    scopes = Scopes(tokenize("Has no rash but possible gout. Well."), compile_cues(load_starter_cues()))
    assert scopes.list_lexicon_types() == ["present", *["absent"] * 2, "present", *["possible"] * 3, *["present"] * 2]
    assert scopes.list_lexicon_types(2, 5) == ["absent", "present", "possible"]


WORDS = "no denies but resolved possible if mother has or and is pain 1 PLAN: 🙂"
PIECES = [*WORDS.split(), *",.:;?()-\n\t"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join), st.integers(0, 14))
def test_any_span_gets_a_valid_assertion(text, token_start):
    tokens = tokenize(text)
    scopes = Scopes(tokens, compile_cues(load_starter_cues()))
    (judgment,) = scopes.classify_spans([(min(token_start, len(tokens)), min(token_start + 1, len(tokens)))])
    assert judgment.label in ASSERTIONS
    assert len(scopes.list_lexicon_types()) == len(tokens)


def test_all_tokens_are_classified_in_one_call():
    scopes = Scopes(tokenize("Gout resolved. Well.\nFH: asthma"), compile_cues(load_starter_cues()))
    labels = dict(zip(scopes.words, scopes.list_token_assertions(), strict=True))
    assert [labels[word] for word in ("gout", "well", "asthma")] == ["absent", "present", ASSERTIONS[0]]


def test_cue_choices_are_matched_without_enumerating_combinations():
    slots = ["{" + "|".join(f"{letter}{number}" for number in range(10)) + "}" for letter in "abcdefgh"]
    validate_cue(cue := Cue(" ".join(slots), "absent"))  # 100,000,000 wordings
    assert classify_marked_spans("a1 b2 c3 d4 e5 f6 g7 h8 [gout]", (cue,))[1][0].label == "absent"
    assert classify_marked_spans("a1 b2 c3 d4 e5 f6 h8 [gout]", (cue,))[1][0].label == "present"
