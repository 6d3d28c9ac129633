"""Defines the request and response bodies of the account API."""

from datetime import date, datetime
from typing import Annotated

from msgspec import Meta, Struct


class NewPassword(Struct):
    new: Annotated[str, Meta(max_length=500)]
    old: str = ""


class TokenInfo(Struct):
    id: int
    name: str
    created: datetime
    last_used: date | None


class NewToken(Struct):
    name: Annotated[str, Meta(min_length=1, max_length=100)]
