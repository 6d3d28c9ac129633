import csv

from openpyxl import load_workbook
from playwright.sync_api import expect

from nlp_engine.schema_templates import get_template
from tests.support.accessibility import find_accessibility_violations
from tests.support.markup import parse_markup
from tests.support.projects import make_project

SCHEMA = get_template("medications").schema


def test_a_viewer_previews_the_table_and_exports_it(visit, tmp_path):
    meta = {"patient_id": "007", "date": "2024-03-01"}
    text = "MEDICATIONS:\n[Synthroid|drug] [0.05 mg|dose] daily, and [<b>aspirin</b>|drug]."
    notes = [
        parse_markup(text, "a", relations=[("T1", "has_dose", "T2")], meta=meta),
        parse_markup("Well.", "b", done=()),
    ]
    page = visit(make_project(notes, schema=SCHEMA), "mentions/", "viewer")
    expect(page.get_by_role("row", name="007 2024-03-01 Synthroid 0.05 mg 1 0.05 mg")).to_be_visible()
    expect(page.get_by_role("cell", name="<b>aspirin</b>", exact=True)).to_be_visible()
    assert find_accessibility_violations(page) == []

    page.get_by_role("button", name="All notes").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["note"], row["mention_count"]) for row in rows] == [("a", "2"), ("b", "")]

    page.get_by_role("button", name="Data dictionary").click()
    page.get_by_role("button", name="Export XLSX").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download XLSX").click()
    download.value.save_as(tmp_path / "table.xlsx")
    assert load_workbook(tmp_path / "table.xlsx")["mentions"].max_row == 3

    page.get_by_role("button", name="Mentions", exact=True).click()
    page.get_by_role("row", name="<b>aspirin</b> 0").get_by_role("link").click()
    page.wait_for_url("**/notes/*/?at=*")


def test_a_pasted_note_is_annotated_and_the_pipeline_downloads(visit):
    page = visit(make_project(schema=SCHEMA), "annotate/", "reviewer")
    page.get_by_label("Note text").fill("😀 Continue Lasix 40 mg PO daily.\nStopped metformin.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("row", name="Lasix drug status: taking")).to_contain_text("has_dose: 40 mg")
    assert find_accessibility_violations(page) == []
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the pipeline").click()
    assert download.value.suggested_filename == "ward-pipeline.zip"
