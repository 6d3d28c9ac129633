from collections import Counter, defaultdict
from itertools import combinations

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from annotations.corpus.models import Seeding
from annotations.team.assignments import distribute_notes
from annotations.team.models import Assignment
from tests.support.markup import parse_markup
from tests.support.projects import (
    add_member,
    create_client,
    finish_jobs,
    get_note_id,
    load_stored_document,
    make_project,
)
from tests.support.team import API, UNANNOTATED_NOTES


@given(st.lists(st.integers(1, 3), max_size=40), st.integers(3, 6))
def test_distribute_notes_selects_distinct_annotators_and_balances_loads(copies, annotator_count):
    teams = distribute_notes(copies, annotator_count)
    assert [len(set(team)) for team in teams] == copies
    loads = [sum(annotator in team for team in teams) for annotator in range(annotator_count)]
    assert max(loads) - min(loads) <= 1


def test_every_pair_of_annotators_shares_notes():
    assert {frozenset(team) for team in distribute_notes([2] * 12, 4)} == set(map(frozenset, combinations(range(4), 2)))


def test_assignments_have_the_requested_overlap_and_leave_the_queue_when_done(db):
    project = make_project(UNANNOTATED_NOTES)
    manager, ann, _ = (
        create_client(project),
        create_client(project, "annotator", "ann"),
        add_member(project, "annotator", "bob"),
    )
    manager.post(API + "assignments/", {"annotators": ["ann", "bob"], "overlap": 0.2})
    finish_jobs()
    assert Counter(Counter(Assignment.objects.values_list("note", flat=True)).values()) == {1: 16, 2: 4}
    first, second = ann.get(API + "queue/").json()["notes"]["results"][:2]
    ann.post(f"{API}notes/{first['id']}/layers/ann/edits/", {"version": 0, "edits": [{"op": "set_done"}]})
    assert ann.get(API + "queue/").json()["notes"]["results"][0] == second
    progress = manager.get(API + "members/").json()[0]
    assert (progress["assigned"], progress["finished"], progress["finished_this_week"]) == (12, 1, 1)
    assert manager.post(API + "members/ann/withdraw/").json() == {"withdrawn": 11}


def get_annotators_by_note():
    annotators = defaultdict(set)
    for note_name, username in Assignment.objects.values_list("note__name", "user__username"):
        annotators[note_name].add(username)
    return annotators


def post_assignment_request(manager, *annotators, **options):
    response = manager.post(API + "assignments/", {"annotators": annotators} | options)
    assert response.status_code == 202, response.json()
    finish_jobs()


@pytest.mark.parametrize("replacements", [["cat"], ["ann", "cat"]])
def test_a_removed_annotators_shared_notes_are_reassigned(db, replacements):
    project = make_project(UNANNOTATED_NOTES)
    manager, bob = create_client(project), create_client(project, "annotator", "bob")
    for name in ("ann", "cat"):
        add_member(project, "annotator", name)
    post_assignment_request(manager, "ann", "bob", overlap=0.5)
    before = get_annotators_by_note()
    finished_name = next(name for name, annotators in before.items() if len(annotators) == 2)
    edits = {"version": 0, "edits": [{"op": "set_done"}]}
    assert bob.post(f"{API}notes/{get_note_id(project, finished_name)}/layers/bob/edits/", edits).status_code == 200

    manager.delete(API + "members/bob/")
    post_assignment_request(manager, *replacements, overlap=0)

    after = get_annotators_by_note()
    assert {name: len(annotators) for name, annotators in after.items()} == {n: len(a) for n, a in before.items()}
    for name, annotators in before.items():
        if len(annotators) == 2:
            assert after[name] == {"ann", "bob" if name == finished_name else "cat"}


def test_top_up_adds_annotators_and_preserves_unassisted_notes(db):
    project = make_project(
        UNANNOTATED_NOTES, outside=[parse_markup(f"Visit {n}: has [gout|Disease].", f"n{n:02}") for n in range(20)]
    )
    manager, _, _ = (
        create_client(project),
        add_member(project, "annotator", "ann"),
        add_member(project, "annotator", "bob"),
    )
    post_assignment_request(manager, "ann", overlap=0, pre_annotate="outside", unassisted=0.25)
    post_assignment_request(manager, "bob", top_up=True, pre_annotate="outside", seed=1)

    seeded = Assignment.objects.filter(seeded_from="outside").values_list("note", flat=True)
    assert get_annotators_by_note() == {note.name: {"ann", "bob"} for note in UNANNOTATED_NOTES}
    assert set(seeded.filter(user__username="ann")) == set(seeded.filter(user__username="bob"))
    assert seeded.count() == 30


@given(st.lists(st.tuples(st.integers(1, 2), st.sets(st.integers(0, 3), max_size=2)), min_size=1, max_size=20))
def test_distribute_notes_never_selects_an_excluded_annotator(notes):
    copies, excluded = zip(*notes, strict=True)
    teams = distribute_notes(copies, 4, excluded)
    assert (
        tuple(len(set(team) - excluded_annotators) for team, excluded_annotators in zip(teams, excluded, strict=True))
        == copies
    )


def test_pre_annotation_skips_notes_that_the_model_was_trained_on(db):
    gold = [parse_markup(f"Visit {n}: has [gout|Disease].", f"gold{n}") for n in range(100, 106)]
    project = make_project(gold + UNANNOTATED_NOTES[:4])
    call_command("train", project="ward")
    call_command("predict", project="ward")
    manager, _ = create_client(project), add_member(project, "annotator", "ann")
    request_body = {"annotators": ["ann"], "overlap": 0, "unassisted": 0}
    assert manager.post(API + "assignments/", request_body | {"pre_annotate": "gold"}).status_code == 400
    manager.post(API + "assignments/", request_body | {"pre_annotate": "predicted"})
    finish_jobs()
    assert set(Seeding.objects.values_list("note__name", "layer")) == {
        (note.name, "predicted") for note in UNANNOTATED_NOTES[:4]
    }
    assert load_stored_document(project, "gold100", "ann").is_blank
    assert (
        len(load_stored_document(project, "n00", "ann").spans),
        load_stored_document(project, "n00", "ann").done,
    ) == (1, ())
