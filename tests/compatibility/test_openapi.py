"""A client written against the released OpenAPI document keeps working."""

import json
from pathlib import Path

from tests.support.projects import create_client, make_project

RELEASED = json.loads((Path(__file__).with_name("version_1") / "openapi.json").read_text())
# The released document describes this field by mistake. The response never had it.
EXPECTED_DIFFERENCES = {"POST lexicon/history/{change}/undo/.200.batch"}


def collect_fields(document, schema, path, ancestors=()):
    """Yield `(path, is_required)` for each property of `schema`, nested ones included."""
    if reference := schema.get("$ref"):
        if reference not in ancestors:
            component = document["components"]["schemas"][reference.rpartition("/")[2]]
            yield from collect_fields(document, component, path, (*ancestors, reference))
        return
    if tags := schema.get("properties", {}).get("op", {}).get("enum"):
        path = f"{path}.{tags[0]}"  # each member of a tagged union is a contract of its own
        yield path, False
    for name, child in schema.get("properties", {}).items():
        yield f"{path}.{name}", name in schema.get("required", ())
        yield from collect_fields(document, child, f"{path}.{name}", ancestors)
    children = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
    for child in [*children, schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(child, dict):
            yield from collect_fields(document, child, path, ancestors)


def describe_contract(document):
    """Map each operation, parameter, body field and response field of `document` to whether a client must send it."""
    contract = {}
    for route, operations in document["paths"].items():
        for method, operation in operations.items():
            name = f"{method.upper()} {route.removeprefix('/api/projects/{project}/')}"
            contract[name] = False
            for parameter in operation.get("parameters", ()):
                contract[f"{name}.?{parameter['name']}"] = parameter.get("required", False)
            for content in operation.get("requestBody", {}).get("content", {}).values():
                contract[f"{name}.body"] = False
                contract |= collect_fields(document, content["schema"], f"{name}.body")
            for status, response in operation["responses"].items():
                for content in response.get("content", {}).values():
                    fields = collect_fields(document, content["schema"], f"{name}.{status}")
                    contract |= {path: False for path, _ in fields}
    return contract


def test_no_released_field_is_removed_and_no_new_one_is_required(db):
    response = create_client(make_project()).get("/api/schema/", headers={"Accept": "application/json"})
    released, current = describe_contract(RELEASED), describe_contract(response.json())
    assert "POST notes/{note}/layers/{layer}/edits/.body.edits.add_span.start" in released
    removed = released.keys() - current.keys()
    newly_required = {
        path
        for path, is_required in current.items()
        if is_required and not released.get(path) and path.rpartition(".")[0] in released
    }
    assert removed | newly_required == EXPECTED_DIFFERENCES
