import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.curation.effects import Excerpt
from nlp_engine.lexical import Entry, Lexicon
from nlp_engine.lexical.spelling.suggester import Suggester
from nlp_engine.lexical.word_counts import group_variants


def get_first_suggestion(word, lexicon=None, vocabulary=None):
    return Suggester(lexicon or Lexicon.builtin(), vocabulary).suggest_corrections(word)[0]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("medcial", "medical"),
        ("numonia", "pneumonia"),
        ("Zanax", "Xanax"),
        ("METPHORMIN", "METFORMIN"),
        ("chestpain", "chest pain"),
        ("duringthe", "during the"),
        ("crohns", "crohn's"),
        ("Parkinsens", "Parkinson's"),
        ("nefrologist", "nephrologist"),
    ],
)
def test_first_suggestion_corrects_typos_phonetic_errors_and_missing_spaces(written, expected):
    assert get_first_suggestion(written) == expected


@pytest.mark.parametrize("word", ["hydroxyzine", "hydralazine", "Celexa", "prostrate", "ileum", "vinorelbine", "CHF"])
def test_a_real_word_is_its_own_first_suggestion(word):
    assert get_first_suggestion(word) == word


def suggest_in_context(marked_text):
    before, word, after = marked_text.replace("]", "[").split("[")
    excerpt = Excerpt(before + word + after, len(before), len(before + word))
    return Suggester(Lexicon.builtin()).suggest_corrections(word, occurrences=[excerpt])


@pytest.mark.parametrize("text", ["[XYZ]", "[Zuoxx]", "Seen at [UIHC] today", "A long [Kocher] clamp", "[zorbofix]"])
def test_implausible_candidates_are_not_suggested(text):
    assert suggest_in_context(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("has a [hiatel] hernia", "hiatal"),
        ("in a [hiatel] room", "hotel"),
        ("an ovarian [sist]", "cyst"),
        ("takes [Zanax] 1 mg", "Xanax"),
        ("DENIES [PIAN] TODAY", "PAIN"),
    ],
)
def test_the_context_selects_the_suggestion(text, expected):
    assert suggest_in_context(text)[0] == expected


def test_project_word_counts_affect_ranking():
    assert get_first_suggestion("aduction", vocabulary={"abduction": 300}) == "abduction"
    assert get_first_suggestion("aduction", vocabulary={"adduction": 300}) == "adduction"
    assert get_first_suggestion("zorbafix", vocabulary={"zorbofix": 40, "zorbafix": 2}) == "zorbofix"
    assert "zorbafix" not in Suggester(Lexicon.builtin(), {"zorbofix": 40, "zorbafix": 6}).suggest_corrections(
        "zorbofix"
    )


def test_approved_correction_ranks_first_and_applies_to_similar_words(tmp_path):
    lexicon = Lexicon.builtin().with_records([Entry("misspelling", "watterpil", "furosemide")], tmp_path)
    assert get_first_suggestion("watterpil", lexicon) == get_first_suggestion("watterpill", lexicon) == "furosemide"


def test_plurals_and_spellings_of_one_word_are_grouped():
    heads = group_variants(["abdomin", "zorbofix", "abdomn", "zorbofixs", "vomitting"], Suggester(Lexicon.builtin()))
    assert list(heads.values()) == ["abdomin", "zorbofix", "abdomin", "zorbofix", "vomitting"]


@given(st.text(max_size=40) | st.text("aeh'- .", max_size=40))
def test_any_input_gets_at_most_five_distinct_suggestions(word):
    suggestions = Suggester(Lexicon.builtin()).suggest_corrections(word)
    assert len(set(suggestions)) == len(suggestions) <= 5
