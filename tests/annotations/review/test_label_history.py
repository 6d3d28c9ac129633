"""Tests that findings, dismissals and decisions follow a schema change and its undo."""

import pytest
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.review.jobs import check_imported
from annotations.review.listings import LayerCheckpoint
from annotations.review.models import DecidedPlace
from nlp_engine.schema import get_preset
from nlp_engine.validation.value_fixes import build_label_finding
from tests.support.findings import (
    FINDINGS,
    LINKED,
    MISSED,
    NOTES,
    build_missing_finding,
    build_relabel_finding,
    fill_inbox,
)
from tests.support.markup import parse_markup
from tests.support.projects import load_stored_document, make_project

ALL_NOTES = ["day-1", "day-2", "day-3", "linked"]


@pytest.fixture
def manager(create_inbox):
    return create_inbox(fill_inbox(make_project(NOTES)), "manager")


def undo_batch(manager, batch_id):
    assert manager.post(f"batches/{batch_id}/undo/").status_code == 200
    manager.project.refresh_from_db()


def get_labels(project, name):
    return sorted(span.label for span in load_stored_document(project, name).spans)


def build_forbidden_relations(create_inbox, count):
    notes = [
        parse_markup(f"[CT|test] {note_name} [mass]", f"n{note_name}", relations=[("T1", "TrAP", "T2")])
        for note_name in range(count)
    ]
    project = make_project(notes, schema=get_preset("i2b2-2010"))
    check_imported.run_inline(project, None)
    return create_inbox(project, "manager")


def get_pairs(manager):
    return next(entry["pairs"] for entry in manager.get("schema/")["relations"] if entry["name"] == "TrAP")


@pytest.mark.parametrize("new", ["drug", "problem"])
def test_open_findings_take_the_new_name_and_apply_with_it(manager, new):
    manager.change_label("treatment", new)
    finding = manager.get_finding("day-1")
    assert (finding["label"], finding["action"]) == (new, f"Label “heparin” as {new}")
    assert finding["reason"] == f"Labelled {new} in 1 of 3 other places."
    assert manager.get("findings/summary/")["labels"] == {new: 4}
    assert manager.get("patterns/", label=new)["results"][0]["title"] == f"“heparin” is not labelled {new}"
    assert manager.decide("accepted", finding).status_code == 201
    assert get_labels(manager.project, "day-1") == sorted([new, "problem"])


@pytest.mark.parametrize("new", ["drug", "problem", None])
def test_undoing_the_change_restores_the_findings_and_keeps_the_dismissal(manager, new):
    manager.decide("dismissed", manager.get_finding("day-2"))
    expected = manager.list_findings()
    batch_id = manager.change_label("treatment", new)
    assert manager.get("findings/summary/")["open"] == (3 if new else 0)
    undo_batch(manager, batch_id)
    assert manager.list_findings() == expected


def test_a_merge_closes_a_relabelling_between_the_merged_labels_until_it_is_undone(manager):
    fill_inbox(manager.project, [build_relabel_finding(LINKED, 0, "problem", 0.9)])
    batch_id = manager.change_label("treatment", "problem")
    assert manager.get("findings/summary/")["open"] == 0
    undo_batch(manager, batch_id)
    assert manager.list_note_names() == ["linked"]


@pytest.mark.parametrize(("new", "has_edits"), [("drug", True), ("problem", True), ("drug", False)])
def test_a_dismissal_holds_in_a_run_made_under_the_new_name(manager, new, has_edits):
    dismissal = manager.decide("dismissed", manager.get_finding("day-1"))
    if not has_edits:  # as format version 1 stored it
        DecidedPlace.objects.update(edits_json=b"[]")
    manager.change_label("treatment", new)
    fill_inbox(manager.project, [build_missing_finding(note, "heparin", new, 0.5) for note in MISSED])
    assert manager.list_note_names() == ["day-2", "day-3"]
    assert manager.get("decisions/")["results"][0]["title"] == f"Label “heparin” as {new}"
    manager.undo(dismissal)
    assert sorted(manager.list_note_names()) == ["day-1", "day-2", "day-3"]


