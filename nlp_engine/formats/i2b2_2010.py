"""Reads and writes i2b2 2010: `.txt`, `.con`, `.ast` and `.rel` files, joined by line and token numbers."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator

from nlp_engine.document import ASSERTION, Document, Range, Task
from nlp_engine.formats.core import sidecar
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.offsets import remove_whitespace
from nlp_engine.formats.core.raw_annotations import RawRelation, RawSpan
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import quote_value
from nlp_engine.schema import PRESETS

_DIRECTORIES = {".txt": "txt", ".con": "concept", ".ast": "ast", ".rel": "rel"}
_TASKS: dict[str, Task] = {".con": "concepts", ".ast": "assertions", ".rel": "relations"}
_SPACE = " \t\r\n"
_TOKEN = re.compile(f"[^{_SPACE}]+")
_CONCEPT = r'c="(.*?)" (\d{1,9}):(\d{1,9}) (\d{1,9}):(\d{1,9})'
_SPAN_LINE = re.compile(rf'{_CONCEPT}\|\|t="(.*?)"(?:\|\|a="(.*)")?')
_RELATION_START = re.compile(rf'{_CONCEPT}\|\|r="(.*?)"\|\|(?=c=")')
_MAX_LINE_CHARACTERS = 20_000
_TYPES = {kind.name: kind for kind in PRESETS["i2b2-2010"].relations}


def read(context: ReadContext) -> Iterator[Entry]:
    sidecars = sidecar.Sidecars(context)
    texts = Counter(file.stem for file in context.files if file.suffix == ".txt")
    notes: dict[str, dict[str, File]] = {}
    for file in context.files:
        if file.suffix in _DIRECTORIES:
            name = f"{_get_corpus_directory(file)}/{file.stem}".lstrip("/") if texts[file.stem] > 1 else file.stem
            notes.setdefault(name, {}).setdefault(file.suffix, file)
    for name, files in notes.items():
        first = files.get(".txt") or next(iter(files.values()))
        with context.catch_errors(first.name, "Files not read in full"):
            sidecar_record = sidecars.find_record(_get_corpus_directory(first), first.stem)
            text = first.read_text() if ".txt" in files else context.get_known_text(name, first.name)
            parser = _AnnotationParser(
                sidecars.create_note(sidecar_record, name, text, first.name), reorder=sidecar_record is None
            )
            for suffix in _TASKS:
                if suffix in files:
                    parser.add_file(files[suffix])
            done = (
                sidecar_record.done
                if sidecar_record
                else tuple(task for suffix, task in _TASKS.items() if suffix in files)
            )
            yield parser.note.build(done, normalize=lambda quote: remove_whitespace(quote).casefold())


def _get_corpus_directory(file: File) -> str:
    """Return the directory of `file`, or its parent if it is one of the release's `txt`, `concept`, `ast` and `rel`."""
    parent, _, name = file.directory.rpartition("/")
    return parent if name.lower() in _DIRECTORIES.values() else file.directory


class _AnnotationParser:
    """Adds the lines of annotation files to `note`.

    With `reorder`, relations are turned to the direction that their type allows.
    """

    def __init__(self, note: NoteBuilder, *, reorder: bool) -> None:
        self.note, self._reorder = note, reorder
        self._tokens = _tokenize_lines(note.text)
        self._spans: dict[Range, dict[str, RawSpan]] = {}

    def add_file(self, file: File) -> None:
        seen_lines = set()
        for number, line in enumerate(map(str.strip, file.iter_lines(newline="")), 1):
            location = f"{file.name} line {number}"
            if line in seen_lines:
                self.note.report.add_remark("Repeated lines passed over", location)
            elif line:
                seen_lines.add(line)
                try:
                    (self._add_relation if file.suffix == ".rel" else self._add_span)(
                        line[:_MAX_LINE_CHARACTERS], location
                    )
                except InputError as error:
                    self.note.reject(location, error.cause)

    def _add_span(self, line: str, location: str) -> None:
        if not (match := _SPAN_LINE.fullmatch(line)):
            raise InputError(location, f"{quote_value(line)} is not an i2b2 concept or assertion")
        start, end = ends = self._parse_range(match, location)
        span = RawSpan(id=location, start=start, end=end, label=match[6], text=match[1], source=location)
        if (existing_span := self._spans.setdefault(ends, {}).setdefault(span.label, span)) is span:
            self.note.spans.append(span)
        if match[7] and existing_span.attributes.setdefault(ASSERTION, match[7]) != match[7]:
            raise InputError(location, f"{quote_value(match[1])} is already {existing_span.attributes[ASSERTION]}")

    def _add_relation(self, line: str, location: str) -> None:
        first = _RELATION_START.match(line)
        if not first or not (second := re.fullmatch(_CONCEPT, line[first.end() :])):
            raise InputError(location, f"{quote_value(line)} is not an i2b2 relation")
        head, tail = (self._find_span(match, location) for match in (first, second))
        if self._reorder and (kind := _TYPES.get(first[6])) and not kind.allows(head.label, tail.label):
            head, tail = (tail, head) if kind.allows(tail.label, head.label) else (head, tail)
        self.note.relations.append(RawRelation(head=str(head.id), tail=str(tail.id), label=first[6], source=location))

    def _find_span(self, match: re.Match[str], location: str) -> RawSpan:
        if not (spans := self._spans.get(self._parse_range(match, location))):
            raise InputError(location, f"there is no concept {quote_value(match[1])} at {match[2]}:{match[3]}")
        return next(iter(spans.values()))

    def _parse_range(self, match: re.Match[str], location: str) -> Range:
        ends = []
        for line, token in ((int(match[2]), int(match[3])), (int(match[4]), int(match[5]))):
            if not 0 < line <= len(self._tokens) or token >= len(self._tokens[line - 1]):
                raise InputError(
                    location, f"the note has no token {line}:{token}; lines count from 1 and tokens from 0"
                )
            ends.append(self._tokens[line - 1][token])
        return ends[0][0], ends[1][1]


