"""Browser tests of the coding page, from a terminology's import to a coded table, and of link findings."""

import csv

from playwright.sync_api import expect

from annotations.review.jobs import check_imported
from annotations.training.jobs import predict_layer
from nlp_engine.schema import PRESETS
from tests.support.accessibility import find_accessibility_violations
from tests.support.coding import OBO_FILES, build_linked_note, list_codes
from tests.support.editor import press_keys
from tests.support.markup import parse_markup
from tests.support.projects import load_stored_document, make_project


def test_a_reviewer_imports_a_terminology_and_codes_each_phrase_once(visit):
    project = make_project(
        [
            parse_markup("Has [zorbosis] and <b>bad</b> [spots]. Seen for [zorbosis] in May.", "a"),
            parse_markup("[Zorbosis] runs in the family. No [spots], but [the vapours].", "b"),
        ]
    )
    page = visit(project, "lexicon/?tab=terminologies", role="reviewer")
    files = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in OBO_FILES.items()]
    page.get_by_label("Files").set_input_files(files)
    page.locator("form").get_by_role("button", name="Import").click()
    expect(page.get_by_text("3 concepts")).to_be_visible()

    page.goto("/projects/ward/coding/")
    current_phrase, preview, coverage = (
        page.locator(".decision h2"),
        page.locator(".preview"),
        page.get_by_label("Coverage"),
    )
    expect(current_phrase).to_have_text("zorbosis")
    expect(page.get_by_label("Mentions", exact=True)).to_contain_text("<b>bad</b>")
    page.get_by_label("Include the mention at 0 in b").uncheck()
    expect(preview).to_contain_text("2 of 3 mentions will change to TOY:1. 1 exception.")
    assert find_accessibility_violations(page) == []
    press_keys(page, "1")
    expect(coverage).to_contain_text("50.0% of mentions are decided")

    expect(current_phrase).to_have_text("spots")
    press_keys(page, "0")
    expect(current_phrase).to_have_text("the vapours")
    press_keys(page, "u")
    expect(current_phrase).to_have_text("spots")
    press_keys(page, "/")
    page.get_by_role("combobox", name="Code or name").fill("toy:3")
    expect(page.get_by_role("dialog").locator("[aria-busy=false]")).to_contain_text("Blue quill rash")
    press_keys(page, "Enter")
    expect(preview).to_contain_text("2 of 2 mentions will change to TOY:3")
    press_keys(page, "a")
    expect(current_phrase).to_have_text("the vapours")
    press_keys(page, "a")
    expect(page.get_by_text("No phrase is waiting here")).to_be_visible()
    expect(coverage).to_contain_text("100.0% of mentions are decided")
    assert list_codes(load_stored_document(project, "a")) == ["TOY:1", "TOY:3", "TOY:1"]
    assert list_codes(load_stored_document(project, "b")) == [None, "TOY:3", None]

    page.goto("/projects/ward/lexicon/?kind=code")
    expect(page.get_by_role("row", name="spots")).to_contain_text("TOY:3")

    page.goto("/projects/ward/mentions/?layer=gold&label=problem")
    expect(page.get_by_role("row", name="Blue quill rash")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["text"], row["code"], row["code_name"]) for row in csv.DictReader(file)]
    assert rows[:2] == [("zorbosis", "TOY:1", "Zorb fever"), ("spots", "TOY:3", "Blue quill rash")]
    assert [code for _, code, _ in rows[2:]] == ["TOY:1", "", "TOY:3", ""]


def test_predictions_are_coded_by_a_reviewer_and_only_read_by_a_viewer(visit):
    text = "She has hypertension, a cough and numbness. Her hypertension is treated with aspirin. No acute distress."
    project = make_project([parse_markup(text, done=())], schema=PRESETS["i2b2-2010"])
    predict_layer.run_inline(project, None)
    page = visit(project, "coding/", role="viewer")
    expect(page.locator(".decision h2")).to_have_text("hypertension")
    expect(page.get_by_role("button", name="Apply")).to_have_count(0)
    page = visit(project, "coding/", role="reviewer")
    expect(page.get_by_role("button", name="Apply")).to_be_visible()
    press_keys(page, "ArrowDown")
    expect(page.locator(".preview")).to_contain_text("2 of 2 mentions will change")
    press_keys(page, "0")
    expect(page.locator(".last-decision")).to_contain_text("“hypertension” is not coded: 2 mentions changed")
    assert "I10" not in list_codes(load_stored_document(project, layer="predicted"))


def test_one_key_fixes_a_phrase_that_is_coded_in_two_ways(visit):
    project = make_project([build_linked_note("[Cough], [cough] and [cough].", "note", "R05.9", "R05.9", "R05.1")])
    check_imported.run_inline(project, None)
    page = visit(project, "inbox/", role="reviewer")
    expect(page.get_by_text("is coded R05.9 in 2 of its 3 coded mentions").first).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "POST"):
        press_keys(page, "a")
    assert list_codes(load_stored_document(project)) == ["R05.9"] * 3
