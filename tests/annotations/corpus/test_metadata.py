"""Tests the note list's use of metadata."""

import json

import pytest

from annotations.corpus.metadata import MetadataTable
from nlp_engine.document import Document
from tests.support.projects import create_client, get_note_id, make_project

API = "/api/projects/ward/notes/"
METADATA = {
    "a": {"MRN": "p10", "Visit Date": "25/01/2021", "age": 9, "unit": "Cardiology"},
    "b": {"MRN": "p9", "Visit Date": "1 Feb 2020", "age": "70", "unit": "ICU"},
    "c": {"MRN": "p10", "Visit Date": "03/04/2020", "age": 65.5, "unit": "cardiac OR"},
    "d": {"MRN": "p10", "Visit Date": "unknown"},
}


@pytest.fixture
def project(db):
    return make_project([Document(name=name, text=f"Note {name}.", meta=meta) for name, meta in METADATA.items()])


def list_names(client, meta=None, **query):
    return "".join(row["name"] for row in client.get(API, {"meta": json.dumps(meta or {}), **query}).json()["results"])


def test_conditions_compare_text_numbers_and_dates(project):
    client = create_client(project, "annotator")
    cases = [
        ({"unit": "icu"}, "b"),
        ({"unit": "card*"}, "ac"),
        ({"unit": "ICU OR Cardiology"}, "ab"),
        ({"unit": "cardiac OR"}, "c"),
        ({"unit": ""}, "d"),
        ({"age": ">= 65"}, "bc"),
        ({"age": "<10 | 70"}, "ab"),
        ({"Visit Date": "2020"}, "bc"),
        ({"Visit Date": "2020-03 .. Jan 2021"}, "ac"),
        ({"Visit Date": "> 3/4/2020", "MRN": "p10"}, "a"),
    ]
    assert [(meta, list_names(client, meta)) for meta, _ in cases] == cases
    assert client.get(API).json()["results"][0]["meta"]["age"] == "9"


def test_notes_sort_by_the_type_of_a_field_with_missing_values_last(project):
    client = create_client(project)
    orders = {"meta:Visit Date": "bcad", "-meta:Visit Date": "acbd", "meta:age": "acbd", "meta:MRN": "bacd"}
    assert {sort: list_names(client, sort=sort) for sort in orders} == orders
    assert list_names(client, sort="meta:age", page=2, page_size=3) == "d"


def test_a_patients_notes_are_read_in_date_order(project):
    client, ids = create_client(project), {name: get_note_id(project, name) for name in METADATA}
    assert list_names(client, patient_of=ids["d"]) == "cad"
    for query in ({}, {"q": "Note c OR Note d"}):  # the second one excludes the open note
        neighbours = client.get(f"{API}{ids['a']}/neighbours/", {"patient_of": ids["d"], **query}).json()
        assert neighbours == {"previous": ids["c"], "next": ids["d"]}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"meta": '{"ward": "x"}'}, "no note has the metadata field 'ward'"),
        ({"meta": '{"unit": "> 3"}'}, "neither numbers nor dates"),
        ({"meta": '{"age": "> old"}'}, "needs a number"),
        ({"meta": "["}, "json object"),
        ({"patient_of": 0}, "no patient"),
    ],
)
def test_an_invalid_query_is_explained(project, query, message):
    response = create_client(project).get(API, query)
    assert response.status_code == 400 and message in response.json()["detail"].lower()


def test_the_date_of_a_note_is_preferred_to_other_dates():
    meta = dict.fromkeys(["birth_date", "updated", "admitDate", "CHARTDATE"], "2020-01-31") | {"date_source": "chart"}
    assert MetadataTable([(1, meta)]).date_fields == ["CHARTDATE", "admitDate"]