def test_a_dismissal_made_during_a_merge_survives_its_undo(manager):
    batch_id = manager.change_label("treatment", "problem")
    manager.decide("dismissed", manager.get_finding("day-1"))
    undo_batch(manager, batch_id)
    assert sorted(manager.list_note_names()) == ALL_NOTES[1:]


def test_a_pattern_keeps_its_id_in_a_run_made_under_the_new_name(manager):
    manager.change_label("treatment", "drug")
    fill_inbox(manager.project, [build_missing_finding(MISSED[0], "heparin", "drug", 0.5)])
    assert manager.get_finding("day-1")["pattern"] == FINDINGS[0].pattern


def test_an_acceptance_can_be_undone_after_a_rename(manager):
    acceptance = manager.decide("accepted", manager.get_finding("day-1"))
    manager.change_label("treatment", "drug")
    assert manager.undo(acceptance).json() == {"skipped": 0}
    assert get_labels(manager.project, "day-1") == ["problem"]
    assert manager.get_finding("day-1")["label"] == "drug"


def test_a_run_that_read_the_gold_before_a_rename_publishes_under_the_new_name(manager):
    moment = LayerCheckpoint.from_layer(Access.for_system(manager.project).get_layer("gold"))
    manager.decide("dismissed", manager.get_finding("day-1"))
    manager.change_label("treatment", "drug")
    fill_inbox(manager.project, moment=moment)
    assert sorted((finding["note"], finding["label"]) for finding in manager.list_findings()) == [
        (note_name, "drug") for note_name in ALL_NOTES[1:]
    ]


def test_a_document_label_finding_follows_its_label_and_keeps_the_quoted_words(create_inbox):
    notes = [parse_markup("Gout.", "a", labels={"Gout": "N"}), parse_markup("Gout flare.", "b", labels={"Gout": "Y"})]
    finding = replace(build_label_finding(notes[0], "Gout", "Y", 0.9, "Gout is named: “Gout”."), topic="Gout")
    manager = create_inbox(fill_inbox(make_project(notes), [finding]), "manager")
    manager.change_label("Gout", "Podagra", "labels")
    [shown] = manager.list_findings()
    assert (shown["reason"], shown["topic"]) == ("Podagra is named: “Gout”.", "Podagra")
    manager.decide("accepted", shown)
    assert load_stored_document(manager.project, "a").labels == {"Podagra": "Y"}


@pytest.mark.parametrize(("relation_count", "finding_count"), [(3, 3), (50, 1)])
def test_schema_findings_are_open_only_while_the_schema_forbids_the_pair(create_inbox, relation_count, finding_count):
    manager = build_forbidden_relations(create_inbox, relation_count)
    schema = manager.get("schema/")
    for added_pairs, expected_count in (([], finding_count), ([["test", "problem"]], 0), ([], finding_count)):
        schema["relations"][3]["pairs"] = [["treatment", "problem"], *added_pairs]
        assert manager.client.put("/api/projects/ward/schema/", schema).status_code == 200
        assert manager.get("findings/summary/")["open"] == expected_count


@pytest.mark.parametrize("new", ["exam", "treatment"])
def test_allowed_pairs_are_withdrawn_under_their_new_names(create_inbox, new):
    manager = build_forbidden_relations(create_inbox, 50)
    acceptance = manager.decide("accepted", *manager.list_findings())
    manager.change_label("test", new)
    assert manager.undo(acceptance).status_code == 200
    assert get_pairs(manager) == [["treatment", "problem"]]


def test_a_dismissed_schema_finding_stays_dismissed_after_its_relation_is_renamed(create_inbox):
    manager = build_forbidden_relations(create_inbox, 50)
    manager.decide("dismissed", *manager.list_findings())
    manager.change_label("TrAP", "treats", "relations")
    check_imported.run_inline(manager.project, None)
    assert manager.list_findings() == []
