"""Generates the OpenAPI schema from the type annotations of `endpoint` methods."""

import inspect
import re
from typing import Any

import msgspec
from django.http import HttpResponseBase
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiParameter

_REFERENCE_PREFIX = "#/components/schemas/"
_ERROR_SCHEMA = {"type": "object", "properties": {"detail": {"type": "string"}}}


class EndpointSchema(AutoSchema):
    @property
    def _handler(self) -> Any:
        return getattr(self.view, self.method.lower())

    @property
    def _hints(self) -> dict[str, Any]:
        return getattr(self._handler, "hints", {})

    def get_operation_id(self) -> str:
        return "_".join([self.method.lower(), *re.findall(r"\w+", self.path)[1:]])

    def get_tags(self) -> list[str]:
        return [re.sub(r"^/api/(projects/\{project\}/(?=.))?", "", self.path).split("/")[0]]

    def get_description(self, *unused: str) -> str:
        return inspect.cleandoc(self._handler.__doc__ or type(self.view).__doc__ or "")

    def get_override_parameters(self) -> list[Any]:
        fields = msgspec.structs.fields(self._hints["query"]) if "query" in self._hints else ()
        return [
            OpenApiParameter(field.encode_name, self._build_json_schema(field.type), required=field.required)
            for field in fields
        ]

    def get_request_serializer(self) -> Any:
        return {"application/json": self._build_json_schema(self._hints["body"])} if "body" in self._hints else None

    def get_response_serializers(self) -> Any:
        return_type = self._hints.get("return", Any)
        if return_type is type(None):
            return {204: None, "4XX": _ERROR_SCHEMA}
        if inspect.isclass(return_type) and issubclass(return_type, HttpResponseBase):
            schema = {"type": "string", "format": "binary"}
        else:
            schema = self._build_json_schema(return_type) or {"type": "object"}
        return {getattr(self._handler, "status", 200): schema, "4XX": _ERROR_SCHEMA}

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def _build_json_schema(self, annotation: Any) -> dict[str, Any]:
        """Return the JSON schema of `annotation`, and register its types under the view's name as a unique prefix."""
        prefix = type(self.view).__name__ + "."
        (schema,), components = msgspec.json.schema_components(
            [annotation], ref_template=_REFERENCE_PREFIX + prefix + "{name}"
        )
        for name, body in components.items():
            if "properties" in body:
                body["additionalProperties"] = False  # as `parse_body` enforces
            component = ResolvedComponent(prefix + name, ResolvedComponent.SCHEMA, body, prefix + name)
            self.registry.register_on_missing(component)
        return schema


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = "clinreview.accounts.backends.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": "Authorization", "description": "`Token KEY`"}
