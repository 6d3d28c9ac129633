"""Builds the columns and rows of a table with one row for each mention of a span label."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from nlp_engine.document import ASSERTION, Document, FrozenStruct, Span
from nlp_engine.errors import UserError
from nlp_engine.lexical.quantities import parse_quantity
from nlp_engine.schema import ASSERTION_TYPE, NO_TERMINOLOGY, AttributeType, Schema, SpanType, format_attribute_value
from nlp_engine.text.excerpts import build_excerpt
from nlp_engine.text.tokens import Tokens

MAX_SENTENCE_MARGIN = 300  # characters on each side of a mention
QUANTITY_RECOGNIZERS = frozenset({"dose", "duration", "measurement"})

Cell = str | int | float | None


class Column(FrozenStruct, frozen=True, omit_defaults=False):
    """A column's entry in the data dictionary."""

    name: str
    type: Literal["text", "integer", "number", "category", "0 or 1"]
    description: str
    values: tuple[str, ...] = ()


class _RelatedLabel(NamedTuple):
    """The spans of `label`, or of any label if it is empty, that `relation` joins to a mention."""

    relation: str
    label: str
    roles: tuple[str, ...]  # those that the mention may have: "head", "tail"
    has_quantity: bool


class MentionLayout:
    """The `columns` that describe a mention of `label`. They depend only on `schema`, and names may repeat."""

    def __init__(self, schema: Schema, label: str) -> None:
        span_types = {span_type.name: span_type for span_type in schema.spans}
        if label not in span_types:
            raise UserError(f"There is no span label {label[:100]!r}. The labels: {', '.join(span_types) or 'none'}.")
        self.label, span_type = label, span_types[label]
        self._attributes = (ASSERTION_TYPE,) * span_type.takes_assertion + span_type.attributes
        self._has_quantity = _can_hold_quantity(span_type)
        self._has_codes = span_type.terminology != NO_TERMINOLOGY
        self._related = list(_iterate_related_labels(schema, label, span_types))
        self.columns = [
            Column("text", "text", f"The mention of {label}, as it is written."),
            *(_CODE_COLUMNS if self._has_codes else ()),
            *(_describe_quantity("", "the mention") if self._has_quantity else ()),
            *map(_describe_attribute, self._attributes),
            *self._describe_related_labels(),
            *_CONTEXT_COLUMNS,
        ]

    def iterate_rows(self, document: Document, tokens: Tokens) -> Iterator[tuple[Span, list[Cell]]]:
        """Yield each mention in `document`, whose text gave `tokens`, with its cells, in text order."""
        spans = {span.id: span for span in document.spans}
        neighbours: dict[tuple[str, str, str], list[Span]] = defaultdict(list)
        for relation in document.relations:
            neighbours[relation.head, relation.label, "head"].append(spans[relation.tail])
            neighbours[relation.tail, relation.label, "tail"].append(spans[relation.head])
        mentions = [span for span in document.spans if span.label == self.label]
        for span in sorted(mentions, key=lambda span: (span.start, span.end)):
            text = _quote_span(span, document.text)
            cells: list[Cell] = [text]
            if self._has_codes:
                link = span.links[0] if span.links else None
                cells += (link.id, link.name or None, link.source) if link else (None, None, None)
            if self._has_quantity:
                cells += _build_quantity_cells(text)
            cells += (_get_attribute_cell(span, attribute, document) for attribute in self._attributes)
            for related in self._related:
                others = {
                    other.id: other
                    for role in related.roles
                    for other in neighbours.get((span.id, related.relation, role), ())
                    if related.label in ("", other.label)
                }
                cells += _build_related_cells(span, list(others.values()), related, document)
            confidence = None if span.score is None else round(span.score, 3)
            yield span, [*cells, *_build_context_cells(span, tokens), span.start, span.end, span.id, confidence]

    def _describe_related_labels(self) -> Iterator[Column]:
        label_counts = Counter(related.label for related in self._related)
        relation_counts = Counter(related.relation for related in self._related)
        for related in self._related:
            name = related.label
            if name in ("", self.label) or label_counts[name] > 1:
                name = related.relation
                if relation_counts[name] > 1:
                    name = f"{name}_{related.label or 'span'}" + "_head" * (related.roles == ("tail",))
            role = " or ".join(related.roles)
            subject = f"{related.label or 'other'} spans of {related.relation} relations whose {role} is the mention"
            yield Column(name, "text", f"The {subject}: nearest first, separated by semicolons.")
            yield Column(f"{name}_count", "integer", f"The number of spans in {name}. Empty if it is unknown.")
            if related.has_quantity:
                yield from _describe_quantity(f"{name}_", f"the first span in {name}")


