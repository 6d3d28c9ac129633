from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils import timezone
from rest_framework.test import APIClient

from annotations.corpus import audit
from annotations.corpus.access import get_current_access
from annotations.corpus.models import AuditEvent, Project
from annotations.team.models import PendingInvitation
from clinreview.accounts.credentials import issue_sign_in_link
from clinreview.accounts.models import SignInLink
from tests.support.projects import add_member, create_client, make_project

WARD, CLINIC = "/api/projects/ward/", "/api/projects/clinic/"


@pytest.fixture
def ward_manager(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    return create_client(make_project(), name="wes")


@pytest.fixture
def clinic_manager(db):
    return create_client(make_project(name="clinic"), name="cleo")


def invite_member(manager, project_url, name="kim", role="annotator", **fields):
    response = manager.post(project_url + "members/", {"name": name, "role": role} | fields)
    assert response.status_code == 200, response.json()
    return response.json()["sign_in_link"]


def sign_in(link):
    client = APIClient()
    client.default_format = "json"
    assert client.post(link).status_code == 302
    return client


def list_project_names(client):
    return [project["name"] for project in client.get("/api/projects/").json()]


def is_valid_link(link):
    return APIClient().get(link).status_code == 200


def test_an_existing_account_gets_access_only_after_confirmation_and_without_a_link(ward_manager, clinic_manager):
    response = ward_manager.post(WARD + "members/", {"name": "cleo", "role": "viewer"})
    assert response.status_code == 409
    assert "'cleo' exists already" in response.json()["detail"]
    assert "clinic" not in response.json()["detail"]
    assert clinic_manager.get(WARD).status_code == 404

    assert invite_member(ward_manager, WARD, "cleo", "viewer", confirm=True) is None
    assert clinic_manager.get(WARD).json()["role"] == "viewer"


@pytest.mark.parametrize("is_used_first", [False, True])
def test_a_managers_link_never_opens_another_project(ward_manager, clinic_manager, is_used_first):
    ward_link = invite_member(ward_manager, WARD)
    link_holder = sign_in(ward_link) if is_used_first else None
    clinic_link = invite_member(clinic_manager, CLINIC, confirm=True)

    for other_visitor in (APIClient(), clinic_manager):
        assert "Sign in as kim" in other_visitor.post(clinic_link).text
    assert list_project_names(clinic_manager) == ["clinic"]
    link_holder = link_holder or sign_in(ward_link)
    assert link_holder.get(clinic_link).status_code == 200
    assert list_project_names(link_holder) == ["ward"]

    assert link_holder.post(clinic_link).status_code == 302
    assert list_project_names(link_holder) == ["clinic", "ward"]
    assert not is_valid_link(clinic_link)
    assert ward_manager.post(WARD + "members/kim/link/").status_code == 400
    assert clinic_manager.post(CLINIC + "members/kim/link/").status_code == 400


def test_a_grant_by_command_ends_another_projects_link_and_session(ward_manager, clinic_manager):
    link_holder, unused_link = sign_in(invite_member(ward_manager, WARD)), invite_member(ward_manager, WARD, "lee")
    for name in ("kim", "lee"):
        call_command("user", name, project="clinic", role="viewer")
    assert link_holder.get(CLINIC).status_code == 401
    assert not is_valid_link(unused_link)


def test_a_commands_link_ends_the_session_that_a_managers_link_began(ward_manager):
    link_holder = sign_in(invite_member(ward_manager, WARD))
    kim = sign_in(issue_sign_in_link(User.objects.get(username="kim")))
    assert (link_holder.get(WARD).status_code, kim.get(WARD).status_code) == (401, 200)


def test_a_new_link_replaces_the_earlier_link_and_its_session(ward_manager):
    first_link = invite_member(ward_manager, WARD)
    second_link = ward_manager.post(WARD + "members/kim/link/").json()["sign_in_link"]
    assert not is_valid_link(first_link)
    earlier_session = sign_in(second_link)
    third_link = ward_manager.post(WARD + "members/kim/link/").json()["sign_in_link"]
    assert earlier_session.get(WARD).status_code == 401
    assert sign_in(third_link).get(WARD).json()["role"] == "annotator"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("account/password/", {"new": "seven green herons"}),
        ("account/tokens/", {"name": "script"}),
        ("projects/", {"name": "private"}),
    ],
)
def test_a_manager_gets_no_link_once_the_user_has_a_credential_or_project(ward_manager, path, body):
    kim = sign_in(invite_member(ward_manager, WARD))
    assert [invitation["name"] for invitation in ward_manager.get(WARD + "invitations/").json()] == ["kim"]
    assert kim.post(f"/api/{path}", body).status_code < 300
    assert ward_manager.post(WARD + "members/kim/link/").status_code == 400
    assert ward_manager.get(WARD + "invitations/").json() == []
    assert kim.get(WARD).status_code == 200


