"""Describes the reply that a prompt asks for: as a JSON Schema, and as the JSON of an example.

It is the quote form of JSON Lines. If spans are given instead of requested, the reply refers to them by ID.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import msgspec

from nlp_engine.document import ASSERTION, Document, Span, Task
from nlp_engine.errors import UserError
from nlp_engine.formats.core.quote_matching import find_quote
from nlp_engine.llm.definitions import ASSERTION_DEFINITIONS
from nlp_engine.schema import AttributeType, Schema
from nlp_engine.tasks import TASK_SPECS

LLM_TASKS: tuple[Task, ...] = ("concepts", "assertions", "attributes", "relations", "labels")
CONTEXT_CHARACTERS = 25  # on each side of a quote, at most
_STRING = {"type": "string"}


class ReplyFormat:
    """The reply for those of `tasks` that `schema` has. Raise `UserError` if it has none."""

    def __init__(self, schema: Schema, tasks: Collection[Task] = LLM_TASKS) -> None:
        self.schema = schema
        self.tasks = tuple(
            task
            for task, spec in TASK_SPECS.items()
            if task in tasks and spec.is_in_schema(schema) and (schema.spans or not spec.depends_on_spans)
        )
        if not self.tasks:
            raise UserError("The language model has nothing to annotate. Check the schema, `task` and `given`.")
        # A gold note can be an example if it is done for one of these.
        self.example_tasks: set[Task] = {"concepts"} if "concepts" in self.tasks else set(self.tasks)
        self.has_span_tasks = any(task != "labels" for task in self.tasks)
        self.has_given_spans = self.has_span_tasks and "concepts" not in self.tasks
        self.asserted_labels = schema.asserted_labels if "assertions" in self.tasks else frozenset()
        self.attribute_types = schema.closed_attributes if "attributes" in self.tasks else {}
        self.label_values = {entry.name: entry.values for entry in schema.labels if entry.values}
        self.has_ids = self.has_given_spans or "relations" in self.tasks
        has_key = {
            "spans": "concepts" in self.tasks or self.asserted_labels or self.attribute_types,
            "relations": "relations" in self.tasks,
            "labels": "labels" in self.tasks,
        }
        self.keys = [key for key, is_requested in has_key.items() if is_requested]

    def build_json_schema(self) -> dict[str, Any]:
        properties: dict[str, Any] = {}
        if "spans" in self.keys:
            properties["spans"] = {"type": "array", "items": self._build_span_schema()}
        if "relations" in self.keys:
            label = _build_enum([entry.name for entry in self.schema.relations])
            relation = _build_object({"head": _STRING, "tail": _STRING, "label": label})
            properties["relations"] = {"type": "array", "items": relation}
        if "labels" in self.keys:
            properties["labels"] = _build_object({key: _build_enum(item) for key, item in self.label_values.items()})
            properties["evidence"] = _build_object(dict.fromkeys(self.label_values, _STRING))
        return _build_object(properties)

    def encode_given_spans(self, part: Document) -> str:
        """Return the spans of `part` as JSON, with the assertions that it has and that are not requested."""
        shows_assertion = "assertions" in part.done and "assertions" not in self.tasks
        items = [
            {"id": span.id, **_quote_span(span, part.text)}
            | ({ASSERTION: span.assertion} if shows_assertion and span.assertion else {})
            for span in part.spans
        ]
        return _encode_json(items)

    def encode_example(self, example: Document) -> str:
        """Return the correct reply for `example`. It omits what `example` is not done for, which is unknown."""
        reply: dict[str, Any] = {}
        spans = [span for span in example.spans if self.has_given_spans or not span.fragments]
        if "spans" in self.keys:
            reply["spans"] = [self._encode_span(span, example) for span in spans]
        if "relations" in self.keys and "relations" in example.done:
            span_ids = {span.id for span in spans}
            reply["relations"] = [
                {"head": head, "tail": tail, "label": label}
                for head, tail, label in sorted((item.head, item.tail, item.label) for item in example.relations)
                if head in span_ids and tail in span_ids
            ]
        if "labels" in self.keys and "labels" in example.done:
            reply["labels"] = {name: example.labels[name] for name in self.label_values if name in example.labels}
        return _encode_json(reply)

    def _encode_span(self, span: Span, example: Document) -> dict[str, Any]:
        item: dict[str, Any] = {"id": span.id} if self.has_ids else {}
        if not self.has_given_spans:
            item |= _quote_span(span, example.text)
        if span.label in self.asserted_labels and "assertions" in example.done and span.assertion:
            item[ASSERTION] = span.assertion
        if (attribute_types := self.attribute_types.get(span.label)) and "attributes" in example.done:
            item["attributes"] = {name: span.attributes[name] for name in attribute_types if name in span.attributes}
        return item

    def _build_span_schema(self) -> dict[str, Any]:
        """Return one alternative for each group of span labels that have the same assertion and attributes."""
        groups: dict[tuple[bool, tuple[AttributeType, ...]], list[str]] = defaultdict(list)
        for label in self.schema.span_labels:
            groups[label in self.asserted_labels, tuple(self.attribute_types.get(label, {}).values())].append(label)
        alternatives = []
        for (is_asserted, attribute_types), labels in groups.items():
            properties: dict[str, Any] = {"id": _STRING} if self.has_ids else {}
            if not self.has_given_spans:
                properties |= {"text": _STRING, "context": _STRING, "label": _build_enum(labels)}
            if is_asserted:
                properties[ASSERTION] = _build_enum(ASSERTION_DEFINITIONS)
            if attribute_types:
                properties["attributes"] = _build_object(
                    {entry.name: {"enum": list(entry.values)} for entry in attribute_types},
                    optional_names=[entry.name for entry in attribute_types if entry.default is None],
                )
            alternatives.append(_build_object(properties, optional_names=["context"] * (not self.has_given_spans)))
        return alternatives[0] if len(alternatives) == 1 else {"anyOf": alternatives}


def _quote_span(span: Span, text: str) -> dict[str, str]:
    """Return the quote and label of `span`, with the words around it if the quote is not unique in `text`."""
    quote = span.quote(text)
    if len(find_quote(text, quote)) == 1:
        return {"text": quote, "label": span.label}
    start, end = max(span.start - CONTEXT_CHARACTERS, 0), span.end + CONTEXT_CHARACTERS
    before = re.sub(r"^\S*\s+", "", text[start : span.start]) if start else text[: span.start]
    after = re.sub(r"\s+\S*$", "", text[span.end : end]) if end < len(text) else text[span.end :]
    return {"text": quote, "context": f"{before}{text[span.start : span.end]}{after}".strip(), "label": span.label}


def _build_object(properties: dict[str, Any], optional_names: Collection[str] = ()) -> dict[str, Any]:
    required_names = [name for name in properties if name not in optional_names]
    return {"type": "object", "properties": properties, "required": required_names, "additionalProperties": False}


def _build_enum(values: Collection[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


def _encode_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
