"""Tests the cohort's roll-up by patient."""

import pytest

from nlp_engine.schema import DocumentLabel, Schema
from tests.support.labelled_notes import build_labelled_note
from tests.support.projects import create_client, get_note_id, make_project

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/cohort/"
SCHEMA = Schema(labels=(DocumentLabel("Smoking", ("never", "former", "current", "not_mentioned")),))
VISITS = [
    ("p1", "15/06/2021", "former"),
    ("p1", "2019-03-01", "never"),
    ("p1", "1 Jan 2022", "not_mentioned"),
    ("p1", "02/03/2020 16:00", "current"),
    ("p2", "2021-01-01", "not_mentioned"),
    ("p2", "", "never"),
]


def create_visit_project(visits, schema=SCHEMA):
    notes = [
        build_labelled_note(f"Visit {index}.", str(index), {"patient": patient, "date": date}, Smoking=value)
        for index, (patient, date, value) in enumerate(visits)
    ]
    return make_project(notes, schema=schema)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"rollup": "ever"}, {"p1": ("current", "3"), "p2": ("never", "5")}),
        ({"rollup": "latest"}, {"p1": ("former", "0"), "p2": ("never", "5")}),
        ({"rollup": "as_of", "as_of": "2/3/2020"}, {"p1": ("current", "3")}),
        ({"rollup": "as_of", "as_of": "2020-03-01"}, {"p1": ("never", "1")}),
        ({"rollup": "as_of", "as_of": "2021"}, {"p1": ("former", "0"), "p2": ("not_mentioned", "4")}),
        ({"rollup": "as_of", "as_of": "1999"}, {}),
        ({}, {"p1": ("mixed", "3"), "p2": ("never", "5")}),
    ],
)
def test_a_roll_up_gives_the_value_and_its_note(query, expected):
    project = create_visit_project(VISITS)
    rows = create_client(project).get(API, {"by": "patient", **query}).json()["results"]
    assert {row["patient"]: (row["values"][0], row["sources"][0]) for row in rows} == {
        patient: (value, get_note_id(project, name)) for patient, (value, name) in expected.items()
    }


def test_the_export_has_the_date_of_each_value_and_the_page_counts_undated_notes():
    client, query = create_client(create_visit_project(VISITS)), {"by": "patient", "rollup": "latest"}
    assert client.get(API + "export/", query).getvalue().decode("utf-8-sig").splitlines() == [
        "patient,notes,first_note,Smoking,Smoking date,predicted_labels",
        "p1,4,0,former,2021-06-15,",
        "p2,2,4,never,,",
    ]
    assert client.get(API, query).json()["undated"] == 1


def test_ambiguous_dates_are_refused_until_their_order_is_given():
    client = create_client(create_visit_project([("p1", "03/04/2020", "current"), ("p1", "04/03/2020", "former")]))
    query = {"by": "patient", "rollup": "latest"}
    assert "'date' are ambiguous" in client.get(API, query).json()["detail"]
    pages = [client.get(API, query | {"date_order": order}).json() for order in ("dmy", "mdy")]
    assert [page["results"][0]["values"] for page in pages] == [["current"], ["former"]]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"rollup": "as_of"}, "Give the date"),
        ({"rollup": "as_of", "as_of": "soon"}, "is not a date"),
        ({"rollup": "latest", "date_field": "patient"}, "does not hold dates"),
    ],
)
def test_a_roll_up_without_usable_dates_is_explained(query, message):
    assert message in create_client(create_visit_project(VISITS)).get(API, {"by": "patient", **query}).json()["detail"]


def test_values_named_mixed_and_unknown_stay_distinct_from_the_built_in_ones():
    schema = Schema(labels=(DocumentLabel("Smoking", ("pipe", "mixed", "unknown")),))
    visits = [("p1", "", "mixed"), ("p2", "", "mixed"), ("p2", "", "pipe"), ("p3", "", "unknown")]
    page = create_client(create_visit_project(visits, schema)).get(API, {"by": "patient"}).json()
    assert page["tallies"] == [{"mixed": 1, "(mixed)": 1, "unknown": 1}]
