"""Tests the cohort's concept filter."""

import pytest
from msgspec.structs import replace

from tests.support.coding import build_linked_note
from tests.support.projects import create_client, make_project

API = "/api/projects/ward/cohort/"


def build_note(name, code, assertion="present", done=("concepts",)):
    note = build_linked_note("[Illness|problem] noted.", name, code)
    return replace(note, spans=(replace(note.spans[0], attributes={"assertion": assertion}),), done=done)


@pytest.fixture
def client(db):
    gold = [
        build_note("a", "E11"),
        build_note("b", "E11.9"),
        build_note("c", "E11.9", "absent"),
        build_note("d", "I10", done=("concepts", "links")),
        build_note("e", None),
    ]
    return create_client(make_project(gold, predicted=[build_note("d", "E11.9"), build_note("e", "E11.65")]), "viewer")


def test_the_filter_finds_a_concept_and_its_descendants(client):
    cases = [
        ({"concept": "e11"}, "abe"),
        ({"concept": "E11", "descendants": "false"}, "a"),
        ({"concept": "E11", "affirmed": "false", "layer": "gold"}, "abc"),
        ({"concept": "E11", "layer": "predicted"}, "de"),
        ({"concept": "J45"}, ""),
    ]
    names = ["".join(row["name"] for row in client.get(API, query).json()["results"]) for query, _ in cases]
    assert names == [expected for _, expected in cases]
    assert "is not a code" in client.get(API, {"concept": "nothing"}).json()["detail"]


def test_the_search_offers_linked_concepts_and_their_ancestors(client):
    assert client.get(API + "concepts/").json()[0]["id"] == "E11.9"
    assert {"id": "E11", "name": "Type 2 diabetes mellitus"} in client.get(API + "concepts/", {"q": "E11"}).json()
