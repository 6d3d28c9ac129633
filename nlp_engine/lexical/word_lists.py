"""Loads the word lists in `wordlists/`. A line that starts with `#` is a comment."""

from functools import cache
from pathlib import Path

WORD_LIST_DIRECTORY = Path(__file__).parent / "wordlists"


def _read_lines(file_name: str) -> list[str]:
    return [
        line
        for line in (WORD_LIST_DIRECTORY / file_name).read_text("utf-8").split("\n")
        if line and not line.startswith("#")
    ]


@cache
def load_word_list(file_name: str) -> frozenset[str]:
    """Return the words in the word list `file_name`."""
    return frozenset(word for line in _read_lines(file_name) for word in line.split())
