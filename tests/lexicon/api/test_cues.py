import pytest

from lexicon.snapshots import get_project_snapshot
from nlp_engine.lexical.cues import Cue
from tests.support.projects import create_client, make_project

pytestmark = pytest.mark.django_db
URL = "/api/projects/ward/cues/"
NEGATION_CUE = {"phrase": "shuns", "label": "absent"}


def get_previewed_spans(client, text):
    trial = client.post(URL + "try/", {"text": text}).json()
    return [(trial["text"][span["start"] : span["end"]], span["label"]) for span in trial["spans"]]


def test_added_changed_and_removed_cues_apply_in_the_engine():
    project = make_project()
    client = create_client(project, "reviewer")
    assert not client.post(URL, {"new": NEGATION_CUE}).json()["is_starter"]
    assert get_previewed_spans(client, "🙂 Shuns [pain].") == [("pain", "absent")]
    assert Cue("shuns", "absent") in get_project_snapshot(project).cues
    client.post(URL, {"old": NEGATION_CUE, "new": NEGATION_CUE | {"label": "possible"}})
    assert get_previewed_spans(client, "Shuns [pain].") == [("pain", "possible")]
    assert client.post(URL, {"old": NEGATION_CUE}).status_code == 409
    assert client.delete(URL).json()["is_starter"]
    assert get_previewed_spans(client, "Shuns [pain].") == [("pain", "present")]


def test_preview_without_brackets_returns_each_cues_scope():
    client = create_client(make_project(), "viewer")
    assert get_previewed_spans(client, "No rash or itch, but a cough.") == [("rash or itch", "absent")]
    assert get_previewed_spans(client, "") == []


@pytest.mark.parametrize(
    "cue",
    [
        None,
        {"phrase": " "},
        {"phrase": "{a|b"},
        NEGATION_CUE | {"label": "x"},
        NEGATION_CUE | {"limit": -1},
        NEGATION_CUE | {"phrase": "No"},
    ],
)
def test_invalid_or_duplicate_cue_is_rejected(cue):
    client = create_client(make_project())
    assert client.post(URL, {"new": cue}).status_code == 400
    assert client.get(URL).json()["is_starter"]


@pytest.mark.parametrize(("role", "statuses"), [("annotator", [200, 403, 403]), ("outsider", [404] * 3)])
def test_only_reviewers_change_cues(role, statuses):
    client = create_client(make_project(), role)
    responses = client.get(URL), client.post(URL, {"new": NEGATION_CUE}), client.delete(URL)
    assert [response.status_code for response in responses] == statuses
