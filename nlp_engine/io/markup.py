"""Formats tables as Markdown and LaTeX. Cell contents are escaped, so they remain plain text."""

import re
from collections.abc import Sequence

from nlp_engine.document import FrozenStruct

BIDIRECTIONAL_CONTROLS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # for a character class

_LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "[": "{[}",
}
_LATEX_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {
    character: "\\" + character for character in "&%$#_{}"
}


class Table(FrozenStruct, frozen=True):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def format_markdown_table(table: Table) -> str:
    """Return `table` in Markdown, with its first column aligned left and the others right."""
    rows = [[escape_markdown(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = (
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)]) + " |"
        for row in rows
    )
    return f"**{escape_markdown(table.title)}**\n\n" + "\n".join(lines) + "\n"


def format_latex_table(table: Table) -> str:
    """Return `table` in LaTeX, for the booktabs package."""
    header, *rows = (" & ".join(map(_escape_latex, row)) + r" \\" for row in (table.header, *table.rows))
    columns = "l" + "r" * (len(table.header) - 1)
    body = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(
        [r"\begin{table}", r"\centering", rf"\caption{{{_escape_latex(table.title)}}}", *body, r"\end{table}", ""]
    )


def escape_markdown(text: str) -> str:
    """Return `text` on one line, without bidirectional controls, and with inline Markdown and HTML escaped."""
    line = " ".join(strip_bidirectional_controls(text).split())
    return re.sub(r"([\\|*`<\[~]|\b_|_\b|&(?=#?\w+;)|#$)", r"\\\1", line)


def strip_bidirectional_controls(text: str) -> str:
    return re.sub(f"[{BIDIRECTIONAL_CONTROLS}]", "", text)


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun`, in its regular plural where needed: "1,200 notes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX_ESCAPES))
