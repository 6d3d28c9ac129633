"""Browser tests of merging document labels and restoring a version, with a real worker."""

from playwright.sync_api import expect

from tests.support.accessibility import find_accessibility_violations
from tests.support.markup import parse_markup
from tests.support.projects import load_stored_document, make_project


def test_a_merge_shows_its_conflicts_and_is_undone_with_the_schema(visit):
    notes = [
        parse_markup("Has [gout].", f"n{index}", labels={"DM": "Y", "Diabetes": "YN"[index]}) for index in range(2)
    ]
    page = visit(project := make_project(notes), "schema/")
    page.get_by_role("button", name="Rename or merge DM").click()
    page.get_by_label("New name").fill("Diabetes")
    expect(page.get_by_role("region", name="Conflicts").locator("tbody td")).to_have_text(["n1", "gold", "Y", "N"])
    assert find_accessibility_violations(page) == []
    page.get_by_label("Keep the value of DM").check()
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.get_by_role("rowheader", name="DM")).to_have_count(0)
    assert load_stored_document(project, "n1").labels == {"Diabetes": "Y"}

    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("rowheader", name="DM")).to_be_visible()
    assert load_stored_document(project, "n1").labels == {"DM": "Y", "Diabetes": "N"}


def test_restoring_a_version_restores_a_deleted_label_with_its_relation_type(visit):
    note = parse_markup("[Aspirin|drug] for [gout].", relations=[("T1", "treats", "T2")])
    page = visit(project := make_project([note]), "versions/")
    page.get_by_role("button", name="Name a version").click()
    page.get_by_role("textbox", name="Name").fill("v1")
    page.get_by_role("button", name="Save version").click()
    expect(page.get_by_text("same as now")).to_be_visible()

    page.goto("/projects/ward/schema/")
    page.get_by_role("button", name="Delete drug").click()
    expect(page.get_by_text("are deleted with it: treats.")).to_be_visible()
    page.get_by_label("Delete all 1").check()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("rowheader", name="treats")).to_have_count(0)

    page.goto("/projects/ward/versions/")
    page.get_by_role("button", name="Restore").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Restored the schema and 1 note.")).to_be_visible()
    project.refresh_from_db()
    assert (project.schema.relations[0].pairs, load_stored_document(project).relations) == (
        (("drug", "problem"),),
        note.relations,
    )
