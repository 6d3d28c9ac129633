"""Terms, exceptions, gazetteers and terminologies as sources of a label's spans."""

from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import Schema, SpanType
from tests.support.recognizers import find_texts, list_spans


def test_terms_match_plurals_and_prefixes_and_the_longest_wins():
    text = "Cigars, cigar smoke, smoked. All have ALL."
    assert find_texts(text, terms=["cigar", "smok*", "cigar smoke", "ALL"]) == [
        "Cigars",
        "cigar smoke",
        "smoked",
        "ALL",
    ]


def test_exception_discards_only_the_matches_within_it():
    assert find_texts("Smoke alarm. Will smoke.", terms=["smoke"], exceptions=["smoke alarm"]) == ["smoke"]


def test_gazetteer_includes_the_entries_of_a_project(tmp_path):
    lexicon = Lexicon.builtin().with_records([Entry("gazetteer", "BRCA nine", "gene")], tmp_path)
    assert find_texts("BRCA nine in the knee.", lexicon, gazetteers=["gene", "anatomy"]) == ["BRCA nine", "knee"]


def test_terminology_matches_where_another_one_takes_precedence(tmp_path):
    newer = compile_part([Term("acute gout", "N1")], tmp_path, title="newer")
    older = compile_part([Term("gout", "O1")], tmp_path, title="older")
    lexicon = Lexicon([newer, older, *Lexicon.builtin().parts])
    assert find_texts("Has acute gout and asthma.", lexicon, terminologies=["older"]) == ["gout"]
    assert find_texts("Has acute gout and asthma.", lexicon, terminologies=["removed"]) == []


def test_labels_with_obvious_names_are_found_by_default():
    schema = Schema(spans=tuple(map(SpanType, ("Medications", "Dose", "Body_part", "Gene", "Smoking"))))
    [note] = Pipeline(schema=schema).predict(["Naproxen 500 mg for the knee. Smoker."], tasks=["concepts"])
    assert list_spans(note) == [
        ("Naproxen", "Medications"),
        ("500 mg", "Dose"),
        ("knee", "Body_part"),
        ("Smoker", "Smoking"),
    ]
