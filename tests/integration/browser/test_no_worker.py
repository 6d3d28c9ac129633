"""Browser test of a job that is queued while no worker runs."""

from playwright.sync_api import expect

from tests.support.installation import Installation
from tests.support.processes import build_cli_command, run_process
from tests.support.sign_in import sign_in_browser


def test_the_page_warns_of_a_missing_worker_and_the_job_finishes_once_one_starts(browser, tmp_path):
    installation = Installation(tmp_path / "home")
    site = installation.env["CLINREVIEW_URL"] = f"http://127.0.0.1:{installation.port}"
    link = installation.run("user", "kim").split()[-1]
    with installation.run_server(workers=0), browser.new_context() as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        sign_in_browser(page, f"{link}?next=/")
        page.get_by_role("button", name="New project").click()
        page.get_by_label("Name").fill("ward")
        page.get_by_label("Template").select_option("problems")
        page.get_by_role("button", name="Create").click()
        expect(page.get_by_role("heading", name="Import your notes")).to_be_visible()

        page.goto(f"{site}/projects/ward/schema/")
        page.get_by_label("Rename or merge test").click()
        page.get_by_label("New name").fill("investigation")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(
            "No worker has taken this job. Start one with clinreview worker"
        )
        with run_process(build_cli_command("worker"), installation.env):
            expect(page.get_by_role("rowheader", name="investigation")).to_be_visible()
