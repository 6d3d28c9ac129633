import pytest
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.review.jobs import check_imported
from annotations.review.listings import LayerCheckpoint, get_likely_findings
from nlp_engine.schema import get_preset
from tests.support.findings import (
    FINDINGS,
    LINKED,
    MISSED,
    NOTES,
    add_alternatives,
    build_missing_finding,
    build_relabel_finding,
    build_spurious_finding,
    fill_inbox,
)
from tests.support.markup import parse_markup
from tests.support.projects import add_member, get_note_id, load_stored_document, make_project

HEPARIN_OFFSET = MISSED[0].text.index("heparin")


def list_gold_mentions(project, name):
    note = load_stored_document(project, name)
    return sorted((span.quote(note.text), span.label) for span in note.spans)


def test_accepting_edits_the_gold_and_undo_reopens_the_finding(inbox):
    response = inbox.decide("accepted", inbox.get_finding("day-1"))
    assert ("heparin", "treatment") in list_gold_mentions(inbox.project, "day-1")
    assert "day-1" not in inbox.list_note_names()

    assert inbox.undo(response).json() == {"skipped": 0}
    assert list_gold_mentions(inbox.project, "day-1") == [("bleeding", "problem")]
    assert inbox.list_note_names() == ["day-1", "day-2", "linked", "day-3"]


@pytest.mark.parametrize("verdict", ["dismissed", "engine"])
def test_a_dismissal_survives_the_next_run_until_it_is_undone(inbox, verdict):
    response = inbox.decide(verdict, inbox.get_finding("day-1"))
    fill_inbox(inbox.project)
    assert "day-1" not in inbox.list_note_names()
    assert inbox.get("decisions/", verdict=verdict)["results"][0]["phrase"] == "heparin"
    inbox.undo(response)
    assert "day-1" in inbox.list_note_names()


def test_displayed_finding_can_be_decided_after_a_new_run_replaces_it(inbox):
    shown = inbox.get_finding("day-1")
    fill_inbox(inbox.project)
    assert inbox.decide("dismissed", shown).status_code == 201
    assert "day-1" not in inbox.list_note_names()


def test_finding_whose_range_has_changed_is_rejected_and_closed(inbox):
    shown = inbox.get_finding("day-1")
    inbox.edit_gold(
        "day-1", {"op": "add_span", "start": HEPARIN_OFFSET - 3, "end": HEPARIN_OFFSET + 7, "label": "problem"}
    )
    assert inbox.decide("accepted", shown).status_code == 409
    assert list_gold_mentions(inbox.project, "day-1") == [("bleeding", "problem"), ("on heparin", "problem")]
    assert inbox.get("findings/summary/")["open"] == 3


def test_edit_elsewhere_in_the_note_does_not_invalidate_a_finding(inbox):
    shown = inbox.get_finding("day-1")
    inbox.edit_gold("day-1", {"op": "remove_span", "id": "T1"})
    assert inbox.decide("accepted", shown).status_code == 201


def test_removal_never_deletes_more_than_its_preview_listed(inbox):
    shown = inbox.get_finding("linked")
    assert shown["takes"] == ["the relation TrIP: “Today” → “her pain”"]
    inbox.edit_gold("linked", {"op": "add_relation", "head": "T2", "tail": "T1", "label": "TrIP"})
    assert inbox.decide("accepted", shown).status_code == 409
    assert inbox.decide("accepted", inbox.get_finding("linked")).status_code == 201
    assert load_stored_document(inbox.project, "linked").relations == ()


def test_accepting_one_of_two_conflicting_findings_closes_the_other(inbox):
    fill_inbox(
        inbox.project, [build_spurious_finding(LINKED, 0, 0.6), build_relabel_finding(LINKED, 0, "problem", 0.5)]
    )
    first, conflicting = inbox.list_findings()
    assert conflicting["id"] in inbox.decide("accepted", first).json()["outdated"]


def test_undoing_in_the_editor_reopens_the_finding_and_withdraws_the_decision(inbox):
    batch = inbox.decide("accepted", inbox.get_finding("day-1")).json()["batch"]
    inbox.post(f"batches/{batch}/undo/")
    assert "day-1" in inbox.list_note_names()
    assert inbox.get("decisions/")["results"] == []


