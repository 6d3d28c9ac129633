"""Writes brat pairs. If they can only approximate a layer, the sidecar stores the exact layer."""

import re
from collections import Counter
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct

from nlp_engine.document import Attributes, Document, Event, Range, Relation, Span
from nlp_engine.formats.brat.conf import Usage, write_conf
from nlp_engine.formats.brat.lines import KEY, ROLES
from nlp_engine.formats.brat.reader import compute_fingerprint
from nlp_engine.formats.core import sidecar
from nlp_engine.formats.core.note_names import DIRECTORY_KEY
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.io.file_names import sanitize_file_name

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_BREAKS = re.compile(r"[\r\n]+")
_RESERVED_CHARACTERS = re.compile(r"[\s:]+")
_PARTS_BY_PREFIX = {"T": "spans", "R": "relations", "E": "events"}


class FormatExtra(Struct):
    """An item's `extra["brat"]`."""

    roles: tuple[str, str] = ROLES
    events: tuple[str | None, str | None] = (None, None)
    from_events: Attributes = {}
    repeated: list[tuple[str, str | bool, str | bool]] = []
    lines: list[tuple[str, str, str]] = []


_EMPTY_EXTRA = FormatExtra()


def write(context: WriteContext) -> None:
    usage = Usage()
    with (
        context.open_directory() as directory,
        sidecar.write_sidecar(directory, context.schema, usage.names) as sidecar_records,
    ):
        for document in context.documents:
            parts = str(document.meta.get(DIRECTORY_KEY) or "").split("/")[:8]
            stem = "/".join(
                [
                    *(sanitize_file_name(part).replace(".", "_") for part in parts if part),
                    directory.reserve_stem(document.name),
                ]
            )
            ann = _AnnBuilder(document, usage)
            lines = ann.build_content()
            directory.add(f"{stem}.txt", document.text)
            directory.add(f"{stem}.ann", lines)
            for part, number in ann.approximation_counts.items():
                context.report.add_remark(
                    f"Kept in full only in {sidecar.NAME}: {part}", f"note {document.name}", count=number
                )
            exact = (
                (document.annotations, compute_fingerprint(document.text, lines))
                if ann.approximation_counts
                else (None, "")
            )
            sidecar_records.add(sidecar.SidecarRecord.from_document(stem, document, *exact))
        write_conf(directory, context.schema, usage)


