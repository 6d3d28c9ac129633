"""Times each page in Chromium, from navigation until its last response has arrived."""

import shutil

from playwright.sync_api import sync_playwright

from benchmarks.scale.calls import get_middle_note
from benchmarks.scale.costs import Cost
from benchmarks.scale.runner import PAGES, ScenarioRunner
from tests.support.sign_in import sign_in_browser

PROJECT_PAGES = (
    "", "notes/", "notes/{note}/", "inbox/", "consistency/", "words/", "lexicon/", "cues/", "schema/", "import/",
    "export/", "evaluation/", "experiments/", "cohort/", "triggers/", "team/", "queue/", "agreement/", "versions/",
    "audit/", "coding/", "recognizers/", "mentions/", "annotate/", "models/", "llm/", "help/",
)  # fmt: skip
LAST_RESPONSE_SCRIPT = "Math.max(...performance.getEntries().map((entry) => entry.responseEnd ?? 0))"


def measure_pages(runner: ScenarioRunner) -> None:
    get_middle_note(runner)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        sign_in_browser(page, runner.server.create_sign_in_link(runner.project))
        for route in ("/", "/account/", "/api/", *(f"/projects/{runner.project}/{name}" for name in PROJECT_PAGES)):
            with runner.results.catch_failure(f"{runner.site.title}, page {route}"):
                url = runner.server.address + route.format(**runner.parameters)
                if not ((response := page.goto(url, wait_until="networkidle")) and response.ok):
                    raise SystemExit("The page did not open.")
                runner.results.add(PAGES, route, runner.site.title, Cost(page.evaluate(LAST_RESPONSE_SCRIPT) / 1000))
