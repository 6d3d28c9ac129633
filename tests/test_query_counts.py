"""Checks that the commonest requests take as many queries in a large project as in a small one."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.review.jobs import check_imported
from tests.support.markup import parse_markup
from tests.support.projects import create_client, get_note_id, make_project

SAVE = {"version": None, "edits": [{"op": "relabel_span", "id": "T2", "label": "treatment"}]}


def count_queries(note_count):
    notes = [
        parse_markup(f"Day {index}. [Aspi|treatment]rin eased [pain|problem].", f"n{index}")
        for index in range(note_count)
    ]
    project = make_project(notes, name=f"of-{note_count}", bob=notes)
    check_imported.run_inline(project, None)
    client, note, counts = create_client(project), f"notes/{get_note_id(project, 'n1')}/", {}
    client.get("/api/projects/")  # the session's first request marks it active
    for route, body, expected_row_count in (
        ("notes/?page_size=3", None, 3),
        ("notes/?q=eased&page_size=3", None, 3),
        ("notes/?page_size=500", None, note_count),
        ("notes/?q=eased&page_size=500", None, note_count),
        ("findings/?limit=200", None, note_count),
        ("findings/summary/", None, 0),
        ("patterns/", None, 1),
        (note, None, 0),
        (f"{note}layers/gold/edits/", SAVE, 0),
    ):
        with CaptureQueriesContext(connection) as queries:
            response = (client.post if body else client.get)(f"/api/projects/{project.name}/{route}", body)
        assert response.status_code == 200
        assert len(response.json().get("results", ())) == expected_row_count
        counts[route.replace(note, "note/")] = len(queries)
    return counts


def test_opening_saving_searching_the_note_list_and_the_inbox_take_a_constant_number_of_queries(db):
    assert count_queries(5) == count_queries(150)
