"""Every control, dialog and shortcut of every page, in every role. A script error or a stuck spinner fails."""

import string
from pathlib import Path

import pytest

from tests.support.populated_project import create_populated_project
from tests.support.projects import make_project
from tests.support.routes import GROUPS, ROLES, load_route_table

CRAWLER_PATH = Path(__file__).parents[2] / "support" / "control_crawler.js"
MAX_CONTROLS_PER_PAGE = 120
NOTE_INDEPENDENT_ROUTES = {"/account/", "/P/cues/", "/P/help/"}  # these are the same in an empty and a full project


def list_pages(role):
    """Return the routes of the pages that `role` may open. Team comes last, since it can change the role."""
    routes = [
        route
        for route, (read_group, _) in load_route_table().items()
        if (route == "/" or route.startswith(("/P/", "/account/"))) and role in GROUPS.get(read_group, ())
    ]
    return sorted(routes, key=lambda route: (route == "/P/team/", route == "/P/schema/", route != "/P/inbox/"))


class PageCrawler:
    """Operates the controls and the shortcuts of the page at `url`."""

    def __init__(self, page, url):
        self.page, self.url, self.used_signatures = page, url, []

    def open(self):
        self.page.goto(self.url)
        self.page.evaluate("waitUntilSettled()")

    def run_action(self, expression):
        """Await `expression`, and load the page again if it asked to navigate."""
        if self.page.evaluate(f"{expression}.then(() => needsReload)"):
            self.open()

    def use_controls(self):
        for _ in range(MAX_CONTROLS_PER_PAGE):
            signature = self.page.evaluate("signatures => findNextControl(signatures)", self.used_signatures)
            if signature:
                self.used_signatures.append(signature)
                self.run_action("useNextControl()")
            elif self.page.locator("dialog[open]").count():
                self.page.keyboard.press("Escape")
            else:
                return

    def use_shortcuts(self):
        if not self.page.get_by_role("button", name="Keys").count():
            return
        for key in [*reversed(string.ascii_lowercase), "1", "2", "?"]:
            self.page.evaluate("document.activeElement.blur()")
            self.page.keyboard.press(key)
            self.run_action("waitUntilSettled()")
            if self.page.locator("dialog[open]").count():
                self.page.keyboard.press("Escape")
        self.open()


@pytest.mark.parametrize("role", sorted(ROLES))
@pytest.mark.parametrize("is_full", [False, True], ids=["empty", "full"])
def test_every_control_works(visit, role, is_full):
    project, parameters = create_populated_project(flawed_count=6) if is_full else (make_project(), {})
    page, failures, control_count = visit(project, "/", role=role), [], 0
    page.add_init_script(path=CRAWLER_PATH)
    page.on("dialog", lambda dialog: dialog.accept())
    page.on("response", lambda response: response.status >= 500 and failures.append(response.url))
    page.expose_function("reportFailure", failures.append)
    page.on("pageerror", lambda error: failures.append(f"{page.url}, {crawler.used_signatures[-1:]}: {error.stack}"))
    routes = [route for route in list_pages(role) if is_full or not ("{" in route or route in NOTE_INDEPENDENT_ROUTES)]
    for route in routes:
        crawler = PageCrawler(page, route.replace("/P/", "/projects/ward/").format(**parameters))
        crawler.open()
        if is_full:
            crawler.use_shortcuts()
        crawler.use_controls()
        control_count += len(crawler.used_signatures)
    assert failures == []
    assert control_count > len(routes)
