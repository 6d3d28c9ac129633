"""Browser tests of invitations and role changes."""

from playwright.sync_api import expect

from annotations.team.models import Assignment
from nlp_engine.document import Document
from tests.support.accessibility import find_accessibility_violations
from tests.support.projects import add_member, create_client, get_note_id, make_project
from tests.support.sign_in import sign_in_browser


def invite_member(page, name):
    page.get_by_role("button", name="Invite").click()
    page.get_by_label("User name").fill(name)
    page.keyboard.press("Enter")


def locate_link(page, name):
    return page.get_by_role("status").filter(has_text=f"Send {name} this").locator("code")


def test_links_stay_visible_can_be_reissued_and_existing_accounts_need_confirmation(visit):
    clinic_manager = create_client(make_project(name="clinic"), name="cleo")
    response = clinic_manager.post("/api/projects/clinic/members/", {"name": "lee", "role": "viewer"})
    clinic_path = response.json()["sign_in_link"].removeprefix("http://testserver")
    page = visit(make_project(), "team/")
    for name in ("ann", "bob"):
        invite_member(page, name)
        expect(locate_link(page, name)).to_be_visible()
    first_link = locate_link(page, "ann").inner_text()
    page.get_by_role("button", name="New link for ann").click()
    page.get_by_role("button", name="Issue link").click()
    expect(locate_link(page, "ann")).not_to_have_text(first_link)

    invite_member(page, "cleo")
    page.get_by_role("dialog", name="existing account cleo").get_by_role("button", name="Cancel").click()
    invite_member(page, "lee")
    page.get_by_role("button", name="Give access").click()
    expect(page.get_by_role("row", name="lee")).to_contain_text("not accepted yet")
    assert clinic_manager.get("/api/projects/ward/").status_code == 404
    assert find_accessibility_violations(page) == []

    invitation_link = locate_link(page, "lee").inner_text()
    sign_in_browser(page, clinic_path)
    page.goto(invitation_link)
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("Signed in as lee.")).to_be_visible()
    assert page.request.get("/api/projects/ward/").json()["role"] == "annotator"


def test_an_arrow_key_on_the_role_menu_changes_nothing_until_confirmed(visit):
    project = make_project([Document(name="note", text="No fever.")])
    Assignment.objects.create(
        project=project, note_id=get_note_id(project), user=add_member(project, "annotator").user, place=1
    )
    page = visit(project, "team/")
    role_menu = page.get_by_role("combobox", name="Role of annotator")
    role_menu.press("ArrowDown")
    expect(page.get_by_role("alert")).to_contain_text("no longer annotate blind. Their queue of 1 note is taken back.")
    page.keyboard.press("Escape")
    expect(role_menu).to_have_value("annotator")
    assert Assignment.objects.count() == 1

    role_menu.press("ArrowDown")
    page.get_by_role("button", name="Change role").click()
    expect(role_menu).to_have_value("reviewer")
    assert Assignment.objects.count() == 0
