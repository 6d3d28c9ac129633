import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.lexical import Entry, Lexicon
from nlp_engine.text.tokens import tokenize


def verify_word(text, word, lexicon=None, occurrence_index=0):
    tokens = tokenize(text)
    readings = (lexicon or Lexicon.builtin()).verify(tokens)
    reading = [reading for token, reading in zip(tokens.words, readings, strict=True) if token == word][
        occurrence_index
    ]
    return reading.status, reading.value


@pytest.fixture
def extend_lexicon(tmp_path):
    return lambda *entries: Lexicon.builtin().with_records(entries, tmp_path)


def test_only_aligned_parentheses_define_an_acronym():
    text = "Started on pulse prednisone (PP). Pain (mild) persists. PP was tapered."
    assert (
        verify_word(text, "PP") == verify_word(text, "PP", occurrence_index=1) == ("abbreviation", "pulse prednisone")
    )
    assert verify_word(text, "mild") == ("word", "")
    assert verify_word("PP was tapered.", "PP") == ("unknown", "")


def test_definition_overrides_the_lexicon_within_its_note():
    text = "She takes magnesium sulfate (MS). MS was stopped."
    assert verify_word(text, "MS", occurrence_index=1) == ("abbreviation", "magnesium sulfate")


def test_only_the_capitalised_form_of_an_ordinary_word_is_expanded(extend_lexicon):
    lexicon = extend_lexicon(Entry("abbreviation", "ALL", "acute lymphocytic leukemia"))
    text = "History of ALL; all labs normal. All is well. ALL OTHER SYSTEMS ARE NEGATIVE."
    assert verify_word(text, "ALL", lexicon) == ("abbreviation", "acute lymphocytic leukemia")
    assert (
        verify_word(text, "all", lexicon)
        == verify_word(text, "All", lexicon)
        == verify_word(text, "ALL", lexicon, 1)
        == ("word", "")
    )


def test_a_published_list_never_expands_an_ordinary_word(extend_lexicon):
    lexicon = extend_lexicon(Entry("abbreviation", "rash", "rare acquired skin harm", source="a list"))
    assert verify_word("A rash appeared.", "rash", lexicon) == ("term", "")


@pytest.mark.parametrize(
    ("text", "word", "expansion"),
    [
        ("Sats 97% on RA.", "RA", "room air"),
        ("Methotrexate for RA.", "RA", "rheumatoid arthritis"),
        ("No CVA tenderness.", "CVA", "costovertebral angle"),
        ("Mitral stenosis was found. Her MS is mild.", "MS", "mitral stenosis"),
        ("ABGs were drawn.", "ABGs", "arterial blood gases"),
        ("A small amnt of fluid.", "amnt", "amount"),
        ("Take it B.I.D. with food.", "B.I.D.", "twice a day"),
        ("He has h/o gout.", "o", "history of"),
        ("Mg was low.", "Mg", "magnesium"),
        ("Known chf.", "chf", "congestive heart failure"),
    ],
)
def test_abbreviation_sense_is_selected_from_context(text, word, expansion):
    assert verify_word(text, word) == ("abbreviation", expansion)


def test_curated_entries_override_disable_and_restrict_senses(extend_lexicon):
    lexicon = extend_lexicon(
        Entry("abbreviation", "PE", "pleural effusion"),
        Entry("abbreviation", "CAD", "coronary artery disease", weight=0),
        Entry("abbreviation", "ZQ", "zone quotient", case="exact", plural=False),
    )
    assert verify_word("Small PE.", "PE", lexicon) == ("abbreviation", "pleural effusion")
    assert [lexicon.get_word_info(word).senses for word in ("CAD", "zq", "ZQs")] == [(), (), ()]
    assert lexicon.get_word_info("ZQ").reading == "zone quotient"


@pytest.mark.parametrize(
    ("item", "kind"),
    [
        ("0.25mg", "dose"),
        ("5 mg/kg", "dose"),
        ("120/80", "measurement"),
        ("12 mg/dL", "measurement"),
        ("3-4", "range"),
        ("03/04/2021", "date"),
        ("10:30 pm", "time"),
        ("X93710", "identifier"),
        ("7", "number"),
    ],
)
def test_every_token_of_a_nonword_gets_its_class(item, kind):
    readings = Lexicon.builtin().verify(tokenize(f"Noted {item} here"))[1:-1]
    assert {(reading.status, reading.value) for reading in readings} == {("nonword", kind)}


def test_only_approved_corrections_are_applied(extend_lexicon):
    text = "Medcial review of hydroxyzine and floccinaucity."
    assert verify_word(text, "Medcial") == ("unknown", "")
    lexicon = extend_lexicon(Entry("misspelling", "medcial", "medical"))
    assert verify_word(text, "Medcial", lexicon) == ("misspelling", "medical")
    assert verify_word(text, "hydroxyzine", lexicon) == ("term", "")
    assert verify_word(text, "floccinaucity", lexicon) == ("unknown", "")


def test_regularly_formed_words_are_known_and_names_after_a_title_are_not_unknown():
    text = "Dr. Ada Okonjo found it nonpalpable, perihepatic and unremarkabel."
    assert [verify_word(text, word)[0] for word in ("Okonjo", "nonpalpable", "perihepatic", "unremarkabel")] == [
        *("name", "word", "word", "unknown")
    ]


PIECES = [
    "chest",
    "pain",
    "PE",
    "(PE)",
    "h/o",
    "w/",
    "-",
    "'s",
    "5mg",
    "1/2",
    "🙂",
    "İ",
    "é",
    "\r\n",
    " ",
    " ",
    ".",
    "(",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_every_token_is_analyzed_and_matches_align_with_token_boundaries(text):
    tokens, lexicon = tokenize(text), Lexicon.builtin()
    assert len(lexicon.verify(tokens)) == len(tokens)
    previous_end = 0
    for match in lexicon.match(tokens):
        assert previous_end <= match.first < match.past
        assert (match.start, match.end) == (tokens.starts[match.first], tokens.ends[match.past - 1])
        previous_end = match.past
