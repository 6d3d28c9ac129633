"""Browser tests of deciding findings and patterns, the consistency table and layer comparisons."""

import re

from msgspec.structs import replace
from playwright.sync_api import expect

from annotations.corpus.models import Layer
from annotations.review.models import Decision
from tests.support.findings import FINDINGS, MISSED, NOTES, fill_inbox
from tests.support.markup import parse_markup
from tests.support.processes import wait_until
from tests.support.projects import create_client, get_note_id, load_stored_document, make_project


def get_span_texts(project, name, layer="gold"):
    note = load_stored_document(project, name, layer)
    return sorted(span.quote(note.text) for span in note.spans)


def test_shortcuts_accept_dismiss_undo_report_an_engine_error_and_open_the_note(visit):
    project = fill_inbox(make_project(NOTES))
    page = visit(project, "inbox/", role="reviewer")
    card = page.get_by_role("article")
    expect(card).to_contain_text("Label “heparin” as treatment")
    expect(card.locator(".after mark")).to_have_text("heparin")
    expect(card.locator(".passage")).to_contain_text("🙂 <b>still</b>")
    expect(page.get_by_label("Evidence")).to_contain_text("Given heparin overnight.")

    page.keyboard.press("a")
    expect(card).to_contain_text("day-2")
    wait_until(lambda: get_span_texts(project, "day-1") == ["bleeding", "heparin"])
    page.keyboard.press("d")
    page.keyboard.press("u")
    page.keyboard.press("u")
    expect(card).to_contain_text("day-1")
    expect(page.locator(".last-decision")).to_have_attribute("aria-busy", "false")
    assert (get_span_texts(project, "day-1"), Decision.objects.count()) == (["bleeding"], 0)

    page.keyboard.press("e")
    expect(page.get_by_label("How the text was read")).to_contain_text("heparin")
    expect(page.get_by_role("link", name="Explain the word")).to_have_attribute("href", re.compile("q=heparin"))
    page.get_by_label("All kinds").select_option("spurious")
    expect(card).to_contain_text("the relation TrIP")
    page.keyboard.press("o")
    expect(page).to_have_url(re.compile(rf"/notes/{get_note_id(project, 'linked')}/\?at=0-5"))


def test_the_overview_and_the_list_count_the_same_likely_errors(visit):
    page = visit(fill_inbox(make_project(NOTES), [*FINDINGS[:2], replace(FINDINGS[3], score=0.04)]), role="viewer")
    link = page.get_by_role("link", name="2 likely errors, of 3 possible")
    expect(link).to_be_visible()
    expect(page.get_by_label("Next step")).to_have_count(0)  # a viewer could not take it
    link.click()
    expect(page.get_by_text("2 likely and 1 unlikely")).to_be_visible()


def test_a_stale_finding_is_rejected_and_a_failed_request_restores_the_finding(visit):
    project = fill_inbox(make_project(NOTES))
    page = visit(project, "inbox/")
    card = page.get_by_role("article")
    expect(card).to_contain_text("day-1")
    start = MISSED[0].text.index("heparin")
    edit = {"op": "add_span", "start": start, "end": start + 7, "label": "problem"}
    path = f"/api/projects/ward/notes/{get_note_id(project, 'day-1')}/layers/gold/edits/"
    create_client(project, "reviewer").post(path, {"version": 1, "edits": [edit]})
    page.keyboard.press("a")
    expect(page.get_by_text("The note has changed")).to_be_visible()
    assert {span.label for span in load_stored_document(project, "day-1").spans} == {"problem"}

    expect(card).to_contain_text("day-2")
    page.route("**/decisions/", lambda route: route.abort())
    page.keyboard.press("a")
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    expect(card).to_contain_text("day-2")