_CODE_COLUMNS = (
    Column("code", "text", "The code of the mention's concept. Empty if it has none."),
    Column("code_name", "text", "The name of that concept."),
    Column("code_system", "category", "The terminology of that code."),
)
_CONTEXT_COLUMNS = (
    Column("section", "category", "The kind of section that contains the mention. Empty before the first heading."),
    Column("section_heading", "text", "The heading of that section, as it is written."),
    Column("sentence", "text", f"The sentence, up to {MAX_SENTENCE_MARGIN} characters on each side of the mention."),
    Column("start", "integer", "The offset of the mention's first character, in Unicode code points from 0."),
    Column("end", "integer", "The offset after its last character."),
    Column("span_id", "text", "The mention's ID, which is unique within its note and layer."),
    Column("confidence", "number", "The model's confidence in the span, from 0 to 1. Empty if it gave none."),
)


def _can_hold_quantity(span_type: SpanType) -> bool:
    """Return False if the recognizers of `span_type` show that it holds names, such as drugs, or dates."""
    recognizers = span_type.effective_recognizers
    finds_names = recognizers.builtins or recognizers.gazetteers or recognizers.terminologies
    return not finds_names or not QUANTITY_RECOGNIZERS.isdisjoint(recognizers.builtins)


def _iterate_related_labels(schema: Schema, label: str, span_types: dict[str, SpanType]) -> Iterator[_RelatedLabel]:
    for relation in schema.relations:
        ends = [(tail, "head") for head, tail in relation.pairs or [(label, "")] if head == label]
        ends += [(head, "tail") for head, tail in relation.pairs or [("", label)] if tail == label]
        entries = ((other, ("head", "tail") if relation.symmetric else (role,)) for other, role in ends)
        for other, roles in dict.fromkeys(entries):
            yield _RelatedLabel(relation.name, other, roles, _can_hold_quantity(span_types.get(other, SpanType(""))))


def _describe_quantity(prefix: str, subject: str) -> list[Column]:
    return [
        Column(f"{prefix}number", "number", f"The numeric value of {subject}, or the first of a range or ratio."),
        Column(f"{prefix}unit", "text", f"The unit of {prefix}number, in a standard spelling. It is not converted."),
        Column(f"{prefix}number_2", "number", "The second number of a range or ratio, as in 1-2 or 120/80."),
        Column(f"{prefix}comparator", "category", f"Set if {prefix}number is a bound.", ("<", "<=", ">", ">=")),
    ]


def _describe_attribute(attribute: AttributeType) -> Column:
    description = f"The mention's {attribute.name}. Empty if it is unknown or has no value."
    if _is_flag(attribute):
        return Column(attribute.name, "0 or 1", f"1 if the mention has {attribute.name}. Empty if it is unknown.")
    values = tuple(filter(None, map(format_attribute_value, attribute.values)))
    return Column(attribute.name, "category" if values else "text", description, values)


def _is_flag(attribute: AttributeType) -> bool:
    return bool(attribute.values) and all(isinstance(value, bool) for value in attribute.values)


def _get_attribute_cell(span: Span, attribute: AttributeType, document: Document) -> Cell:
    value = span.attributes.get(attribute.name)
    if attribute.name == ASSERTION or not _is_flag(attribute):
        return format_attribute_value(value) or None
    is_unknown = value is None and (attribute.default or "attributes" not in document.done)
    return None if is_unknown else int(bool(value))


def _quote_span(span: Span, text: str) -> str:
    return " ".join(span.quote(text).split())


def _build_quantity_cells(text: str) -> list[Cell]:
    if not (quantity := parse_quantity(text)):
        return [None] * 4
    return [quantity.value, quantity.unit or None, quantity.second_value, quantity.comparator or None]


def _build_related_cells(span: Span, others: list[Span], related: _RelatedLabel, document: Document) -> list[Cell]:
    others.sort(key=lambda other: (max(other.start - span.end, span.start - other.end), -other.start))
    texts = [_quote_span(other, document.text) for other in others]
    cells: list[Cell] = ["; ".join(texts) or None, len(texts) if texts or "relations" in document.done else None]
    return cells + (_build_quantity_cells(texts[0] if texts else "") if related.has_quantity else [])


def _build_context_cells(span: Span, tokens: Tokens) -> list[Cell]:
    """Return the section's kind and heading, and the sentence or sentences that contain `span`."""
    token_start, token_end = tokens.find_token_range(span.start, span.end)
    if token_start == token_end:
        return [None, None, None]
    sentence_start = tokens.starts.item(tokens.sentences.item(tokens.get_sentence_index(token_start)))
    sentence_end = tokens.ends.item(tokens.sentences.item(tokens.get_sentence_index(token_end - 1) + 1) - 1)
    offset, excerpt = build_excerpt(tokens.text, span.ranges, MAX_SENTENCE_MARGIN)
    sentence = " ".join(excerpt[max(sentence_start - offset, 0) : sentence_end - offset].split())
    section = tokens.get_section(token_start)
    return [section.kind, section.heading, sentence] if section else [None, None, sentence]
