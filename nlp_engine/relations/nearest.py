"""The nearest-span rule, which links spans without training: a dose to its drug, or a value to its test."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from nlp_engine.document import Document, Evidence, Relation, Span
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.relations.pairs import Mention, group_mentions_by_sentence
from nlp_engine.schema import RelationType
from nlp_engine.text.tokens import Tokens

MAX_DISTANCE = 25  # in weighted tokens
FORWARD_WEIGHT = 3  # a span more often belongs to the anchor before it than to the one after it
# Tokens that count as more or less than one.
TOKEN_WEIGHTS = dict.fromkeys(("of", "(", "[", "-", ":", "dose", "doses"), 0) | {"and": 3, "or": 3, "then": 2, ";": 6}
_EVIDENCE = Evidence(reason="Linked by the nearest-span rule.")


def add_nearest_relations(document: Document, tokens: Tokens, relation_types: Sequence[RelationType]) -> Document:
    """Return `document` with the relations that the `nearest` rules of `relation_types` find added to its own."""
    builder = AnnotationBuilder(document)
    for label, head, tail in link_nearest_spans(document, tokens, relation_types):
        relation = Relation(builder.allocate_id("R"), head.id, tail.id, label, evidence=_EVIDENCE)
        builder.relations[relation.id] = relation
    return builder.finish()


def link_nearest_spans(
    document: Document, tokens: Tokens, relation_types: Sequence[RelationType]
) -> Iterator[tuple[str, Span, Span]]:
    """Yield the label, head and tail of each relation that the `nearest` rules of `relation_types` find.

    An anchor is a span on the side that a rule names. Each span on the other side is linked to one anchor.
    """
    anchor_labels: dict[tuple[str, str], set[str]] = {}  # by relation type and dependent label
    for relation_type in relation_types:
        for pair in relation_type.pairs:
            anchor, dependent = pair if relation_type.nearest == "head" else reversed(pair)
            anchor_labels.setdefault((relation_type.name, dependent), set()).add(anchor)
    rules = {relation_type.name: relation_type.nearest for relation_type in relation_types}
    dependent_labels = {dependent for _, dependent in anchor_labels}
    for mentions in group_mentions_by_sentence(document, tokens).values():
        sentence = _Sentence(tokens.lowered, mentions, dependent_labels)
        for (name, dependent_label), labels in anchor_labels.items():
            dependents = [mention for mention in mentions if mention.span.label == dependent_label]
            anchors = [mention for mention in mentions if mention.span.label in labels]
            for anchor_span, dependent_span in sentence.assign_anchors(anchors, dependents):
                yield (
                    (name, anchor_span, dependent_span)
                    if rules[name] == "head"
                    else (name, dependent_span, anchor_span)
                )


class _Sentence:
    """Measures distances between `mentions`. The tokens of a span with one of `dependent_labels` do not count."""

    def __init__(self, words: list[str], mentions: Sequence[Mention], dependent_labels: set[str]) -> None:
        self._words, self._offset = words, mentions[0].token_start
        end = max(mention.token_end for mention in mentions)
        weights = [TOKEN_WEIGHTS.get(word, 1) for word in words[self._offset : end]]
        for token_start, token_end, span in mentions:
            if span.label in dependent_labels:
                weights[token_start - self._offset : token_end - self._offset] = [0] * (token_end - token_start)
        self._cumulative_weights = [0, *accumulate(weights)]
        self._is_respective = "respectively" in words[self._offset : end + 4]

    def assign_anchors(self, anchors: list[Mention], dependents: list[Mention]) -> Iterator[tuple[Span, Span]]:
        """Yield the anchor's span and the span of each of `dependents` that has one. Both lists are in text order."""
        if self._is_respective and len(anchors) == len(dependents) and anchors != dependents:
            yield from ((anchor.span, dependent.span) for anchor, dependent in zip(anchors, dependents, strict=True))
            return
        anchor_starts, primary_spans = [anchor.token_start for anchor in anchors], self._resolve_aliases(anchors)
        for dependent in dependents:
            index = bisect_left(anchor_starts, dependent.token_start)
            next_index = index + (anchors[index : index + 1] == [dependent])
            costs = [(self._measure_gap(anchor, dependent), anchor) for anchor in anchors[max(index - 1, 0) : index]]
            costs += [
                (FORWARD_WEIGHT * self._measure_gap(dependent, anchor), anchor)
                for anchor in anchors[next_index : next_index + 1]
            ]
            if costs:
                cost, anchor = min(costs, key=lambda item: item[0])
                if cost <= MAX_DISTANCE:
                    yield primary_spans.get(anchor.span.id, anchor.span), dependent.span

    def _resolve_aliases(self, anchors: list[Mention]) -> dict[str, Span]:
        """Map the ID of each anchor that is an alias, as in `furosemide (Lasix)`, to the span before it."""
        return {
            alias.span.id: primary.span
            for primary, alias in pairwise(anchors)
            if self._words[primary.token_end : alias.token_start] == ["("]
            and ")" in self._words[alias.token_end : alias.token_end + 2]
        }

    def _measure_gap(self, earlier: Mention, later: Mention) -> int:
        weights = self._cumulative_weights
        return max(weights[later.token_start - self._offset] - weights[earlier.token_end - self._offset], 0)
