"""Browser tests of the word queue, the lexicon page and the editor's lexicon plug-in."""

from playwright.sync_api import expect

from annotations.corpus.access import Access
from lexicon.access import get_project_lexicon
from lexicon.store import change_entries
from nlp_engine.lexical import Entry
from tests.support.accessibility import find_accessibility_violations
from tests.support.editor import click_words, get_words_box, open_editor, press_keys, wait_until_saved
from tests.support.markup import parse_markup
from tests.support.projects import load_stored_document, make_project

TEXT = "Soft abdomin, abdomin, abdomn, abdomin, abdomin. Okonjo Okonjo Okonjo Okonjo gave zorbofix zorbofix zorbofix. "
TEXT += "ZQ ZQ <b>qxv</b> on RA."


def get_entries(project):
    return sorted(get_project_lexicon(project).entries.values_list("kind", "form", "value"))


def test_a_curator_clears_the_queues_by_keyboard(visit):
    project = make_project([parse_markup(TEXT)])
    page = visit(project, "words/", role="reviewer")
    page.get_by_role("button", name="Scan the notes").click()
    current_word = page.locator(".decision h2")
    expect(page.get_by_label("Waiting words")).to_contain_text("acronym")
    page.get_by_role("button", name="Unknown words").click()

    def select_word(text):
        page.get_by_label("Waiting words").get_by_role("button", name=text).click()
        expect(current_word).to_have_text(text)

    select_word("zorbofix")
    expect(page.get_by_role("button", name="Drug")).to_contain_text("changes 3")
    assert find_accessibility_violations(page) == []
    press_keys(page, "d")
    expect(page.get_by_label("Coverage")).to_contain_text("3 rule predictions changed")
    for text, keys in (("abdomin", ["1"]), ("Okonjo", ["a", "u", "n"]), ("ZQ", ["e"])):
        select_word(text)
        press_keys(page, *keys)
    page.keyboard.type("zone quotient\n")
    expect(current_word).to_have_text("qxv")
    expect(page.locator(".contexts")).to_contain_text("<b>qxv</b>")
    press_keys(page, "x", "6")
    expect(page.get_by_text("Nothing is waiting here")).to_be_visible()
    expect(page.get_by_label("Coverage")).to_contain_text("100.0%")
    assert get_entries(project) == [
        ("abbreviation", "ZQ", "zone quotient"),
        ("gazetteer", "zorbofix", "drug"),
        ("misspelling", "abdomin", "abdomen"),
        ("misspelling", "abdomn", "abdomen"),
        ("nonword", "qxv", "identifier"),
    ]

    page.get_by_role("button", name="Ambiguous acronyms").click()
    expect(current_word).to_have_text("RA")
    for key, prompt in (("c", "Confirm which context?"), ("1", "In context 1, it means")):
        press_keys(page, key)
        expect(page.get_by_label(prompt).first).to_be_focused()
    press_keys(page, "3")
    expect(page.get_by_role("button", name="right atrium", pressed=True)).to_be_visible()
    expect(page.get_by_label("Meaning in context 1")).to_contain_text("confirmed")
    press_keys(page, "o")
    page.keyboard.type("room\n")
    expect(page.get_by_text("Nothing is waiting here")).to_be_visible()
    assert ("abbreviation", "RA", "room air") in get_entries(project)


def test_an_undo_that_fails_offline_is_shown_as_not_done(visit):
    project = make_project([parse_markup("Gave zorbofix.")])
    page = visit(project, "words/", role="reviewer")
    page.get_by_role("button", name="Scan the notes").click()
    page.get_by_role("button", name="Drug").click()
    expect(page.get_by_text("Nothing is waiting here")).to_be_visible()
    page.route("**/words/undo/", lambda route: route.abort(), times=1)
    press_keys(page, "u")
    expect(page.get_by_text("was not undone")).to_be_visible()
    expect(page.get_by_text("Nothing is waiting here")).to_be_visible()
    with page.expect_response("**/words/undo/"):
        press_keys(page, "u")
    assert get_entries(project) == []


def test_all_matching_entries_are_selected_and_a_built_in_sense_is_changed(visit):
    project = make_project()
    new_entries = [Entry("gazetteer", f"zorb{number}", "drug") for number in range(70)]
    change_entries(get_project_lexicon(project), Access.for_system(project), "Added", new_entries)
    page = visit(project, "lexicon/", role="reviewer")
    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Select all 70 that match").click()
    page.get_by_role("button", name="Remove 70").click()
    expect(page.get_by_text("No entries of your own yet")).to_be_visible()

    page.get_by_label("Search entries").fill("CHF")
    page.get_by_title("Change this meaning").click()
    page.get_by_label("Expansion").fill("chronic heart failure")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_title("Change this meaning")).to_have_text(["chronic heart failure"])


def test_an_entry_is_added_searched_removed_and_restored(visit):
    project = make_project()
    page = visit(project, "lexicon/?q=medcial", role="reviewer")
    expect(page.get_by_text("Perhaps medical")).to_be_visible()
    press_keys(page, "n")
    page.keyboard.type("medical\n")
    expect(page.get_by_text("Corrected to medical")).to_be_visible()
    expect(page.get_by_role("row", name="medcial")).to_contain_text("reviewer")
    press_keys(page, "x", "Delete")
    expect(page.get_by_text("No entry matches")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("row", name="medcial")).to_be_visible()


def test_the_editor_shows_readings_sends_words_and_links_concepts(visit):
    project = make_project([parse_markup("🙂 Soft abdomin. Has [CHF].")])
    page = open_editor(visit, project)

    def hover_over_words(words):
        box = get_words_box(page, words)
        page.mouse.move(box["left"] + 4, box["y"])

    hover_over_words("abdomin")
    expect(page.locator(".reading")).to_have_text("Unknown word")
    press_keys(page, "w")
    expect(page.get_by_label("Correction")).to_have_value("abdomen")
    press_keys(page, "Enter")
    expect(page.get_by_text("Saved abdomin.")).to_be_visible()
    hover_over_words("bdomin")
    expect(page.locator(".reading")).to_contain_text("Corrected to abdomen")

    click_words(page, "CHF")
    press_keys(page, "i")
    expect(page.get_by_role("dialog").get_by_role("option").first).to_contain_text("congestive heart failure")
    page.keyboard.type("cardiomeg")
    expect(page.get_by_role("dialog").get_by_role("option").first).to_contain_text("Cardiomegaly")
    page.wait_for_selector("dialog [aria-busy=false]")
    press_keys(page, "Enter")
    expect(page.locator(".concept-link")).to_contain_text("ICD-10-CM I51.7")
    wait_until_saved(page)
    assert [link.id for link in load_stored_document(project).spans[0].links] == ["I51.7"]
