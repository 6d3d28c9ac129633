import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nlp_engine.errors import UserError
from nlp_engine.lexical import Entry, Lexicon, Term
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.text.tokens import tokenize

RECORDS = [
    Term("Heart failure", "C1", "UMLS", True, ("T047",)),
    Term("cardiac failure", "C1"),
    Term("heart", "C2", "UMLS", True, ("T023",)),
    Term("Crohn's disease", "C3", "UMLS", True, ("T047",)),
    Term("chest x-ray", "C4", "UMLS", True, ("T060",)),
    Term("AID", "C5", "UMLS", True, ("T061",)),
    Term("anemia", "C6", "UMLS", True, ("T047",)),
    Entry("misspelling", "falure", "failure"),
    Entry("abbreviation", "HF", "heart failure"),
    Entry("gazetteer", "Ward Nine", "place"),
]


@pytest.fixture
def lexicon(tmp_path):
    return Lexicon([compile_part(RECORDS, tmp_path)])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HEART  FAILURE, big heart", [("HEART  FAILURE", "C1"), ("heart", "C2")]),
        ("heart falure and HF", [("heart falure", "C1"), ("HF", "C1")]),
        ("Crohn disease; chest X rays", [("Crohn disease", "C3"), ("chest X rays", "C4")]),
        ("first aid, then AID", [("AID", "C5")]),
        ("🙂 anaemia", [("anaemia", "C6")]),
        ("Normal heart. Failure to attend.", [("heart", "C2")]),
        ("On ward nine", [("ward nine", "place:ward nine")]),
        ("", []),
    ],
)
def test_longest_terms_match_across_spelling_variants(lexicon, text, expected):
    assert [(text[match.start : match.end], match.concept) for match in lexicon.match(tokenize(text))] == expected


def test_batch_matching_equals_single_note_matching(lexicon):
    notes = [tokenize(text) for text in ("big heart", "", "failure, anemia", "HF")]
    assert lexicon.match_all(notes) == [lexicon.match(note) for note in notes]
    token_start, token_end, concept_indices, concepts = lexicon.locate_terms(
        ["heart", "failure", "HF"], np.array([0, 1, 2, 0]), np.array([0, 4])
    )
    assert (token_start.tolist(), token_end.tolist(), [concepts[n].id for n in concept_indices]) == (
        [0, 2, 3],
        [2, 3, 4],
        ["C1", "C1", "C2"],
    )


def test_concepts_are_found_by_prefixes_abbreviations_and_synonyms(lexicon):
    assert [hit.id for hit in lexicon.search_concepts("hea")] == ["C2", "C1"]
    assert [(hit.name, hit.term) for hit in lexicon.search_concepts("failure card")] == [
        ("Heart failure", "cardiac failure")
    ]
    assert [hit.id for hit in lexicon.search_concepts("HF")] == ["C1"]
    assert lexicon.list_synonyms("heart failures") == ["Heart failure", "cardiac failure"]


def test_the_built_in_terms_have_semantic_types():
    matches = Lexicon.builtin().match(tokenize("Lasix for HTN; dyspnea, an echocardiogram, appendectomy, liver."))
    assert [match.semantic_types for match in matches] == [
        (t,) for t in ("T121", "T047", "T184", "T060", "T061", "T023")
    ]


def test_saved_lexicon_is_self_contained_and_can_exclude_licensed_terms(tmp_path):
    parts = tmp_path / "parts"
    lexicon = Lexicon([compile_part(RECORDS[7:], parts), compile_part(RECORDS[:7], parts, title="UMLS", licensed=True)])
    lexicon.save(tmp_path / "whole")
    lexicon.without_licensed_parts().save(tmp_path / "open")
    parts.rename(tmp_path / "gone")
    complete, unlicensed = Lexicon.open(tmp_path / "whole"), Lexicon.open(tmp_path / "open")
    assert complete.name == lexicon.name != unlicensed.name
    assert pickle.loads(pickle.dumps(complete)).list_synonyms("cardiac failure") == ["Heart failure"]
    assert unlicensed.get_word_info("HF").reading == "heart failure"
    assert not any(b"Crohn" in file.read_bytes() for file in (tmp_path / "open").rglob("*.*"))
    with pytest.raises(UserError, match="cannot be opened"):
        Lexicon.open(tmp_path / "nowhere")


def test_concurrent_compilation_creates_one_complete_part(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        names = set(pool.map(lambda _: compile_part(RECORDS, tmp_path).info.name, range(8)))
    assert [directory.name for directory in tmp_path.iterdir()] == list(names)


@pytest.mark.parametrize(
    ("listed", "written"), [("Me\u0301nie\u0300re", "Ménière"), ("Ménière", "Me\u0301nie\u0300re")]
)
def test_accents_match_whether_composed_or_not(tmp_path, listed, written):
    lexicon = Lexicon([compile_part([Entry("gazetteer", listed, "disorder")], tmp_path)])
    assert lexicon.get_word_info(written).status == "term"
    assert [match.end for match in lexicon.match(tokenize(written))] == [len(written)]
