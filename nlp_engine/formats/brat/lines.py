"""Parses the lines of an `.ann` file.

What brat holds beyond the model goes in each item's `extra["brat"]`, and so is removed with the item:
`roles` and `events` (a relation's role names, and the events that it joined), `from_events` (attributes that a
trigger shows for its events), `repeated` (further values of an attribute), `lines` (other notes and references).
"""

import re
from collections.abc import Iterator
from typing import Any

from nlp_engine.document import Link
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.offsets import remove_whitespace
from nlp_engine.formats.core.raw_annotations import RawAnnotation, RawEvent, RawRelation, RawSet, RawSpan
from nlp_engine.io.report import quote_value

KEY = "brat"
ROLES = ("Arg1", "Arg2")

_SPAN = re.compile(r"(T\S+)\t(\S+) (\d{1,9}) (\d{1,9})((?:; ?\d{1,9} \d{1,9})*) *(?:\t(.*))?", re.DOTALL)
_RELATION = re.compile(r"(R\S+)\t(\S+) +([^\s:]+):(\S+) +([^\s:]+):(\S+)\s*")
_EVENT = re.compile(r"(E\S+)\t(\S+):([^\s:]+)((?: +[^\s:]+:[^\s:]+)*)\s*")
_SET = re.compile(r"\*\S*\t(\S+)((?: +\S+)+)\s*")
_ATTRIBUTE = re.compile(r"[AM]\S+\t(\S+) +(\S+)(?: +(\S.*?))?\s*")
_REFERENCE = re.compile(r"N\S+\t(\S+) +(\S+) +([^\s:]+):(\S+) *(?:\t(.*))?", re.DOTALL)
_REMARK = re.compile(r"#\S*\t(\S+) +(\S+) *(?:\t(.*))?", re.DOTALL)
_ATTACHMENT_PATTERNS = {"A": _ATTRIBUTE, "M": _ATTRIBUTE, "N": _REFERENCE, "#": _REMARK}


def parse_ann(note: NoteBuilder, contents: list[tuple[str, str]], names: dict[str, str]) -> None:
    """Add the annotations in `contents`, a list of file names and texts, to `note`.

    `names` maps written labels to the original ones.
    """
    attachments: list[tuple[int | str, re.Match[str]]] = []
    previous_span: RawSpan | None = None
    for source, line in _iter_lines(contents):
        if match := _SPAN.fullmatch(line):
            note.spans.append(previous_span := _parse_span(match, source))
        elif not line or line.isspace():
            continue
        elif (pattern := _ATTACHMENT_PATTERNS.get(line[0])) and (match := pattern.fullmatch(line)):
            attachments.append((source, match))
        elif not _add_link(note, line, source):
            _handle_stray_line(note, line, source, previous_span)
    items: list[RawAnnotation] = [*note.spans, *note.relations, *note.events]
    if attachments:
        by_id = {item.id: item for item in reversed(items)}
        for source, match in attachments:
            if target := by_id.get(match[2]):
                _attach_line(target, match, names)
            else:
                note.reject(source, f"it refers to {match[2]}, which is missing")
    if note.events:
        _move_to_triggers(note)
    for item in (*items, *note.sets) if names else ():
        item.label = names.get(item.label, item.label)


def _iter_lines(contents: list[tuple[str, str]]) -> Iterator[tuple[int | str, str]]:
    """Yield each line with its source: a number in the note's first file, and a full location in any other."""
    for index, (file_name, content) in enumerate(contents):
        for number, line in enumerate(content.split("\n" if "\n" in content else "\r"), 1):
            yield f"{file_name} line {number}" if index else number, line.removesuffix("\r")


def get_brat_extra(item: RawAnnotation) -> dict[str, Any]:
    return item.extra.setdefault(KEY, {})


def _parse_span(match: re.Match[str], source: int | str) -> RawSpan:
    key, label, start, end, other_ranges, quote = match.groups()
    span = RawSpan(id=key, label=label, start=int(start), end=int(end), text=quote, source=source)
    if other_ranges:
        pairs = (piece.split() for piece in f"{start} {end}{other_ranges}".split(";"))
        span.set_ranges([(int(left), int(right)) for left, right in pairs])
    return span


def _add_link(note: NoteBuilder, line: str, source: int | str) -> bool:
    """Add `line` to `note` if it is a relation, an event or a set, and return whether it is."""
    if match := _RELATION.fullmatch(line):
        key, label, first_role, head, second_role, tail = match.groups()
        if (second_role, first_role) == ROLES:
            first_role, head, second_role, tail = second_role, tail, first_role, head
        note.relations.append(relation := RawRelation(id=key, label=label, head=head, tail=tail, source=source))
        if (first_role, second_role) != ROLES:
            get_brat_extra(relation)["roles"] = [first_role, second_role]
    elif match := _EVENT.fullmatch(line):
        arguments = tuple((role, name) for role, _, name in (pair.partition(":") for pair in match[4].split()))
        note.events.append(RawEvent(id=match[1], label=match[2], trigger=match[3], arguments=arguments, source=source))
    elif match := _SET.fullmatch(line):
        note.sets.append(RawSet(label=match[1], members=tuple(match[2].split()), source=source))
    return match is not None


def _handle_stray_line(note: NoteBuilder, line: str, source: int | str, previous_span: RawSpan | None) -> None:
    """Report a `line` that is not an annotation. If it continues the quote of `previous_span`, extend that quote."""
    if previous_span and previous_span.text is not None:
        extended_quote = f"{previous_span.text} {line}"
        if remove_whitespace(" ".join(note.text[start:end] for start, end in previous_span.ranges)).startswith(
            remove_whitespace(extended_quote)
        ):
            previous_span.text = extended_quote
            cause = f"{quote_value(line)} goes on with the quote of {previous_span.id}, which was kept"
            note.report.add_loss("Lines that are not annotations", note.get_location(source), cause)
            return
    note.reject(source, f"{quote_value(line)} is not a brat annotation", "Lines that are not annotations")


def _attach_line(target: RawAnnotation, match: re.Match[str], names: dict[str, str]) -> None:
    """Add the attribute, note or normalization in `match` to `target`."""
    kind = match[1]
    if match.re is _ATTRIBUTE:
        name, value = names.get(kind, kind), names.get(match[3], match[3]) if match[3] else True
        if name in target.attributes:
            get_brat_extra(target).setdefault("repeated", []).append([name, target.attributes[name], value])
        else:
            target.attributes[name] = value
    elif match.re is _REMARK and kind == "AnnotatorNotes":
        target.remarks += (match[3] or "",)
    elif match.re is _REFERENCE and kind == "Reference" and isinstance(target, RawSpan):
        target.links += (Link(match[3], match[4], match[5] or ""),)
    else:
        get_brat_extra(target).setdefault("lines", []).append([match[0][0], kind, match.string[match.end(2) :]])


def _move_to_triggers(note: NoteBuilder) -> None:
    """Redirect relations from events to their triggers, and copy the events' attributes to the triggers."""
    triggers = {event.id: event.trigger for event in reversed(note.events)}
    spans = {span.id: span for span in reversed(note.spans)}
    for relation in note.relations:
        ends = (relation.head, relation.tail)
        if any(end in triggers for end in ends):
            get_brat_extra(relation)["events"] = [end if end in triggers else None for end in ends]
            relation.head, relation.tail = (triggers.get(end, end) for end in ends)
    for event in note.events:
        if span := spans.get(event.trigger):
            for name, value in event.attributes.items():
                if name not in span.attributes:
                    span.attributes[name] = get_brat_extra(span).setdefault("from_events", {})[name] = value
