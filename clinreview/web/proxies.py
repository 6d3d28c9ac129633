"""Determines the client's IP address behind reverse proxies."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest


def get_client_address(request: HttpRequest) -> str | None:
    """Return the address that the outermost of `settings.PROXY_COUNT` proxies added to X-Forwarded-For.

    The client can forge the entries before that one. Without a valid entry, return the peer's address.
    """
    entries = request.headers.get("X-Forwarded-For", "").split(",")
    if 0 < settings.PROXY_COUNT <= len(entries):
        entry = entries[-settings.PROXY_COUNT].strip()
        with suppress(ValueError):
            return str(ip_address(entry))
        with suppress(ValueError):  # some proxies append the client's port
            return str(ip_address(urlsplit(f"//{entry}").hostname or ""))
    return request.META.get("REMOTE_ADDR") or None
