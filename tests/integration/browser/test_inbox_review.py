"""Browser tests of the inbox's list, its double-click guards, the bulk-fix dialog and the quality sample."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from annotations.labels.settings import load_saved_triggers
from annotations.review.models import Decision
from nlp_engine.validation.value_fixes import build_label_finding
from tests.support.findings import FINDINGS, MISSED, NOTES, add_alternatives, build_missing_finding, fill_inbox
from tests.support.markup import parse_markup
from tests.support.processes import wait_until
from tests.support.projects import create_client, load_stored_document, make_project


def wait_until_decisions_saved(page):
    expect(page.locator(".last-decision")).to_have_attribute("aria-busy", "false")


@pytest.mark.parametrize("role", ["reviewer", "viewer"])
def test_the_bulk_fix_dialog_opens_from_every_entry_point(visit, role):
    page = visit(fill_inbox(make_project(NOTES)), "inbox/", role=role)
    occurrences = page.get_by_role("dialog").get_by_role("listitem")
    expect(page.get_by_role("article")).to_be_visible()
    for key, expected_count in (("p", 3), ("w", 4)):
        page.keyboard.press(key)
        expect(occurrences).to_have_count(expected_count)
        page.keyboard.press("Escape")
        expect(occurrences).to_have_count(0)
    page.goto("/projects/ward/consistency/?q=heparin")
    page.get_by_role("button", name="Show every place").click()
    expect(occurrences).to_have_count(4)
    if role == "reviewer":
        page.goto("/projects/ward/notes/?q=heparin")
        page.get_by_role("button", name="Label every place").click()
        expect(occurrences).to_have_count(4)
        page.get_by_label("Change to").select_option("=treatment")
        page.get_by_role("button", name="Apply to 3 places").click()
        expect(page.get_by_text("Accepted in 3 places.")).to_be_visible()


def test_a_double_click_decides_or_undoes_one_finding(visit):
    page = visit(fill_inbox(make_project(NOTES)), "inbox/")
    for name, expected_count in (("Accept", 1), ("Dismiss", 2), ("Accept", 3), ("Undo", 2)):
        page.get_by_role("button", name=name).dblclick(delay=30)
        wait_until_decisions_saved(page)
        assert Decision.objects.count() == expected_count
    page.get_by_role("button", name="Decided").click()
    page.get_by_role("table").get_by_role("button", name="Undo").first.dblclick(delay=150)
    expect(page.get_by_role("table").get_by_role("button", name="Undo")).to_have_count(1)
    assert Decision.objects.count() == 1


def test_reranking_keeps_the_current_finding_and_a_late_decision_names_the_first_reviewer(visit):
    project = fill_inbox(make_project(NOTES))
    page = visit(project, "inbox/")
    card, rows = page.get_by_role("article"), page.locator(".queue li > button")
    expect(rows).to_have_count(2)  # three findings are one pattern
    colleague = create_client(project, "reviewer", "kim")
    first_id = int(card.get_attribute("data-finding"))
    colleague.post("/api/projects/ward/decisions/", {"verdict": "accepted", "findings": [first_id]})
    page.keyboard.press("d")
    expect(page.get_by_text("kim has already accepted this possible error")).to_be_visible()
    expect(card).to_contain_text("day-2")

    with page.expect_response("**/findings/?*"):
        page.keyboard.press("d")
    current_action = card.get_by_role("heading").inner_text()
    fill_inbox(project, [build_missing_finding(note, "still", "problem", 0.99) for note in MISSED] + FINDINGS)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(rows).to_have_count(3)
    expect(card.get_by_role("heading")).to_have_text(current_action)


def test_the_list_is_paginated_past_its_stopping_point_and_separates_cosmetic_fixes(visit):
    words = [f"w{index:02}" for index in range(45)]
    note = parse_markup(" ".join(words) + " [end]")
    findings = [build_missing_finding(note, word, "problem", 0.5 - index * 0.0097) for index, word in enumerate(words)]
    page = visit(fill_inbox(make_project([note]), [replace(findings[0], cosmetic=True), *findings[1:]]), "inbox/")
    heading = page.get_by_role("article").get_by_role("heading")
    expect(heading).to_contain_text("w01")
    page.locator(".queue li > button").last.click()
    page.keyboard.press("j")
    expect(heading).to_contain_text("w41")
    expect(page.locator(".queue li").nth(1)).to_contain_text("Stopping point")
    expect(page.get_by_text("41–44 of 44")).to_be_visible()
    page.keyboard.press("k")
    expect(heading).to_contain_text("w40")
    page.get_by_role("button", name="Minor").click()
    expect(heading).to_contain_text("w00")


def test_an_alternative_fix_is_selected_by_key_and_a_phrase_is_added_as_a_term(visit):
    report = parse_markup("Stable cardiac enlargement.", "report", labels={"Cardiomegaly": "Y"})
    project = make_project([*NOTES, report])
    terms = {"topic": "Cardiomegaly", "sought_terms": ("cardiomegaly",), "candidate_terms": ("cardiac enlargement",)}
    findings = [
        add_alternatives(FINDINGS[0], build_missing_finding(MISSED[0], "on heparin", "problem", 0.2)),
        replace(build_label_finding(report, "Cardiomegaly", "N", 0.3, "No term was found."), **terms),
    ]
    page = visit(fill_inbox(project, findings), "inbox/", role="reviewer")
    expect(page.locator(".after mark")).to_have_text("heparin")
    page.keyboard.press("r")
    expect(page.locator(".after mark")).to_have_text("on heparin")
    page.keyboard.press("a")
    expect(page.get_by_label("Words looked for")).to_contain_text("cardiomegaly")
    page.get_by_role("button", name="Add as a term and dismiss").click()
    expect(page.get_by_text("Nothing left to review")).to_be_visible()
    wait_until(lambda: Decision.objects.count() == 2)
    note = load_stored_document(project, "day-1")
    assert {span.quote(note.text) for span in note.spans} == {"on heparin", "bleeding"}
    assert {"cardiomegaly", "cardiac enlargement"} <= {
        term.lower() for term in load_saved_triggers(project)["Cardiomegaly"].terms
    }


def test_a_sample_is_drawn_and_checked_to_give_an_estimate(visit):
    page = visit(fill_inbox(make_project(NOTES)), "inbox/?tab=progress", role="reviewer")
    page.get_by_role("button", name="Draw a sample").click()
    page.get_by_role("button", name="Check passages").click()
    for number in range(1, 6):
        expect(page.get_by_role("heading", name=f"Passage {number} of 5")).to_be_visible()
        expect(page.get_by_role("button", name="No errors")).to_be_enabled()
        if number == 2:
            page.get_by_role("checkbox").first.check()
            page.get_by_role("button", name="+ treatment").click()
            expect(page.get_by_role("button", name="Record 2 errors")).to_be_visible()
        page.keyboard.press("n")
    expect(page.locator(".stat", has_text="errors, estimated").locator("strong")).to_have_text("2")
    expect(page.get_by_text("1 passage with errors to correct")).to_be_visible()
