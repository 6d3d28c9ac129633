"""Extracts the text around character ranges of a note, for display in context."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nlp_engine.document import Range

_SPACE = re.compile(r"\s+")
_WHOLE_WORDS = re.compile(r"(?:.*\S)?(?=\s)", re.DOTALL)  # up to the last run of white space


class Excerpt(NamedTuple):
    offset: int  # of `text` in its note
    text: str


def build_excerpt(text: str, ranges: Sequence[Range], margin: int, *, max_length: int | None = None) -> Excerpt:
    """Return the part of `text` that covers `ranges` and the whole words within `margin` characters of them.

    With no `ranges`, return the start of `text`. If they cover more than `max_length` characters, only the first
    `max_length` are guaranteed to be included.
    """
    start = min((range_start for range_start, _ in ranges), default=0)
    end = max((range_end for _, range_end in ranges), default=margin)
    if max_length is not None:
        end = min(end, start + max_length)
    excerpt_start, excerpt_end = max(start - margin, 0), end + margin
    if excerpt_start and (space := _SPACE.search(text, excerpt_start - 1, start)):
        excerpt_start = space.end()
    if excerpt_end < len(text) and (words := _WHOLE_WORDS.match(text, end, excerpt_end + 1)):
        excerpt_end = words.end()
    return Excerpt(excerpt_start, text[excerpt_start:excerpt_end])
