"""Tests sign-in by password, link and token, and session handling."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from clinreview.accounts.credentials import ensure_user, issue_sign_in_link, issue_token
from clinreview.accounts.models import ApiToken, SignInLink
from clinreview.web.proxies import get_client_address
from tests.support.projects import create_client, make_project


@pytest.fixture(name="account")
def create_account(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    user, _ = ensure_user("kim")
    user.set_password("seven green herons")
    user.save()
    return user


def test_repeated_wrong_passwords_lock_the_account(client, account):
    for _ in range(10):
        client.post("/sign-in/", {"username": "kim", "password": "guess"})
    assert client.post("/sign-in/", {"username": "kim", "password": "seven green herons"}).status_code == 429
    assert client.get("/api/projects/").status_code == 401


def test_an_idle_session_expires_and_polling_does_not_extend_it(db):
    client = create_client(make_project())
    expiry_time = timezone.now() + timedelta(minutes=1)
    Session.objects.update(expire_date=expiry_time)
    client.get("/api/projects/ward/jobs/")
    assert Session.objects.get().expire_date == expiry_time
    client.get("/api/projects/ward/")
    assert Session.objects.get().expire_date > expiry_time + timedelta(minutes=55)
    Session.objects.update(expire_date=timezone.now())
    assert client.get("/api/projects/ward/").status_code == 401


def test_only_a_tokens_hash_is_stored(client, account):
    key = issue_token(account, "script")
    assert key not in str(ApiToken.objects.values().get())
    for token_key, status in ((key, 200), (ApiToken.objects.get().digest, 401)):
        assert client.get("/api/projects/", headers={"Authorization": f"Token {token_key}"}).status_code == status


def test_a_token_records_its_last_use_and_needs_an_active_user(client, account):
    headers = {"Authorization": f"Token {issue_token(account, 'script')}"}
    for last_used in (None, timezone.localdate() - timedelta(days=1), timezone.localdate()):
        ApiToken.objects.update(last_used=last_used)
        assert client.get("/api/projects/", headers=headers).status_code == 200
        assert ApiToken.objects.get().last_used == timezone.localdate()
    User.objects.update(is_active=False)
    assert client.get("/api/projects/", headers=headers).status_code == 401


def test_a_sign_in_link_expires_and_never_redirects_to_another_site(client, account):
    assert client.post(issue_sign_in_link(account) + "?next=//example.org/").url == "/"
    link = issue_sign_in_link(account)
    SignInLink.objects.update(expires=timezone.now())
    assert client.get(link).status_code == client.post(link).status_code == 403


def test_pages_allow_no_inline_or_external_script_and_are_not_cached(db):
    headers = create_client(make_project()).get("/projects/ward/notes/").headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_get_and_head_do_not_consume_a_sign_in_link(client, account):
    link = issue_sign_in_link(account)
    assert [client.head(link).status_code, client.get(link).status_code] == [200, 200]
    assert client.get("/api/projects/").status_code == 401
    assert client.post(link).status_code == 302
    assert client.get("/api/projects/").status_code == 200
    assert client.post(link).status_code == 403


def test_setting_a_password_revokes_all_links(client, account):
    older_link = issue_sign_in_link(account)
    client.post(issue_sign_in_link(account))
    response = client.post("/api/account/password/", {"new": "eight grey herons"}, content_type="application/json")
    assert response.status_code == 204
    assert client.post(older_link).status_code == 403


def test_a_token_cannot_set_a_password_even_with_a_session_cookie(client, db):
    token = issue_token(ensure_user("lee")[0], "script")
    client.cookies["sessionid"] = "an-unknown-session"
    options = {"content_type": "application/json", "headers": {"Authorization": f"Token {token}"}}
    assert client.post("/api/account/password/", {"new": "eight grey herons"}, **options).status_code == 400


def test_case_variants_of_a_name_share_one_account_and_one_lockout(client, account):
    assert client.post("/sign-in/", {"username": "KIM", "password": "seven green herons"}).status_code == 302
    client.logout()
    for name in ["kim", "Kim"] * 5:
        client.post("/sign-in/", {"username": name, "password": "guess"})
    assert client.post("/sign-in/", {"username": "kIM", "password": "seven green herons"}).status_code == 429


def test_stored_accounts_that_differ_only_by_case_stay_separate(client, account):
    other = User.objects.create_user("Kim", password="eight grey herons")
    assert [ensure_user("kim"), ensure_user("Kim")] == [(account, False), (other, False)]
    for name, password in (("kim", "seven green herons"), ("Kim", "eight grey herons")):
        client.post("/sign-in/", {"username": name, "password": password})
        assert f'"user": "{name}"' in client.get("/account/").text
    assert client.post("/sign-in/", {"username": "KIM", "password": "seven green herons"}).status_code == 200


def test_signing_out_after_the_session_ended_redirects_to_the_sign_in_page(client, db):
    assert client.post("/sign-out/").url == client.get("/sign-out/").url == "/sign-in/"


def test_a_csrf_failure_links_to_a_new_form(account):
    client = Client(enforce_csrf_checks=True)
    client.force_login(account)
    response = client.post("/sign-out/")
    assert response.status_code == 403
    assert "still signed in as kim" in response.text
    assert 'href="/sign-out/"' in response.text
    assert "You are signed in as kim" in client.get("/sign-out/").text


def test_a_download_link_redirects_to_the_sign_in_page_after_the_session_ended(client, db):
    path = "/api/projects/ward/audit/export/"
    assert client.get(path, headers={"Accept": "text/html,*/*"}).url == f"/sign-in/?next={path}"
    assert client.get(path).status_code == 401


@pytest.mark.parametrize(
    ("proxy_count", "header", "expected"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1, 192.0.2.2", "192.0.2.2"),
        (2, "192.0.2.1, 192.0.2.2, 192.0.2.3", "192.0.2.2"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1:4711", "192.0.2.1"),
        (1, "2001:db8::1", "2001:db8::1"),
        (1, "[2001:db8::1]:4711", "2001:db8::1"),
        (1, "[unknown", "127.0.0.1"),
        (1, "", "127.0.0.1"),
    ],
)
def test_the_client_address_comes_from_the_trusted_proxy(rf, settings, proxy_count, header, expected):
    settings.PROXY_COUNT = proxy_count
    assert get_client_address(rf.get("/", headers={"X-Forwarded-For": header})) == expected
