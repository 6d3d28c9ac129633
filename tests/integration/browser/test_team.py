"""Browser tests of assignment, blind annotation, adjudication and version export."""

import re
import zipfile

from playwright.sync_api import expect

from annotations.corpus.models import NoteSet
from nlp_engine.document import Document
from nlp_engine.schema import get_preset
from tests.support.accessibility import find_accessibility_violations
from tests.support.editor import press_keys, select_words, wait_until_saved
from tests.support.projects import load_stored_document, make_project

NOTES = [Document(name="visit", text="She takes metformin for diabetes and reports mild nausea.")]
PROBLEM, TREATMENT = "1", "3"


def annotate_next_note(page, **labels):
    """Open the next queued note on `page`, apply `labels` (words to shortcut key), and mark it done."""
    page.get_by_role("link", name="Next note").click()
    page.wait_for_selector("[data-line]", state="attached")
    assert page.locator("[data-span]").count() == 0
    for words, key in labels.items():
        select_words(page, words.replace("_", " "))
        press_keys(page, key)
        wait_until_saved(page)
    press_keys(page, "D")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()


def test_two_annotators_label_blind_a_reviewer_adjudicates_and_a_version_is_exported(visit):
    project = make_project(NOTES, schema=get_preset("i2b2-2010"))
    manager = visit(project, "team/")
    for name in ("ann", "bob"):
        manager.get_by_role("button", name="Invite").click()
        manager.get_by_label("User name").fill(name)
        press_keys(manager, "Enter")
        expect(manager.get_by_label(f"Role of {name}")).to_have_value("annotator")
    manager.get_by_role("button", name="Assign notes").click()
    manager.get_by_role("button", name="Assign", exact=True).click()
    expect(manager.get_by_text("0 of 1")).to_have_count(2)
    assert find_accessibility_violations(manager) == []

    ann, bob = (visit(project, "", "annotator", name) for name in ("ann", "bob"))  # the project opens on their queue
    annotate_next_note(ann, metformin=TREATMENT, diabetes=PROBLEM, mild_nausea=PROBLEM)
    annotate_next_note(bob, metformin=TREATMENT, diabetes=PROBLEM, nausea=PROBLEM)

    bob.goto("/projects/ward/")
    bob.get_by_role("link", name="visit").click()  # in the note list, now that the queue is empty
    bob.get_by_role("button", name="Keys").click()
    expect(bob.get_by_role("dialog")).to_contain_text("Back to my queue")
    expect(bob.get_by_role("dialog")).not_to_contain_text(re.compile("annotators agree|Most useful|suggestion"))

    reviewer = visit(project, "agreement/", "reviewer")
    reviewer.get_by_role("button", name="F1 50.0%").click()
    expect(reviewer.get_by_text("bob: nothing")).to_be_visible()
    assert find_accessibility_violations(reviewer) == []
    reviewer.goto("/projects/ward/queue/")
    reviewer.get_by_role("link", name="Next note").click()
    reviewer.get_by_role("button", name="Accept agreed").wait_for()
    press_keys(reviewer, "A")
    expect(reviewer.get_by_text("What they agree on is in gold")).to_be_visible()
    press_keys(reviewer, "j", "a")
    wait_until_saved(reviewer)
    press_keys(reviewer, "D")
    expect(reviewer.get_by_text("Nothing waits for you")).to_be_visible()
    gold = load_stored_document(project, "visit")
    assert [span.quote(gold.text) for span in gold.spans] == ["metformin", "diabetes", "mild nausea"]

    reviewer.goto("/projects/ward/versions/")
    reviewer.get_by_role("button", name="Name a version").click()
    reviewer.get_by_label("Name", exact=True).fill("v1.0")
    press_keys(reviewer, "Enter")
    reviewer.get_by_role("button", name="Export").click()
    reviewer.get_by_role("dialog").get_by_role("button", name="Export").click()
    with reviewer.expect_download() as download:
        reviewer.get_by_role("link", name="Download v1.0").click()
    readme = (zipfile.Path(download.value.path()) / "README.md").read_text()
    assert "| ann and bob | 1 | concepts | 0.667 |" in " ".join(readme.split())
    assert find_accessibility_violations(reviewer) == []

    manager.goto("/projects/ward/audit/?note=visit&action=exported")
    expect(manager.get_by_role("cell", name="version v1.0")).to_be_visible()


def test_a_sets_export_link_selects_that_set(visit):
    project = make_project(NOTES)
    NoteSet.objects.create(project=project, name="shareable")
    page = visit(project, "team/")
    page.get_by_role("row", name="shareable").get_by_role("link", name="Export").click()
    expect(page.get_by_label("Note set")).to_have_value("shareable")
