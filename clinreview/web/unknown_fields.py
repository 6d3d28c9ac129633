"""Finds the fields of a request body that its type does not declare.

msgspec can forbid them only for a whole class, and stored data, which must stay readable, shares classes with requests.
"""

from functools import cache
from typing import Any

from msgspec import inspect

from nlp_engine.decode_errors import describe_unknown_field, get_field_types, get_item_types
from nlp_engine.errors import UserError

_ObjectType = inspect.StructType | inspect.DataclassType | inspect.TypedDictType
_get_type_info = cache(inspect.type_info)


def reject_unknown_fields(value: Any, target_type: Any) -> None:
    """Raise `UserError` if the JSON `value`, which is valid as `target_type`, has a field that decoding would drop."""
    _check_value(value, _get_type_info(target_type), "")


def _check_value(value: Any, info: inspect.Type, path: str) -> None:
    if not isinstance(value, dict | list):
        return
    if isinstance(info, inspect.Metadata):
        _check_value(value, info.type, path)
    elif isinstance(info, inspect.UnionType):
        for member in info.types:
            _check_value(value, member, path)  # a member of another shape or tag checks nothing
    elif isinstance(value, list):
        for index, (item, item_info) in enumerate(zip(value, _list_item_types(info, len(value)), strict=False)):
            _check_value(item, item_info, f"{path}[{index}]")
    elif isinstance(info, inspect.DictType):
        for item in value.values():
            _check_value(item, info.value_type, f"{path}[...]")
    elif isinstance(info, _ObjectType):
        _check_object(value, info, path)


def _check_object(value: dict[str, Any], info: _ObjectType, path: str) -> None:
    if isinstance(info, inspect.StructType) and info.tag_field and value.get(info.tag_field, info.tag) != info.tag:
        return
    field_types = get_field_types(info)
    for name, item in value.items():
        if name not in field_types:
            raise UserError(f"The request cannot be used: {describe_unknown_field(path, name, field_types)}.")
        _check_value(item, field_types[name], f"{path}.{name}")


def _list_item_types(info: inspect.Type, item_count: int) -> list[inspect.Type]:
    """Return the types of the `item_count` items of a JSON array that is decoded as `info`."""
    return [info.item_type] * item_count if isinstance(info, inspect.CollectionType) else get_item_types(info)
