"""Reads WebAnno TSV 3, as WebAnno and INCEpTION export it. Offsets are UTF-16 units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, cast

from nlp_engine.formats.core import uima
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.note_names import NoteNames
from nlp_engine.formats.core.raw_annotations import RawAttributes, RawRelation, RawSpan, parse_flag
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.io.files import File, InputError
from nlp_engine.io.limits import MAX_NOTE_CHARACTERS
from nlp_engine.io.report import quote_value

_LayerKind = Literal["SP", "RL", "CH"]  # span, relation or chain
_LAYER_LINE = re.compile(r"#T_(SP|RL|CH)=(.*)")
_TOKEN_LINE = re.compile(r"([0-9]+-[0-9]+(?:\.[0-9]+)?)\t([0-9]{1,9})-([0-9]{1,9})\t([^\t]*)(?:\t(.*))?")
_STACK_ID = re.compile(r"((?:\\.|[^\\\[])*)(?:\[([0-9]+)(?:_([0-9]+))?\])?", re.DOTALL)
_CHAIN_POSITION = re.compile(r"(.*)->([0-9]{1,9})-([0-9]{1,9})")
_ESCAPED_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}


@dataclass
class _Layer:
    """An annotation type, with one column for each of its `features`."""

    kind: _LayerKind
    type_name: str
    features: list[str]


@dataclass
class _Token:
    id: str
    start: int
    end: int
    text: str
    cells: list[str]
    line_number: int


@dataclass
class _Content:
    """The parsed lines of a file."""

    layers: list[_Layer] = field(default_factory=list)
    sentences: list[tuple[int, str]] = field(default_factory=list)  # each with its start
    tokens: list[_Token] = field(default_factory=list)
    invalid_lines: list[tuple[int, str]] = field(default_factory=list)


def read(context: ReadContext) -> Iterator[Entry]:
    files = context.select_files(".tsv", ".txt")
    files = [file for file in files if len(files) == 1 or file.read_head(40).lstrip().startswith("#FORMAT=")]
    names = NoteNames(files)

    def read_file(file: File) -> list[Entry]:
        content = _parse_file(file)
        name, author = uima.identify_document(file, names.get_name(file).removesuffix(".txt"))
        note = NoteBuilder(context, name, _build_text(content.sentences, file), file.name)
        if file.stem == uima.INITIAL_CAS:
            return [note.build(())]
        for line_number, line in content.invalid_lines:
            note.reject(line_number, f"{quote_value(line)} is not a token with an ID and offsets")
        _AnnotationParser(note).parse_layers(content)
        note.convert_from_utf16()
        return [note.build(author=author)]

    return context.read_files(files, read_file)


def _parse_file(file: File) -> _Content:
    file.validate_size()
    content = _Content()
    text_lines: list[str] = []
    for line_number, raw_line in enumerate(file.iter_lines(newline=""), 1):
        line = raw_line.rstrip("\r\n")
        if match := _TOKEN_LINE.fullmatch(line):
            cells = (match[5] or "").split("\t")
            content.tokens.append(
                _Token(match[1], int(match[2]), int(match[3]), _unescape_value(match[4]), cells, line_number)
            )
            if text_lines:
                content.sentences.append((int(match[2]), "\n".join(text_lines)))
                text_lines = []
        elif line.startswith("#Text="):
            text_lines.append(_unescape_value(line.removeprefix("#Text=")))
        elif match := _LAYER_LINE.fullmatch(line.strip()):
            type_name, *features = match[2].split("|")
            content.layers.append(_Layer(cast("_LayerKind", match[1]), type_name, list(filter(None, features)) or [""]))
        elif line.startswith("#FORMAT=") and "TSV 3" not in line:
            raise InputError(file.name, f"it has {quote_value(line)}, and only WebAnno TSV 3 is read")
        elif line.strip() and not line.startswith("#"):
            content.invalid_lines.append((line_number, line))
    if not content.sentences:
        raise InputError(file.name, "it has no #Text= line followed by tokens")
    return content


def _build_text(sentences: list[tuple[int, str]], file: File) -> str:
    """Return a text with each of `sentences` at its offset. The file omits the gaps, so they become white space."""
    parts, length = [], 0
    for start, sentence in sentences:
        if not length <= start <= MAX_NOTE_CHARACTERS:
            raise InputError(file.name, f"the sentence at {start} overlaps another or lies past {MAX_NOTE_CHARACTERS}")
        parts += ["\n".rjust(start - length) if start > length else "", sentence]
        length = start + len(sentence.encode("utf-16-le", errors="replace")) // 2
    return "".join(parts)


class _AnnotationParser:
    """Adds the annotations in the tokens' columns to `note`."""

    def __init__(self, note: NoteBuilder) -> None:
        self._note = note
        self._spans: dict[str, RawSpan] = {}
        self._slots: set[tuple[str, str, str]] = set()

    def parse_layers(self, content: _Content) -> None:
        first_column = 0
        for layer in content.layers:
            columns = slice(first_column, first_column + len(layer.features))
            first_column = columns.stop
            tokens = [token for token in content.tokens if any(cell not in ("_", "") for cell in token.cells[columns])]
            if uima.GRAMMAR_TYPE.match(layer.type_name):
                self._note.report.add_remark(uima.GRAMMAR_REMARK, self._note.location, layer.type_name, len(tokens))
            elif not uima.STRUCTURE_TYPE.match(layer.type_name):
                self._parse_layer(layer, tokens, columns)
        self._note.spans = list(self._spans.values())

    def _parse_layer(self, layer: _Layer, tokens: list[_Token], columns: slice) -> None:
        chain_links: dict[tuple[int, int], tuple[str, str]] = {}
        for token in tokens:
            # Annotations that are stacked on a token are separated by "|", in the same order in every column.
            stacks = [_split_unescaped(cell, "|") for cell in token.cells[columns]]
            for index in range(max(map(len, stacks))):
                values = [stack[index] if index < len(stack) else "*" for stack in stacks]
                if layer.kind == "RL":
                    self._add_relation(layer, token, values)
                elif layer.kind == "CH":
                    self._add_chain_link(layer, token, values, chain_links)
                else:
                    self._add_span(layer, token, values)
        for ((chain, _), (head, label)), ((next_chain, _), (tail, _)) in pairwise(sorted(chain_links.items())):
            if chain == next_chain:
                self._note.relations.append(RawRelation(head=head, tail=tail, label=label))

    def _extend_span(self, span_id: str, layer: _Layer, token: _Token, attributes: RawAttributes) -> None:
        """Create the span `span_id` on `token`, or extend it to include `token`."""
        if span := self._spans.get(span_id):
            if token.start >= (span.end or 0):
                span.end, span.text = token.end, f"{span.text} {token.text}"
            return
        label = uima.pop_label(layer.type_name, attributes)
        self._spans[span_id] = RawSpan(
            id=span_id,
            start=token.start,
            end=token.end,
            text=token.text,
            label=label,
            attributes=attributes,
            source=token.line_number,
        )

    def _add_span(self, layer: _Layer, token: _Token, values: list[str]) -> None:
        cells = list(zip(layer.features, values, strict=False))
        role_indexes = [index for index, (feature, _) in enumerate(cells[:-1]) if feature.startswith("ROLE_")]
        target_indexes = {index + 1 for index in role_indexes}
        own_cells = [cell for index, cell in enumerate(cells) if index not in target_indexes]
        stack_ids = (_parse_value(_split_unescaped(value, ";")[-1])[1] for _, value in own_cells)
        span_id = _build_span_id(layer.type_name, token.id, next(filter(None, stack_ids), ""))
        attributes = _parse_attributes([cell for cell in own_cells if not cell[0].startswith("ROLE_")])
        self._extend_span(span_id, layer, token, attributes)
        for index in role_indexes:
            (_, roles), (target_type, targets) = cells[index], cells[index + 1]
            for role, target in zip(_split_unescaped(roles, ";"), targets.split(";"), strict=False):
                target_token_id, target_stack_id, _ = _parse_value(target)
                label = _parse_value(role)[0] or "related"
                tail = _build_span_id(target_type, target_token_id, target_stack_id)
                if target_token_id and (span_id, tail, label) not in self._slots:
                    self._slots.add((span_id, tail, label))
                    self._note.relations.append(
                        RawRelation(head=span_id, tail=tail, label=label, source=token.line_number)
                    )

    def _add_relation(self, layer: _Layer, token: _Token, values: list[str]) -> None:
        """Add a relation whose tail starts on `token`. The last value names the token on which its head starts."""
        base_type = layer.features[-1].removeprefix("BT_")
        head_token_id, head_stack_id, tail_stack_id = _parse_value(values[-1])
        attributes = _parse_attributes(list(zip(layer.features[:-1], values, strict=False)))
        label = uima.pop_label(layer.type_name, attributes)
        head = _build_span_id(base_type, head_token_id, head_stack_id)
        tail = _build_span_id(base_type, token.id, tail_stack_id)
        self._note.relations.append(
            RawRelation(head=head, tail=tail, label=label, attributes=attributes, source=token.line_number)
        )

    def _add_chain_link(
        self, layer: _Layer, token: _Token, values: list[str], chain_links: dict[tuple[int, int], tuple[str, str]]
    ) -> None:
        """Add a span, and record its ID and relation label in `chain_links` under its chain and position."""
        position = next(filter(None, map(_CHAIN_POSITION.fullmatch, values)), None)
        if position is None:
            self._note.reject(token.line_number, "a chain link needs a position such as *->1-2")
            return
        label = next((_parse_value(value)[0] for value in values if value != position[0]), "")
        span_id = f"{layer.type_name} {position[2]}-{position[3]}"
        self._extend_span(span_id, layer, token, {"label": label} if label else {})
        chain_links[int(position[2]), int(position[3])] = span_id, _parse_value(position[1])[0] or "coreference"


def _build_span_id(type_name: str, token_id: str, stack_id: str) -> str:
    """Return a span's ID. Only a span that is stacked or has several tokens has a `stack_id` other than 0."""
    return f"{type_name}[{stack_id}]" if stack_id.strip("0") else f"{type_name} {token_id}"


def _parse_attributes(cells: list[tuple[str, str]]) -> RawAttributes:
    values = {feature: _parse_value(value)[0] for feature, value in cells if feature}
    return {feature: parse_flag(value) for feature, value in values.items() if value}


def _parse_value(cell: str) -> tuple[str, str, str]:
    """Split `value[1_2]` into the unescaped value and the two stack IDs. Each is empty if it is absent."""
    match = _STACK_ID.fullmatch(cell)
    value, first_id, second_id = match.groups("") if match else (cell, "", "")
    return "" if value in ("*", "_") else _unescape_value(value), first_id, second_id


def _split_unescaped(cell: str, separator: str) -> list[str]:
    return re.findall(rf"(?:\\.|[^{separator}])+", cell) or [""]


def _unescape_value(value: str) -> str:
    return re.sub(r"\\([\\\[\]|_;*tnrfb]|->)", lambda match: _ESCAPED_CONTROLS.get(match[1], match[1]), value)
