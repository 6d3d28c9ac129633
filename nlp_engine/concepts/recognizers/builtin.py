"""The built-in recognizers, and the token classes that patterns can use."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from string import Template

import numpy as np

from nlp_engine.concepts import rules
from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.concepts.conventions import Conventions
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.recognizers.patterns import PatternMatcher, build_spans
from nlp_engine.concepts.rule_phrases import contain_any, mark_tokens
from nlp_engine.lexical.medications import find_field_candidates
from nlp_engine.lexical.word_lists import load_word_list
from nlp_engine.pattern_syntax import Pattern, parse_pattern
from nlp_engine.recognizer_settings import MEDICATION_FIELDS, PATTERN_CLASSES

MAX_DRUG_DISTANCE = 25  # tokens between a medication field and a drug of its sentence
MAX_ACRONYM_FREQUENCY = 3  # on the Zipf scale
MAX_BUILTIN_STEP_COUNT = 5000

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_TOKEN_EXPRESSIONS = {name: re.compile(expression, re.VERBOSE) for name, expression in _DATA["classes"].items()}
_UNITS = load_word_list("units.txt") | load_word_list("dose_units.txt")


class BuiltinRecognizers:
    """Finds the spans of each built-in recognizer and token class in one batch, on first use.

    `conventions` adjust the boundaries of problems, tests and treatments.
    """

    def __init__(self, lookups: LexiconLookups, conventions: Conventions) -> None:
        self.lookups, self._batch, self._conventions = lookups, lookups.batch, conventions
        self.matcher = PatternMatcher(self._batch, self.get_spans)
        self._spans_by_name: dict[str, TokenSpans] = {}

    def get_spans(self, name: str) -> TokenSpans:
        """Return the disjoint spans of the recognizer or token class `name`, in text order."""
        if name not in self._spans_by_name:
            self._spans_by_name[name] = self._find_spans(name)
        return self._spans_by_name[name]

    def find_group_terms(self, *groups: str) -> TokenSpans:
        """Return the lexicon's terms that are in one of the gazetteers `groups`."""
        terms, concepts = self.lookups.terms
        terms = terms.take(np.array([concept.group in groups for concept in concepts], np.bool_)[terms.labels])
        return build_spans(terms.token_starts, terms.token_ends)

    def _find_spans(self, name: str) -> TokenSpans:
        match name:
            case "concept":
                return self._conventions.apply(self._batch, rules.find_concepts(self.lookups))
            case "problem" | "test" | "treatment":
                spans = self.get_spans("concept")
                spans = spans.take(spans.labels == rules.LABELS.index(name))
                return build_spans(spans.token_starts, spans.token_ends)
            case "drug_term" | "substance_term" | "test_term":
                return self.find_group_terms(name.removesuffix("_term"))
            case "unknown":
                return self._select_tokens(lambda word: self.lookups.lexicon.words[word].status == "unknown")
            case "acronym":
                return self._select_tokens(self._is_acronym)
            case "inferred_drug_mention":
                return self._find_other_mentions(self.get_spans("inferred_drug"))
            case "capitalized":
                return self._select_tokens(lambda word: word[0].isupper())
            case "unit":
                return self._select_tokens(lambda word: word.lower() in _UNITS)
            case _ if name in _TOKEN_EXPRESSIONS:
                return self._select_tokens(lambda word: bool(_TOKEN_EXPRESSIONS[name].fullmatch(word.lower())))
            case _ if name.endswith("_field"):
                fields = self.get_spans("fields")
                fields = fields.take(fields.labels == MEDICATION_FIELDS.index(name.removesuffix("_field")))
                return build_spans(fields.token_starts, fields.token_ends)
            case "fields":
                candidates = find_field_candidates(self.lookups.medication_classes, self._batch.sentence_offsets)
                return TokenSpans.from_triples(
                    [(start, end, MEDICATION_FIELDS.index(field)) for field, start, end in candidates]
                )
        return self._apply_patterns(name)

    def _apply_patterns(self, name: str) -> TokenSpans:
        """Return the longest matches of the recognizer `name` in `builtin.toml` that overlap none of its exceptions."""
        spans = self.matcher.find_matches(_load_patterns(name, "patterns"))
        near_drug = self.matcher.find_matches(_load_patterns(name, "near_drug"))
        if len(near_drug.token_starts):
            spans = TokenSpans.concatenate([spans, self._select_near_drug(near_drug)])
        is_excepted = mark_tokens(self.matcher.find_matches(_load_patterns(name, "exceptions")), len(self._batch))
        spans = spans.take(~contain_any(spans, is_excepted)).remove_overlaps()
        suffixes = self.matcher.find_matches(_load_patterns(name, "suffixes"))
        trimmed_ends = np.arange(len(self._batch) + 1)
        trimmed_ends[suffixes.token_ends] = suffixes.token_starts
        return build_spans(spans.token_starts, np.maximum(trimmed_ends[spans.token_ends], spans.token_starts + 1))

    def _select_near_drug(self, spans: TokenSpans) -> TokenSpans:
        """Return the `spans` that are within `MAX_DRUG_DISTANCE` tokens of a drug in their sentence."""
        drugs, offsets = self.get_spans("drug").token_starts, self._batch.sentence_offsets
        next_sentences = offsets.searchsorted(spans.token_starts, side="right")
        window_starts = np.maximum(offsets[next_sentences - 1], spans.token_starts - MAX_DRUG_DISTANCE)
        window_ends = np.minimum(offsets[next_sentences], spans.token_ends + MAX_DRUG_DISTANCE)
        return spans.take(drugs.searchsorted(window_starts) < drugs.searchsorted(window_ends))

    def _find_other_mentions(self, spans: TokenSpans) -> TokenSpans:
        """Return every mention of the first words of `spans` within their own notes."""
        batch = self._batch
        keys = batch.get_note_indices(np.arange(len(batch))) * len(batch.words) + batch.word_ids
        mentions = np.flatnonzero(np.isin(keys, keys[spans.token_starts]))
        return build_spans(mentions, mentions + 1)

    def _is_acronym(self, word: str) -> bool:
        """Return whether `word` is in capitals and is not a common word."""
        is_capitals = len(word) > 2 and word.isalpha() and word.isupper()
        return is_capitals and self.lookups.lexicon.words[word.lower()].frequency < MAX_ACRONYM_FREQUENCY

    def _select_tokens(self, is_member: Callable[[str], bool]) -> TokenSpans:
        tokens = np.flatnonzero(np.fromiter(map(is_member, self._batch.words), np.bool_)[self._batch.word_ids])
        return build_spans(tokens, tokens + 1)


@cache
def _load_patterns(name: str, key: str) -> list[Pattern]:
    """Parse the list `key` of the recognizer `name`, with each `$macro` replaced."""
    macros = {macro: f"({source})" for macro, source in _DATA["macros"].items()}
    class_names = (
        *PATTERN_CLASSES,
        *_TOKEN_EXPRESSIONS,
        *_DATA["recognizers"],
        *(f"{field}_field" for field in MEDICATION_FIELDS),
        *("unknown", "acronym", "inferred_drug_mention", "drug_term", "substance_term", "test_term"),
    )
    return [
        parse_pattern(Template(source).substitute(macros), class_names, MAX_BUILTIN_STEP_COUNT)
        for source in _DATA["recognizers"][name].get(key, ())
    ]
