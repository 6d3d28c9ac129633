"""Tests `serve` with a mock OpenID Connect provider on loopback."""

import json
import threading
from types import SimpleNamespace

import oidc_provider_mock
import pytest
import requests
from flask import request
from werkzeug.serving import make_server

from tests.support.installation import Installation
from tests.support.sign_in import submit_password, submit_sign_in_link

CLIENT = {"CLINREVIEW_OIDC_CLIENT_ID": "clinreview", "CLINREVIEW_OIDC_CLIENT_SECRET": "$for-tests"}


@pytest.fixture(scope="module")
def provider():
    """Run the provider. Like Microsoft Entra ID, it omits the username from UserInfo for subjects named "entra…"."""
    app = oidc_provider_mock.app()
    app.url_map.merge_slashes = False
    state = SimpleNamespace(is_available=True)

    @app.before_request
    def refuse_request():
        if "//" in request.environ["RAW_URI"]:
            return "", 404
        return None if state.is_available else ("", 503)

    @app.after_request
    def remove_username_claim(response):
        if request.path == "/userinfo" and response.json["sub"].startswith("entra"):
            response.data = json.dumps({"sub": response.json["sub"]})
        return response

    server = make_server("127.0.0.1", 0, app, threaded=True)
    state.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield state
    server.shutdown()


@pytest.fixture(scope="module")
def site(provider, tmp_path_factory):
    home = tmp_path_factory.mktemp("oidc") / "home"
    installation = Installation(
        home,
        CLINREVIEW_OIDC_ISSUER=f"{provider.url}/",
        DJANGO_SETTINGS_MODULE="tests.support.fast_hasher_settings",
        **CLIENT,
    )
    installation.url = f"http://127.0.0.1:{installation.port}"
    with installation.run_server(workers=0):
        yield installation


@pytest.fixture
def sign_in(provider, site):
    def sign_in_with_claims(subject, **claims):
        requests.put(f"{provider.url}/users/{subject}", json=claims).raise_for_status()
        session = requests.Session()
        assert "/oidc/sso/login/" in session.get(f"{site.url}/sign-in/").text
        return session.post(session.get(f"{site.url}/oidc/sso/login/?next=/account/").url, {"sub": subject})

    return sign_in_with_claims


def test_only_invited_people_sign_in_through_the_provider(site, sign_in):
    unused_link = site.run("user", "kim").split()[-1]
    assert '"user": "kim"' in sign_in("id-1", preferred_username="kim").text
    assert '"user": "kim"' in sign_in("id-1", preferred_username="kim.married").text
    assert sign_in("id-2", preferred_username="kim").status_code == 403
    assert sign_in("id-3", preferred_username="stranger").status_code == 403
    assert "did not send the claim preferred_username" in sign_in("id-4").text
    assert requests.get(unused_link).status_code == 403


def test_the_username_can_be_in_the_id_token_alone_and_in_another_case(site, sign_in):
    site.run("user", "lee@example.org")
    assert '"user": "lee@example.org"' in sign_in("entra-1", preferred_username="Lee@Example.org").text


def test_a_locked_name_stays_locked_in_another_case(site):
    session, password = requests.Session(), "seven green herons"
    submit_sign_in_link(session, site.run("user", "ann").split()[-1])
    headers = {"X-CSRFToken": session.cookies["csrftoken"]}
    session.post(f"{site.url}/api/account/password/", json={"new": password}, headers=headers).raise_for_status()
    for _ in range(10):
        submit_password(requests.Session(), site.url, "ann", "guess")
    assert submit_password(requests.Session(), site.url, "ANN", password) == 429


def test_an_unavailable_provider_gives_an_explanation(site, provider, monkeypatch):
    monkeypatch.setattr(provider, "is_available", False)
    response = requests.get(f"{site.url}/oidc/sso/login/")
    assert (response.status_code, "did not succeed" in response.text) == (403, True)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"CLINREVIEW_OIDC_ISSUER": "https://127.0.0.1"}, "needs CLINREVIEW_OIDC_CLIENT_ID"),
        ({"CLINREVIEW_IDLE_MINUTES": "0"}, "CLINREVIEW_IDLE_MINUTES must be an integer of at least 1"),
        ({"CLINREVIEW_URL": "localhost"}, "CLINREVIEW_URL must have the form"),
    ],
)
def test_an_invalid_setting_is_named(tmp_path, variables, message):
    assert message in Installation(tmp_path / "home", **variables).run("user", "kim", expect=1)
