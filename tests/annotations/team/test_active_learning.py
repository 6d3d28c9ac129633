import pytest

from annotations.team import active_learning
from annotations.team.models import Assignment
from clinreview.jobs.models import Job
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, load_stored_document, make_project
from tests.support.team import API, UNANNOTATED_NOTES


@pytest.mark.parametrize("is_enabled", [True, False])
def test_active_learning_moves_the_most_uncertain_note_first(db, monkeypatch, is_enabled):
    monkeypatch.setattr(active_learning, "MIN_RETRAINING_NOTES", 8)
    novel = Document(
        name="novel", text="Unexplained pancytopenia, splenomegaly and drenching sweats; marrow shows fibrosis."
    )
    project = make_project([*UNANNOTATED_NOTES, novel], schema=make_project([parse_markup("[x]")], "other").schema)
    manager, ann = create_client(project), create_client(project, "annotator", "ann")
    manager.post(API + "assignments/", {"annotators": ["ann"], "overlap": 0})
    manager.put(API + "active-learning/", {"on": is_enabled})
    finish_jobs()
    Assignment.objects.filter(note__name="novel").update(place=99)
    for note in ann.get(API + "queue/").json()["notes"]["results"][:8]:
        end = len(load_stored_document(project, note["name"]).text) - 1
        edits = [{"op": "add_span", "start": end - 4, "end": end, "label": "problem"}, {"op": "set_done"}]
        ann.post(f"{API}notes/{note['id']}/layers/ann/edits/", {"version": 0, "edits": edits})
    assert Job.objects.filter(status="queued").exists() == is_enabled
    finish_jobs()
    assert ann.get(API + "queue/").json()["notes"]["results"][0 if is_enabled else -1]["name"] == "novel"
