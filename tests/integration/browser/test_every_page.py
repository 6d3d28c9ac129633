"""What a newcomer meets first. `visit` fails the test on any script error."""

from playwright.sync_api import expect

from nlp_engine.document import Document
from tests.support.accessibility import find_accessibility_violations
from tests.support.projects import get_note_id, make_project
from tests.support.routes import load_route_table

ROUTES = [route for route, (read_group, _) in load_route_table().items() if read_group != "-"]
PAGES = [
    route
    for route in ROUTES
    if route == "/api/" or not route.startswith(("/api/", "/bundle/", "/health/", "/sign-in/"))
]
# Swagger UI keeps its title outside its landmarks, and goes from there to headings of the third level.
KNOWN = {"/api/": (" region:", " heading-order:")}


def test_every_page_of_an_empty_project_loads_cleanly_and_passes_axe(visit):
    one_note = make_project([Document(name="note", text="No fever.")], name="one")
    visit(one_note, "/", name="kim").close()
    page, faults = visit(make_project(), "/", name="kim"), []
    page.on("response", lambda reply: reply.status >= 400 and faults.append(f"{reply.url}: {reply.status}"))

    def check(route):
        project = "one" if "{note}" in route else "ward"
        page.goto(route.replace("/P/", f"/projects/{project}/").format(note=get_note_id(one_note)))
        expect(page.get_by_role("heading").first).to_be_visible()
        page.wait_for_load_state("networkidle")
        known = KNOWN.get(route, ())
        faults.extend(
            f"{route} {fault}"
            for fault in find_accessibility_violations(page)
            if not any(rule in fault for rule in known)
        )

    assert len(PAGES) > 20
    for route in PAGES:
        check(route)
    page.context.clear_cookies()
    check("/sign-in/")
    assert faults == []
