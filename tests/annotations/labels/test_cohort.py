import io
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook

from nlp_engine.schema import DocumentLabel, Schema
from tests.support.labelled_notes import build_labelled_corpus, build_labelled_note
from tests.support.projects import create_client, get_note_id, make_project

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/cohort/"
SCHEMA = Schema(labels=(DocumentLabel("Gout", tuple("YNQU")), DocumentLabel("Smoking", ("former", "never"))))


@pytest.fixture
def project():
    gold = [
        build_labelled_note("Well.", "a", {"Patient ID": "p1"}, Gout="U", Smoking="never"),
        build_labelled_note("Hot toe.", "b", {"Patient ID": "p2"}, Gout="N"),
        build_labelled_note("Gout.", "c", {"Patient ID": "p1"}, Smoking="former"),
        build_labelled_note("Unread.", "=d"),
    ]
    predicted = [
        build_labelled_note("Hot toe.", "b", Gout="Q", Smoking="never"),
        build_labelled_note("Gout.", "c", Gout="Y"),
    ]
    return make_project(gold, schema=SCHEMA, predicted=predicted)


def get_cohort_values(client, where=None, **query):
    page = client.get(API, {"where": json.dumps(where or {}), **query}).json()
    return {row["name"]: row["values"] for row in page["results"]}


def test_gold_takes_precedence_over_predictions_and_other_values_are_unknown(project):
    client = create_client(project, "viewer")
    page = client.get(API).json()
    assert get_cohort_values(client) == {
        "a": ["U", "never"],
        "b": ["N", "never"],
        "c": ["Y", "former"],
        "=d": [None, None],
    }
    assert (page["results"][1]["predicted"], page["results"][1]["differing"]) == ([1], [0])
    assert page["tallies"][1] == {"": 1, "former": 1, "never": 2}
    assert get_cohort_values(client, layer="gold")["c"] == [None, "former"]
    assert get_cohort_values(client, layer="predicted")["b"] == ["Q", "never"]


def test_an_imported_layer_is_not_shown_as_gold_and_its_export_names_it():
    imported = [build_labelled_note("Hot toe.", "b", Gout="Y", Smoking="never")]
    client = create_client(
        make_project([build_labelled_note("Hot toe.", "b", Gout="N")], schema=SCHEMA, vendor=imported)
    )
    page = client.get(API, {"layer": "vendor"}).json()
    assert (page["other_layer"], page["results"][0]["predicted"]) == ("vendor", [0, 1])
    export = client.get(API + "export/", {"layer": "vendor"})
    assert "ward-cohort-vendor.csv" in export.headers["Content-Disposition"]
    lines = export.getvalue().decode("utf-8-sig").splitlines()
    assert lines == ["note,Gout,Smoking,predicted_labels,layer", "b,Y,never,all,vendor"]


def test_filters_combine(project):
    client = create_client(project)
    assert list(get_cohort_values(client, {"Smoking": "never", "Gout": "N"})) == ["b"]
    assert list(get_cohort_values(client, {"Gout": ""})) == ["=d"]
    assert list(get_cohort_values(client, differing="true")) == list(get_cohort_values(client, q="TOE")) == ["b"]
    assert [client.get(API, {"where": where}).status_code for where in ('{"Gout": "maybe"}', "[", '{"Rash": "Y"}')] == [
        400
    ] * 3


def test_a_patient_has_the_highest_precedence_value_of_their_notes(project):
    client = create_client(project)
    assert get_cohort_values(client, by="patient") == {"a": ["Y", "mixed"], "b": ["N", "never"], "=d": [None, None]}
    assert get_cohort_values(client, {"Gout": "U"}, by="patient") == {}


def test_an_edit_invalidates_the_cached_values(project):
    client = create_client(project)
    get_cohort_values(client)
    edits = {"version": None, "edits": [{"op": "set_label", "name": "Gout", "value": "Q"}]}
    client.post(f"/api/projects/ward/notes/{get_note_id(project, 'a')}/layers/gold/edits/", edits)
    assert get_cohort_values(client)["a"] == ["Q", "never"]


def test_the_export_says_which_values_are_predictions_and_keeps_names_as_text(project):
    client = create_client(project)
    lines = client.get(API + "export/", {"by": "patient"}).getvalue().decode("utf-8-sig").splitlines()
    assert lines == [
        "patient,notes,first_note,Gout,Smoking,predicted_labels",
        "p1,2,a,Y,mixed,Gout",
        "p2,1,b,N,never,Smoking",
        ",1,'=d,,,",
    ]
    response = client.get(API + "export/", {"kind": "xlsx", "where": '{"Gout": "Y"}'})
    rows = list(load_workbook(io.BytesIO(response.getvalue())).active.values)
    assert rows[1:] == [("c", "p1", "Y", "former", "Gout")]


def test_an_empty_project_has_an_empty_grid():
    assert get_cohort_values(create_client(make_project()), by="patient") == {}


def test_queries_do_not_grow_with_the_notes():
    counts = []
    for name, note_count in (("few", 2), ("many", 40)):
        client = create_client(make_project(build_labelled_corpus("Gout", {"Has gout.": "Y"}, note_count), name))
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"/api/projects/{name}/cohort/").json()["count"] == note_count
        counts.append(len(queries))
    assert counts[0] == counts[1]
