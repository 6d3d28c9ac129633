import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.corpus.access import Access
from annotations.corpus.models import Batch, Note, NoteSet, Project
from annotations.corpus.store import set_importing, write_rows
from annotations.review.jobs import validate_layer
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import add_member, create_client, finish_jobs, get_note_id, make_project

pytestmark = pytest.mark.django_db
NOTES_URL = "/api/projects/ward/notes/"


@pytest.fixture
def project():
    gold = [
        parse_markup("[Fever] and [rash].", "d"),
        parse_markup("[Aspirin|treatment] for [pain].", "b", done=()),
        Document(name="c", text="Mood 🙂 but " + "well, " * 40 + "FEVER at night."),
        parse_markup("[Gout]. See d.", "a"),
    ]
    system = [
        parse_markup("[Fever] and rash.", "d"),
        parse_markup("Aspirin for pain.", "b"),
        parse_markup("Gout. See d.", "a"),
    ]
    project = make_project(gold, system=system)
    NoteSet.objects.create(project=project, name="pilot").notes.add(
        get_note_id(project, "a"), get_note_id(project, "b")
    )
    return project


FILTER_CASES = [
    ({}, "dbca"),
    ({"sort": "name"}, "abcd"),
    ({"sort": "disagreement"}, "bda"),
    ({"q": "fever"}, "dc"),
    ({"q": "c"}, "c"),
    ({"label": "treatment"}, "b"),
    ({"status": "done"}, "da"),
    ({"status": "open"}, "bc"),
    ({"status": "started"}, "b"),
    ({"status": "new"}, "c"),
    ({"set": "pilot", "sort": "name"}, "ab"),
    ({"q": "fever", "status": "done", "label": "problem", "sort": "disagreement"}, "d"),
]


def test_filters_and_sort_orders_apply_to_the_list_and_to_neighbours(project):
    client = create_client(project, "viewer")
    for filters, expected in FILTER_CASES:
        rows = client.get(NOTES_URL, filters).json()["results"]
        assert "".join(row["name"] for row in rows) == expected, filters
        ids = [None, *(row["id"] for row in rows), None]
        for before, current, after in zip(ids, ids[1:], ids[2:], strict=False):
            assert client.get(f"{NOTES_URL}{current}/neighbours/", filters).json() == {
                "previous": before,
                "next": after,
            }


def test_note_with_only_document_labels_done_has_its_own_status():
    labelled = Document(name="a", text="Gout.", labels={"Smoker": "Y"}, done=("labels",))
    client = create_client(make_project([labelled, parse_markup("[Rash].", "b"), Document(name="c", text="Well.")]))
    rows = client.get(NOTES_URL, {"status": "spans-open"}).json()["results"]
    assert [(row["name"], row["status"]) for row in rows] == [("a", "labels-done"), ("c", "new")]
    [gold] = client.get("/api/projects/ward/overview/").json()["layers"]
    assert (gold["done"], gold["labels_only"]) == (2, 1)
    project = Project.objects.get()
    batch = Batch.objects.create(project=project)
    Note.objects.filter(name="a").update(batch=batch)
    set_importing(project, batch)
    [gold] = client.get("/api/projects/ward/overview/").json()["layers"]
    assert (gold["done"], gold["labels_only"]) == (1, 0)


def test_excerpt_hit_offsets_are_code_points(project):
    row = create_client(project).get(NOTES_URL, {"q": "fever at"}).json()["results"][0]
    assert row["excerpt"][slice(*row["hit"])] == "FEVER at"
    assert row["excerpt"].startswith("well, ")


def test_notes_with_findings_can_be_listed_and_are_counted():
    notes = [parse_markup(f"Day {n}: [fever] noted.", f"n{n}") for n in range(12)]
    project = make_project([*notes, parse_markup("Day 12: [fever ]noted.", "slip")])
    validate_layer.enqueue(project, None, quick=True)
    finish_jobs()
    client = create_client(project)
    rows = client.get(NOTES_URL, {"findings": "true"}).json()["results"]
    assert [row["name"] for row in rows] == ["slip"]
    overview = client.get("/api/projects/ward/overview/").json()
    assert (overview["findings"], overview["validated"]) == (rows[0]["findings"], True)


def test_annotator_sees_no_data_from_other_layers(project):
    client = create_client(project, "annotator")
    rows = client.get(NOTES_URL).json()["results"]
    assert {(r["status"], r["spans"], r["disagreement"], r["findings"]) for r in rows} == {("new", 0, None, None)}
    assert client.get(NOTES_URL, {"label": "problem"}).json()["count"] == 0
    for filters in ({"findings": "true"}, {"sort": "disagreement"}, {"against": "system"}, {"set": "pilot"}):
        assert client.get(NOTES_URL, filters).status_code == 400
    assert client.get("/api/projects/ward/overview/").status_code == 403
    for path in ("notes/", f"notes/{rows[0]['id']}/"):
        assert b"system" not in client.get(f"/projects/ward/{path}").content.replace(b"System", b"")
    assert client.get("/projects/ward/").status_code == 302


def test_an_outsider_and_a_note_of_another_project_get_404(project):
    assert create_client(project, "outsider").get(NOTES_URL).status_code == 404
    other_note_id = get_note_id(make_project([parse_markup("Other.")], "clinic"))
    for path in (f"{NOTES_URL}{other_note_id}/neighbours/", f"/projects/ward/notes/{other_note_id}/"):
        assert create_client(project).get(path).status_code == 404


def test_query_count_is_independent_of_note_count(project):
    def count_queries(name):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(f"/api/projects/{name}/notes/", {"q": "fever", "sort": "disagreement"}).json()["results"]
        return len(captured)

    documents = [parse_markup("[Fever].", f"n{n}") for n in range(40)]
    add_member(make_project(documents, "large", system=documents), "manager")
    client = create_client(project)
    client.get("/api/projects/")
    assert count_queries("large") == count_queries("ward")


def test_overview_counts_update_after_edits(project):
    client = create_client(project)

    def get_gold_counts():
        return client.get("/api/projects/ward/overview/").json()["layers"][0]

    assert get_gold_counts() == {
        "name": "gold",
        "kind": "gold",
        "notes": 3,
        "done": 2,
        "labels_only": 0,
        "spans": {"problem": 4, "treatment": 1},
    }
    write_rows(Access.for_system(project).get_layer("gold"), {get_note_id(project, "c"): parse_markup("[Mood]")})
    assert (get_gold_counts()["done"], get_gold_counts()["spans"]["problem"]) == (3, 5)