def test_a_pattern_is_previewed_partly_applied_and_undone(visit):
    project = fill_inbox(make_project(NOTES))
    page = visit(project, "inbox/")
    expect(page.get_by_role("article")).to_be_visible()
    page.keyboard.press("p")
    page.get_by_role("dialog").get_by_label("Day 2").uncheck()
    expect(page.get_by_role("button", name="Apply to 2 places")).to_be_enabled()
    page.keyboard.press("a")
    expect(page.get_by_text("Accepted in 2 places.")).to_be_visible()
    assert [len(get_span_texts(project, note.name)) for note in MISSED] == [2, 1, 2]

    page.reload()
    page.get_by_role("button", name="Progress").click()
    expect(page.get_by_role("img", name="Percentage accepted")).to_be_visible()
    page.get_by_role("button", name="Decided").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Nothing decided yet")).to_be_visible()
    assert [len(get_span_texts(project, note.name)) for note in MISSED] == [1, 1, 1]


def test_the_consistency_table_is_computed_on_open_and_fixes_every_occurrence(visit):
    project = make_project(NOTES)
    page = visit(project, "consistency/")
    row = page.get_by_role("row", name="heparin")
    expect(row).to_contain_text("not labelled 3")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Apply to 3 places").click()
    expect(row).to_contain_text("treatment 4")
    assert get_span_texts(project, "day-3") == ["bleeding", "heparin"]


def test_two_layers_are_compared_with_no_gold(visit):
    reference, candidate = parse_markup("Has a [cough]."), parse_markup("Has [a cough].")
    project = make_project([reference.strip_annotations()], ctakes=[reference], llm=[candidate])
    page = visit(project, "inbox/")
    page.get_by_role("button", name="Compare layers").click()
    page.get_by_label("Layer to correct").select_option("ctakes")
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_role("article")).to_contain_text("Layer llm has this differently.")
    page.keyboard.press("a")
    expect(page.get_by_text("Nothing left to review")).to_be_visible()
    wait_until(lambda: get_span_texts(project, "note", "ctakes") == ["a cough"])


def test_a_model_layer_is_checked_and_fixed_with_no_gold(visit):
    note = parse_markup("Takes [warfari|treatment]n daily.")
    project = make_project([note.strip_annotations()], llm=[note])
    Layer.objects.filter(name="llm").update(kind=Layer.Kind.MODEL)
    page = visit(project, "inbox/", role="reviewer")
    page.get_by_role("button", name="llm").click()
    expect(page.get_by_text("llm has not been checked yet")).to_be_visible()
    page.get_by_role("button", name="Check for errors").click()
    expect(page.get_by_text("from a full check")).to_be_visible()
    expect(page.get_by_text("Fixes go to a copy, llm-corrected")).to_be_visible()
    expect(page.get_by_role("article").get_by_role("link")).to_have_attribute("href", re.compile("edit=llm-corrected"))
    page.keyboard.press("a")
    wait_until(lambda: get_span_texts(project, "note", "llm-corrected") == ["warfarin"])
    assert get_span_texts(project, "note", "llm") == ["warfari"]
    page.get_by_role("button", name="Progress").click()
    expect(page.get_by_role("heading", name="Errors left in llm-corrected")).to_be_visible()
    page.get_by_role("link", name="Copy to gold").click()
    page.get_by_role("button", name="Copy", exact=True).click()
    wait_until(lambda: get_span_texts(project, "note") == ["warfarin"])


def test_a_second_opinion_names_the_host_first_and_is_shown_as_text(visit, site_llm_server, monkeypatch):
    monkeypatch.setattr(site_llm_server, "respond", lambda _: {"answer": "dismiss", "reason": "<i>Not</i> given."})
    page = visit(fill_inbox(make_project(NOTES)), "inbox/", role="reviewer")
    page.get_by_role("button", name="Second opinion").click()
    expect(page.get_by_role("dialog")).to_contain_text(site_llm_server.host)
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("2 new second opinions.")).to_be_visible()
    expect(page.get_by_role("region", name="Second opinion")).to_contain_text("Would dismiss<i>Not</i> given.")
