"""Request and response bodies of the versions API."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from clinreview.web.pagination import PageQuery


class VersionEntry(Struct):
    name: str
    created: datetime
    user: str | None
    is_current: bool
    facts: dict[str, Any]


class NewVersion(Struct):
    name: str


class VersionComparisonQuery(PageQuery, kw_only=True):
    old: str
    new: str = ""


class ChangeEntry(Struct):
    note: int
    name: str
    action: str
    item: str
    start: int | None
    end: int | None
    before: str
    after: str


class ReleaseRequest(Struct):
    format: str = "jsonl"
    since: str = ""
