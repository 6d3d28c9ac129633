"""Finds the occurrences of a quote in a note's text."""

import re
from bisect import bisect_right

from nlp_engine.document import Range
from nlp_engine.formats.core.raw_annotations import RawSpan

_CHARACTER_CLASSES = {character: f"[{group}]" for group in ("'‘’", '"“”', "-‐‑–—") for character in group}


def normalize_quote(quote: str | None) -> str:
    return " ".join((quote or "").lower().split())


def find_quote(text: str, quote: str) -> list[Range]:
    """Return the whole-word matches of `quote`, ignoring case, spacing and the style of quotation marks and dashes."""
    words = quote.split()
    if not words or len(quote) > 2 * len(text):
        return []
    word_patterns = ("".join(_CHARACTER_CLASSES.get(char) or re.escape(char) for char in word) for word in words)
    body = r"\s+".join(word_patterns)
    pattern = f"{_build_boundary(words[0][0], '<!')}{body}{_build_boundary(words[-1][-1], '!')}"
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]


def find_candidate_ranges(text: str, spans: list[RawSpan]) -> list[Range]:
    """Return the ranges that `spans` may have. They share one quote, `context` and `occurrence`."""
    first_span = spans[0]
    ranges = find_quote(text, first_span.text or "")
    if len(ranges) > 1 and (context_ranges := find_quote(text, first_span.context)):
        ranges = _filter_by_context(text, ranges, context_ranges) or ranges
    if (occurrence := first_span.occurrence) is not None:
        ranges = ranges[occurrence - 1 : occurrence] if occurrence > 0 else []
    if len(ranges) > len(spans):
        quotes = {span.text for span in spans}
        exact_ranges = [(start, end) for start, end in ranges if text[start:end] in quotes]
        ranges = exact_ranges if len(exact_ranges) == len(spans) else ranges
    return ranges


def _filter_by_context(text: str, ranges: list[Range], context_ranges: list[Range]) -> list[Range]:
    """Return the `ranges` inside one of `context_ranges`, or else those that only white space separates from one."""
    context_starts = [start for start, _ in context_ranges]
    inner_ranges, adjacent_ranges = [], []
    for start, end in ranges:
        index = bisect_right(context_starts, start)
        for left, right in context_ranges[max(index - 1, 0) : index + 1]:
            if left <= start and end <= right:
                inner_ranges.append((start, end))
            elif not text[min(end, right) : max(start, left)].strip():
                adjacent_ranges.append((start, end))
    return inner_ranges or list(dict.fromkeys(adjacent_ranges))


def _build_boundary(character: str, lookaround: str) -> str:
    """Return a pattern that forbids a letter beside a letter or a digit beside a digit, so "mg" matches in "5mg"."""
    if character.isdigit():
        return rf"(?{lookaround}\d)"
    is_cased_letter = character.isalpha() and character.lower() != character.upper()
    return rf"(?{lookaround}[^\W\d_])" if is_cased_letter else ""
