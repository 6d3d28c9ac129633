"""Lists the annotations of one task as items that a reviewer marks right or wrong."""

from collections.abc import Iterator

from msgspec import Struct

from nlp_engine.document import ASSERTION, Document, Range, Task
from nlp_engine.schema import Schema, format_attribute_value
from nlp_engine.validation.finding import quote_text


class Item(Struct):
    """An annotation to check. `ranges` is empty for a document label.

    `value` is a document label's value, an assertion, an attribute, a code, or the two ends of a relation.
    """

    id: str
    label: str
    ranges: tuple[Range, ...]
    value: str = ""

    @property
    def offset(self) -> int:
        """The position that assigns this item to a passage."""
        return min((start for start, _ in self.ranges), default=0)


def list_items(note: Document, task: Task) -> Iterator[Item]:
    if task == "labels":
        yield from (Item(name, name, (), value) for name, value in note.labels.items())
    elif task == "relations":
        spans = {span.id: span for span in note.spans}
        for relation in note.relations:
            head, tail = spans[relation.head], spans[relation.tail]
            value = " → ".join(quote_text(span.quote(note.text), 40) for span in (head, tail))
            yield Item(relation.id, relation.label, head.ranges + tail.ranges, value)
    elif task == "assertions":
        yield from (Item(span.id, span.label, span.ranges, span.assertion) for span in note.spans if span.assertion)
    elif task == "attributes":
        for span in note.spans:
            for name, attribute_value in span.attributes.items():
                if name != ASSERTION and (value := format_attribute_value(attribute_value)):
                    yield Item(f"{span.id} {name}", span.label, span.ranges, f"{name}: {value}")
    elif task == "links":
        for span in note.spans:
            yield from (
                Item(span.id, span.label, span.ranges, f"{link.id} {link.name}".strip()) for link in span.links[:1]
            )
    else:
        yield from (Item(span.id, span.label, span.ranges) for span in note.spans)


def can_be_missing(task: str) -> bool:
    """Return whether an absent annotation of `task` is an error. An unset assertion or document label is unknown."""
    return task in ("concepts", "relations")


def list_missable_labels(schema: Schema, task: str) -> list[str]:
    """Return the labels of `schema` that a reviewer can report as missing in `task`."""
    entries = schema.relations if task == "relations" else schema.spans
    return [entry.name for entry in entries] if can_be_missing(task) else []