def test_a_manager_gets_no_link_for_an_account_that_a_command_created(ward_manager):
    call_command("user", "kim")
    assert invite_member(ward_manager, WARD, confirm=True) is None
    assert ward_manager.post(WARD + "members/kim/link/").status_code == 400


def test_removing_an_unused_account_ends_its_link_and_frees_its_name(ward_manager, clinic_manager):
    ward_link = invite_member(ward_manager, WARD)
    invite_member(clinic_manager, CLINIC, confirm=True)
    ward_manager.delete(WARD + "members/kim/")
    assert not is_valid_link(ward_link)
    clinic_link = clinic_manager.post(CLINIC + "members/kim/link/").json()["sign_in_link"]
    assert list_project_names(sign_in(clinic_link)) == ["clinic"]


def test_a_pending_invitation_expires_and_can_be_reissued_or_cancelled(ward_manager, clinic_manager):
    invite_member(ward_manager, WARD)
    expired_link = invite_member(clinic_manager, CLINIC, confirm=True)
    PendingInvitation.objects.update(expires=timezone.now())
    expected = {"name": "kim", "role": "annotator", "pending": True, "link_expires": None}
    assert clinic_manager.get(CLINIC + "invitations/").json() == [expected]
    new_link = clinic_manager.post(CLINIC + "members/kim/link/").json()["sign_in_link"]
    assert (is_valid_link(expired_link), is_valid_link(new_link)) == (False, True)
    clinic_manager.delete(CLINIC + "members/kim/")
    assert not is_valid_link(new_link)


def test_a_removed_managers_links_stop_working(ward_manager, clinic_manager):
    second_manager = create_client(Project.objects.get(name="ward"), name="max")
    invite_member(clinic_manager, CLINIC, "lee")
    links = [invite_member(second_manager, WARD), invite_member(second_manager, WARD, "lee", confirm=True)]
    links.append(invite_member(ward_manager, WARD, "ann"))
    ward_manager.delete(WARD + "members/max/")
    assert list(map(is_valid_link, links)) == [False, False, True]


@pytest.mark.parametrize(("name", "variant"), [("kim", "KIM"), ("élodie", "Élodie")])
def test_a_name_that_differs_only_by_case_is_refused(ward_manager, name, variant):
    invite_member(ward_manager, WARD, name)
    response = ward_manager.post(WARD + "members/", {"name": variant, "role": "viewer", "confirm": True})
    assert response.status_code == 400
    assert repr(name) in response.json()["detail"]
    assert not User.objects.filter(username=variant).exists()


def test_the_audit_trail_names_each_account_event(ward_manager, clinic_manager):
    invite_member(ward_manager, WARD)
    kim = sign_in(ward_manager.post(WARD + "members/kim/link/").json()["sign_in_link"])
    kim.post("/api/account/tokens/", {"name": "for another project"})
    token_id = kim.get("/api/account/tokens/").json()[0]["id"]
    kim.delete(f"/api/account/tokens/{token_id}/")
    invite_member(ward_manager, WARD, role="viewer")
    ward_manager.delete(WARD + "members/kim/")

    assert list(AuditEvent.objects.order_by("pk").values_list("project__name", "user", "action", "detail")) == [
        ("ward", "wes", "granted", "kim: annotator"),
        ("ward", "wes", "link issued", "kim"),
        ("ward", "kim", "token created", f"kim: token {token_id}"),
        ("ward", "kim", "token revoked", f"kim: token {token_id}"),
        ("ward", "wes", "granted", "kim: viewer (was annotator)"),
        ("ward", "wes", "removed", "kim: was viewer"),
    ]
    actions = ["granted", "link issued", "removed", "token created", "token revoked"]
    assert ward_manager.get(WARD + "audit/actions/").json() == actions


def test_the_migration_restricts_the_links_that_managers_held(ward_manager, clinic_manager):
    ward, clinic = Project.objects.get(name="ward"), Project.objects.get(name="clinic")
    links = {}
    for name in ("kim", "lee"):  # the rows that an invitation wrote in version 0.1
        user = add_member(ward, "viewer", name).user
        audit.record_event(
            get_current_access(ward, User.objects.get(username="wes")), "granted", detail=f"{name}: viewer"
        )
        links[name] = issue_sign_in_link(user)
    add_member(clinic, "viewer", "lee")
    links["command"] = issue_sign_in_link(User.objects.get(username="cleo"))

    migration = import_module("annotations.team.migrations.0003_fill_invitations_and_copies")
    migration.restrict_invitation_links(apps, None)

    assert {name: is_valid_link(link) for name, link in links.items()} == {"kim": True, "lee": False, "command": True}
    assert SignInLink.objects.get(user__username="kim").managed_account.project == ward
