"""Browser tests of the templates, schema files and the Recognizers page."""

from playwright.sync_api import expect

from annotations.corpus.models import Project
from nlp_engine.document import Document
from nlp_engine.schema import RelationType, Schema, SpanType
from tests.support.accessibility import find_accessibility_violations
from tests.support.markup import parse_markup
from tests.support.projects import load_stored_document, make_project
from tests.support.recognizers import list_spans

NOTES = [
    Document(name="raw", text="🙂 <b>Smoker</b>, 40 pack-years. Takes atenolol 25 mg daily."),
    parse_markup("[Smokes|Habit] at home. On [aspirin|Drug] [81 mg|Dose].", relations=[("T2", "has_dose", "T3")]),
]
SCHEMA = Schema(
    spans=tuple(map(SpanType, ("Drug", "Dose", "Habit"))), relations=(RelationType("has_dose", (("Drug", "Dose"),)),)
)


def test_edited_recognizers_are_previewed_saved_and_predicted(visit):
    project = make_project(NOTES, schema=SCHEMA)
    page = visit(project, "recognizers/")
    expect(page.locator(".rule-preview mark")).to_have_text(["atenolol", "aspirin"])
    page.get_by_role("button", name="Habit").click()
    page.get_by_label("Patterns", exact=True).fill("(pack")
    expect(page.get_by_role("alert")).to_contain_text("line 1 of patterns")
    page.get_by_label("Patterns", exact=True).fill("<number> pack -? year*")
    page.get_by_label("Terms", exact=True).fill("smok*")
    expect(page.locator(".rule-preview mark")).to_have_text(["Smoker", "40 pack-years", "Smokes"])
    expect(page.locator(".rule-preview li").first).to_contain_text("<b>")
    assert find_accessibility_violations(page) == []
    page.get_by_label("Terms", exact=True).press("Control+Enter")
    expect(page.get_by_text("Saved. The next prediction uses this.")).to_be_visible()

    page.get_by_role("button", name="has_dose").click()
    expect(page.get_by_label("Link each Dose to the nearest Drug")).to_be_checked()
    expect(page.locator(".rule-preview mark")).to_have_text(["atenolol", "25 mg", "aspirin", "81 mg"])
    page.get_by_role("button", name="Predict all notes").click()
    expect(page.get_by_text("The notes are pre-annotated")).to_be_visible()
    assert list_spans(load_stored_document(project, "raw", "predicted"))[:2] == [
        ("Smoker", "Habit"),
        ("40 pack-years", "Habit"),
    ]

    page = visit(project, "recognizers/", role="reviewer")
    expect(page.get_by_text("Only a manager can save them.")).to_be_visible()
    expect(page.get_by_role("button", name="Save")).to_have_count(0)


def test_project_from_a_template_is_exported_and_recreated_from_the_file(visit, tmp_path):
    page = visit(make_project(), "/")
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill("study")
    page.get_by_label("Template").select_option(label="Medications")
    page.get_by_role("button", name="Create").click()
    page.wait_for_url("**/projects/study/")

    page.goto("/projects/study/schema/")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export schema").click()
    download.value.save_as(tmp_path / "schema.json")
    page.goto("/projects/ward/schema/")
    page.get_by_role("button", name="Import schema").click()
    page.get_by_label("Schema file").set_input_files(tmp_path / "schema.json")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("rowheader", name="has_dose")).to_be_visible()

    page.get_by_role("button", name="Add a template").click()
    page.get_by_role("dialog").get_by_role("combobox", name="Template").select_option(label="Smoking")
    page.get_by_role("dialog").get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("rowheader", name="Smoking")).to_be_visible()

    page.goto("/")
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill("copy")
    page.get_by_label("Template").select_option(label="From a schema file")
    page.locator("[name=file]").set_input_files(tmp_path / "schema.json")
    page.get_by_role("button", name="Create").click()
    page.wait_for_url("**/projects/copy/")
    study, copy = (Project.objects.get(name=name) for name in ("study", "copy"))
    assert (copy.schema, copy.guidelines) == (study.schema, study.guidelines)
    assert "allergy" in copy.guidelines
