import pytest

from annotations.corpus.models import NoteSet
from lexicon.access import get_project_lexicon
from lexicon.snapshots import get_project_snapshot
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project
from tests.support.word_queue import API, NOTES, create_scanned_project, get_groups, post_decision, run_scan

pytestmark = pytest.mark.django_db


def test_variants_are_decided_together_and_coverage_rises(project, reviewer):
    coverage = post_decision(reviewer, "abdomin", "correct", "abdomen")["coverage"]
    assert coverage["known"] - coverage["known_at_scan"] == 4
    assert [get_project_snapshot(project).get_word_info(word).reading for word in ("Abdomin", "abdomn")] == [
        "abdomen"
    ] * 2
    assert "abdomin" not in get_groups(reviewer)


def test_accepting_a_word_does_not_accept_its_other_spellings(project, reviewer):
    post_decision(reviewer, "abdomin", "accept", "abdomen", "noun")
    assert get_project_snapshot(project).get_word_info("abdomin").pos == "noun"
    assert "abdomn" in get_groups(reviewer)


def test_undone_name_entry_leaves_no_history_and_name_state_survives_a_scan(project, reviewer):
    reviewer.post(f"{API}undo/", post_decision(reviewer, "Okonjo", "accept")["undo"])
    post_decision(reviewer, "Okonjo", "name")
    run_scan(reviewer)
    assert "Okonjo" not in get_groups(reviewer) and list(get_groups(reviewer, state="name")) == ["Okonjo"]
    assert not get_project_lexicon(project).changes.exists()
    other = make_project([parse_markup("Okonjo came.")], name="clinic")
    path = "/api/projects/clinic/words/look-up/"
    assert create_client(other).get(path, {"word": "Okonjo"}).json()["status"] == "unknown"


def test_hints_and_only_change_an_acronyms_sense_in_context(project, reviewer):
    def get_senses():
        return [context["sense"] for context in get_groups(reviewer, queue="acronyms")["RA"]["contexts"]]

    assert get_senses() == ["rheumatoid arthritis", "room air"]
    post_decision(reviewer, "RA", "hint", "right atrium", "known", queue="acronyms")
    assert get_senses() == ["right atrium", "room air"]
    post_decision(reviewer, "RA", "only", "room air", queue="acronyms")
    assert [sense.value for sense in get_project_snapshot(project).get_word_info("RA").senses] == ["room air"]
    assert get_groups(reviewer, queue="acronyms") == {}


def test_predictions_reflect_a_decision(project, reviewer):
    def predict_mentions():
        reviewer.post("/api/projects/ward/predict/", {})
        finish_jobs()
        return {(span.quote(NOTES["a"]), span.label) for span in load_stored_document(project, "a", "predicted").spans}

    assert ("zorbofix", "treatment") not in predict_mentions()
    post_decision(reviewer, "zorbofix", "file", "drug")
    assert ("zorbofix", "treatment") in predict_mentions()


def test_confirmed_context_sets_the_sense_of_similar_contexts_only():
    texts = "Catheter tip near the RA wall.", "Lead tip near the RA wall today.", "She has RA, on methotrexate."
    project, client = create_scanned_project(*texts)

    def get_senses():
        return [(context["sense"], context["is_confirmed"]) for context in get_groups(client)["RA"]["contexts"]]

    def confirm_sense(sense):
        return client.post(
            f"{API}confirm/", {"note": get_note_id(project, "note0"), "start": 22, "end": 24, "sense": sense}
        )

    confirm_sense("room air")
    outcome = confirm_sense("right atrium").json()
    assert get_senses() == [("right atrium", True), ("right atrium", False), ("rheumatoid arthritis", False)]
    assert [len(sense.contexts) for sense in get_project_snapshot(project).get_word_info("RA").senses] == [0, 0, 1]
    client.post(f"{API}undo/", outcome["undo"])
    assert get_senses()[0] == ("room air", True)
    assert "not a sense" in confirm_sense("right").json()["detail"]
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "note0"))
    assert "locked test split" in confirm_sense("right atrium").json()["detail"]


def test_sense_decisions_change_only_the_specified_sense():
    project, client = create_scanned_project("Take it ac with water. The AC is tender. Has MS.")

    def get_senses(form):
        return [sense.value for sense in get_project_snapshot(project).get_word_info(form).senses]

    senses = {form: get_senses(form) for form in ("AC", "MS")}
    post_decision(client, "ac", "hint", senses["AC"][0], "y/o, water")
    post_decision(client, "ac", "prefer", "anterior chamber")
    assert get_senses("AC") == senses["AC"] and get_senses("ac")[0] == "anterior chamber"
    assert "not a sense" in post_decision(client, "MS", "only", "mult")["detail"]
    post_decision(client, "MS", "add", "medical student")
    assert get_senses("MS")[0] == senses["MS"][0] and "medical student" in get_senses("MS")
    post_decision(client, "MS", "hint", "medical student", "y/o,rotation")
    lexicon = get_project_snapshot(project)
    assert lexicon.verify(lexicon.tokenize("A 24 y/o MS"))[-1].value == "medical student"
