"""Parses the starter lists in this directory. The header comment of each list describes its syntax."""

from collections.abc import Iterator
from pathlib import Path

from nlp_engine.lexical.entries import Case, Entry, Term

CASE_MARKS: dict[str, Case] = {"=": "exact", "~": "any"}


def read_starter_terms() -> Iterator[Term]:
    """Yield the terms of the `terms_*.txt` files."""
    for file in sorted(Path(__file__).parent.glob("terms_*.txt")):
        group, types = "", ()
        for line in _read_lines(file.name):
            if line.startswith("["):
                group, *types = line.strip("[]").split()  # type: ignore[assignment]
                continue
            for concept in line.split(";"):
                names = [name.strip() for name in concept.split("|")]
                for name in filter(None, names):
                    yield Term(name, f"{group}:{names[0].lower()}", "built-in", name == names[0], tuple(types), group)


def read_starter_abbreviations() -> Iterator[Entry]:
    """Yield the senses in `abbreviations.txt`. Weights decrease with rank, and are below a curator's default of 1."""
    for line in _read_lines("abbreviations.txt"):
        for item in line.split(";"):
            forms, _, senses = item.partition(":")
            for form in forms.split():
                case = CASE_MARKS.get(form[0], "auto")
                for rank, sense in enumerate(senses.split("|")):
                    expansion, _, hints = sense.rstrip(" ]").partition("[")
                    weight, hint_words = 0.5 / (1 + 2 * rank), tuple(hints.split())
                    yield Entry(
                        "abbreviation", form.lstrip("=~"), expansion.strip(), "", case, True, weight, hint_words
                    )


def read_starter_words(file_name: str) -> list[str]:
    return [word for line in _read_lines(file_name) for word in line.split()]


def _read_lines(file_name: str) -> list[str]:
    text = (Path(__file__).parent / file_name).read_text("utf-8")
    return [line for line in text.split("\n") if line and not line.startswith("# ")]
