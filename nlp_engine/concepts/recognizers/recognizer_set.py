"""Applies the recognizers of a schema's span labels to a batch of notes."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from msgspec.structs import replace

from nlp_engine.concepts import rules
from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.concepts.conventions import Conventions
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.recognizers.builtin import BuiltinRecognizers
from nlp_engine.concepts.recognizers.patterns import build_spans
from nlp_engine.document import FrozenStruct
from nlp_engine.lexical.matching import PhraseMatcher
from nlp_engine.lexical.parts.keys import stem_piece
from nlp_engine.pattern_syntax import Alternation, Pattern, parse_pattern, parse_phrase
from nlp_engine.recognizer_settings import PATTERN_CLASSES, Recognizers
from nlp_engine.schema import Schema


class RecognizerSet(FrozenStruct, frozen=True):
    """The recognizers of some span labels. Each label is found independently, so spans of two labels may overlap."""

    by_label: dict[str, Recognizers] = {}
    conventions: Conventions = Conventions()  # for the boundaries of problems, tests and treatments

    @classmethod
    def from_schema(cls, schema: Schema) -> Self:
        """Return the recognizers of `schema`. A declared schema of exactly the i2b2 labels gets its conventions."""
        by_label = {
            span_type.name: span_type.effective_recognizers
            for span_type in schema.spans
            if span_type.effective_recognizers.has_sources
        }
        builtins = sorted(span_type.effective_recognizers.builtins for span_type in schema.spans)
        is_i2b2 = schema.declared and builtins == [(name,) for name in rules.LABELS]
        return cls(by_label, rules.I2B2_CONVENTIONS if is_i2b2 else Conventions())

    def select_labels(self, labels: Collection[str]) -> Self:
        return replace(self, by_label={label: item for label, item in self.by_label.items() if label in labels})

    def find_spans(self, lookups: LexiconLookups) -> dict[str, TokenSpans]:
        """Return the disjoint spans of each label in text order. A span's `labels` entry indexes `list_sources`."""
        if not self.by_label or not len(lookups.batch):
            return dict.fromkeys(self.by_label, TokenSpans.from_triples([]))
        builtins = BuiltinRecognizers(lookups, self.conventions)
        return {label: _find_label_spans(recognizers, builtins) for label, recognizers in self.by_label.items()}


def list_sources(recognizers: Recognizers) -> list[str]:
    """Describe each source of `recognizers`, in the order in which `find_spans` numbers them."""
    return [
        *(f"built-in recognizer {name}" for name in recognizers.builtins),
        *(f"gazetteer {name}" for name in recognizers.gazetteers),
        *(f"terminology {title}" for title in recognizers.terminologies),
        *(f"pattern {source}" for source in recognizers.patterns),
        "term list",
    ]


def _find_label_spans(recognizers: Recognizers, builtins: BuiltinRecognizers) -> TokenSpans:
    spans = TokenSpans.concatenate(
        [
            matches._replace(labels=np.full(len(matches.labels), source_index))
            for source_index, matches in enumerate(_match_sources(recognizers, builtins))
        ]
    )
    if not recognizers.exceptions:
        return spans.remove_overlaps()
    exceptions = _match_terms(recognizers.exceptions, builtins)
    exception_ends = np.zeros(len(builtins.lookups.batch), np.intp)  # by token, the furthest end of one that has begun
    np.maximum.at(exception_ends, exceptions.token_starts, exceptions.token_ends)
    return spans.take(np.maximum.accumulate(exception_ends)[spans.token_starts] < spans.token_ends).remove_overlaps()


def _match_sources(recognizers: Recognizers, builtins: BuiltinRecognizers) -> Iterator[TokenSpans]:
    yield from map(builtins.get_spans, recognizers.builtins)
    yield from map(builtins.find_group_terms, recognizers.gazetteers)
    for title in recognizers.terminologies:
        yield _match_terminology(title, builtins.lookups)
    for source in recognizers.patterns:
        yield builtins.matcher.find_matches([parse_pattern(source, PATTERN_CLASSES)])
    yield _match_terms(recognizers.terms, builtins)


def _match_terminology(title: str, lookups: LexiconLookups) -> TokenSpans:
    """Return the terms of the terminology `title`, including those that another terminology takes precedence over."""
    batch = lookups.batch
    matcher = lookups.lexicon.build_term_matcher([part for part in lookups.lexicon.parts if part.info.title == title])
    starts, ends, *_ = matcher.locate_terms(batch.words, batch.word_ids, batch.sentence_offsets, batch.notes)
    return build_spans(starts, ends)


def _match_terms(terms: Sequence[str], builtins: BuiltinRecognizers) -> TokenSpans:
    """Return every match of `terms`. One that ends with `*` is a prefix."""
    if not terms:
        return TokenSpans.from_triples([])
    batch = builtins.lookups.batch
    phrase_matcher, prefix_pattern = _compile_terms(tuple(terms))
    matches = TokenSpans.from_triples(
        [
            (offset + match.token_start, offset + match.token_end, 0)
            for note, offset in zip(batch.notes, batch.document_offsets.tolist(), strict=False)
            for match in phrase_matcher.find_all_matches(note)
        ]
    )
    prefix_matches = builtins.matcher.find_matches([prefix_pattern])
    return TokenSpans.concatenate([build_spans(matches.token_starts, matches.token_ends), prefix_matches])


@lru_cache(maxsize=32)
def _compile_terms(terms: tuple[str, ...]) -> tuple[PhraseMatcher[None], Pattern]:
    phrases = [parse_phrase(term.strip()) for term in terms]
    whole_phrases = [(phrase.text, None) for phrase in phrases if not phrase.is_prefix]
    prefixes = Alternation(tuple(phrase for phrase in phrases if phrase.is_prefix))
    return PhraseMatcher(whole_phrases, keep_capitals=True, key=_stem_word), Pattern(prefixes)


_stem_word = lru_cache(maxsize=100_000)(stem_piece)
