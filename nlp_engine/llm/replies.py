"""Converts a model's reply to annotations of the part that it was asked about, and of nothing else.

Whatever the part or the schema does not contain is counted and left out.
"""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nlp_engine.document import (
    ASSERTION,
    ASSERTIONS,
    Annotations,
    Attributes,
    AttributeValue,
    Document,
    Evidence,
    FrozenStruct,
    Relation,
    Span,
    SpanKey,
    Task,
)
from nlp_engine.formats.core.json_annotations import normalize_relation, normalize_span
from nlp_engine.formats.core.quote_alignment import align_quotes
from nlp_engine.formats.core.quote_matching import find_quote, normalize_quote
from nlp_engine.formats.core.raw_annotations import Id, RawRelation, RawSpan, format_flag
from nlp_engine.llm.chat import Failure
from nlp_engine.llm.reply_format import ReplyFormat

# `quotes` are not in the note, `labels` (also values and relation types) are not in the schema, and `relations` join
# spans that are left out or that their type does not allow.
Omission = Literal["quotes", "labels", "relations"]
MAX_EVIDENCE_RANGES = 5


class PartResult(FrozenStruct, frozen=True):
    """What one reply yields. It holds offsets and schema names only, so it can be stored without copying any text."""

    annotations: Annotations
    omissions: dict[Omission, int] = {}


class _Reply(Struct):
    spans: list[Any] | None = None
    relations: list[Any] | None = None
    labels: dict[str, Any] | list[dict[str, Any]] | None = None
    evidence: Any = None


class _ReplySpan(Struct):
    id: Id | None = None
    text: str | None = None
    label: str = ""
    start: Any = None
    end: Any = None
    context: str = ""
    occurrence: int | None = None
    assertion: str | None = None
    attributes: dict[str, Any] = {}


class _ReplyRelation(Struct):
    head: Id
    tail: Id
    label: str


def parse_reply(reply: dict[str, Any], part: Document, reply_format: ReplyFormat) -> PartResult | Failure:
    """Return what `reply` says about `part`, or `Failure.MALFORMED` if it does not have the requested form."""
    try:
        return _ReplyParser(part, reply_format).parse(reply)
    except msgspec.ValidationError:
        return Failure.MALFORMED


