"""Finds a note's sections from its headings, whether or not the note has kept its line breaks."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from nlp_engine.document import FrozenStruct
from nlp_engine.text.typography import fold_text, fold_word

OTHER = "other"
MAX_HEADING_LENGTH = 60

# Matched against the reversed text before a colon, which is far quicker than searching forward for its start.
_WORDS_BEFORE = re.compile(r"[ \t*]*+(?:\)[^()\n]{1,30}+\( ?)?([A-Za-zﬀ-ﬆ][A-Za-zﬀ-ﬆ &/'-]*+)")
_HEADING_LINE = re.compile(
    r"^[ \t]*+(?P<hashes>#{1,6}+ )?[ \t#*=_\[<-]*+(?:(?:\d{1,2}|[IVX]{1,4}|[A-H])[.)][ \t*]*+)?"
    r"(?P<words>[A-Za-zﬀ-ﬆ](?:[A-Za-zﬀ-ﬆ&/']|[ -](?=[A-Za-zﬀ-ﬆ&/])){1,60}+)"
    r"(?:(?P<stop>\.)?[ \t#*=_\]>-]*+$|(?P<dash> -++ |-++ ))",
    re.MULTILINE,
)
_FAMILY_HISTORY = re.compile(r"(?:(?!and|social|no|personal)\w+ )?(?:family|fam) (?:(?!and|social)\w+ )?(?:history|hx)")
_HEADING_BETWEEN_COMMAS = re.compile(r",(?<=[.:, ],)([A-Z][A-Z &/-]{3,60}+)(?=,)")
MIN_WRAPPED_LINE = 30  # characters
_REST_OF_LINE_BLANK = re.compile(r"[ \t*]*+(?:[\r\n]|\Z)")
_CAPITALS_AT_END = re.compile(r"(?<![^ ])[A-Z][A-Z &/-]*$")
_BEFORE_BODY = re.compile(r"[\s,*=]*")


class Section(FrozenStruct, frozen=True):
    """A section whose heading starts at offset `start` and content at `body`, and which ends at `end`."""

    start: int
    body: int
    end: int
    heading: str
    kind: str


def find_sections(text: str) -> list[Section]:
    """Return the sections of `text` in order. Each ends at the next heading; text before the first is in none."""
    original, text = text, fold_text(text)
    finders = _find_headings_between_commas, _find_headings_on_own_line, _find_headings_with_colon
    by_start = {heading[0]: heading for heading in chain.from_iterable(find(text) for find in finders)}
    headings: list[tuple[int, int, str]] = []
    for heading in sorted(by_start.values()):
        if not headings or heading[0] >= headings[-1][1]:
            headings.append(heading)
    ends = [start for start, *_ in headings[1:]] + [len(text)]
    return [
        Section(
            start,
            _skip_pattern(_BEFORE_BODY, text, heading_end, end),
            end,
            original[start : start + len(heading)],
            classify_heading(heading),
        )
        for (start, heading_end, heading), end in zip(headings, ends, strict=False)
    ]


def list_section_kinds() -> list[str]:
    """Return every kind that `classify_heading` can return."""
    return sorted({OTHER, "family_history", *_load_heading_kinds().values()})


@lru_cache(maxsize=4096)
def classify_heading(heading: str) -> str:
    """Return the section kind of `heading`, or `OTHER` if it is not a known heading."""
    key = _normalize_heading(heading)
    return _load_heading_kinds().get(key) or ("family_history" if _FAMILY_HISTORY.fullmatch(key) else OTHER)


def _find_headings_with_colon(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and text of each heading in `text` that ends with a colon."""
    colon = -1
    while (colon := text.find(":", colon + 1)) >= 0:
        if not (match := _WORDS_BEFORE.match(text[max(colon - MAX_HEADING_LENGTH, 0) : colon][::-1])):
            continue
        words, end = match[1][::-1].lstrip(" &/'-"), colon - match.start(1)
        if match.start(1) and ")" in text[end:colon] and classify_heading(words) == OTHER:
            continue  # only a known heading may have a remark in brackets
        if not _is_heading(words, text, end - len(words), colon + 1):
            # Where line breaks were lost, a known heading in capitals may follow other words directly.
            words = next((tail for tail in _list_uppercase_suffixes(words) if classify_heading(tail) != OTHER), "")
        if words:
            yield end - len(words), colon + 1, words


def _is_heading(words: str, text: str, start: int, heading_end: int) -> bool:
    before = text[max(start - 12, 0) : start].rstrip(" \t#*")[-1:]
    starts_line = before in "\n"
    if not (starts_line or before in ".,;:)]"):
        return False
    if classify_heading(words) != OTHER:
        return starts_line or (words[0].isupper() and len(words) > 1)
    if words.isupper() and (len(words) > 4 or text.startswith((",", " ,"), heading_end)):
        return True  # a short word in capitals is more often a form's field, such as "CAD: yes"
    return (
        starts_line
        and words[0].isupper()
        and words.count(" ") < 4
        and bool(_REST_OF_LINE_BLANK.match(text, heading_end))
    )


def _list_uppercase_suffixes(words: str) -> list[str]:
    """Return each sequence of uppercase words that ends `words`, longest first."""
    parts = match[0].split(" ") if (match := _CAPITALS_AT_END.search(words)) else []
    return [suffix for index in range(len(parts)) if len(suffix := " ".join(parts[index:])) > 2 and suffix[0].isalpha()]


def _find_headings_on_own_line(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield known headings that fill a line or precede a dash, and any Markdown heading."""
    for line in _HEADING_LINE.finditer(text) if "\n" in text else ():
        words = line["words"]
        is_known = classify_heading(words) != OTHER and (len(words) > 2 or words.upper() == "FH")
        is_markdown = line["hashes"] and len(line["hashes"]) > 2 and not line["dash"]  # "# Gout" is a problem list's
        could_be_prose = words[0].islower() or line["stop"]
        if is_markdown or (is_known and not (could_be_prose and _follows_wrapped_line(text, line.start()))):
            yield line.start("words"), line.end(), words


def _find_headings_between_commas(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield known headings that had a line to themselves before line breaks became commas: `None.,PLAN,1. Rest`."""
    for match in _HEADING_BETWEEN_COMMAS.finditer(text):
        if classify_heading(words := match[1].rstrip()) != OTHER:
            yield match.start(1), match.end(), words


def _follows_wrapped_line(text: str, line_start: int) -> bool:
    previous_line = text[text.rfind("\n", 0, max(line_start - 1, 0)) + 1 : line_start].strip()
    return len(previous_line) >= MIN_WRAPPED_LINE and previous_line[-1] not in ".:"


def _skip_pattern(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    match = pattern.match(text, start, end)
    return match.end() if match else start


def _normalize_heading(heading: str) -> str:
    words = re.findall(r"[a-z]+", re.sub(r"[&/]", " and ", fold_word(heading).lower()))
    return " ".join(word.removesuffix("s") if len(word) > 3 else word for word in words if word != "the")


@cache
def _load_heading_kinds() -> dict[str, str]:
    headings_by_kind = tomllib.loads(Path(__file__).with_name("headings.toml").read_text(encoding="utf-8"))
    return {_normalize_heading(heading): kind for kind, headings in headings_by_kind.items() for heading in headings}
