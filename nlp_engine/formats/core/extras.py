"""Reads the format-specific data in an item's `extra`."""

from typing import Any

import msgspec


def read_extra[T](extra: dict[str, Any], format_name: str, extra_type: type[T]) -> T:
    """Return `extra[format_name]` as `extra_type`, or its default if that is missing or a user made it invalid."""
    try:
        return msgspec.convert(extra[format_name], extra_type) if format_name in extra else extra_type()
    except msgspec.ValidationError:
        return extra_type()