class _ReplyParser:
    def __init__(self, part: Document, reply_format: ReplyFormat) -> None:
        self.part, self.reply_format, self.schema = part, reply_format, reply_format.schema
        self.given_spans = {span.id: span for span in part.spans} if reply_format.has_given_spans else {}
        self.omissions: dict[Omission, int] = {}
        self.answered_tasks: set[Task] = set()

    def parse(self, content: dict[str, Any]) -> PartResult:
        keys = self.reply_format.keys
        reply = msgspec.convert({key: content.get(key) for key in (*keys, "evidence")}, _Reply)
        required_keys = ["spans"] if "concepts" in self.reply_format.tasks else keys
        if all(getattr(reply, key) is None for key in required_keys):
            raise msgspec.ValidationError(f"The reply has none of {required_keys}.")
        # A reply about given spans may list them again under its own IDs, even if only relations were requested.
        span_items = content.get("spans") if self.reply_format.has_span_tasks else None
        spans, relations = self._align_spans(msgspec.convert(span_items or [], list[Any]), reply.relations or [])
        labels, evidence = self._read_labels(reply.labels or {}, reply.evidence)
        is_done: dict[Task, object] = {
            "concepts": True,
            "assertions": all(span.label not in self.reply_format.asserted_labels for span in spans),
            "attributes": all(span.label not in self.reply_format.attribute_types for span in spans),
            "relations": reply.relations is not None,
            "labels": reply.labels is not None,
        }
        done = tuple(task for task in self.reply_format.tasks if is_done[task] or task in self.answered_tasks)
        annotations = Annotations(spans=spans, relations=relations, labels=labels, evidence=evidence, done=done)
        return PartResult(annotations, self.omissions)

    def _count_omission(self, kind: Omission, count: int = 1) -> None:
        if count:
            self.omissions[kind] = self.omissions.get(kind, 0) + count

    def _match_name[T: AttributeValue](self, name: object, choices: Iterable[T]) -> T | None:
        """Return the one of `choices` that `name` spells, ignoring case and separators. Count it if there is none."""
        choices = list(choices)
        matches = [choice for choice in choices if choice == name]
        matches = matches or [choice for choice in choices if _normalize_name(choice) == _normalize_name(name)]
        self._count_omission("labels", not matches)
        return matches[0] if matches else None

    def _align_spans(
        self, span_items: list[Any], relation_items: list[Any]
    ) -> tuple[tuple[Span, ...], tuple[Relation, ...]]:
        """Return the distinct spans of the reply, or the given ones with their attributes, and their relations."""
        raw_spans = [span for number, item in enumerate(span_items, 1) if (span := self._read_span(item, number))]
        listed_ids = {span.id for span in raw_spans}
        raw_spans += [self._build_given_span(span) for span in self.given_spans.values() if span.id not in listed_ids]
        raw_relations = [relation for item in relation_items if (relation := self._read_relation(item))]
        alignment = align_quotes(self.part.text, raw_spans, raw_relations, mark_all_occurrences=True)
        self._count_omission("quotes", len(alignment.unfound))
        spans: dict[SpanKey, Span] = {
            span.key: Span(span.id, span.start, span.end, span.label, span.fragments)
            for span in self.given_spans.values()
        }
        spans_by_raw_id: dict[Id | None, Span] = {}
        for raw in alignment.spans:
            key = raw.ranges, raw.label
            if not self.reply_format.has_given_spans:
                spans.setdefault(key, Span(f"T{len(spans) + 1}", *raw.ranges[0], raw.label))
            if key in spans:
                attributes = msgspec.convert(raw.attributes, Attributes) | spans[key].attributes
                spans[key] = replace(spans[key], attributes=attributes)
                spans_by_raw_id.setdefault(raw.id, spans[key])
        return tuple(spans.values()), self._build_relations(raw_relations, spans_by_raw_id)

    def _read_span(self, item: Any, number: int) -> RawSpan | None:
        """Return the span `item`, or None if it is invented. Without an ID, it gets the one that the prompt implies."""
        span = msgspec.convert(normalize_span(item, self.part.text), _ReplySpan, strict=False)
        implied_id = None if self.reply_format.has_given_spans else f"T{number}"
        span_id = implied_id if span.id is None else str(span.id)
        given_span = self.given_spans.get(span_id or "")
        if given_span and normalize_quote(span.text) in ("", normalize_quote(given_span.quote(self.part.text))):
            raw = self._build_given_span(given_span)
        elif self.reply_format.has_given_spans and span_id and not (span.text and span.label):
            self._count_omission("quotes")
            return None
        elif span.text is None or not span.label:
            raise msgspec.ValidationError("A span needs a text and a label.")
        elif label := self._match_name(span.label, self.schema.span_labels):
            raw = RawSpan(id=span_id, label=label, text=span.text, context=span.context, occurrence=span.occurrence)
            # Models count characters badly, so offsets are used only if they fit the quote.
            has_offsets = type(span.start) is type(span.end) is int and 0 <= span.start < span.end
            if has_offsets and self.part.text[span.start : span.end] == span.text and span.text.strip():
                raw.set_ranges([(span.start, span.start + len(span.text))])
        else:
            return None
        raw.attributes = dict(self._read_attributes(span, raw.label))
        if isinstance(item, dict) and isinstance(item.get("attributes"), dict):
            self.answered_tasks.add("attributes")
            known_names = {ASSERTION, *self.schema.get_attribute_types(raw.label)}
            self._count_omission("labels", len(item["attributes"].keys() - known_names))
        return raw

    def _build_given_span(self, span: Span) -> RawSpan:
        raw = RawSpan(id=span.id, label=span.label, text=span.quote(self.part.text))
        raw.set_ranges(list(span.ranges))
        return raw

    def _read_attributes(self, span: _ReplySpan, label: str) -> Attributes:
        """Return the assertion and the attributes of `span` that are requested for `label`."""
        attributes: Attributes = {}
        assertion = span.assertion or span.attributes.get(ASSERTION)
        if assertion and label in self.reply_format.asserted_labels:
            self.answered_tasks.add("assertions")
            if value := self._match_name(assertion, ASSERTIONS):
                attributes[ASSERTION] = value
        for name, attribute_type in self.reply_format.attribute_types.get(label, {}).items():
            answer = span.attributes.get(name)
            if answer in (None, "") or (answer is False and attribute_type.values == (True,)):
                continue
            self.answered_tasks.add("attributes")
            if (choice := self._match_name(answer, attribute_type.values)) is not None:
                attributes[name] = choice
        return attributes

    def _read_relation(self, item: Any) -> RawRelation | None:
        relation = msgspec.convert(normalize_relation(item), _ReplyRelation)
        label = self._match_name(relation.label, [entry.name for entry in self.schema.relations])
        return RawRelation(head=str(relation.head), tail=str(relation.tail), label=label) if label else None

    def _build_relations(self, raw_relations: list[RawRelation], spans: dict[Id | None, Span]) -> tuple[Relation, ...]:
        relation_types = {entry.name: entry for entry in self.schema.relations}
        relations: list[Relation] = []
        for raw in raw_relations:
            head, tail, relation_type = spans.get(raw.head), spans.get(raw.tail), relation_types[raw.label]
            if head and tail and not relation_type.allows(head.label, tail.label):
                head, tail = tail, head  # the labels leave only the other direction
            if head and tail and head.id != tail.id and relation_type.allows(head.label, tail.label):
                relations.append(Relation(f"R{len(relations) + 1}", head.id, tail.id, raw.label))
            else:
                self._count_omission("relations")
        return tuple(relations)

    def _read_labels(
        self, answers: dict[str, Any] | list[dict[str, Any]], quotes: Any
    ) -> tuple[dict[str, str], dict[str, Evidence]]:
        """Return the labels in `answers` with their evidence, which is in `quotes` or beside each value."""
        if isinstance(answers, list):
            answers = {str(item.get("name", item.get("label"))): item for item in answers}
        labels, evidence = {}, {}
        for key, entry in answers.items():
            fields = entry if isinstance(entry, dict) else {"value": entry}
            answer = fields.get("value")
            quote = fields.get("evidence", quotes.get(key) if isinstance(quotes, dict) else None)
            if answer in (None, "") or not (name := self._match_name(key, self.reply_format.label_values)):
                continue
            values = self.reply_format.label_values[name]
            if value := self._match_name("NY"[answer] if type(answer) is bool and "Y" in values else answer, values):
                labels[name] = value
                if item := self._find_evidence(quote if isinstance(quote, list) else [quote]):
                    evidence[name] = item
        return labels, evidence

    def _find_evidence(self, quotes: list[Any]) -> Evidence | None:
        matches = [find_quote(self.part.text, quote) for quote in quotes if isinstance(quote, str) and quote.strip()]
        self._count_omission("quotes", matches.count([]))
        ranges = sorted({span_range for quote_ranges in matches for span_range in quote_ranges})
        return Evidence(places=tuple(ranges[:MAX_EVIDENCE_RANGES])) if ranges else None


def _normalize_name(name: object) -> str:
    return normalize_quote(format_flag(name if isinstance(name, bool) else str(name)).replace("_", " "))
