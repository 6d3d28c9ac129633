"""Browser tests of the note list, the schema page and the overview."""

from playwright.sync_api import expect

from clinreview.jobs.models import Job
from nlp_engine.document import Document
from tests.support.accessibility import find_accessibility_violations
from tests.support.editor import press_keys
from tests.support.markup import parse_markup
from tests.support.projects import load_stored_document, make_project


def test_the_list_searches_and_the_editor_follows_its_order(visit):
    texts = ["[Fever].", "<NAME-2> has K <3.1 &amp; <b>[cramps]</b>", "[Gout].", "[Cramps] and [rash]."]
    gold = [parse_markup(text, f"n{n}") for n, text in enumerate(texts)]
    project = make_project(gold, system=[parse_markup(document.text, document.name) for document in gold])
    page = visit(project, "notes/")
    page.get_by_label("Order").select_option("disagreement")
    page.get_by_role("searchbox").fill("cramps")
    expect(page.locator(".notes a")).to_have_text(["n3", "n1"])
    expect(page.locator(".snippet").last).to_have_text(gold[1].text)
    expect(page.locator("mark")).to_have_text(["Cramps", "cramps"])

    press_keys(page, "Enter", "Enter")
    expect(page.get_by_role("button", name="Next note")).to_be_enabled()
    press_keys(page, "j")
    expect(page.get_by_role("button", name="Take system")).to_be_visible()
    assert find_accessibility_violations(page) == []
    press_keys(page, "n")
    expect(page.get_by_role("heading", level=1)).to_have_text("n1")


def test_a_label_is_renamed_everywhere_and_its_deletion_needs_confirmation(visit):
    project = make_project([parse_markup("[aspirin|Med] " * 20, name) for name in "ab"])
    page = visit(project, "schema/")
    page.get_by_label("Rename or merge Med").click()
    page.get_by_label("New name").fill("Drug")
    press_keys(page, "Enter")
    expect(page.get_by_text("Changed 40 annotations in 2 notes.")).to_be_visible()
    assert [span.label for name in "ab" for span in load_stored_document(project, name).spans] == ["Drug"] * 40

    page.get_by_label("Delete Drug").click()
    expect(page.get_by_text("It is used 40 times in gold.")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    assert Job.objects.count() == 1
    page.get_by_label("Delete all 40 annotations").check()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("rowheader", name="Drug")).to_be_hidden()
    assert load_stored_document(project, "a").spans == ()
    page.get_by_role("button", name="Undo").click()
    page.get_by_label("Colour of Drug").fill("#112233")
    page.get_by_role("button", name="Add a document label").click()
    page.get_by_label("Name", exact=True).fill("Gout")
    press_keys(page, "Enter")
    expect(page.get_by_role("rowheader", name="Gout")).to_be_visible()
    project.refresh_from_db()
    assert [(kind.name, kind.colour) for kind in project.schema.spans] == [("Drug", "#112233")]
    assert project.schema.labels[0].values == ("Y", "N")
    assert len(load_stored_document(project, "a").spans) == 20


def test_a_layer_is_scored_copied_to_gold_and_the_copy_undone(visit):
    gold = [parse_markup("[Fever] and [rash].", "a"), Document(name="b", text="Gout.")]
    project = make_project(gold, system=[parse_markup("[Fever] and rash.", "a"), parse_markup("[Gout].", "b")])
    page = visit(project)
    expect(page.get_by_role("row", name="problem").get_by_role("cell")).to_have_text(["2", "100.0%", "50.0%", "66.7%"])
    expect(page.get_by_role("heading", name="Check the annotations for errors")).to_be_visible()
    page.get_by_label("Copy to gold: system").click()
    page.get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_text("Copied 1 note; 1 kept their gold")).to_be_visible()
    assert len(load_stored_document(project, "b").spans) == 1
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone in 1 note.")).to_be_visible()
    assert load_stored_document(project, "b").spans == ()


def test_the_project_list_shows_progress_and_settings_holds_the_guidelines_and_deletion(visit):
    project = make_project([parse_markup("[Fever].", "a"), Document(name="b", text="Gout.")])
    page = visit(project, "/")
    expect(page.get_by_role("listitem")).to_contain_text("2 notes1 done (50%)")

    page.goto("/projects/ward/settings/")
    page.get_by_label("Guidelines").fill("Label fevers.")
    page.get_by_role("button", name="Save guidelines").click()
    expect(page.get_by_text("Guidelines saved.")).to_be_visible()
    project.refresh_from_db()
    assert project.guidelines == "Label fevers."
    page.get_by_role("button", name="Delete this project").click()
    page.get_by_label("Type its name").fill("ward")
    press_keys(page, "Enter")
    expect(page.get_by_text("You are in no project yet")).to_be_visible()


def test_a_term_is_defined_on_focus_until_escape(visit):
    page = visit(make_project([parse_markup("[Fever].")]), "notes/")
    page.locator(".term", has_text="Spans").focus()
    expect(page.get_by_role("tooltip")).to_contain_text("Labelled words")
    assert find_accessibility_violations(page) == []
    press_keys(page, "Escape")
    expect(page.get_by_role("tooltip")).to_be_hidden()