class _AnnBuilder:
    """Builds the `.ann` file of one document, and counts what it can only approximate."""

    def __init__(self, document: Document, usage: Usage) -> None:
        self.approximation_counts: Counter[str] = Counter()
        self._document, self._usage = document, usage
        self._lines: list[str] = []
        self._numbers = {letter: count(1) for letter in "AN#"}
        self._ids = self._assign_brat_ids()
        self._triggers = {event.id: event.trigger for event in document.events}

    def build_content(self) -> str:
        document = self._document
        event_attributes: dict[str, Attributes] = {event.id: dict(event.attributes) for event in document.events}
        for span in document.spans:
            self._add_span(span, event_attributes)
        for event in document.events:
            self._add_event(event, event_attributes[event.id])
        for relation in document.relations:
            self._add_relation(relation)
        for number, group in enumerate(document.sets, 1):
            label = self._encode_name(group.label)
            self._usage.sets.add(label)
            self._lines.append(f"*\t{label} {' '.join(self._ids[member] for member in group.members)}")
            if group.id != f"S{number}":
                self.approximation_counts["ids"] += 1
        if document.evidence or document.extra:
            self.approximation_counts["evidence and details from other formats"] += 1
        return "\n".join([*self._lines, ""])

    def _assign_brat_ids(self) -> dict[str, str]:
        """Return each item's brat ID. A part's IDs are renumbered unless brat accepts all of them."""
        ids: dict[str, str] = {}
        for letter, part in _PARTS_BY_PREFIX.items():
            names = [item.id for item in getattr(self._document, part)]
            if all(name[:1] == letter and name[1:].isdecimal() for name in names):
                ids.update(zip(names, names, strict=True))
            else:
                ids.update((name, f"{letter}{number}") for number, name in enumerate(names, 1))
                self.approximation_counts["ids"] += len(names)
        return ids

    def _add_span(self, span: Span, event_attributes: dict[str, Attributes]) -> None:
        text, key, label = self._document.text, self._ids[span.id], self._encode_name(span.label)
        offsets, quote = f"{span.start} {span.end}", text[span.start : span.end]
        if span.fragments or "\n" in quote or "\r" in quote:
            ranges = _split_at_line_ends(text, span.ranges)
            offsets = ";".join(f"{start} {end}" for start, end in ranges)
            quote = _BREAKS.sub(" ", " ".join(text[start:end] for start, end in ranges))
            if ranges != span.ranges:
                self.approximation_counts["spans split at line ends"] += 1
        self._lines.append(f"{key}\t{label} {offsets}\t{quote}")
        if span.attributes or span.extra or span.remarks or span.links or span.evidence or span.score is not None:
            self._add_details(span, self._return_event_attributes(span, event_attributes))
            for link in span.links:
                source, code = (
                    self._sanitize_text(link.source, _RESERVED_CHARACTERS, "_"),
                    self._sanitize_text(link.id.removeprefix(f"{link.source}:") or link.id, re.compile(r"\s+"), "_"),
                )
                self._add_attachment("N", "Reference", key, f" {source}:{code}\t{self._remove_line_ends(link.name)}")

    def _return_event_attributes(self, span: Span, event_attributes: dict[str, Attributes]) -> Attributes:
        """Return the span's own attributes, and apply edits of inherited ones to `event_attributes`."""
        attributes = dict(span.attributes)
        for name, imported in self._read_extra(span).from_events.items():
            owners = [
                event_attributes[key]
                for key, trigger in self._triggers.items()
                if trigger == span.id and name in event_attributes[key]
            ]
            current = attributes.pop(name, None) if owners else imported
            for owner in owners if current != imported else ():
                if current is None:
                    del owner[name]
                else:
                    owner[name] = current
        return attributes

    def _add_event(self, event: Event, attributes: Attributes) -> None:
        label = self._encode_name(event.label)
        arguments = [
            (self._sanitize_text(role, _RESERVED_CHARACTERS, "_"), self._ids[name]) for role, name in event.arguments
        ]
        self._usage.events.setdefault(label, set()).update(role.rstrip("0123456789") or role for role, _ in arguments)
        pairs = " ".join(f"{role}:{name}" for role, name in [(label, self._ids[event.trigger]), *arguments])
        self._lines.append(f"{self._ids[event.id]}\t{pairs}")
        self._add_details(event, attributes)

    def _add_relation(self, relation: Relation) -> None:
        extra, ends = self._read_extra(relation), []
        for role, event, span in zip(extra.roles, extra.events, (relation.head, relation.tail), strict=True):
            target = event if event and self._triggers.get(event) == span else span
            ends.append(f"{self._sanitize_text(role, _RESERVED_CHARACTERS, '_')}:{self._ids[target]}")
        self._lines.append(f"{self._ids[relation.id]}\t{self._encode_name(relation.label)} {' '.join(ends)}\t")
        if relation.attributes or relation.extra or relation.remarks or relation.evidence or relation.score is not None:
            self._add_details(relation, relation.attributes)

    def _add_details(self, item: Span | Relation | Event, attributes: Attributes) -> None:
        key, extra = self._ids[item.id], self._read_extra(item)
        repeated = [(name, value) for name, first, value in extra.repeated if attributes.get(name) == first]
        for name, value in (*attributes.items(), *repeated):
            if value is False or value == "":
                self.approximation_counts["false or empty attributes"] += 1
                continue
            encoded_name, encoded_value = self._encode_name(name), "" if value is True else self._encode_name(value)
            self._usage.add_attribute(encoded_name, encoded_value)
            self._add_attachment("A", encoded_name, key, f" {encoded_value}".rstrip())
        for remark in item.remarks:
            self._add_attachment("#", "AnnotatorNotes", key, f"\t{self._remove_line_ends(remark)}")
        for letter, kind, rest in extra.lines:
            if letter in self._numbers:
                self._add_attachment(letter, self._encode_name(kind), key, self._remove_line_ends(rest))
        if not isinstance(item, Event) and (item.score is not None or item.evidence):
            self.approximation_counts["scores"] += 1
        if item.extra.keys() - {KEY}:
            self.approximation_counts["evidence and details from other formats"] += 1

    def _add_attachment(self, letter: str, kind: str, target: str, rest: str) -> None:
        self._lines.append(f"{letter}{next(self._numbers[letter])}\t{kind} {target}{rest}")

    def _read_extra(self, item: Span | Relation | Event) -> FormatExtra:
        extra: Any = item.extra.get(KEY)
        try:
            return _EMPTY_EXTRA if extra is None else msgspec.convert(extra, FormatExtra)
        except msgspec.ValidationError:
            self.approximation_counts["evidence and details from other formats"] += 1
            return _EMPTY_EXTRA

    def _encode_name(self, name: str) -> str:
        if (encoded_name := self._usage.encode_name(name)) != name:
            self.approximation_counts["names that brat cannot spell"] += 1
        return encoded_name

    def _remove_line_ends(self, text: str) -> str:
        return self._sanitize_text(text, _BREAKS, " ") if text else ""

    def _sanitize_text(self, text: str, pattern: re.Pattern[str], filler: str) -> str:
        """Replace each match of `pattern` in `text` with `filler`, and count the change."""
        if (sanitized := pattern.sub(filler, text) or filler) != text:
            self.approximation_counts["remarks and references that brat cannot spell"] += 1
        return sanitized


def _split_at_line_ends(text: str, ranges: tuple[Range, ...]) -> tuple[Range, ...]:
    """Split `ranges` at line ends, which a quote cannot hold, and drop the white space around them."""
    pieces: list[Range] = []
    for start, end in ranges:
        has_line_end = _BREAKS.search(text, start, end)
        pieces += [match.span() for match in _LINE.finditer(text, start, end)] if has_line_end else [(start, end)]
    return tuple(pieces) or ranges
