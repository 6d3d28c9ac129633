"""Reads and writes PubTator: a title, an abstract and one row per mention. Concept relations are kept for export."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from nlp_engine.document import Document
from nlp_engine.formats.core.extras import read_extra
from nlp_engine.formats.core.links import format_links, parse_links
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.offsets import quote_matches, remove_whitespace
from nlp_engine.formats.core.raw_annotations import RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import quote_value

_KEY = "pubtator"
_TEXT_LINE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
_OFFSET = re.compile(r"[0-9]{1,9}")
_CELL_SEPARATORS = str.maketrans("\t\r\n", "   ")
_Block = list[tuple[int, str]]


class FormatExtra(Struct):
    """An item's `extra["pubtator"]`."""

    ids: str = ""  # as written, where the links alone would spell them otherwise
    parts: str = ""  # of a composite mention
    relations: list[list[str]] = []


def read(context: ReadContext) -> Iterator[Entry]:
    def read_file(file: File) -> Iterator[Entry]:
        for block in _iter_blocks(file):
            with context.catch_errors(file.name):
                yield _read_block(context, file, block)

    files = [
        file for file in context.files if len(context.files) == 1 or _TEXT_LINE.match(file.read_head(500).lstrip())
    ]
    return context.read_files(files, read_file)


def _iter_blocks(file: File) -> Iterator[_Block]:
    """Yield each document's numbered lines. A document starts at its title, so blank lines do not matter."""
    block: _Block = []
    for number, line in enumerate(file.iter_lines(newline=""), 1):
        if line.isspace():
            continue
        if block and "|t|" in line and (match := _TEXT_LINE.match(line)) and match[2] == "t":
            yield block
            block = []
        block.append((number, line.rstrip("\r\n")))
    if block:
        yield block


def _read_block(context: ReadContext, file: File, block: _Block) -> Entry:
    title = _TEXT_LINE.match(block[0][1])
    if not title or title[2] != "t":
        raise InputError(f"{file.name} lines {block[0][0]} to {block[-1][0]}", "they follow no title line (ID|t|...)")
    name, rows, abstract = title[1], block[1:], ""
    if rows and (abstract_match := _TEXT_LINE.match(rows[0][1])) and abstract_match[1] == name:
        abstract, rows = abstract_match[3] and f"\n{abstract_match[3]}", rows[1:]
    note, relations = NoteBuilder(context, name, title[3] + abstract, file.name), []
    for number, line in rows:
        cells = line.split("\t")
        if len(cells) > 5 and not cells[1].isdigit() and all(map(_OFFSET.fullmatch, cells[3:5])):
            # Some corpora have: document, mention ID, label, start, end, quote.
            cells = [cells[0], *cells[3:6], cells[2], *cells[6:]]
        if cells[0] != name or len(cells) < 4:
            note.reject(number, f"{quote_value(line)} is not a mention or relation of document {name}")
        elif not cells[1].strip().lstrip("-").isdigit():
            relations.append(cells[1:])
        elif len(cells) < 5 or not (_OFFSET.fullmatch(cells[1]) and _OFFSET.fullmatch(cells[2])):
            note.reject(number, "a mention needs a start, an end, its text and a label")
        else:
            note.spans.append(_parse_mention(cells, number))
    if (
        title[3].endswith(" ")
        and not _all_quotes_match(note, note.text)
        and _all_quotes_match(note, text := title[3].rstrip() + abstract)
    ):
        note.text = text
        context.report.add_remark(
            "Titles read without the spaces after them", note.get_location(), "every quote then fits"
        )
    if relations:
        note.extra = {_KEY: {"relations": relations}}
        context.report.counts["concept relations"] += len(relations)
    return note.build()


def _all_quotes_match(note: NoteBuilder, text: str) -> bool:
    return all(quote_matches(text, span.ranges, span.text or "", remove_whitespace) for span in note.spans)


def _parse_mention(cells: list[str], number: int) -> RawSpan:
    _, start, end, quote, label, ids, parts, *_ = (*cells, "", "")
    span = RawSpan(start=int(start), end=int(end), text=quote, label=label, links=parse_links(ids), source=number)
    if extra := {
        key: cell for key, cell in (("ids", ids * (format_links(span.links) != ids)), ("parts", parts)) if cell
    }:
        span.extra = {_KEY: extra}
    return span


def write(context: WriteContext) -> None:
    with context.open_text_file() as file:
        for document in context.iter_documents("spans", "concept links"):
            file.writelines(f"{line}\n" for line in (*_iter_lines(context, document), ""))


def _iter_lines(context: WriteContext, document: Document) -> Iterator[str]:
    text, name = document.text, re.sub(r"[|\s]", "_", document.name)
    title, _, abstract = text.partition("\n")
    title, abstract = (re.sub("[\r\n]", " ", part) for part in ((title, abstract) if abstract else (text, "")))
    context.report_omitted(
        "line ends, written as spaces", document, text.count("\n") + text.count("\r") - bool(abstract)
    )
    context.report_omitted("spaces and bars in names", document, name != document.name)
    yield f"{name}|t|{title}"
    yield f"{name}|a|{abstract}"
    rows: list[Sequence[object]] = []
    for span in document.spans:
        extra = read_extra(span.extra, _KEY, FormatExtra)
        ids = extra.ids if parse_links(extra.ids) == span.links else format_links(span.links)
        rows.append([span.start, span.end, text[span.start : span.end], span.label, ids, *filter(None, [extra.parts])])
    rows += read_extra(document.extra, _KEY, FormatExtra).relations
    for row in rows:
        yield "\t".join(str(cell).translate(_CELL_SEPARATORS) for cell in (name, *row))
