import pytest

from annotations.corpus.access import Access
from tests.support.projects import create_client, finish_jobs, get_note_id, make_project
from tests.support.word_queue import API, NOTES, create_scanned_project, get_groups, post_decision

pytestmark = pytest.mark.django_db


def test_unknown_words_have_variants_contexts_and_suggestions(reviewer):
    groups = get_groups(reviewer, queue="unknown")
    assert {word: group["count"] for word, group in groups.items()} == {
        "abdomin": 4,
        "zorbofix": 2,
        "Okonjo": 1,
        "ZQ": 1,
    }
    assert groups["abdomin"]["suggestions"][0] == "abdomen"
    assert groups["ZQ"]["long_form"] == "Zone quotient"
    for context in groups["abdomin"]["contexts"]:
        start, end, offset = context["start"], context["end"], context["offset"]
        assert context["text"][start - offset : end - offset] == NOTES[context["note_name"]][start:end]
    assert list(get_groups(reviewer, q="OKON")) == ["Okonjo"]


def test_an_undo_on_the_lexicon_page_reopens_the_word(reviewer):
    change = post_decision(reviewer, "zorbofix", "file", "drug")["undo"]["change"]
    reviewer.post(f"/api/projects/ward/lexicon/history/{change}/undo/")
    assert "zorbofix" in get_groups(reviewer)


def test_an_annotator_can_send_any_word_but_not_see_or_decide_the_queue(project, reviewer):
    annotator = create_client(project, "annotator", "ana")
    assert annotator.post(f"{API}send/", {"note": get_note_id(project, "c"), "start": 3, "end": 7}).status_code == 204
    assert next(iter(get_groups(reviewer).values()))["sent_by"] == "ana"
    assert "real word" in post_decision(reviewer, "rose", "correct", "arose")["detail"]
    assert annotator.get(API).status_code == annotator.post(f"{API}decide/", {}).status_code == 403


def test_another_projects_words_and_notes_are_inaccessible(project, reviewer):
    other_manager = create_client(make_project(name="clinic"), "manager", "lee")
    decision = {"words": [get_groups(reviewer)["Okonjo"]["variants"][0]["id"]], "action": "accept"}
    assert other_manager.post("/api/projects/clinic/words/decide/", decision).status_code == 409
    assert other_manager.get(f"/api/projects/clinic/notes/{get_note_id(project, 'a')}/readings/").status_code == 404


def test_queue_query_count_is_bounded(reviewer, django_assert_max_num_queries):
    get_groups(reviewer)
    with django_assert_max_num_queries(20):
        get_groups(reviewer)


def predict_spans(project, client):
    client.post("/api/projects/ward/predict/", {})
    finish_jobs()
    documents = Access.for_system(project).iterate_documents("predicted")
    return {(note, span.start, span.end, span.label) for note, document in documents for span in document.spans}


def test_queue_is_ordered_by_effect_and_each_estimate_equals_the_change_in_predictions():
    project, client = create_scanned_project(
        "She is immediatly better. " * 9,
        "Cut with a scalpel. " * 5 + "Closed with a suture. A catheter was placed with a stent.",
        "He has pnuemonia. " * 4,
        "LAD again. " * 2,
    )
    groups = get_groups(client)
    assert [(word, group["queue"], group["effect"]) for word, group in groups.items()] == [
        ("scalpel", "phrases", 5),
        ("pnuemonia", "unknown", 4),
        ("LAD", "acronyms", 2),
        ("immediatly", "unknown", 0),
    ]
    assert groups["pnuemonia"]["proposal"] == {"action": "correct", "value": "pneumonia"}
    options = [{"action": "file", "value": name} for name in ("device", "place", "")]
    preview = client.post(f"{API}preview/", {"words": [groups["scalpel"]["variants"][0]["id"]], "options": options})
    assert preview.json()["effects"] == [5, 0, None]

    for decision in (
        ("scalpel", "file", "device"),
        ("pnuemonia", "correct", "pneumonia"),
        ("LAD", "prefer", "lymphadenopathy"),
    ):
        before = predict_spans(project, client)
        outcome = post_decision(client, *decision)
        assert outcome["effect"] == len(predict_spans(project, client) - before) == groups[decision[0]]["effect"]
    assert outcome["coverage"]["predictions_changed"] == 11
    assert client.post(f"{API}undo/", outcome["undo"]).json()["predictions_changed"] == 9
    assert list(get_groups(client)) == ["LAD", "immediatly"]
