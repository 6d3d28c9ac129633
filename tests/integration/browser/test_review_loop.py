"""Browser test of importing, validating, correcting and exporting a corpus, with a real worker."""

from playwright.sync_api import expect

from annotations.corpus.access import Access
from annotations.pages.demo.markup import read_demo_notes
from nlp_engine import formats
from tests.support.accessibility import find_accessibility_violations
from tests.support.editor import press_keys, select_words, wait_until_saved
from tests.support.processes import wait_until
from tests.support.projects import make_project

NOTES = [note.document for note in read_demo_notes() if note.document.name.startswith(("discharge", "emergency"))]


def collect_spans(documents):
    return {(note.name, span.quote(note.text), span.start, span.label) for note in documents for span in note.spans}


def test_a_corpus_is_uploaded_checked_corrected_and_exported(visit, tmp_path):
    formats.write(NOTES, tmp_path / "corpus.zip", "brat")
    page = visit(project := make_project(), "import/")
    page.get_by_label("Files", exact=True).set_input_files(tmp_path / "corpus.zip")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text(f"Imported {len(NOTES)} notes")).to_be_visible()

    page.get_by_role("link", name="Overview").first.click()
    page.get_by_role("button", name="Train", exact=True).click()
    wait_until(lambda: page.request.get("/api/projects/ward/models/").json())
    page.get_by_role("button", name="Predict", exact=True).click()
    wait_until(lambda: Access.for_system(project).get_layers().filter(name="predicted").exists())

    page.get_by_text("Check", exact=True).click()
    page.get_by_role("link", name="Possible errors Annotations").click()
    expect(page.get_by_text("from the basic checks")).to_be_visible()
    page.get_by_role("button", name="Check for errors").click()
    expect(page.get_by_text("from a full check")).to_be_visible()
    page.get_by_label("All kinds").select_option("missing")
    page.get_by_role("button", name="emergency-04").filter(has=page.locator("mark", has_text="creatinine")).click()
    card = page.get_by_role("article")
    expect(card).to_contain_text("Label “creatinine” as test")
    expect(page.get_by_label("Evidence").locator("mark").first).to_have_attribute("data-label", "test")
    assert find_accessibility_violations(page) == []
    press_keys(page, "a")
    page.get_by_label("All kinds").select_option("")
    page.get_by_role("button", name="discharge-09").filter(has=page.locator("mark", has_text="hyperlipidemia")).click()
    press_keys(page, "o")

    page.wait_for_selector("[data-line]", state="attached")
    expect(page.get_by_text("Change “hyperlipidemi” to “hyperlipidemia”")).to_be_visible()
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("Change “hyperlipidemi” to “hyperlipidemia”")).to_be_hidden()
    select_words(page, "heparin")
    page.keyboard.type("treat\n")
    wait_until_saved(page)

    page.goto("/projects/ward/export/")
    page.get_by_label("Format").select_option("brat")
    page.get_by_role("button", name="Export").click()
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("link", name="Download").first.click()
    download.value.save_as(tmp_path / "corrected.zip")
    before, after = collect_spans(NOTES), collect_spans(formats.read(tmp_path / "corrected.zip").documents())
    assert {change[:2] for change in before - after} == {("discharge-09", "hyperlipidemi")}
    assert {(name, words, label) for name, words, _, label in after - before} == {
        ("emergency-04", "creatinine", "test"),
        ("discharge-09", "heparin", "treatment"),
        ("discharge-09", "hyperlipidemia", "problem"),
    }
