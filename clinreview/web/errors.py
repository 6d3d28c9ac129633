"""Converts exceptions to API responses."""

import errno
import logging
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ObjectDoesNotExist
from django.db import InterfaceError, OperationalError
from django.http import HttpResponse
from rest_framework.exceptions import NotAuthenticated
from rest_framework.response import Response
from rest_framework.views import exception_handler

from nlp_engine.errors import StaleEdit, UserError


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    request = context["request"]
    is_navigation = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
    if isinstance(error, NotAuthenticated) and is_navigation:  # a download link on a page whose session has ended
        return redirect_to_login(request.get_full_path())
    if isinstance(error, UserError):
        return Response({"detail": str(error)}, status=409 if isinstance(error, StaleEdit) else 400)
    if isinstance(error, ObjectDoesNotExist):
        return Response({"detail": "Not found."}, status=404)
    if isinstance(error, OperationalError | InterfaceError):
        logging.getLogger(__name__).error("The database refused a request", exc_info=error)
        return Response({"detail": "The database is unavailable or its disk is full. Try again shortly."}, status=503)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        logging.getLogger(__name__).error("The disk is full", exc_info=error)
        return Response({"detail": "The server's disk is full. Try again once there is room."}, status=503)
    return exception_handler(error, context)
