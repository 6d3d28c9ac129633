"""Reads answers that a form gives by position: ticked options, and ticks in a table's columns."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nlp_engine.document import Range
from nlp_engine.text.tokens import Tokens

_TICKED = r"\[ ?[x✓✔√*+] ?\]|\( ?[x✓✔√*•] ?\)|_{1,3}x_{1,3}|[☑☒✓✔✅√■◉⊠•]"
_BOX = rf"(?:{_TICKED}|\[[ _]{{0,3}}\]|\([ _]{{0,3}}\)|[☐□○◯❑❒⬜]|_{{2,4}})"
_OPTION = (
    r"(?<![^\W_])(?:yes|not sure|no|n/a|y|n|unknown|unsure|maybe|present|absent|positive|negative|pos|neg|denies"
    r"|reports|admits|never|current|former|past|none|true|false)(?![^\W_])"
)
_BOX_FIRST, _BOX_LAST = rf"{_BOX}[ \t]{{0,3}}{_OPTION}", rf"{_OPTION}:?[ \t]{{0,3}}{_BOX}"
_OPTION_GROUP = re.compile(
    "|".join(
        rf"(?P<{name}>{item}(?:(?:[\s,/|]{{0,20}}{item}){{1,5}}|(?=[ \t.]{{0,20}}$)))"
        for name, item in (("box_first", _BOX_FIRST), ("box_last", _BOX_LAST))
    ),
    re.IGNORECASE | re.MULTILINE,
)
_OPTION_NEXT_TO_BOX = re.compile(f"{_BOX_FIRST}|{_BOX_LAST}", re.IGNORECASE)
_SELECTED = {
    "box_first": re.compile(rf"(?:{_TICKED})[ \t]{{0,3}}({_OPTION})", re.IGNORECASE),
    "box_last": re.compile(rf"({_OPTION}):?[ \t]{{0,3}}(?:{_TICKED})", re.IGNORECASE),
}
# Every box starts with a match of one of these. A pattern with a literal prefix is searched much faster than `_BOX`.
_ASCII_BOX_STARTS = tuple(map(re.compile, (r"\[", r"__*+", r"\([ _xX*)]")))
_UNICODE_BOX_START = re.compile("[☑☒✓✔✅√■◉⊠•☐□○◯❑❒⬜]")
MAX_OPTION_DISTANCE = 22  # characters from the start of a box to the far end of its option
_TICKED_CELL = re.compile(rf"x|{_TICKED}", re.IGNORECASE)
_OPTION_CELL = re.compile(_OPTION, re.IGNORECASE)
_CELL = re.compile(r"([^|\t]*+)(?:[|\t]|$)")


class FormAnswer(NamedTuple):
    """The token ranges of a question's `options` and of the `selected` one, which is empty if none is ticked."""

    options: Range
    selected: Range


def find_form_answers(tokens: Tokens) -> list[FormAnswer]:
    """Return the form answers in `tokens`, in text order."""
    text = tokens.folded_text
    offsets: list[tuple[Range, Range]] = []
    if _has_option_next_to_box(text):
        offsets += _find_option_groups(text)
    if "|" in text or "\t" in text:
        offsets += _find_ticked_columns(text)
    return sorted(
        FormAnswer(tokens.find_token_range(*options), tokens.find_token_range(*selected))
        for options, selected in offsets
    )


def _has_option_next_to_box(text: str) -> bool:
    """Return whether `text` has an option beside a box. This is a fast filter for `_find_option_groups`."""
    for pattern in _ASCII_BOX_STARTS if text.isascii() else (*_ASCII_BOX_STARTS, _UNICODE_BOX_START):
        for box in pattern.finditer(text):
            window_start = max(box.start() - MAX_OPTION_DISTANCE, 0)
            if _OPTION_NEXT_TO_BOX.search(text, window_start, box.end() + MAX_OPTION_DISTANCE):
                return True
    return False


def _find_option_groups(text: str) -> Iterator[tuple[Range, Range]]:
    """Yield the offsets of each option group in `text`, such as `[ ] Yes [x] No`, and of its ticked option."""
    for group in _OPTION_GROUP.finditer(text):
        selected = _SELECTED[group.lastgroup or ""].search(text, *group.span())
        yield group.span(), selected.span(1) if selected else (0, 0)


def _find_ticked_columns(text: str) -> Iterator[tuple[Range, Range]]:
    """Yield the offsets of the option cells of each ticked table row in `text`, and of the ticked column's header.

    An example is `| Cough | | X |` below the header `| Symptom | Yes | No |`.
    """
    headers: dict[int, Range] = {}
    line_start = 0
    for line in text.split("\n"):
        cells = [(cell[1].strip(), cell.span(1)) for cell in _CELL.finditer(text, line_start, line_start + len(line))]
        line_start += len(line) + 1
        options = {column: offsets for column, (cell, offsets) in enumerate(cells) if _OPTION_CELL.fullmatch(cell)}
        if len(options) > 1 or len(cells) < 3:
            headers = options if len(options) > 1 else {}
            continue
        for column, (cell, (_, end)) in enumerate(cells):
            if column in headers and _TICKED_CELL.fullmatch(cell):
                first_option_column = next(iter(headers))
                yield (cells[first_option_column][1][0], end), headers[column]
                break
