"""Parses API requests and renders JSON responses with msgspec."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from django.conf import settings
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from clinreview.web.unknown_fields import reject_unknown_fields
from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.errors import UserError

_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        return b"" if data is None else msgspec.json.encode(data, enc_hook=str)


def parse_body[T](request: Request, target_type: type[T]) -> T:
    """Decode the JSON body of `request` as `target_type`. An empty body is `{}`, and an unknown field is an error."""
    max_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    body = request.stream.read(max_bytes + 1) if request.stream else b""
    if len(body) > max_bytes:
        raise UserError(f"The request is larger than {max_bytes // 2**20} MB.")
    if b"\\u0000" in body and _ESCAPED_NUL.search(body):
        raise UserError("Text cannot hold the NUL character.")
    try:
        parsed = msgspec.json.decode(body or b"{}", type=target_type)
        reject_unknown_fields(msgspec.json.decode(body or b"{}"), target_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"The request cannot be used: {describe_decode_error(error, target_type)}.") from error
    return parsed


def parse_query[T](request: Request, target_type: type[T]) -> T:
    """Convert the query parameters of `request` to `target_type`. An empty parameter is treated as absent."""
    parameters = {name: value for name, value in request.query_params.items() if value != ""}
    try:
        return msgspec.convert(parameters, target_type, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"The query cannot be used: {describe_decode_error(error, target_type)}.") from error
