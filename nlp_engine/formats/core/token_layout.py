"""Infers which column of a token-per-line file holds the tokens, and which holds the tags."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from nlp_engine.formats.core import field_names
from nlp_engine.formats.core.field_names import find_key
from nlp_engine.formats.core.tags import OUTSIDE, parse_tag

DOCUMENT_START = re.compile(r"# ?(?:doc_id|newdoc id) ?= ?(.*)|-DOCSTART-(?:\s.*)?")
PIPES = "|"  # spaCy's layout: a sentence per line, with `token|POS|tag` items
_COMMENT = re.compile(r"#(?! ?\S+$).*[ =].*")
_TAG_COLUMNS = ("tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "bio", "iob", "entity")
_SENTENCE_COLUMNS = ("sentence_id", "sent_id", "sentence", "sentence_idx")
_DOCUMENT_COLUMNS = ("note_id", "doc_id", "document_id", "document", "doc", "filename", "file")
_CHUNK_LABELS = {"", "NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_SAMPLED_LINE_COUNT, _MAX_COLUMN_COUNT, _MAX_TITLE_LINES = 300, 12, 4


@dataclass
class TokenLayout:
    """The columns of a token file. An empty `separator` means tabs if a line has any, and otherwise spaces."""

    separator: str = ""
    column_count: int = 2
    token_index: int = 0
    tag_index: int = -1
    sentence_index: int | None = None
    document_index: int | None = None
    header: tuple[str, ...] = ()
    has_bare_labels: bool = False  # the IO scheme, whose tags have no prefix
    unread_tag_indexes: tuple[int, ...] = ()
    tagged_fraction: float = 0.0  # of the sampled rows

    def split_line(self, line: str) -> list[str]:
        """Return the cells of `line`. Outside CSV, a quotation mark is a token unless every cell is quoted."""
        if self.separator:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=self.separator), [""])
        elif "\t" not in line:
            return line.split()
        elif line[0] == line[-1] == '"' and '"\t"' in line:
            cells = line[1:-1].replace('""', '"').split('"\t"')
        else:
            cells = line.split("\t")
        return [cell.strip() for cell in cells]


def infer_token_layout(head: str) -> TokenLayout:
    """Return the layout under which most lines of `head`, the start of a file, are tagged tokens."""
    lines = [
        line[:2000].strip(" ")
        for line in re.split(r"[\r\n]+", head, maxsplit=_SAMPLED_LINE_COUNT)[:_SAMPLED_LINE_COUNT]
    ]
    lines = [
        line for line in lines if line.strip() and not DOCUMENT_START.fullmatch(line) and not _COMMENT.fullmatch(line)
    ]
    if not lines:
        return TokenLayout()
    layouts = [_fit_layout(TokenLayout(), lines)]
    layouts += [_fit_layout(TokenLayout(separator), lines) for separator in ",;" if separator in lines[-1]]
    items = [item.rpartition(PIPES) for line in lines for item in line.split()]
    pipe_fraction = sum(bool(token and parse_tag(tag)) for token, _, tag in items) / max(len(items), 1)
    layouts.append(TokenLayout(PIPES, tagged_fraction=pipe_fraction))
    return max(layouts, key=lambda layout: layout.tagged_fraction)


def _fit_layout(layout: TokenLayout, lines: list[str]) -> TokenLayout:
    """Set the columns of `layout` from the sampled `lines`, and return it."""
    rows = [layout.split_line(line) for line in lines]
    for index, row in enumerate(rows[:-1][: _MAX_TITLE_LINES + 1]):
        if find_key(row, field_names.TOKEN) and find_key(row, _TAG_COLUMNS):
            layout.header, rows = tuple(row), rows[index + 1 :]
            break
    token_column = find_key(layout.header, field_names.TOKEN)
    outside_rows = [row for row in rows if "O" in row] or rows
    column_count = Counter(map(len, outside_rows)).most_common(1)[0][0]
    if not 1 < column_count <= _MAX_COLUMN_COUNT:
        return layout
    layout.column_count = column_count
    columns = [[row[index] if index < len(row) else "" for row in rows] for index in range(column_count)]
    tag_counts = [sum(parse_tag(cell) is not None for cell in column) for column in columns]
    tag_index = max(range(column_count), key=lambda index: (tag_counts[index], index))
    tags = [tag for tag in map(parse_tag, columns[tag_index]) if tag]
    if not any(tag is OUTSIDE or tag.label for tag in tags):
        return layout
    is_mostly_outside = len(tags) > len(rows) / 2 and all(tag is OUTSIDE for tag in tags)
    layout.has_bare_labels = is_mostly_outside and all(len(row) == column_count for row in rows)
    layout.tag_index = -1 if tag_index == column_count - 1 else tag_index
    other_indexes = [index for index in range(column_count) if index != tag_index]
    if token_column:
        layout.token_index = layout.header.index(token_column)
        layout.sentence_index = _find_column_index(layout.header, _SENTENCE_COLUMNS)
        layout.document_index = _find_column_index(layout.header, _DOCUMENT_COLUMNS)
    else:
        word_indexes = (index for index in other_indexes if not all(map(str.isdecimal, columns[index])))
        layout.token_index = (
            next(word_indexes, other_indexes[0]) if column_count > 2 and len(rows) > 1 else other_indexes[0]
        )
    layout.unread_tag_indexes = tuple(
        index
        for index in other_indexes
        if index != layout.token_index and tag_counts[index] > 0.9 * len(rows) and _has_entity_tags(columns[index])
    )
    phrase_count = sum(len(row) > layout.token_index and " " in row[layout.token_index] for row in rows)
    # A table of notes may have a class such as O or B, but its texts are phrases and not tokens.
    if phrase_count < len(rows) / 4:
        layout.tagged_fraction = 1 if layout.has_bare_labels else tag_counts[tag_index] / len(rows)
    return layout


def _find_column_index(header: tuple[str, ...], names: tuple[str, ...]) -> int | None:
    column = find_key(header, names)
    return None if column is None else header.index(column)


def _has_entity_tags(column: list[str]) -> bool:
    """Return whether `column` has tags other than those of syntactic chunks."""
    return any(tag and tag.label not in _CHUNK_LABELS for tag in map(parse_tag, column))
