from playwright.sync_api import expect

from tests.support.llm_server import Response, build_quoting_responder
from tests.support.markup import parse_markup
from tests.support.projects import make_project

GOLD = [parse_markup(f"A [rash] and [gout], {number}.", f"n{number}") for number in range(3)]


def test_reviewer_compares_two_prompts_and_annotates_after_seeing_the_host(visit, site_llm_server, monkeypatch):
    def respond(request):
        if request.note == GOLD[0].text:
            return Response("{", finish_reason="length")
        quotes = ["rash", "gout"] if "Also joints." in request.body["messages"][0]["content"] else ["rash"]
        return build_quoting_responder(**dict.fromkeys(quotes, "problem"))(request)

    monkeypatch.setattr(site_llm_server, "respond", respond)
    monkeypatch.setattr(site_llm_server, "requests", [])
    page = visit(make_project(GOLD), "llm/", "reviewer")
    page.get_by_role("textbox", name="problem").fill("Also joints.")
    page.get_by_role("button", name="Save as a new prompt").click()
    page.get_by_label("Compare prompt 1 with").select_option("0")
    page.get_by_role("button", name="Try both prompts").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Send notes to {site_llm_server.host}?")
    assert site_llm_server.requests == []
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.locator("tbody tr").first.locator("strong")).to_have_text(["100.0%", "66.7%"])
    page.get_by_role("button", name="Annotate with prompt 1").click()
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.locator(".llm-run")).to_contain_text("2 of 3 notes done")
    expect(page.locator(".llm-run")).to_contain_text("n0: the reply was cut off")
