import pytest

from annotations.review import phrases
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, load_stored_document, make_project

NOTES = [
    parse_markup("Has [chest pain|problem|present]. [Chest pain|problem] again. On [aspirin|treatment].", "a"),
    parse_markup("No CHEST\npain, but [chest pain|test|absent] and [dull chest pain|problem]; chest painful.", "b"),
    Document(name="raw", text="Reports chest pain."),
]


@pytest.fixture
def inbox(create_inbox):
    return create_inbox(make_project(NOTES))


def post_fixes(inbox, occurrences):
    fixes = [
        {"note": occurrence["note_id"], "edits": occurrence["edits"]}
        for occurrence in occurrences
        if occurrence["edits"]
    ]
    return inbox.post("fixes/", title="Label “chest pain”", places=fixes)


def test_table_counts_labelled_and_unlabelled_occurrences_in_done_notes(inbox):
    assert inbox.get("phrases/")["outdated"]
    inbox.post("phrases/")
    finish_jobs()
    table = inbox.get("phrases/")
    assert not table["outdated"]
    assert table["phrases"]["results"] == [
        {"phrase": "chest pain", "labels": {"problem": 2, "test": 1}, "unlabelled": 1, "total": 4, "odd": 2}
    ]
    assert len(inbox.get("places/", q="chest pain", done=True)["results"]) == 4


def test_any_phrase_can_be_labelled_everywhere_and_the_fix_undone(inbox):
    page = inbox.get("places/", q=" Chest  pain", to="problem")
    assert [(occurrence["label"], bool(occurrence["edits"])) for occurrence in page["results"]] == [
        ("problem", False), ("problem", False), ("", True), ("test", True), ("", True),
    ]  # fmt: skip
    assert page["within"] == 1
    response = post_fixes(inbox, page["results"])
    assert {occurrence["label"] for occurrence in inbox.get("places/", q="chest pain")["results"]} == {"problem"}
    assert load_stored_document(inbox.project, "raw").done == ()
    assert post_fixes(inbox, page["results"]).status_code == 409

    inbox.undo(response)
    assert load_stored_document(inbox.project, "b").spans == NOTES[1].spans


def test_label_without_assertions_removes_the_assertion_and_labels_can_be_removed(inbox):
    post_fixes(inbox, inbox.get("places/", q="chest pain", to="treatment")["results"][:1])
    assert load_stored_document(inbox.project, "a").spans[0].attributes == {}
    post_fixes(inbox, inbox.get("places/", q="chest pain", remove=True)["results"])
    assert [span.label for span in load_stored_document(inbox.project, "a").spans] == ["treatment"]


def test_pages_of_a_frequent_phrase_cover_every_note(inbox, monkeypatch):
    monkeypatch.setattr(phrases, "MAX_PAGE_OCCURRENCES", 3)
    first = inbox.get("places/", q="chest pain")
    rest = inbox.get("places/", q="chest pain", after=first["next"])
    assert [occurrence["note"] for occurrence in first["results"] + rest["results"]] == ["a", "a", "b", "b", "raw"]
    assert rest["next"] is None


@pytest.mark.parametrize("query", [{"q": "  "}, {"q": "pain", "to": "disease"}, {}])
def test_blank_phrase_or_unknown_label_is_rejected(inbox, query):
    assert inbox.client.get("/api/projects/ward/places/", query).status_code == 400
