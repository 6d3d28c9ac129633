"""Defines annotations as a file gives them, before validation. The field names are those of the native format."""

from typing import Any

from msgspec import Struct, field

from nlp_engine.document import Evidence, Link, Range

Id = str | int
RawAttributes = dict[str, str | bool | int | float | None]


class RawAnnotation(Struct, kw_only=True, gc=False, forbid_unknown_fields=True):
    id: Id | None = None
    label: str = ""
    attributes: RawAttributes = {}
    remarks: tuple[str, ...] = ()
    extra: dict[str, Any] = {}
    source: int | str = field(name="_source", default="")  # a line number in the note's file, or a full location


class RawSpan(RawAnnotation, kw_only=True, gc=False):
    start: int | None = None
    end: int | None = None
    fragments: tuple[Range, ...] = ()
    text: str | None = None  # the quote
    quote: str | None = None  # an alias of `text`
    context: str = ""  # words around a quote that has no offsets
    occurrence: int | None = None  # which match of the quote it is, from 1
    assertion: str | None = None
    links: tuple[Link, ...] = ()
    score: float | None = None
    evidence: dict[str, Evidence] = {}

    @property
    def ranges(self) -> tuple[Range, ...]:
        if self.fragments or self.start is None or self.end is None:
            return self.fragments
        return ((self.start, self.end),)

    def set_ranges(self, ranges: list[Range]) -> None:
        """Set `start`, `end` and `fragments` from `ranges`."""
        self.start, self.end = min(start for start, _ in ranges), max(end for _, end in ranges)
        self.fragments = tuple(ranges) if len(ranges) > 1 else ()


class RawRelation(RawAnnotation, kw_only=True, gc=False):
    head: Id
    tail: Id
    score: float | None = None
    evidence: Evidence | None = None


class RawEvent(RawAnnotation, kw_only=True, gc=False):
    trigger: Id
    arguments: tuple[tuple[str, Id], ...] = ()


class RawSet(RawAnnotation, kw_only=True, gc=False):
    members: tuple[Id, ...]


def parse_flag(value: str) -> str | bool:
    """Return the Boolean that `value` spells as "true" or "false", or else `value` itself."""
    return {"true": True, "false": False}.get(value, value)


def format_flag(value: str | bool) -> str:
    """Return an attribute's `value` as the string that `parse_flag` reads."""
    return str(value).lower() if isinstance(value, bool) else value
