"""Tests the substring search."""

from random import Random

import pytest

from annotations.corpus import search
from annotations.corpus.access import Access
from annotations.corpus.search import TextSearch
from nlp_engine.document import Document
from tests.support.projects import make_project

TEXTS = ['Says "dizzy" AND weak', "100% sure, K_3", "Ménière's disease 🙂", "weak and dizzy"]


def list_ids(notes, indexes):
    return [notes.get(name=index).pk for index in indexes]


@pytest.mark.parametrize(
    ("phrase", "expected_indexes"),
    [
        ("DIZZ", [0, 3]),
        ('"dizzy" and', [0]),
        ("%", [1]),
        ("k_", [1]),
        ("MÉNIÈRE", [2]),
        ("e 🙂", [2]),
        ("weak OR sure", []),
        ("text:*", []),
    ],
)
def test_a_query_is_a_case_insensitive_literal(db, phrase, expected_indexes):
    documents = [Document(name=str(index), text=text) for index, text in enumerate(TEXTS)]
    make_project(documents, "other")
    notes = Access.for_system(project := make_project(documents)).get_notes()
    assert TextSearch.for_phrase(project, phrase).find_ids(notes) == list_ids(notes, expected_indexes)


@pytest.mark.parametrize(
    ("search_text", "expected_indexes"),
    [
        ("says OR sure", [0, 1]),
        ("ménière|K_ | 100%", [1, 2]),
        ("weak or sure", []),
        ("diz*", [0, 3]),
        ("izz*", []),
        ("MÉN* OR wea* and diz*", [2, 3]),
        ('"dizzy" and', [0]),
        ('"weak OR sure" OR "100%"', [1]),
        ("sure |", [1]),
        ("*", []),
        ("|", []),
    ],
)
def test_a_search_has_alternatives_and_trailing_wildcards(db, search_text, expected_indexes):
    documents = [Document(name=str(index), text=text) for index, text in enumerate(TEXTS)]
    notes = Access.for_system(project := make_project(documents)).get_notes()
    text_search, expected_ids = TextSearch.parse(project, search_text), list_ids(notes, expected_indexes)
    assert text_search.find_ids(notes) == expected_ids
    assert text_search.find_sorted_ids(notes.order_by("-name")) == expected_ids[::-1]


def test_batches_give_the_first_matches_among_false_candidates(db, monkeypatch):
    for name in (
        "MAX_SORTED_ROWS",
        "_MAX_VERIFIED_BATCH_SIZE",
        "_MIN_VERIFIED_BATCH_SIZE",
        "_SCANNED_IDS_PER_CANDIDATE",
    ):
        monkeypatch.setattr(search, name, 3)
    random = Random(0)
    texts = random.choices(["Fever", "Fev, ever", "Well"], k=60)
    names = random.sample(range(100, 999), len(texts))
    project = make_project([Document(name=str(name), text=text) for name, text in zip(names, texts, strict=True)])
    notes = Access.for_system(project).get_notes().filter(name__gt="250").order_by("name")
    extra_id = notes.filter(text="Well")[3].pk
    text_search = TextSearch.parse(project, "fever", extra_id)
    by_name = [note.pk for note in notes if note.text == "Fever" or note.pk == extra_id]
    by_id = sorted(by_name)
    for limit in (1, 7, 100):
        assert text_search.find_sorted_ids(notes, limit) == by_name[:limit]
        for index, note_id in enumerate(by_id):
            assert text_search.find_ids(notes, limit, start_id=note_id) == by_id[index:][:limit]
            assert text_search.find_ids(notes, limit, start_id=note_id, is_descending=True) == by_id[index::-1][:limit]
