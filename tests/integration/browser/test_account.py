"""Browser tests of passwords, API tokens, sign-in links and expired sessions."""

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from clinreview.accounts.credentials import ensure_user, issue_sign_in_link
from clinreview.jobs.schemas import serialize_job
from tests.support.accessibility import find_accessibility_violations
from tests.support.jobs import sum_squares
from tests.support.processes import wait_until
from tests.support.projects import make_project
from tests.support.sign_in import sign_in_browser


def test_a_new_user_sets_a_password_and_creates_and_revokes_a_token(visit, site):
    page = visit(make_project(), "/account/", name="kim")
    page.get_by_label("New password").fill("seven green herons")
    page.get_by_role("button", name="Save password").click()
    expect(page.get_by_text("Password saved.")).to_be_visible()

    page.context.clear_cookies()
    page.reload()
    page.get_by_label("Name").fill("kim")
    page.get_by_label("Password").fill("seven green herons")
    page.keyboard.press("Enter")
    page.get_by_label("What the token is for").fill("nightly export")
    page.keyboard.press("Enter")
    headers = {"Authorization": f"Token {page.locator('.notice.good code').inner_text()}"}
    assert page.request.get("/api/projects/", headers=headers).json() == [{"name": "ward", "role": "manager"}]
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("nightly export")).to_be_hidden()
    assert page.request.get("/api/projects/", headers=headers).status == 401


def test_a_link_needs_a_click_unless_demo_printed_it(visit, site):
    page = visit(make_project(), "/", name="kim")
    page.context.clear_cookies()
    link = issue_sign_in_link(ensure_user("kim")[0], site)
    page.goto(link, wait_until="networkidle")
    expect(page.get_by_role("heading", name="Sign in as kim")).to_be_visible()
    assert find_accessibility_violations(page) == []
    page.goto(f"{link}?next=/projects/ward/team/&auto=1", wait_until="commit")
    expect(page.get_by_role("heading", name="People and work")).to_be_visible()

    page.goto(f"{issue_sign_in_link(ensure_user('lee')[0], site)}?auto=1", wait_until="networkidle")
    page.get_by_text("It signs kim out of this browser.").wait_for()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Signed in as lee.")).to_be_visible()


def test_a_page_recovers_from_an_expired_session(visit, site):
    page = visit(make_project(), "/account/", name="kim")
    page.get_by_label("What the token is for").fill("nightly export")
    page.wait_for_load_state("networkidle")
    Session.objects.all().delete()
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Sign in again in a new tab")).to_be_visible()

    with page.context.new_page() as other_tab:
        sign_in_browser(other_tab, issue_sign_in_link(ensure_user("kim")[0], site))
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_role("cell", name="nightly export")).to_be_visible()
    expect(page.get_by_role("link", name="Sign in again in a new tab")).to_be_hidden()
    page.locator("nav.account summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_served_worker_runs_a_job_with_subtasks(site, transactional_db):
    job = sum_squares.enqueue(None, None, numbers=[1, 2, 3])
    assert wait_until(lambda: serialize_job(job).result)["total"] == 14
