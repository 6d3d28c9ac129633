"""Finds where sentences begin: in prose, hard-wrapped text, lists, forms, and notes with commas for line breaks."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import sub

import numpy as np
from numpy.typing import NDArray

from nlp_engine.text.stops import DANGLING, LEADING, OPENERS, STOPS, StopClassifier, WordPredicate

__all__ = ["SIGNALS", "WordPredicate", "find_sentence_bounds"]

SIGNALS = STOPS + ")"  # a token that ends in one of these may end a sentence, or a list item's number
MAX_SENTENCE_TOKENS = 300  # a longer sentence is split, to bound the work per sentence
MAX_WRAP_WIDTH = 100  # characters
MIN_WRAP_WIDTH = 50

_MARKER = r"(?:[-*•·#>]++\s|[-+*•·](?=[^\W\d])|\(?(?:\d{1,2}|[a-zA-Z])\)\s|\d{1,2}\.(?:\s++\S|[A-Z])|\[[ xX]?\])"
_ITEM = re.compile(rf"{_MARKER}|[|☐☑☒]|[A-Z][\w/&'-]*+(?: [\w/&'()-]++){{0,4}} ?:(?!\d)|[\w/-]++(?: [\w/-]++)?:(?!\d)")
_INLINE_BULLET = re.compile(r"•|·(?<=\s·)|#(?<=\s#)\d{1,2}[.:]? +[A-Z][a-z]")
_BROKEN_WORD = re.compile(r"[a-z]{2,}+(?! ?[-+](?:[\s,]|$))")
_CONTINUING_WORDS = DANGLING - {"denies", "denied", "has", "had", "on"}
_INNER_STOP = re.compile(r"[a-z]{3}\. +[A-Z]")  # only prose starts a sentence in the middle of a line
_STOP = re.compile(r"[.?!](?:\s|$)")
_COMMAS_FOR_BREAKS = re.compile(r",(?:(?<=:,)|(?<=: ,)|(?<=:  ,)|(?<=\.,)[A-Z\d])")
_COMMA_BREAK = re.compile(
    r",(?!(?<=[a-z\d],) [a-z\d])"  # rejects the usual comma before the alternatives are tried
    r"(?:(?<=[:?],)|(?<=[:.] ,)|(?<=[:.]  ,)|(?<=[a-z\d)]{3}\.,)(?= +[A-Z])|(?<=\.,)(?=\S)"
    rf"|(?=[A-Z][A-Za-z ]|{_MARKER})|(?= *[A-Z][A-Z /&-]{{3,40}}:))"
)


def find_sentence_bounds(
    text: str,
    words: list[str],
    starts: NDArray[np.intp],
    ends: NDArray[np.intp],
    signals: Iterable[tuple[int, bool]],
    is_shortened: WordPredicate | None,
) -> NDArray[np.intp]:
    """Return the first token of each sentence, followed by the number of tokens.

    `text` and `words` have folded typography, and `starts` and `ends` are the tokens' offsets. `signals` holds the
    index of each token but the last that ends in one of `SIGNALS`, and whether white space follows it.
    """
    sentence_starts = {0, len(words)}
    if breaks := [*_find_line_starts(text), *_find_comma_breaks(text), *_find_inline_bullets(text)]:
        sentence_starts.update(starts.searchsorted(breaks).tolist())
    classifier = StopClassifier(words, starts, ends, sentence_starts, is_shortened)
    for index, has_gap in signals:
        classifier.add_boundaries(index, has_gap=has_gap)
    bounds = sorted(sentence_starts)
    if len(words) > MAX_SENTENCE_TOKENS and max(map(sub, bounds[1:], bounds, strict=False)) > MAX_SENTENCE_TOKENS:
        bounds = [start for pair in pairwise(bounds) for start in range(*pair, MAX_SENTENCE_TOKENS)] + bounds[-1:]
    return np.array(bounds, np.intp)


def _find_inline_bullets(text: str) -> list[int]:
    has_bullets = "#" in text or not text.isascii()
    return [bullet.start() for bullet in _INLINE_BULLET.finditer(text)] if has_bullets else []


def _find_comma_breaks(text: str) -> list[int]:
    """Return the offsets in `text` after each comma that an export wrote for a line break: `PLAN:,1. Rest.`."""
    return [comma.end() for comma in _COMMA_BREAK.finditer(text)] if _COMMAS_FOR_BREAKS.search(text) else []


def _find_line_starts(text: str) -> Iterator[int]:
    """Yield the offset of each line of `text`, except for lines that continue a wrapped sentence."""
    lines, offset = [], 0
    for line in text.splitlines(keepends=True):
        if stripped_line := line.strip():
            lines.append((offset + line.index(stripped_line[0]), stripped_line))
        offset += len(line)
    if len(lines) < 2:
        return
    width = min(MAX_WRAP_WIDTH, max(len(line) for _, line in lines))
    is_wrapped = width >= MIN_WRAP_WIDTH and any(
        len(previous_line) <= width and _is_line_full(previous_line, next_line, width) and next_line[0].islower()
        for (_, previous_line), (_, next_line) in pairwise(lines)
    )
    stop_follows = False  # prose reaches a full stop before its paragraph ends, and a bare list does not
    for (start, next_line), (previous_start, previous_line) in pairwise(reversed(lines)):
        stop_follows = stop_follows or next_line[-1] in STOPS or bool(_STOP.search(next_line))
        has_blank_line = len(text[previous_start + len(previous_line) : start + 1].splitlines()) > 2
        if has_blank_line or previous_line[-1] == ":" or _ITEM.match(next_line):
            stop_follows = False
            yield start
        elif not _continues_sentence(previous_line, next_line, width, is_wrapped=is_wrapped, stop_follows=stop_follows):
            yield start


def _continues_sentence(
    previous_line: str, next_line: str, width: int, *, is_wrapped: bool, stop_follows: bool
) -> bool:
    """Return whether `next_line` continues the sentence of `previous_line`, in text that is `width` columns wide."""
    last_word = previous_line.rsplit(None, 1)[-1]
    if (
        last_word in DANGLING
        or last_word[-1] in DANGLING
        or (last_word[1:].islower() and last_word.lower().rstrip(".") in LEADING)
    ):
        return True
    if last_word[-1] == "-" and last_word[-3:-1].isalpha() and _BROKEN_WORD.match(next_line):
        return True
    if previous_line[-1] in STOPS:
        return not next_line[0].isupper() or _is_line_full(
            previous_line, next_line, width
        )  # the stop itself then decides
    if next_line[0].islower() and next_line.split(None, 1)[0] in _CONTINUING_WORDS:
        return True
    if not (stop_follows and _is_line_full(previous_line, next_line, width)):
        return False
    if next_line[0].islower() or next_line[0].isdecimal() or _INNER_STOP.search(previous_line):
        return True
    if previous_line.isupper():
        return next_line.isupper() and width >= MIN_WRAP_WIDTH and len(previous_line) <= width
    return (
        (is_wrapped or not next_line[0].isalpha())
        and len(previous_line) <= width
        and next_line.split(None, 1)[0].lower() not in OPENERS
    )


def _is_line_full(previous_line: str, next_line: str, width: int) -> bool:
    """Return whether `previous_line` and the first word of `next_line` fill over three quarters of `width`."""
    return len(previous_line) + 1 + len(next_line.split(None, 1)[0]) > 0.75 * width
