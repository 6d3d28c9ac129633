"""Defines the middleware that applies to every request."""

import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

GetResponse = Callable[[HttpRequest], HttpResponse]


def guard_requests(get_response: GetResponse) -> GetResponse:
    """Reject URLs that contain NUL, which PostgreSQL cannot compare, and keep notes out of browser caches."""

    def handle_request(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return JsonResponse({"detail": "An address cannot hold the NUL character."}, status=400)
        response = get_response(request)
        response.setdefault("Cache-Control", "no-store")
        return response

    return handle_request


def extend_session(get_response: GetResponse) -> GetResponse:
    """Reset the idle timeout on user activity, at most 30 times per timeout period. Views with `is_polled` do not."""

    def handle_request(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        view_class = getattr(request.resolver_match and request.resolver_match.func, "view_class", None)
        if request.session.session_key and not getattr(view_class, "is_polled", False):
            now = int(time.time())
            elapsed_seconds = now - request.session.get("active", 0)
            if elapsed_seconds > settings.SESSION_COOKIE_AGE / 30 and request.session.keys():
                request.session["active"] = now
        return response

    return handle_request
