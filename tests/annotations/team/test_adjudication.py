from annotations.corpus.assistance import get_assistance
from annotations.corpus.models import Layer
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import create_client, get_note_id, load_stored_document, make_project
from tests.support.team import AGREED, API, RELATIONS, run_project_job


def test_consensus_is_written_to_gold_and_only_the_disputed_note_stays_queued(project):
    reviewer = create_client(project, "reviewer")
    assert run_project_job(reviewer, "accept-agreed/")["result"]["settled"] == 1
    agreed, disputed = load_stored_document(project, "same"), load_stored_document(project, "split")
    assert (agreed.done, agreed.labels, agreed.spans[1].assertion, len(agreed.relations)) == (
        AGREED.done,
        AGREED.labels,
        "present",
        1,
    )
    assert [(span.quote(disputed.text), span.assertion) for span in disputed.spans] == [
        ("Heparin", None),
        ("clots", None),
    ]
    assert (len(disputed.relations), disputed.done) == (1, ())
    assert [note["name"] for note in reviewer.get(API + "queue/").json()["notes"]["results"]] == ["split"]


def test_note_with_only_gold_document_labels_is_adjudicated(db):
    labelled = [
        Document(name=name, text=AGREED.text, labels={"CAD": "N"}, done=("labels",)) for name in ("same", "other")
    ]
    project = make_project(labelled, ann=[AGREED, labelled[1]], bob=[AGREED, labelled[1]])
    Layer.objects.exclude(name="gold").update(kind=Layer.Kind.ANNOTATOR)
    reviewer = create_client(project, "reviewer")
    assert [note["name"] for note in reviewer.get(API + "queue/").json()["notes"]["results"]] == ["same"]
    run_project_job(reviewer, "accept-agreed/")
    assert len(load_stored_document(project, "same").spans) == 2
    assert reviewer.get(API + "queue/").json()["notes"]["results"] == []


def create_team_project(gold, **annotators):
    project = make_project([gold], **{name: [document] for name, document in annotators.items()})
    Layer.objects.exclude(name="gold").update(kind=Layer.Kind.ANNOTATOR)
    return project, create_client(project, "reviewer")


def get_queue_names(client):
    return [note["name"] for note in client.get(API + "queue/").json()["notes"]["results"]]


def test_gold_value_that_contradicts_annotators_is_disputed_in_bulk(db):
    answer = parse_markup("Has [gout].", labels={"Gout": "Y"})
    gold = parse_markup("Has gout.", labels={"Gout": "N"}, done=("labels",))
    project, reviewer = create_team_project(gold, ann=answer, bob=answer)
    assert run_project_job(reviewer, "accept-agreed/")["result"]["disputed"] == 1
    assert (load_stored_document(project).labels, get_queue_names(reviewer)) == ({"Gout": "N"}, ["note"])
    assert reviewer.post(f"{API}notes/{get_note_id(project)}/accept-agreed/").json()["settled"] == 1
    assert (load_stored_document(project).labels, load_stored_document(project).done) == (
        {"Gout": "Y"},
        ("concepts", "labels"),
    )
    assert sorted(get_assistance(project).values_list("layer", flat=True).distinct()) == ["ann", "bob"]


def test_span_only_in_gold_is_disputed(db):
    answer = parse_markup("Has [gout], no rash.")
    project, reviewer = create_team_project(parse_markup("Has gout, no [rash].", done=()), ann=answer, bob=answer)
    assert reviewer.post(f"{API}notes/{get_note_id(project)}/accept-agreed/").json()["disputed"] == 1
    assert (len(load_stored_document(project).spans), load_stored_document(project).done) == (2, ())


def test_single_annotator_work_requires_include_single(db):
    project, reviewer = create_team_project(AGREED.strip_annotations(), ann=AGREED)
    note_result = reviewer.post(f"{API}notes/{get_note_id(project, 'same')}/accept-agreed/").json()
    for result in (note_result, run_project_job(reviewer, "accept-agreed/")["result"]):
        assert (result["settled"], result["single"], load_stored_document(project, "same").is_blank) == (0, 1, True)
    assert run_project_job(reviewer, "accept-agreed/", {"include_single": True})["result"]["settled"] == 1
    assert (load_stored_document(project, "same").spans, load_stored_document(project, "same").done) == (
        AGREED.spans,
        AGREED.done,
    )


def test_task_missing_from_gold_is_queued_and_requires_two_annotators(db):
    source = "[Aspirin|treatment] for [pain]."
    ann, bob = parse_markup(source, relations=RELATIONS, labels={"CAD": "N"}), parse_markup(source, relations=RELATIONS)
    project, reviewer = create_team_project(parse_markup(source), ann=ann, bob=bob)
    assert get_queue_names(reviewer) == ["note"]
    assert run_project_job(reviewer, "accept-agreed/")["result"]["single"] == 1
    gold = load_stored_document(project)
    assert (len(gold.relations), gold.labels, gold.done) == (1, {}, ("concepts", "relations"))
    assert get_queue_names(reviewer) == ["note"]
