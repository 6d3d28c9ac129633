"""Decodes token tags in the BIO, IOB1, BIOES and BILOU schemes into spans."""

import re
from functools import lru_cache
from typing import NamedTuple

from nlp_engine.formats.core.raw_annotations import RawSpan

DEFAULT_LABEL = "entity"  # for a span that has no label in its file
_PREFIXED_TAG = re.compile(r"([BIESLU])(?:[-_](.+))?|([bieslu])[-_](.+)")
_SUFFIXED_TAG = re.compile(r"(.+)[-_]([BIES])")


class Tag(NamedTuple):
    prefix: str
    label: str = ""


OUTSIDE = Tag("O")


@lru_cache(1024)
def parse_tag(text: str) -> Tag | None:
    """Parse a tag such as `O`, `B`, `B-problem` or `problem-B`. Return None if `text` is not a tag."""
    if text in ("O", "o"):
        return OUTSIDE
    if match := _PREFIXED_TAG.fullmatch(text):
        return Tag(match[1] or match[3].upper(), match[2] or match[4] or "")
    if match := _SUFFIXED_TAG.fullmatch(text):
        return Tag(match[2], match[1])
    return None


class TagDecoder:
    """Builds `spans` from a sequence of tagged tokens."""

    __slots__ = ("_open_span", "spans", "unprefixed_spans")

    def __init__(self) -> None:
        self.spans: list[RawSpan] = []
        self.unprefixed_spans: list[RawSpan] = []  # those that start without a B tag
        self._open_span: RawSpan | None = None

    def add_token(self, tag: Tag, start: int, end: int, line_number: int | str = "") -> None:
        """Start, extend or close a span with the token from `start` to `end`."""
        if tag is OUTSIDE:
            self._open_span = None
            return
        is_continuation = tag.prefix in "IEL"
        if self._open_span and is_continuation and tag.label in ("", self._open_span.label):
            self._open_span.end = end
        else:
            self._open_span = RawSpan(start=start, end=end, label=tag.label or DEFAULT_LABEL, source=line_number)
            self.spans.append(self._open_span)
            if is_continuation:
                self.unprefixed_spans.append(self._open_span)
        if tag.prefix in "ELSU":
            self._open_span = None

    def end_sentence(self) -> None:
        self._open_span = None
