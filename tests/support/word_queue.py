"""Notes and API helpers for the tests of the word queue."""

from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, make_project

API = "/api/projects/ward/words/"

NOTES = {
    "a": "🙂 Soft abdomin. Abdomin flat, abdomn quiet. Okonjo visited. Gave zorbofix and two zorbofixs.",
    "b": "Zone quotient (ZQ) is low. Known RA. The abdomin is soft.",
    "c": "ZQ rose. Sats 95% on RA.",
}


def run_scan(client):
    assert client.post(f"{API}scan/").status_code == 202
    finish_jobs()


def get_groups(client, **query):
    """Return the queue's groups that match `query`, keyed by their first variant."""
    return {group["variants"][0]["word"]: group for group in client.get(API, query).json()["results"]}


def post_decision(client, word, action, value="", detail="", **query):
    ids = [variant["id"] for variant in get_groups(client, **query)[word]["variants"]]
    return client.post(f"{API}decide/", {"words": ids, "action": action, "value": value, "detail": detail}).json()


def create_scanned_project(*texts):
    """Return a new project with a note for each of `texts`, and the client of a reviewer who has scanned it."""
    project = make_project([parse_markup(text, f"note{index}") for index, text in enumerate(texts)])
    run_scan(client := create_client(project, "reviewer", "kim"))
    return project, client