def test_edits_made_while_a_run_was_training_close_its_findings(inbox):
    checkpoint = LayerCheckpoint.from_layer(Access.for_system(inbox.project).get_layer("gold"))
    inbox.edit_gold("linked", {"op": "remove_span", "id": "T1"})
    fill_inbox(inbox.project, moment=checkpoint)
    assert get_likely_findings(Access.for_system(inbox.project)).count() == 3


def test_pattern_applies_as_one_batch_and_its_undo_preserves_later_edits(inbox):
    (pattern,) = inbox.get("patterns/")["results"]
    assert (pattern["size"], pattern["title"]) == (3, FINDINGS[0].title)
    first, second, _unselected = inbox.list_findings(pattern=pattern["pattern"])
    response = inbox.decide("accepted", first, second)
    assert response.json()["size"] == 2
    assert sorted(inbox.list_note_names()) == ["day-3", "linked"]

    inbox.edit_gold("day-1", {"op": "relabel_span", "id": "T1", "label": "treatment"})
    inbox.edit_gold("day-2", {"op": "add_relation", "head": "T2", "tail": "T1", "label": "TrIP"})
    assert inbox.undo(response).json() == {"skipped": 1}
    assert list_gold_mentions(inbox.project, "day-1") == [("bleeding", "treatment")]
    assert len(load_stored_document(inbox.project, "day-2").relations) == 1


@pytest.mark.parametrize(("verdict", "score", "before", "after"), [("accepted", 0.5, 0, 2), ("dismissed", 0.7, 3, 0)])
def test_decision_reranks_similar_findings(inbox, verdict, score, before, after):
    fill_inbox(inbox.project, [*(replace(finding, score=score) for finding in FINDINGS[:3]), FINDINGS[3]])
    assert inbox.list_note_names().index("linked") == before
    inbox.decide(verdict, inbox.get_finding("day-1"))
    assert inbox.list_note_names().index("linked") == after


def test_acceptance_rate_counts_a_pattern_as_one_decision(inbox):
    inbox.decide("accepted", *inbox.list_findings(kind="missing"))
    inbox.decide("dismissed", inbox.get_finding("linked"))
    assert inbox.get("findings/progress/")["acceptance"]["curve"] == [[1, 1.0], [2, 0.5]]


def test_only_a_manager_extends_the_schema_from_a_finding_and_can_undo_it(create_inbox):
    notes = [parse_markup(f"[CT|test] {n} [mass]", f"n{n}", relations=[("T1", "TrAP", "T2")]) for n in range(50)]
    project = make_project(notes, schema=get_preset("i2b2-2010"))
    check_imported.run_inline(project, None)
    manager = create_inbox(project, "manager")
    (finding,) = manager.list_findings()
    assert create_inbox(project).decide("accepted", finding).status_code == 403

    response = manager.decide("accepted", finding)
    assert ["test", "problem"] in manager.get("")["schema"]["relations"][3]["pairs"]
    assert manager.list_findings() == []
    manager.undo(response)
    assert manager.get("")["schema"]["relations"][3]["pairs"] == [["treatment", "problem"]]
    assert len(manager.list_findings()) == 1


@pytest.mark.parametrize(
    ("first", "second", "expected_verb"),
    [("accepted", "dismissed", "accepted"), ("accepted", "accepted", "accepted"), ("engine", "accepted", "dismissed")],
)
def test_a_second_reviewer_is_told_who_decided_first(inbox, create_inbox, first, second, expected_verb):
    finding = inbox.get_finding("day-1")
    inbox.decide(first, finding)
    response = create_inbox(inbox.project, "manager").decide(second, finding)
    assert response.status_code == 409
    assert f"reviewer has already {expected_verb} this possible error" in response.json()["detail"]
    assert [decision["verdict"] for decision in inbox.get("decisions/")["results"]] == [first]


def test_a_bulk_dismissal_skips_the_findings_that_were_accepted_meanwhile(inbox, create_inbox):
    findings = inbox.list_findings(kind="missing")
    accepted = inbox.decide("accepted", findings[0])
    dismissed = create_inbox(inbox.project, "manager").decide("dismissed", *findings).json()
    assert (dismissed["size"], dismissed["skipped"]) == (2, 1)
    inbox.undo(accepted)
    assert sorted(inbox.list_note_names()) == ["day-1", "linked"]


