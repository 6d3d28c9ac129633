import textwrap
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlp_engine.text.tokens import INVISIBLE, Tokens, factorize_words, tokenize, tokenize_all


def split_sentences(text):
    tokens = tokenize(text)
    return [
        text[tokens.starts[token_start] : tokens.ends[token_end - 1]]
        for token_start, token_end in pairwise(tokens.sentences)
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Take 0.25mg b.i.d. with food, max 1.5.", "Take 0.25 mg b.i.d. with food , max 1.5 ."),
        ("HbA1c 7%, WBC 11,200; B12-deficient", "HbA1c 7 % , WBC 11,200 ; B12 - deficient"),
        ("Crohn's doesn’t flare", "Crohn 's doesn’t flare"),
        ("Me\u0301nie\u0300re 5µg", "Me\u0301nie\u0300re 5 µg"),
    ],
)
def test_numbers_abbreviations_and_words_are_single_tokens(text, words):
    assert tokenize(text).words == words.split()


@pytest.mark.parametrize(
    ("text", "start", "end", "words"),
    [
        ("Seen today.\r\nHas gout.", 17, 21, ["gout"]),
        ("Mood 🙂 but has nausea", 15, 21, ["nausea"]),
        ("  left  hip pain ", 2, 16, ["left", "hip", "pain"]),
        ("<NAME-2> has K <3.1 &amp; <b>cramps</b>", 29, 35, ["cramps"]),
        ("nonsmoker now", 3, 9, ["nonsmoker"]),
        ("a   b", 2, 3, []),
    ],
)
def test_offsets_count_code_points_of_the_original_text(text, start, end, words):
    tokens = tokenize(text)
    assert tokens.words[slice(*tokens.find_token_range(start, end))] == words


@pytest.mark.parametrize(
    "marked",
    [
        "Take 0.25mg b.i.d. with food, max 1.5.",
        "Dr. Lee grew E. coli, e.g. ESBL. |no fever. |Takes it p.o. |She is well.",
        'He said "it hurts." |Then he left.|Nobody came.',
        "Seizures: no\n|Migraine: yes\n|Smoker? no",
        "Medications:\r\n|aspirin 81 mg daily\r\n|metformin 500 mg\r\n\r\n|Seen today.",
        "Plan:\n|1. Rest and\n   fluids.\n|2. No lifting\n|- call if worse",
        "She denies chest\npain or cough.",
        "No history of\nCrohn disease\n\n|stable",
        "SUBJECTIVE:,  |No rash, Lyme or gout.,|MEDICATIONS: , |None.,|PLAN,|1.  Zinc b.i.d.,|2.  Rest.",
        "Seen by Roe et al., Boston. |Has ?pneumonia.",
    ],
)
def test_sentences_start_at_marked_boundaries(marked):
    assert split_sentences(marked.replace("|", "")) == [piece.strip() for piece in marked.split("|")]


@pytest.mark.parametrize("width", [50, 60, 72, 80])
def test_hard_wrapping_changes_no_sentence(width):
    prose = (
        "The patient denies any chest pain, palpitations, orthopnea or recent swelling in either leg. She was given "
        "intravenous Lasix 40 mg twice daily and later oral Bumex 2 mg by Dr. Okafor with good effect. No further "
        "episodes were seen during her stay on the ward. A repeat chest CT showed no evidence of embolism."
    )
    assert [" ".join(s.split()) for s in split_sentences(textwrap.fill(prose, width))] == split_sentences(prose)
    assert len(split_sentences(prose)) == 4


def test_sentence_over_the_token_limit_is_split():
    assert tokenize("word " * 700).sentences.tolist() == [0, 300, 600, 700]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text("aBs1.,:'?)- \n\r\ufeff🙂é") | st.text(), max_size=4))
def test_tokens_match_their_offsets_and_omit_only_white_space(texts):
    for text, tokens in zip(texts, tokenize_all(texts), strict=True):
        assert tokens.words == [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]
        assert "".join(tokens.words) == "".join(c for c in text if not c.isspace() and c not in INVISIBLE)
        assert len(tokens.lowered) == len(tokens) == tokens.sentences[-1]
        assert tokens.sentences[0] == 0
        assert all(start < stop for start, stop in pairwise(tokens.sentences))
        assert tokens.words == tokenize(text).words


def test_factorize_words_merges_variants_across_separately_tokenized_notes():
    _, second, empty = tokenize_all(["Unused words", "Crohn’s ﬁbrosis", ""])
    words, word_ids = factorize_words([second, tokenize("fibrosis, Crohn's"), empty, second])
    assert sorted(words) == ["'s", ",", "Crohn", "fibrosis"]
    assert " ".join(words[index] for index in word_ids) == "Crohn 's fibrosis fibrosis , Crohn 's Crohn 's fibrosis"


def test_tokenize_all_keeps_words_when_it_starts_a_new_word_table():
    texts = [" ".join(f"W{number}x{index}" for index in range(12_000)) for number in range(5)]
    notes = tokenize_all(texts)
    assert notes[0].indexed_words[0] is not notes[-1].indexed_words[0]
    assert [note.lowered for note in notes] == [text.lower().split() for text in texts]


def test_tokens_without_a_shared_table_index_their_own_words():
    source = tokenize("a b c")
    tokens = Tokens(source.text, ["No", "Fever", "No"], source.starts, source.ends, source.sentences)
    assert tokens.lowered == ["no", "fever", "no"]
    assert factorize_words([tokens])[1].tolist() == [0, 1, 0]
