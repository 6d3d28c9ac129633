"""Converts between offset conventions, and diagnoses quotes that do not match their offsets."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property

from nlp_engine.document import Range
from nlp_engine.io.files import BYTE_ORDER_MARK

QuoteNormalizer = Callable[[str], str]  # prepares a quote for comparison
OffsetConverter = Callable[[int], int]  # converts an offset in another convention to code points

_SEARCH_RADIUS = 40


def remove_whitespace(quote: str) -> str:
    """Return `quote` without white space, in NFC."""
    return unicodedata.normalize("NFC", "".join(quote.split()))


def quote_matches(text: str, ranges: Sequence[Range], quote: str, normalize: QuoteNormalizer) -> bool:
    """Return whether `quote` is the text at `ranges`, with fragments in either file order or text order."""
    if not all(0 <= start < end <= len(text) for start, end in ranges):
        return False
    expected = normalize(quote)
    return any(
        normalize(" ".join(text[start:end] for start, end in order)) == expected for order in (ranges, sorted(ranges))
    )


def convert_ranges(ranges: Sequence[Range], convert: OffsetConverter) -> list[Range]:
    return [(convert(start), convert(end)) for start, end in ranges]


class DoubleWidthOffsets:
    """Converts offsets in which each character of `text` that matches `pattern` counts as two units."""

    def __init__(self, text: str, pattern: str) -> None:
        self._points = [match.start() for match in re.finditer(pattern, text)]
        self._second_units = [point + preceding_count + 1 for preceding_count, point in enumerate(self._points)]

    def __bool__(self) -> bool:
        return bool(self._points)

    def to_points(self, offset: int) -> int:
        return offset - bisect_right(self._second_units, offset)

    def from_points(self, point: int) -> int:
        return point + bisect_left(self._points, point)

    def is_inside_character(self, offset: int) -> bool:
        return self.from_points(self.to_points(offset)) != offset


def build_utf16_offsets(text: str) -> DoubleWidthOffsets:
    return DoubleWidthOffsets("" if text.isascii() else text, "[\U00010000-\U0010ffff]")


class OffsetConventions:
    """The offset conventions that a file may have used for `text` instead of its declared one."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def line_end_converters(self) -> dict[str, OffsetConverter]:
        """Converters by description, for text saved again with other line ends or byte-order mark."""
        text, converters = self._text, dict[str, OffsetConverter]()
        shift, preposition = (1, "without its") if text.startswith(BYTE_ORDER_MARK) else (-1, "with a")
        if "\r\n" in text:
            converters["with each CRLF as one character"] = DoubleWidthOffsets(
                text.replace("\r\n", "\0"), "\0"
            ).from_points
        if line_feeds := DoubleWidthOffsets(text, "(?<!\r)\n"):
            converters["with each line end as two characters"] = line_feeds.to_points
        combined = {
            f"{name} and {preposition} byte-order mark": _shift_converter(convert, shift)
            for name, convert in converters.items()
        }
        return {**converters, f"{preposition} byte-order mark": _shift_converter(int, shift), **combined}

    def describe_mismatch(self, ranges: Sequence[Range], quote: str, normalize: QuoteNormalizer) -> str:
        """Return the likely reason why `quote` is not the text at `ranges`."""
        text = self._text
        candidates = {
            "the offsets look like UTF-16 units": convert_ranges(ranges, self._utf16_offsets.to_points),
            "the offsets look like UTF-8 bytes": convert_ranges(ranges, self._convert_byte_offset),
            "the end looks inclusive": [(start, end + 1) for start, end in ranges],
            "the end looks one character late": [(start, end - 1) for start, end in ranges],
        }
        for name, convert in self.line_end_converters.items():
            candidates[f"the offsets look counted {name}"] = convert_ranges(ranges, convert)
        for cause, candidate_ranges in candidates.items():
            if quote_matches(text, candidate_ranges, quote, normalize):
                return cause
        start = ranges[0][0]
        if (
            quote
            and (index := text.find(quote, max(start - _SEARCH_RADIUS, 0), max(start + len(quote) + _SEARCH_RADIUS, 0)))
            >= 0
        ):
            return f"that text is at {index}-{index + len(quote)}"
        return "the text may have been changed since it was annotated"

    @cached_property
    def _utf16_offsets(self) -> DoubleWidthOffsets:
        return build_utf16_offsets(self._text)

    @cached_property
    def _utf8_bytes(self) -> bytes:
        return self._text.encode(errors="replace")

    def _convert_byte_offset(self, offset: int) -> int:
        return len(self._utf8_bytes[: max(offset, 0)].decode(errors="ignore"))


def _shift_converter(convert: OffsetConverter, shift: int) -> OffsetConverter:
    return lambda offset: convert(offset + shift)
