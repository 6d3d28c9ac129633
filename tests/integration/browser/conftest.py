"""Fixtures that run Chromium against a real server and Celery worker, which share the test database.

They have package scope, because an idle worker and an idle Playwright use CPU time during all later tests.
"""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from clinreview.accounts.credentials import issue_sign_in_link
from clinreview.jobs import lifecycle
from clinreview.jobs.models import ACTIVE_STATUSES, Job
from tests.support.llm_server import run_stand_in_server
from tests.support.processes import (
    build_cli_command,
    build_test_database_environment,
    find_free_port,
    is_listening,
    run_process,
    wait_until,
)
from tests.support.programs import find_chromium
from tests.support.projects import add_member

TIMEOUT_MS = 120_000
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="package")
def site_llm_server():
    with run_stand_in_server() as server:
        yield server


@pytest.fixture(scope="package")
def site(django_db_setup, site_llm_server):
    port, environment = find_free_port(), build_test_database_environment() | site_llm_server.variables
    with run_process(build_cli_command("serve", "--port", port, "--workers", 1), environment):
        wait_until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="package")
def browser():
    path = find_chromium()
    assert path, "Chromium is missing: install it, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])


def sign_in_context(context, link):
    """Sign `context` in by posting the form of `link` without rendering it, which saves a page load."""
    context.request.get(link)
    [token] = (cookie["value"] for cookie in context.cookies() if cookie["name"] == "csrftoken")
    assert context.request.post(link, form={"csrfmiddlewaretoken": token}, max_redirects=0).status == 302


@pytest.fixture
def visit(site, browser, transactional_db):
    """Yield a function that opens `path` of `project` signed in as `role`. Script and CSP errors fail the test."""
    contexts, errors = [], []

    def record_console_error(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            errors.append(message.text)

    def open_page(project, path="", role="manager", name=None, **options):
        context = browser.new_context(base_url=site, **{"viewport": {"width": 1440, "height": 900}} | options)
        context.set_default_timeout(TIMEOUT_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", record_console_error)
        target = path if path.startswith("/") else f"/projects/{quote(project.name)}/{path}"
        sign_in_context(context, issue_sign_in_link(add_member(project, role, name).user, site))
        page.goto(target)
        return page

    yield open_page
    for context in contexts:
        context.close()
    for job in Job.objects.filter(status__in=ACTIVE_STATUSES, parent=None):
        lifecycle.cancel_job(job)
    wait_until(lambda: not Job.objects.filter(status__in=ACTIVE_STATUSES).exists())
    assert errors == []
