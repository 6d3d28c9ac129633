"""Finds the candidate pairs: two spans in one sentence between which the schema allows a relation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from nlp_engine.document import Document, Span
from nlp_engine.schema import Schema
from nlp_engine.text.tokens import Tokens

FORWARD, BACKWARD = ">", "<"  # the suffix of a class name: whether the relation's head comes first in the text
MAX_SPAN_DISTANCE = 40  # in spans; it bounds the work on a long table


class Mention(NamedTuple):
    token_start: int
    token_end: int  # exclusive
    span: Span


class SpanPair(NamedTuple):
    """Two spans in text order."""

    note_index: int  # the index of their document
    earlier: Span
    later: Span

    def get_head_and_tail(self, class_name: str) -> tuple[Span, Span]:
        """Return the head and the tail of a relation of the class `class_name`."""
        return (self.earlier, self.later) if class_name.endswith(FORWARD) else (self.later, self.earlier)


class RelationClasses:
    """The relation classes of a schema. A class name is a relation label followed by a direction."""

    def __init__(self, schema: Schema) -> None:
        self._relation_types, self._symmetric_labels = schema.relations, schema.symmetric_relations
        self.get_allowed_classes = cache(self._compute_allowed_classes)

    def _compute_allowed_classes(self, earlier: str, later: str) -> frozenset[str]:
        """Return the classes that may join a span labelled `earlier` to a following span labelled `later`."""
        types = self._relation_types
        forward = {kind.name + FORWARD for kind in types if kind.allows(earlier, later)}
        backward = {kind.name + BACKWARD for kind in types if kind.allows(later, earlier) and not kind.symmetric}
        return frozenset(forward | backward)

    def get_gold_classes(self, document: Document) -> dict[tuple[str, str], str]:
        """Return the class of each related pair of span IDs in `document`, in both orders."""
        classes = {}
        for relation in sorted(document.relations, key=lambda relation: relation.label):
            classes[relation.head, relation.tail] = relation.label + FORWARD
            reverse_direction = FORWARD if relation.label in self._symmetric_labels else BACKWARD
            classes.setdefault((relation.tail, relation.head), relation.label + reverse_direction)
        return classes

    def find_candidates(self, mentions: list[Mention]) -> Iterator[tuple[int, int]]:
        """Yield the indices of each pair of `mentions` that some class may join."""
        for left, mention in enumerate(mentions):
            for right in range(left + 1, min(left + MAX_SPAN_DISTANCE + 1, len(mentions))):
                if self.get_allowed_classes(mention.span.label, mentions[right].span.label):
                    yield left, right


def restrict_to_observed_pairs(schema: Schema, gold: Sequence[Document]) -> Schema:
    """Return `schema`, extended by `gold`, with each relation type limited to the allowed pairs that `gold` joins."""
    schema = schema.extend_with(gold)
    observed_pairs = {entry.name: entry.pairs for entry in Schema().extend_with(gold).relations}
    relation_types = (
        replace(entry, pairs=tuple(pair for pair in observed_pairs.get(entry.name, ()) if entry.allows(*pair)))
        for entry in schema.relations
    )
    return replace(schema, relations=tuple(entry for entry in relation_types if entry.pairs))


def group_mentions_by_sentence(document: Document, tokens: Tokens) -> dict[int, list[Mention]]:
    """Group the spans of `document` by the sentence in which they start. Omit sentences with only one span."""
    groups: dict[int, list[Mention]] = defaultdict(list)
    for span in sorted(document.spans, key=lambda span: (span.start, span.end, span.label)):
        start, end = tokens.find_token_range(span.start, span.end)
        if start < end:
            groups[tokens.get_sentence_index(start)].append(Mention(start, end, span))
    return {sentence: mentions for sentence, mentions in groups.items() if len(mentions) > 1}