def _tokenize_lines(text: str) -> list[list[Range]]:
    return [[token.span() for token in _TOKEN.finditer(text, *line.span())] for line in re.finditer(r"(?m)^.*$", text)]


def write(context: WriteContext) -> None:
    with context.open_directory() as directory, sidecar.write_sidecar(directory, context.schema) as sidecar_records:
        for document in context.iter_documents("spans", "assertions", "relations", *sidecar.PARTS):
            stem = directory.reserve_stem(document.name)
            text, concepts = _insert_token_spaces(context, document)
            directory.add(f"txt/{stem}.txt", text)
            for suffix, lines in _build_lines(context, document, concepts).items():
                if lines or _TASKS[suffix] in document.done:
                    directory.add(f"{_DIRECTORIES[suffix]}/{stem}{suffix}", "".join(f"{line}\n" for line in lines))
            sidecar_records.add(sidecar.SidecarRecord.from_document(stem, document))


def _insert_token_spaces(context: WriteContext, document: Document) -> tuple[str, dict[str, str]]:
    """Return the text with a space wherever a span ends inside a token, and each span's `c="..." 1:2 1:3` by ID."""
    original_text = document.text
    ends = {offset for span in document.spans for offset in (span.start, span.end)}
    boundaries = sorted(
        offset
        for offset in ends
        if 0 < offset < len(original_text)
        and original_text[offset - 1] not in _SPACE
        and original_text[offset] not in _SPACE
    )
    text = " ".join(
        original_text[start:end] for start, end in zip([0, *boundaries], [*boundaries, len(original_text)], strict=True)
    )
    context.report.add_loss("Spaces put into the text at span ends", f"note {document.name}", count=len(boundaries))
    tokens = [
        (*token, f"{line_number}:{token_index}")
        for line_number, line in enumerate(_tokenize_lines(text), 1)
        for token_index, token in enumerate(line)
    ]
    concepts = {}
    for span in document.spans:
        start, end = span.start + bisect_right(boundaries, span.start), span.end + bisect_left(boundaries, span.end)
        span_tokens = tokens[
            bisect_left(tokens, start, key=lambda token: token[0]) : bisect_right(
                tokens, end, key=lambda token: token[1]
            )
        ]
        if span_tokens:
            words = " ".join(text[start:end].split()).lower()
            concepts[span.id] = f'c="{words}" {span_tokens[0][2]} {span_tokens[-1][2]}'
            context.report_omitted(
                "white space at span ends", document, (span_tokens[0][0], span_tokens[-1][1]) != (start, end)
            )
    return text, concepts


def _build_lines(context: WriteContext, document: Document, concepts: dict[str, str]) -> dict[str, list[str]]:
    """Return the lines of each annotation file by suffix."""
    lines: dict[str, list[str]] = {".con": [], ".ast": [], ".rel": []}
    labels_by_concept: dict[str, list[str]] = {}
    is_first_at_range = {}
    for span in document.spans:
        if (concept := concepts.get(span.id)) is None or span.label in labels_by_concept.setdefault(concept, []):
            context.report_omitted("spans that are blank or repeat another", document)
        else:
            labels_by_concept[concept].append(span.label)
            lines[".con"].append(f'{concept}||t="{span.label}"')
            lines[".ast"] += [f'{concept}||t="{span.label}"||a="{span.assertion}"'] * bool(span.assertion)
        is_first_at_range[span.id] = concept is not None and labels_by_concept[concept][0] == span.label
    for relation in document.relations:
        if is_first_at_range[relation.head] and is_first_at_range[relation.tail]:
            lines[".rel"].append(f'{concepts[relation.head]}||r="{relation.label}"||{concepts[relation.tail]}')
        else:
            context.report_omitted("relations of spans that share their offsets", document)
    return lines
