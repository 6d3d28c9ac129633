"""Reads token-per-line files. Tokens are joined with spaces and sentences with line feeds, unless they have offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nlp_engine.formats.core.json_annotations import UNRECOGNIZED_ANNOTATIONS
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.note_names import NoteNames
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.tags import OUTSIDE, Tag, TagDecoder, parse_tag
from nlp_engine.formats.core.token_layout import DOCUMENT_START, PIPES, TokenLayout, infer_token_layout
from nlp_engine.io.files import File
from nlp_engine.io.report import quote_value

_SUFFIXES = (
    ".conll",
    ".conllu",
    ".tsv",
    ".csv",
    ".bio",
    ".iob",
    ".iob2",
    ".bioes",
    ".txt",
    ".train",
    ".dev",
    ".test",
    "",
)
_OFFSETS = re.compile(r"([0-9]{1,9}) ([0-9]{1,9})")
_MAX_TOKEN_GAP = 200  # characters; offsets that leave a wider gap are ignored
_MAX_UNMARKED_NOTE_CHARACTERS = 200_000  # after these, a file that marks no documents starts another note


@dataclass(slots=True)
class _PartialNote:
    """Accumulates a note's text and spans, one token at a time."""

    name: str = ""
    is_marked: bool = False  # the file marks where the note starts
    text_parts: list[str] = field(default_factory=list)
    length: int = 0
    decoder: TagDecoder = field(default_factory=TagDecoder)
    errors: list[tuple[int, str]] = field(default_factory=list)
    separator: str = ""
    sentence_id: str = ""

    def end_sentence(self) -> None:
        self.decoder.end_sentence()
        self.separator = "\n" if self.text_parts else ""

    def add_token(self, token: str, tag: Tag | None, line_number: int, cells: list[str]) -> None:
        """Append `token`, at the offsets in the second and third of its `cells` if they are plausible."""
        gap = self.separator
        offsets = _OFFSETS.fullmatch(" ".join(cells[1:3])) if len(cells) > 3 else None
        if offsets and int(offsets[2]) - int(offsets[1]) == len(token):
            gap_width = int(offsets[1]) - self.length
            if 0 <= gap_width <= _MAX_TOKEN_GAP:
                gap = gap[:gap_width].rjust(gap_width)
        start = self.length + len(gap)
        self.text_parts += [gap, token]
        self.length, self.separator = start + len(token), " "
        self.decoder.add_token(tag or OUTSIDE, start, self.length, line_number)
        if tag is None:
            self.errors.append((line_number, f"{quote_value(' '.join(cells))} has no tag such as O or B-problem"))


def read(context: ReadContext) -> Iterator[Entry]:
    files = context.select_files(*_SUFFIXES)
    names = NoteNames(files)

    def read_file(file: File) -> Iterator[Entry]:
        layout = infer_token_layout(file.read_head(1 << 13))
        if len(files) > 1 and file.suffix in ("", ".txt", ".csv") and layout.tagged_fraction < 0.5:
            return
        for index in layout.unread_tag_indexes:
            context.report.add_loss(
                UNRECOGNIZED_ANNOTATIONS, file.name, f"column {index + 1} holds a second set of tags"
            )
        for number, partial_note in enumerate(_iter_partial_notes(file, layout), 1):
            with context.catch_errors(file.name):
                name_suffix = f"-{number}" if partial_note.is_marked or number > 1 else ""
                name = partial_note.name or names.get_name(file) + name_suffix
                note = NoteBuilder(context, name, "".join(partial_note.text_parts), file.name)
                note.spans = partial_note.decoder.spans
                for line_number, cause in partial_note.errors:
                    note.reject(line_number, cause)
                for span in () if layout.has_bare_labels else partial_note.decoder.unprefixed_spans:
                    context.report.add_remark("Spans that start without a B tag, as in IOB1", note.get_location(span))
                yield note.build()

    return context.read_files(files, read_file)


def _iter_partial_notes(file: File, layout: TokenLayout) -> Iterator[_PartialNote]:
    """Yield each note of `file` once all its tokens are read."""
    note = _PartialNote()
    is_in_title = bool(layout.header)
    padding = f" \t{layout.separator}"
    for line_number, raw_line in enumerate(file.iter_lines(newline=""), 1):
        line = raw_line.strip(" \r\n") if layout.header else raw_line.strip()
        cells, next_note = [], None
        if not line.strip(padding):
            if not note.is_marked and note.length > _MAX_UNMARKED_NOTE_CHARACTERS:
                next_note = _PartialNote()
        elif line[0] in "#-" and (match := DOCUMENT_START.fullmatch(line)):
            next_note = _PartialNote(match[1] or "", is_marked=True)
        else:
            cells = layout.split_line(line)
        if layout.header and cells:
            is_header = tuple(cells) == layout.header
            is_in_title &= not is_header
            if is_header or is_in_title:
                continue
            next_note = _apply_id_columns(note, layout, cells)
        if next_note:
            if note.text_parts or note.name:
                yield note
            note = next_note
        _add_line(note, layout, line, cells, line_number)
    if note.text_parts or note.name:
        yield note


def _apply_id_columns(note: _PartialNote, layout: TokenLayout, cells: list[str]) -> _PartialNote | None:
    """End the sentence of `note` if `cells` have a new sentence ID. Return a new note if they have a new note ID."""
    sentence_id = _get_cell(cells, layout.sentence_index)
    if (name := _get_cell(cells, layout.document_index)) not in ("", note.name):
        return _PartialNote(name, is_marked=True, sentence_id=sentence_id)
    if sentence_id not in ("", note.sentence_id):
        note.end_sentence()
        note.sentence_id = sentence_id
    return None


def _add_line(note: _PartialNote, layout: TokenLayout, line: str, cells: list[str], line_number: int) -> None:
    if not cells:
        note.end_sentence()
    elif layout.separator == PIPES:
        for item in line.split():
            token = item.partition(PIPES)[0] or PIPES
            note.add_token(token, parse_tag(item.rpartition(PIPES)[2]), line_number, [item])
        note.end_sentence()
    elif len(cells) == layout.column_count and (tag := parse_tag(cells[layout.tag_index])):
        note.add_token(cells[layout.token_index], tag, line_number, cells)
    elif (tag := _find_tag(cells, layout, line)) or not line.startswith("#"):
        note.add_token(_get_cell(cells, layout.token_index), tag, line_number, cells)


def _find_tag(cells: list[str], layout: TokenLayout, line: str) -> Tag | None:
    """Return the tag in `cells`. If spaces separate the columns, a label in the last column may span several cells."""
    if len(cells) < 2:
        return None
    if len(cells) > layout.column_count and layout.tag_index == -1 and "\t" not in line:
        tag = parse_tag(" ".join(cells[layout.column_count - 1 :]))
        if tag and tag.label:
            return tag
    cell = _get_cell(cells, layout.tag_index)
    return parse_tag(cell) or (Tag("I", cell) if cell and layout.has_bare_labels else None)


def _get_cell(cells: list[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""