def test_alternative_is_previewed_and_accepted_instead_of_the_first_fix(inbox):
    fill_inbox(
        inbox.project, [add_alternatives(FINDINGS[0], build_missing_finding(MISSED[0], "on heparin", "problem", 0.2))]
    )
    finding = inbox.get_finding("day-1")
    [alternative] = finding["alternatives"]
    assert [span["label"] for span in alternative["after"]["spans"]] == ["problem"]
    request = {"verdict": "accepted", "findings": [finding["id"]]}
    assert inbox.post("decisions/", **request, alternative=1).status_code == 400
    assert inbox.post("decisions/", **request | {"verdict": "dismissed"}, alternative=0).status_code == 400

    decision = inbox.post("decisions/", **request, alternative=alternative["index"]).json()
    assert decision["title"] == "Label “on heparin” as problem"
    assert list_gold_mentions(inbox.project, "day-1") == [("bleeding", "problem"), ("on heparin", "problem")]
    assert inbox.list_findings() == []


def test_dismissal_survives_a_run_that_swaps_its_fix_with_an_alternative(inbox):
    inbox.decide("dismissed", inbox.get_finding("day-1"))
    fill_inbox(
        inbox.project, [add_alternatives(build_missing_finding(MISSED[0], "on heparin", "problem", 0.8), FINDINGS[0])]
    )
    assert inbox.list_findings() == []


READ_PATHS = [
    "findings/",
    "findings/summary/",
    "findings/progress/",
    "patterns/",
    "decisions/",
    "phrases/",
    "places/?q=on",
]
WRITE_PATHS = ["validate/", "comparisons/", "drill/", "decisions/", "decisions/1/undo/", "fixes/", "phrases/"]


@pytest.mark.parametrize(
    ("role", "read", "write"), [("viewer", 200, 403), ("annotator", 403, 403), ("outsider", 404, 404)]
)
def test_annotators_and_outsiders_cannot_read_findings_and_viewers_cannot_decide(
    inbox, create_inbox, role, read, write
):
    client, occurrences_path = (
        create_inbox(inbox.project, role).client,
        f"findings/{inbox.get_finding('day-1')['id']}/places/",
    )
    assert {client.get(f"/api/projects/ward/{path}").status_code for path in [*READ_PATHS, occurrences_path]} == {read}
    assert {client.get(f"/projects/ward/{page}/").status_code for page in ("inbox", "consistency")} == {read}
    assert {client.post(f"/api/projects/ward/{path}", {}).status_code for path in WRITE_PATHS} == {write}


def test_other_pages_get_no_findings_for_an_annotator(inbox):
    assert not get_likely_findings(add_member(inbox.project, "annotator")).exists()


def test_findings_of_another_project_cannot_be_read_or_decided(inbox):
    other = fill_inbox(make_project(NOTES, name="other"))
    other_finding_id = get_likely_findings(Access.for_system(other)).get(note=get_note_id(other, "day-1")).pk
    assert inbox.post("decisions/", verdict="dismissed", findings=[other_finding_id]).status_code == 409
    assert inbox.client.get(f"/api/projects/ward/findings/{other_finding_id}/places/").status_code == 404
    fix = {"note": get_note_id(other, "day-1"), "edits": [{"op": "remove_span", "id": "T1"}]}
    assert inbox.post("fixes/", title="x", places=[fix]).status_code == 409
    assert get_likely_findings(Access.for_system(other)).count() == 4


def test_relabelling_preview_omits_the_assertion_that_it_would_remove(create_inbox):
    note = parse_markup("No [aspirin|problem|absent] or [iron|treatment].")
    inbox = create_inbox(fill_inbox(make_project([note]), [build_relabel_finding(note, 0, "treatment", 0.9)]))
    [shown] = (finding := inbox.get_finding("note"))["after"]["spans"]
    inbox.decide("accepted", finding)
    assert shown.get("attributes", {}) == load_stored_document(inbox.project).spans[0].attributes == {}
