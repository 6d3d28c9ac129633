"""Tests `serve` and the compose file's gunicorn command behind Caddy."""

import html
import re
from contextlib import ExitStack

import pytest

from tests.support.compose import build_start_command, load_services
from tests.support.installation import Installation
from tests.support.processes import run_process
from tests.support.proxy import TlsProxy
from tests.support.sign_in import submit_password, submit_sign_in_link

PASSWORD = "seven green herons"


@pytest.mark.parametrize("server", ["serve", "gunicorn"])
def test_people_sign_in_through_a_tls_proxy_and_lock_out_only_their_own_address(server, tmp_path):
    proxy = TlsProxy(tmp_path / "proxy")
    site = Installation(
        tmp_path / "home", CLINREVIEW_URL=proxy.url, DJANGO_SETTINGS_MODULE="tests.support.fast_hasher_settings"
    )
    link = site.run("user", "kim").split()[-1]
    with ExitStack() as stack:
        if server == "serve":
            stack.enter_context(site.run_server(workers=0))
        else:
            stack.enter_context(run_process(build_start_command(load_services()["web"], site.port), site.env))
        stack.enter_context(proxy.forward_to(site.port))

        kim = proxy.create_session()
        account_page = submit_sign_in_link(kim, link)
        assert (account_page.status_code, account_page.url) == (200, f"{proxy.url}/account/")
        assert all(cookie.secure for cookie in kim.cookies)
        for pattern in (r'/static/[^"]+\.css', r'/bundle/[^"]+'):
            assert kim.get(proxy.url + html.unescape(re.search(pattern, account_page.text)[0])).status_code == 200
        kim.headers.update({"X-CSRFToken": kim.cookies["csrftoken"], "Origin": proxy.url})
        kim.post(f"{proxy.url}/api/account/password/", json={"new": PASSWORD}).raise_for_status()
        kim.post(f"{proxy.url}/api/projects/", json={"name": "ward"}).raise_for_status()
        invitation = kim.post(f"{proxy.url}/api/projects/ward/members/", json={"name": "lee", "role": "viewer"})
        assert invitation.json()["sign_in_link"].startswith(f"{proxy.url}/sign-in/")

        other_client = proxy.create_session("127.0.0.2")
        for attempt in range(10):
            other_client.headers["X-Forwarded-For"] = f"127.0.1.{attempt}"
            submit_password(other_client, proxy.url, "kim", "guess")
        assert submit_password(other_client, proxy.url, "kim", PASSWORD) == 429
        assert submit_password(proxy.create_session(), proxy.url, "kim", PASSWORD) == 302
