"""Resolves BioC offsets. The specification counts UTF-8 bytes, but many producers count code points."""

import re
from bisect import bisect_left
from itertools import accumulate

from nlp_engine.formats.bioc.tree import Annotation, Passage, Tree
from nlp_engine.formats.core.offsets import remove_whitespace

_MAX_SIMPLIFIED_CHARACTERS = 8  # "epsilon" for one Greek letter
_MAX_SIMPLIFIED_RUNS = 4


def list_text_parts(passages: list[Passage]) -> list[Passage]:
    """Return the `passages` that have text, or else their sentences, in order of offset."""
    parts = [part for passage in passages for part in ([passage] if passage.text else passage.sentences) if part.text]
    return sorted(parts, key=lambda part: part.offset)


def is_simplified_quote(quote: str, text: str) -> bool:
    """Return whether `quote` is `text` with its non-ASCII characters transliterated, as PubTator writes it."""
    if text.isascii() or not quote.isascii():
        return False
    pieces = re.split(r"[^\x00-\x7f]+", remove_whitespace(text))
    if not 1 < len(pieces) <= _MAX_SIMPLIFIED_RUNS + 1 or not any(pieces):
        return False
    pattern = f".{{1,{_MAX_SIMPLIFIED_CHARACTERS}}}".join(map(re.escape, pieces))
    return re.fullmatch(pattern, remove_whitespace(quote)) is not None


def convert_byte_offsets(tree: Tree) -> bool:
    """Convert the offsets in `tree` to code points if more quotes match as bytes. Return whether they did."""
    text_parts = list_text_parts(tree.passages)
    if all((part.text or "").isascii() for part in text_parts):
        return False
    parts = [part for passage in tree.passages for part in (passage, *passage.sentences)]
    annotations = [annotation for part in parts for annotation in part.annotations] + tree.annotations
    if _count_matches(text_parts, annotations, as_bytes=False) >= _count_matches(
        text_parts, annotations, as_bytes=True
    ):
        return False
    # For each multi-byte character: its offset in bytes, and its bytes beyond the first.
    offsets, surpluses = [], []
    for part in text_parts:
        part_surplus = 0
        for match in re.finditer(r"[^\x00-\x7f]", part.text or ""):
            offsets.append(part.offset + match.start() + part_surplus)
            surpluses.append(len(match[0].encode(errors="replace")) - 1)
            part_surplus += surpluses[-1]
    total_surpluses = [0, *accumulate(surpluses)]

    def convert(offset: int) -> int:
        return offset - total_surpluses[bisect_left(offsets, offset)]

    for part in parts:
        part.offset = convert(part.offset)
    for annotation in annotations:
        for location in annotation.locations:
            start, end = convert(location.offset), convert(location.offset + location.length)
            location.offset, location.length = start, end - start
    return True


def _count_matches(text_parts: list[Passage], annotations: list[Annotation], *, as_bytes: bool) -> int:
    """Count the `annotations` whose quote is at their location, with offsets in bytes or in code points."""
    part_offsets = [part.offset for part in text_parts]
    contents = [(part.text or "").encode(errors="replace") if as_bytes else part.text or "" for part in text_parts]
    match_count = 0
    for annotation in annotations:
        if not (annotation.text and len(annotation.locations) == 1):
            continue
        location = annotation.locations[0]
        index = max(bisect_left(part_offsets, location.offset + 1) - 1, 0)
        start = location.offset - part_offsets[index]
        content = contents[index][start : start + location.length]
        try:
            text = content.decode() if isinstance(content, bytes) else content
        except UnicodeDecodeError:
            continue
        match_count += text == annotation.text or is_simplified_quote(annotation.text, text)
    return match_count
