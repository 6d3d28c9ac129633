"""Rewords msgspec's errors for users: a message names the field and the values that it permits."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import ValidationError, inspect

MAX_QUOTED_LENGTH = 60

_MESSAGE = re.compile(r"(?P<problem>.*?)(?: - at (?P<key>`key` in )?`\$(?P<path>.*)`)?", re.DOTALL)
_PATH_STEP = re.compile(r"\.([^.\[]+)|\[(\d+|\.\.\.)\]")
_FIELD_PROBLEM = re.compile(r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL)
_EXPECTED_TYPES = re.compile(r"Expected `([^`]*)`(, got `|$)")
_OBJECT_TYPES = (inspect.StructType, inspect.DataclassType, inspect.TypedDictType)
_OBJECT_NOUN = "an object of names and values"
_JSON_TYPE_NOUNS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": _OBJECT_NOUN,
}
_PLAIN_TYPE_NOUNS: dict[type[inspect.Type], str] = {
    inspect.BoolType: _JSON_TYPE_NOUNS["bool"],
    inspect.DateType: "a date such as 2026-12-31",
    inspect.DateTimeType: "a date and time such as 2026-12-31T09:30:00Z",
    inspect.UUIDType: "a UUID",
}


def describe_decode_error(error: Exception, target_type: Any = Any) -> str:
    """Return a clause, with no final period, that explains the `error` from decoding or converting to `target_type`.

    Without `target_type`, it can name the expected JSON type but not the limits. It never quotes a value.
    """
    if not isinstance(error, ValidationError):
        return _describe_syntax_error(error)
    match = _MESSAGE.fullmatch(str(error))
    assert match  # the pattern matches any string
    problem, path = match["problem"], match["path"] or ""
    subject = _format_subject(path)
    if error.__cause__:  # a message from `__post_init__`, which is written for users
        return (f"in {subject}: " if path else "") + problem.removesuffix(".")
    types = _find_types(inspect.type_info(target_type), path)
    if field_problem := _FIELD_PROBLEM.fullmatch(problem):
        if field_problem[1] == "missing required":
            return f'{subject} has no "{field_problem[2]}"'
        return describe_unknown_field(
            path, field_problem[2], (name for info in types for name in get_field_types(info))
        )
    if match["key"]:
        subject = f"each name in {subject}"
        types = [key for info in types if isinstance(info, inspect.DictType) for key in _flatten(info.key_type)]
    if problem.endswith("out of range"):
        return f"{subject} is too large a number"
    permitted = _describe_types(types) or _describe_json_types(problem)
    return f"{subject} must be {permitted}" if permitted else f"{subject} has a value that is not permitted"


def describe_unknown_field(path: str, name: str, field_names: Iterable[str]) -> str:
    """Return a clause that says that the object at `path`, such as ".edits[0]", has `name` beside its `field_names`."""
    clause = f'{_format_subject(path)} has an unknown field "{name[:MAX_QUOTED_LENGTH]}"'
    permitted_names = ", ".join(dict.fromkeys(field_names))
    return f"{clause}; its fields are {permitted_names}" if permitted_names else clause


def _format_subject(path: str) -> str:
    return f'"{path.replace("[...]", ".*").removeprefix(".")}"' if path else "it"


def _describe_syntax_error(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text"
    offset = re.search(r"\(byte (\d+)\)", str(error))
    return f"it is not valid JSON at byte {offset[1]}" if offset else "it is not complete JSON"


def _find_types(root: inspect.Type, path: str) -> list[inspect.Type]:
    """Return the types that the value at `path` below `root` can have. A path through a union gives several."""
    types = list(_flatten(root))
    for name, index in _PATH_STEP.findall(path):
        types = [member for info in types for child in _get_children(info, name, index) for member in _flatten(child)]
    return types


def _flatten(info: inspect.Type) -> Iterator[inspect.Type]:
    """Yield the members of the union `info`. Metadata is kept only where its description explains a pattern."""
    if isinstance(info, inspect.UnionType):
        for member in info.types:
            yield from _flatten(member)
    elif isinstance(info, inspect.Metadata) and not getattr(info.type, "pattern", None):
        yield from _flatten(info.type)
    else:
        yield info


def _get_children(info: inspect.Type, name: str, index: str) -> list[inspect.Type]:
    """Return the type of the field `name` or the item at `index` of `info`, in a list that is empty if it has none."""
    if name:
        return [field_type for field_name, field_type in get_field_types(info).items() if field_name == name]
    if index == "...":
        return [info.value_type] if isinstance(info, inspect.DictType) else []
    if isinstance(info, inspect.CollectionType):
        return [info.item_type]
    return get_item_types(info)[int(index) : int(index) + 1]


def get_field_types(info: inspect.Type) -> dict[str, inspect.Type]:
    """Return the field types of `info` by name. A tag is a field with one permitted value."""
    if not isinstance(info, _OBJECT_TYPES):
        return {}
    field_types = {field.encode_name: field.type for field in info.fields}
    if isinstance(info, inspect.StructType) and info.tag_field:
        tags: Any = (info.tag,)
        field_types[info.tag_field] = inspect.LiteralType(tags)
    return field_types


def get_item_types(info: inspect.Type) -> list[inspect.Type]:
    """Return the item types of `info` if it is a tuple of fixed length."""
    if isinstance(info, inspect.NamedTupleType):
        return [field.type for field in info.fields]
    return list(info.item_types) if isinstance(info, inspect.TupleType) else []


def _describe_types(types: list[inspect.Type]) -> str:
    """Describe the values that any of `types` permits. Return an empty string if none has a description."""
    choices: list[Any] = []
    for info in types:
        if isinstance(info, inspect.LiteralType):
            choices += info.values
        elif isinstance(info, inspect.EnumType):
            choices += [member.value for member in info.cls]
    quoted_choices = [f'"{choice}"' if isinstance(choice, str) else str(choice) for choice in choices if choice != ""]
    return _join_alternatives([*quoted_choices, *map(_describe_type, types)])


def _describe_type(info: inspect.Type) -> str:
    match info:
        case inspect.Metadata():
            return (info.extra_json_schema or {}).get("description", "")
        case inspect.IntType() | inspect.FloatType():
            return _JSON_TYPE_NOUNS["int" if isinstance(info, inspect.IntType) else "float"] + _describe_range(info)
        case inspect.StrType():
            length = _describe_length(info.min_length, info.max_length, "character")
            return f"text{length}" + (" in the documented form" if info.pattern else "")
        case inspect.CollectionType():
            return "a list" + _describe_length(info.min_length, info.max_length, "item")
        case inspect.TupleType() | inspect.NamedTupleType():
            item_count = len(get_item_types(info))
            return "a list" + _describe_length(item_count, item_count, "item")
        case inspect.DictType():
            return _OBJECT_NOUN + _describe_length(info.min_length, info.max_length, "name")
    return _OBJECT_NOUN if isinstance(info, _OBJECT_TYPES) else _PLAIN_TYPE_NOUNS.get(type(info), "")


def _describe_range(info: inspect.IntType | inspect.FloatType) -> str:
    if info.ge is not None and info.le is not None:
        return f" from {info.ge:,} to {info.le:,}"
    limits = {"at least": info.ge, "greater than": info.gt, "at most": info.le, "less than": info.lt}
    phrases = [f"{words} {limit:,}" for words, limit in limits.items() if limit is not None]
    return f" that is {' and '.join(phrases)}" if phrases else ""


def _describe_length(minimum: int | None, maximum: int | None, unit: str) -> str:
    units = unit if (maximum or minimum) == 1 else f"{unit}s"
    if maximum is None:
        return f" of at least {minimum:,} {units}" if minimum else ""
    if minimum == maximum:
        return f" of {maximum:,} {units}"
    return f" of {minimum:,} to {maximum:,} {units}" if minimum else f" of at most {maximum:,} {units}"


def _describe_json_types(problem: str) -> str:
    """Describe the JSON types that msgspec's `problem` expects, if that is a mismatch of types."""
    match = _EXPECTED_TYPES.match(problem)
    return _join_alternatives(_JSON_TYPE_NOUNS.get(name, "") for name in match[1].split(" | ")) if match else ""


def _join_alternatives(phrases: Iterable[str]) -> str:
    """Join the distinct `phrases` that are not empty, as in "a, b or c"."""
    distinct_phrases = list(dict.fromkeys(filter(None, phrases)))
    return " or ".join(filter(None, [", ".join(distinct_phrases[:-1]), *distinct_phrases[-1:]]))
