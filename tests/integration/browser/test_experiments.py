"""Browser test of the experiments page."""

from xml.etree import ElementTree

from playwright.sync_api import expect

from annotations.training.jobs import train_models
from annotations.training.model_store import get_active_models
from tests.support.accessibility import find_accessibility_violations
from tests.support.markup import parse_markup
from tests.support.projects import make_project

DRUGS = ["zorbexol", "quillamol", "dravenol", "fentrixol", "morbitol", "plexorol"]
NOTES = [parse_markup(f"Day {n}. Gave [{drug}|Drug] at noon.", f"n{n}") for n, drug in enumerate(DRUGS * 2)]


def download_text(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_text()


def test_an_experiment_run_is_promoted_and_the_previous_model_reactivated(visit):
    project = make_project(NOTES)
    train_models.run_inline(project, None)
    previous_model = get_active_models(project).get()
    page = visit(project, "experiments/", "reviewer")
    page.get_by_role("button", name="New experiment").click()
    page.get_by_label("Question").select_option("ablation")
    for checkbox in page.get_by_role("group", name="Clues").get_by_role("checkbox").all():
        checkbox.set_checked(checkbox.get_attribute("value") in ("words", "affixes"))
    page.get_by_label("Folds").fill("2")
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="Start").click()

    expect(page.get_by_role("heading", name="by class: model")).to_be_visible()
    assert r"without affixes & " in download_text(page, page.get_by_role("link", name="LaTeX").first)
    plot = ElementTree.fromstring(download_text(page, page.get_by_role("button", name="Accuracy against cost as SVG")))
    assert len(plot.findall(".//{*}circle")) == 4
    page.get_by_label("First").select_option(index=1)
    page.get_by_label("Second").select_option(index=2)
    expect(page.get_by_text("on 12 shared notes")).to_be_visible()
    assert find_accessibility_violations(page) == []

    page.get_by_role("button", name="Use without words").click()
    page.get_by_role("button", name="Show models").click()
    activate_button = page.get_by_role("button", name="Put back")
    expect(activate_button).to_be_visible()
    assert get_active_models(project).get().settings["features"] == ["affixes"]
    promoted_row = page.get_by_role("row", name="Chosen by reviewer from run “without words”")
    promoted_row.get_by_text("About this model").click()
    expect(promoted_row).to_contain_text("clues: word beginnings and endings")
    with page.expect_response("**/activate/"):
        activate_button.click()
    assert get_active_models(project).get() == previous_model
