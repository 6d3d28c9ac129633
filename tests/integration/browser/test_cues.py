"""Browser test of the cues page."""

from playwright.sync_api import expect

from tests.support.projects import make_project


def test_adding_editing_and_removing_a_cue_updates_the_preview(visit):
    page = visit(make_project(), "cues/", role="reviewer")
    page.get_by_label("Try a sentence").fill("<b>Shuns</b> [pain].")
    rule_result = page.get_by_role("status", name="What the rules say")
    expect(rule_result).to_contain_text("<b>Shuns</b> pain.")
    expect(rule_result).to_contain_text("present")

    page.get_by_role("heading", name="Cues", exact=True).click()
    page.keyboard.press("n")
    page.get_by_label("Phrase").fill("{shuns|avoids")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("one pair of braces")
    page.get_by_label("Phrase").fill("{shuns|avoids}")
    page.keyboard.press("Enter")
    expect(rule_result).to_contain_text("absent")

    rule_result.get_by_role("button", name="Edit cue").click()
    page.get_by_role("dialog").get_by_label("Assertion").select_option("possible")
    page.get_by_role("button", name="Save").click()
    expect(rule_result).to_contain_text("possible")

    page.get_by_label("Find a cue").fill("shuns")
    page.get_by_role("button", name="Remove").click()
    expect(rule_result).to_contain_text("present")
    page.get_by_role("button", name="Undo").click()
    expect(rule_result).to_contain_text("possible")
