"""Defines the base class of pages, and the view of their scripts. Each page runs one ES module, which calls the API."""

from typing import Any, cast

import msgspec
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.gzip import gzip_page

from clinreview.web.bundles import build_page_bundle


class Page(View):
    """An HTML page. Use `Page.as_view(title=..., script=...)`, or subclass it and override `get_page_data`."""

    title = ""
    script = ""
    stylesheet = ""
    template = "app.html"

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def get_page_data(self, **url_arguments: Any) -> dict[str, Any]:
        """Return the JSON data that is embedded in the page for its script. The default is `url_arguments`."""
        return url_arguments

    def get(self, request: HttpRequest, **url_arguments: Any) -> HttpResponse:
        return self.render_page(self.get_page_data(**url_arguments))

    def render_page(self, data: dict[str, Any], **context: Any) -> HttpResponse:
        get_token(self.request)  # sets the CSRF cookie for the script
        context |= {"title": self.title, "script": self.script, "stylesheet": self.stylesheet}
        context["page_data"] = msgspec.json.decode(self.encode_page_data(data))
        return render(self.request, self.template, context)

    def encode_page_data(self, data: dict[str, Any]) -> bytes:
        return msgspec.json.encode({"user": self.user.username} | data)


@method_decorator([login_not_required, gzip_page], name="dispatch")
class BundleView(View):
    """Serves the static module `entry` with its imports. Pages add the static files' version to the URL."""

    is_polled = True  # reading the session would make the cached response vary by cookie

    def get(self, request: HttpRequest) -> HttpResponse:
        try:
            script = build_page_bundle(request.GET.get("entry", ""))
        except FileNotFoundError:
            return HttpResponseNotFound()
        headers = {"Cache-Control": f"public, max-age={settings.WHITENOISE_MAX_AGE}, immutable"}
        return HttpResponse(script, content_type="text/javascript; charset=utf-8", headers=headers)
