"""Compares two versions of one label's recognizers, or of one nearest-span rule, with each other and with gold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from nlp_engine.concepts.batch import TokenBatch
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.recognizers.recognizer_set import RecognizerSet, list_sources
from nlp_engine.document import Document, Range, Span
from nlp_engine.evaluation.ratios import compute_f_scores
from nlp_engine.lexical import Lexicon
from nlp_engine.pipeline import Pipeline
from nlp_engine.recognizer_settings import NearestRule, Recognizers
from nlp_engine.relations.nearest import link_nearest_spans
from nlp_engine.schema import Schema


class Item(NamedTuple):
    """A span or a relation. `ranges` holds the span's range, or those of the head and the tail."""

    note_index: int
    ranges: tuple[Range, ...]


@dataclass(frozen=True)
class RulePreview:
    documents: Sequence[Document]
    before: dict[Item, str]  # the source of each match
    after: dict[Item, str]
    gold: set[Item]
    done_indices: set[int]  # the documents whose gold is complete

    def compute_scores(self, items: dict[Item, str]) -> dict[str, Any] | None:
        """Return the exact-match scores of `items` on the done documents, or None if there are none."""
        predicted = {item for item in items if item.note_index in self.done_indices}
        counts = len(predicted & self.gold), len(predicted - self.gold), len(self.gold - predicted)
        return compute_f_scores(*counts) if self.done_indices else None

    def list_changed(self) -> list[Item]:
        return sorted(self.before.keys() ^ self.after.keys())

    def list_errors(self) -> list[Item]:
        return sorted(item for item in self.after.keys() ^ self.gold if item.note_index in self.done_indices)

    def count_texts(self) -> Counter[str]:
        """Count the matches of the new version by their text in lower case."""
        return Counter(
            " → ".join(" ".join(self.documents[index].text[start:end].lower().split()) for start, end in ranges)
            for index, ranges in self.after
        )


def preview_recognizers(
    documents: Sequence[Document], schema: Schema, lexicon: Lexicon, label: str, recognizers: Recognizers
) -> RulePreview:
    """Apply the recognizers of `label` to `documents`: those in `schema`, and `recognizers` in their place."""
    texts = [document.text for document in documents]
    batch = TokenBatch(texts, lexicon.tokenize_all(texts))
    lookups = LexiconLookups(batch, lexicon)

    def find_items(recognizer_set: RecognizerSet) -> dict[Item, str]:
        if not (spans := recognizer_set.find_spans(lookups).get(label)):
            return {}
        sources = list_sources(recognizer_set.by_label[label])
        note_indices = batch.get_note_indices(spans.token_starts)
        columns = note_indices, batch.starts[spans.token_starts], batch.ends[spans.token_ends - 1], spans.labels
        return {
            Item(index, ((start, end),)): sources[source_index]
            for index, start, end, source_index in zip(*(column.tolist() for column in columns), strict=True)
        }

    edited_types = (replace(entry, recognizers=recognizers) if entry.name == label else entry for entry in schema.spans)
    before, after = (
        RecognizerSet.from_schema(version).select_labels([label])
        for version in (schema, replace(schema, spans=tuple(edited_types)))
    )
    done_indices = {index for index, document in enumerate(documents) if "concepts" in document.done}
    gold = {
        _build_item(index, span) for index in done_indices for span in documents[index].spans if span.label == label
    }
    before_items = find_items(before)
    after_items = before_items if after == before else find_items(after)
    return RulePreview(documents, before_items, after_items, gold, done_indices)


def preview_nearest_rule(
    documents: Sequence[Document], schema: Schema, lexicon: Lexicon, label: str, rule: NearestRule
) -> RulePreview:
    """Apply the rule of the relation type `label`: that in `schema`, and `rule` in its place.

    A document has its gold spans if they are complete, and otherwise those of the recognizers.
    """
    pending = [document for document in documents if "concepts" not in document.done]
    recognized = iter(Pipeline(schema=schema, lexicon=lexicon).predict(pending, tasks=["concepts"]))
    notes = [document if "concepts" in document.done else next(recognized) for document in documents]
    tokens = lexicon.tokenize_all([note.text for note in notes])

    def find_items(version: Schema) -> dict[Item, str]:
        return {
            _build_item(index, head, tail): "nearest span"
            for index, note in enumerate(notes)
            for name, head, tail in link_nearest_spans(note, tokens[index], version.nearest_rules)
            if name == label
        }

    edited_types = tuple(replace(entry, nearest=rule) if entry.name == label else entry for entry in schema.relations)
    done_indices = {index for index, note in enumerate(documents) if {"concepts", "relations"} <= set(note.done)}
    gold: set[Item] = set()
    for index in done_indices:
        spans = {span.id: span for span in documents[index].spans}
        relations = (relation for relation in documents[index].relations if relation.label == label)
        gold.update(_build_item(index, spans[relation.head], spans[relation.tail]) for relation in relations)
    after_items = find_items(replace(schema, relations=edited_types))
    return RulePreview(documents, find_items(schema), after_items, gold, done_indices)


def _build_item(note_index: int, *spans: Span) -> Item:
    return Item(note_index, tuple((span.start, span.end) for span in spans))
