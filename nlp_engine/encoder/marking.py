"""Builds the texts that a sequence classifier reads: a sentence in which one span or a pair of spans is marked."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from nlp_engine.document import Span
from nlp_engine.text.tokens import Tokens

CONTEXT_WORD_COUNT = 14  # on each side of a marked span, after other spans are masked
MAX_CONTEXT_TOKENS = 100  # on each side, before masking; it bounds the work on a very long sentence
MAX_SPAN_CHARACTERS = 100
LIST_SEPARATOR = re.compile(r"(?:[\s,;/()]|\band\b|\bor\b)*")


def mark_span(tokens: Tokens, span: Span) -> str:
    """Return the context of `span` in its sentence, with the span written as `@ label : text @`."""
    start, end = _find_context(tokens, span)
    marked = f"@ {_format_label(span)} : {span.quote(tokens.text)[:MAX_SPAN_CHARACTERS]} @"
    return _add_context(tokens.text[start : span.start], marked.split(), tokens.text[span.end : end])


def mark_pair(tokens: Tokens, spans: Sequence[Span], earlier: Span, later: Span) -> str:
    """Return the context of `earlier` and `later` in their sentence, with each of the sorted `spans` as its label."""
    start, earlier_end = _find_context(tokens, earlier)
    later_start, end = _find_context(tokens, later)
    gaps = [(earlier.end, later.start)]
    if earlier_end < later_start:
        gaps = [(earlier.end, earlier_end), (later_start, later.start)]
    between = [word for gap in gaps for word in _mask_spans(tokens.text, spans, *gap).split()]
    if len(between) > 2 * CONTEXT_WORD_COUNT:
        between[CONTEXT_WORD_COUNT:-CONTEXT_WORD_COUNT] = ["..."]
    return _add_context(
        _mask_spans(tokens.text, spans, start, earlier.start),
        [f"@ {_format_label(earlier)} @", *between, f"# {_format_label(later)} #"],
        _mask_spans(tokens.text, spans, max(earlier.end, later.end), end),
    )


def _add_context(before: str, words: Sequence[str], after: str) -> str:
    """Return `words` between the last words of `before` and the first words of `after`."""
    return " ".join([*before.split()[-CONTEXT_WORD_COUNT:], *words, *after.split()[:CONTEXT_WORD_COUNT]])


def _find_context(tokens: Tokens, span: Span) -> tuple[int, int]:
    """Return the character range of the tokens around `span` that are in its sentence."""
    token_start, token_end = tokens.find_token_range(span.start, span.end)
    if token_start == token_end:
        return span.start, span.end
    sentence_start = tokens.sentences[tokens.get_sentence_index(token_start)]
    sentence_end = tokens.sentences[tokens.get_sentence_index(token_end - 1) + 1]
    start = tokens.starts[max(sentence_start, token_start - MAX_CONTEXT_TOKENS)]
    return int(start), int(tokens.ends[min(sentence_end, token_end + MAX_CONTEXT_TOKENS) - 1])


def _mask_spans(text: str, spans: Sequence[Span], start: int, end: int) -> str:
    """Return `text[start:end]` with each of `spans` in it replaced by its label, and a list of them by one label."""
    parts: list[str] = []
    for index in range(bisect_left(spans, start, key=lambda span: span.start), len(spans)):
        if (span := spans[index]).start >= end:
            break
        if span.start >= start and span.end <= end:
            if not (parts and LIST_SEPARATOR.fullmatch(text, start, span.start)):
                parts += [text[start : span.start], _format_label(span)]
            start = span.end
    return "".join([*parts, text[start:end]])


def _format_label(span: Span) -> str:
    return span.label.replace("_", " ").lower()
