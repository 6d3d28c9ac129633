"""Browser tests of the import and export pages, with a real worker."""

import zipfile

from playwright.sync_api import expect

from annotations.corpus.models import Note
from tests.support.accessibility import find_accessibility_violations
from tests.support.files import write_files
from tests.support.projects import load_stored_document, make_project

TEXT = "Seen today.\r\nHas <b>gout</b> 🙂 and asthma."


def test_a_directory_is_previewed_mapped_imported_exported_and_undone(visit, tmp_path):
    brat_annotations = "T1\tDisease 20 24\tgout\nT2\tDisease 35 40\tasthma\n"
    directory = write_files(tmp_path / "clinic", {"n.txt": TEXT, "n.ann": brat_annotations})
    page = visit(project := make_project(), "import/")
    page.get_by_label("Folder", exact=True).set_input_files(directory)
    expect(page.locator(".sample mark")).to_have_text("gout")
    expect(page.get_by_text('n.ann line 2: 35-40 is "asthm"')).to_be_visible()
    page.get_by_label("Import Disease as").fill("problem")
    expect(page.locator(".sample mark")).to_have_attribute("data-label", "problem")
    assert (Note.objects.count(), find_accessibility_violations(page)) == (0, [])
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 1 note, 1 span.")).to_be_visible()
    assert load_stored_document(project, "n").spans[0].label == "problem"

    page.goto("/projects/ward/export/")
    page.get_by_label("Format").select_option("brat")
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_text("Exported 1 note, 1 span.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").first.click()
    assert zipfile.ZipFile(download.value.path()).read("n.txt") == TEXT.encode()

    page.goto("/projects/ward/import/")
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Undo import").click()
    expect(page.get_by_text("Removed 1 note, 1 annotation layer.")).to_be_visible()
    assert Note.objects.count() == 0


def test_a_tables_columns_are_mapped_before_it_is_stored(visit, tmp_path):
    page = visit(project := make_project(), "import/")
    page.get_by_label("Files", exact=True).set_input_files(
        write_files(tmp_path, {"n.csv": "key;story;grade\n007;Has gout.;mild\n"})
    )
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    for column, role in {"story": "text", "key": "name", "grade": "label"}.items():
        page.get_by_label(f"Column {column}").select_option(role)
    expect(page.get_by_text("grade: mild")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 1 note, 1 document label.")).to_be_visible()
    assert load_stored_document(project, "007").labels == {"grade": "mild"}
