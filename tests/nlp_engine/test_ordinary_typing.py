"""Tests invented, model-labelled inputs as clinicians type them.

A row has `task`, `kind`, `text`, a span and `expected`.
"""

import json
import re
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

import pytest

from nlp_engine.context.cue_matching import compile_cues
from nlp_engine.context.scopes import Scopes
from nlp_engine.document import ASSERTIONS
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.cues import load_starter_cues
from nlp_engine.lexical.medications import find_medications
from nlp_engine.text.tokens import tokenize

ROWS = [json.loads(line) for line in Path(__file__).with_name("ordinary_typing.jsonl").read_text("utf-8").splitlines()]


def parametrize_task(task):
    rows = [row for row in ROWS if row["task"] == task]
    return pytest.mark.parametrize(
        ("tokens", "token_range", "expected"),
        [
            pytest.param(tokens, tokens.find_token_range(row["start"], row["end"]), row["expected"], id=row["text"])
            for row in rows
            if (tokens := tokenize(row["text"]))
        ],
    )


@parametrize_task("assertion")
def test_typed_text_has_expected_assertion(tokens, token_range, expected):
    assert Scopes(tokens, compile_cues(load_starter_cues())).classify_spans([token_range])[0].label == expected


@parametrize_task("sentence")
def test_typed_text_has_expected_sentences(tokens, token_range, expected):
    bounds = pairwise(tokens.sentences)
    assert [
        tokens.text[tokens.starts[token_start] : tokens.ends[token_end - 1]] for token_start, token_end in bounds
    ] == expected


@parametrize_task("abbreviation")
def test_typed_abbreviation_has_expected_expansion(tokens, token_range, expected):
    expansion = Lexicon.builtin().verify(tokens)[token_range[0]].value
    assert any(fnmatchcase(expansion.lower(), pattern) for pattern in expected.split("|")), expansion


@parametrize_task("term")
def test_typed_term_matches_the_concept_of_its_plain_form(tokens, token_range, expected):
    (plain,) = Lexicon.builtin().match(tokenize(expected))
    assert {(match.first, match.past): match.concept for match in Lexicon.builtin().match(tokens)}.get(
        token_range
    ) == plain.concept


@parametrize_task("medication")
def test_typed_medication_has_expected_field(tokens, token_range, expected):
    (fields,) = find_medications([tokens], Lexicon.builtin())
    quotes = [
        f"{name}: {tokens.text[tokens.starts[token_start] : tokens.ends[token_end - 1]]}"
        for name, token_start, token_end, _ in fields
    ]
    assert expected in quotes


MARKED_LINES = Path(__file__).with_name("ordinary_typing.txt").read_text("utf-8").splitlines()
CLASS_MARKS = dict(zip(("f", "h", "c", "?", "-", ""), ASSERTIONS, strict=True))


def parse_marked_line(line):
    """Return the text of `line`, the offsets of its spans, and their expected classes."""
    parts = re.split(r"\{([^{}|]*)\|?(.?)\}", line.replace("\\n", "\n").replace("\\t", "\t"))
    text, offsets = parts[0], []
    for quote, following in zip(parts[1::3], parts[3::3], strict=True):
        offsets.append((len(text), len(text) + len(quote)))
        text += quote + following
    return text, offsets, [CLASS_MARKS[mark] for mark in parts[2::3]]


@pytest.mark.parametrize("line", [line for line in MARKED_LINES if line and not line.startswith("# ")])
def test_marked_spans_have_expected_assertions(line):
    text, offsets, expected = parse_marked_line(line)
    for tokens in (tokenize(text), Lexicon.builtin().tokenize(text)):
        scopes = Scopes(tokens, compile_cues(load_starter_cues()))
        assert [scopes.classify_spans([tokens.find_token_range(*span)])[0].label for span in offsets] == expected
