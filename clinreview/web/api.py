"""Defines the base of API views, whose type annotations drive both request parsing and the OpenAPI schema."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast, get_type_hints

from django.contrib.auth.models import User
from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clinreview.web.json import parse_body, parse_query

Handler = Callable[..., Any]


def endpoint(status: int = 200) -> Callable[[Handler], Handler]:
    """Call a view's method with the URL arguments, and with `body` and `query` parsed into their annotated types.

    The return value is sent as JSON with `status`, unless it is already a response. None is sent as 204.
    """

    def decorate_method(method: Handler) -> Handler:
        hints = get_type_hints(method)

        @wraps(method)
        def handle_request(view: APIView, request: Request, **arguments: Any) -> HttpResponseBase:
            arguments.pop("project", None)
            if "body" in hints:
                arguments["body"] = parse_body(request, hints["body"])
            if "query" in hints:
                arguments["query"] = parse_query(request, hints["query"])
            result = method(view, **arguments)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(result, 204 if result is None else status)

        handle_request.__dict__.update(hints=hints, status=status)
        return handle_request

    return decorate_method


class Api(APIView):
    """An API view that any authenticated user can call."""

    @property
    def user(self) -> User:
        return cast(User, self.request.user)
