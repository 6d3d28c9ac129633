"""Finds each topic's trigger phrases in a note, and classifies each as positive, negative or uncertain."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, compress, count, pairwise
from typing import Literal, NamedTuple

from nlp_engine.context.scopes import NO_CUE, Judgment
from nlp_engine.document import Range
from nlp_engine.labels.preprocessing import PreprocessedNote
from nlp_engine.labels.sequences import SequenceIndex
from nlp_engine.labels.terms import COMPARISONS, Pattern, Triggers, parse_term, stem
from nlp_engine.lexical.matching import PhraseMatcher
from nlp_engine.text.tokens import tokenize_all

Polarity = Literal["positive", "negative", "uncertain", "aside"]
POLARITIES: dict[str, Polarity] = {
    "present": "positive",
    "conditional": "positive",
    "possible": "uncertain",
    "absent": "negative",
    "hypothetical": "aside",
    "associated_with_someone_else": "aside",
}
# Matches the value after a measure, as in `EF (Simpson) is estimated at 35-40%`. Dates do not match.
_VALUE = re.compile(
    r"(?:\s*\([^()\d]{1,20}\))?(?:[\s:=~,(<>≤≥-]|\b(?:of|is|was|at|to|about|approximately|around|now|today|level|value|score"
    r"|estimated|calculated|measured|elevated|reduced|only|remains|less than|greater than|over|under)\b){0,16}"
    r"(\d{1,4}(?:[.,]\d{1,2})?)(?![\d/]|[.,]\d)",
    re.IGNORECASE,
)


class Hit(NamedTuple):
    """A trigger phrase in a note. The polarity `aside` marks one about a relative or the future; rules ignore it."""

    term: str
    ranges: tuple[Range, ...]
    polarity: Polarity
    indirect: bool
    cue: tuple[Range, ...]


class _Rule(NamedTuple):
    topic: str
    kind: str  # the field of `Triggers` that lists it
    term: str
    pattern: Pattern


_RuleMatch = tuple[_Rule, tuple[Range, ...]]


class _Wildcards(dict[str, tuple[str, ...]]):
    """Maps a word to the wildcard phrases, such as `calcif*`, that match it. Entries are computed on first access."""

    def __init__(self, phrases: list[str]) -> None:
        self._phrases = phrases

    def __missing__(self, word: str) -> tuple[str, ...]:
        matching_phrases = self[word] = tuple(
            phrase
            for phrase in self._phrases
            if (word.startswith(phrase[:-1]) if phrase[-1] == "*" else word.endswith(phrase[1:]))
        )
        return matching_phrases

    def find_matches(self, words: list[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
        for index in compress(count(), map(self.__getitem__, words)) if self._phrases else ():
            yield index, self[words[index]]


class TriggerFinder:
    def __init__(self, triggers: Mapping[str, Triggers]) -> None:
        rules = [
            _Rule(topic, kind, term, parse_term(term))
            for topic, topic_triggers in triggers.items()
            for kind in Triggers.__struct_fields__
            for term in getattr(topic_triggers, kind)
        ]
        self._sequence_rules = [rule for rule in rules if rule.pattern.sequence]
        rules = [rule for rule in rules if not rule.pattern.sequence]
        self._rules_by_first_phrase: dict[str, list[_Rule]] = defaultdict(list)
        for rule in rules:
            self._rules_by_first_phrase[rule.pattern.phrases[0]].append(rule)
        phrases = sorted({phrase for rule in rules for phrase in rule.pattern.phrases})
        plain_phrases = [phrase for phrase in phrases if "*" not in phrase]
        self._matcher = PhraseMatcher(((phrase, phrase) for phrase in plain_phrases), key=stem)
        self._first_stems = {stem(word) for tokens in tokenize_all(plain_phrases) for word in tokens.lowered[:1]}
        self._wildcards = _Wildcards([phrase for phrase in phrases if "*" in phrase])
        self._stems = {stem(word) for phrase in plain_phrases for word in phrase.lower().split()}

    def find_hits(self, note: PreprocessedNote) -> dict[str, list[Hit]]:
        """Return the hits in `note`, in text order, for each topic that has any. Topics are independent."""
        matches_by_topic: dict[str, list[_RuleMatch]] = defaultdict(list)
        for rule, ranges in chain(self._match_rules(note), self._match_sequences(note)):
            matches_by_topic[rule.topic].append((rule, ranges))
        hits_by_topic = {
            topic: _classify_matches(note, list(_filter_matches(matches)))
            for topic, matches in matches_by_topic.items()
        }
        return {topic: hits for topic, hits in hits_by_topic.items() if hits}

    def _match_rules(self, note: PreprocessedNote) -> Iterator[_RuleMatch]:
        """Yield each rule that matches within a sentence of `note`, with the matched ranges."""
        sentences: dict[int, dict[str, set[Range]]] = {}
        for tokens in (
            (note.resolved,) if self._stems.isdisjoint(note.replaced_stems) else (note.resolved, note.literal)
        ):
            if self._first_stems.isdisjoint(tokens.distinct_stems):
                continue
            for match in self._matcher.find_all_matches(tokens):
                ranges_by_phrase = sentences.setdefault(tokens.get_sentence_index(match.token_start), {})
                for phrase in match.values:
                    if not phrase.isupper() or phrase == tokens.text[match.start : match.end]:  # SAHS is not SAH
                        ranges_by_phrase.setdefault(phrase, set()).add((match.start, match.end))
        tokens = note.resolved
        for index, phrases in self._wildcards.find_matches(tokens.words):
            ranges_by_phrase = sentences.setdefault(tokens.get_sentence_index(index), {})
            for phrase in phrases:
                ranges_by_phrase.setdefault(phrase, set()).add((tokens.starts.item(index), tokens.ends.item(index)))
        for ranges_by_phrase in sentences.values():
            for phrase in ranges_by_phrase:
                for rule in self._rules_by_first_phrase.get(phrase, ()):
                    for ranges in _match_pattern(rule.pattern, ranges_by_phrase, note.tokens.text):
                        yield rule, ranges

    def _match_sequences(self, note: PreprocessedNote) -> Iterator[_RuleMatch]:
        if self._sequence_rules:
            sequence_index = SequenceIndex(note.literal)
            for rule in self._sequence_rules:
                for ranges in sequence_index.find_matches(rule.pattern.sequence):
                    yield rule, ranges


def _classify_matches(note: PreprocessedNote, matches: list[_RuleMatch]) -> list[Hit]:
    """Return a hit for each of one topic's `matches`. A cue that is a part of a term is ignored."""
    spans = sorted({note.tokens.find_token_range(*text_range) for _, ranges in matches for text_range in ranges})
    judgment_by_span = dict(zip(spans, note.scopes.classify_spans(spans), strict=True))
    hits = []
    for rule, ranges in matches:
        is_indirect = rule.kind == "indirect"
        if is_indirect and note.is_under_allergies(ranges[0][0]):
            continue
        judgments = [judgment_by_span[note.tokens.find_token_range(*text_range)] for text_range in ranges]
        judgments = [
            NO_CUE if _is_cue_part_of_term(judgment, rule, ranges, note.tokens.text) else judgment
            for judgment in judgments
        ]
        weakest = max(judgments, key=lambda judgment: list(POLARITIES).index(judgment.label))
        polarity = "uncertain" if is_indirect and weakest.label == "conditional" else POLARITIES[weakest.label]
        hits.append(Hit(rule.term, ranges, polarity, is_indirect, weakest.cue_ranges))
    return hits


def _is_cue_part_of_term(judgment: Judgment, rule: _Rule, ranges: tuple[Range, ...], text: str) -> bool:
    """Return whether the term of `rule`, matched at `ranges`, has the cue of `judgment`, as "no tobacco" does."""
    return any(
        start <= cue_start < end
        and (rule.pattern.sequence or f" {text[cue_start:cue_end]} ".lower() in f" {rule.term} ".lower())
        for cue_start, cue_end in judgment.cue_ranges
        for start, end in ranges
    )


def _match_pattern(pattern: Pattern, ranges_by_phrase: dict[str, set[Range]], text: str) -> list[tuple[Range, ...]]:
    """Return the ranges of each match of `pattern` in one sentence.

    Each occurrence of a phrase is combined with the nearest occurrence of each other phrase.
    """
    if pattern.comparison:
        compare = COMPARISONS[pattern.comparison]
        value_matches = (
            (start, _VALUE.match(text, end)) for start, end in sorted(ranges_by_phrase[pattern.phrases[0]])
        )
        return [
            ((start, match.end()),)
            for start, match in value_matches
            if match and compare(float(match[1].replace(",", ".")), pattern.limit)
        ]
    if not all(phrase in ranges_by_phrase for phrase in pattern.phrases):
        return []
    groups = [sorted(ranges_by_phrase[phrase]) for phrase in pattern.phrases]
    if len(groups) == 1:
        return [(text_range,) for text_range in groups[0]]
    anchors = [text_range for group in groups for text_range in group[:20]]
    return sorted({tuple(sorted({_find_nearest_range(group, anchor) for group in groups})) for anchor in anchors})


def _find_nearest_range(ranges: list[Range], anchor: Range) -> Range:
    return min(ranges, key=lambda text_range: abs(text_range[0] - anchor[0]))


def _filter_matches(matches: list[_RuleMatch]) -> Iterator[_RuleMatch]:
    """Yield one topic's `matches`, except those that overlap an exception or lie inside a longer phrase.

    An exception in a long gap of a sequence also cancels it.
    """
    exception_offsets = {
        offset for rule, ranges in matches if rule.kind == "exceptions" for span in ranges for offset in range(*span)
    }
    max_end_by_kind = {"terms": -1, "indirect": -1}
    for rule, ranges in sorted(
        matches, key=lambda match: (match[1][0][0], -match[1][0][1], len(match[1]), match[0].term)
    ):
        if rule.kind == "exceptions" or any(
            start in exception_offsets or end - 1 in exception_offsets for start, end in ranges
        ):
            continue
        gaps = (range(first[1], second[0]) for first, second in pairwise(ranges))
        if rule.pattern.sequence and not all(map(exception_offsets.isdisjoint, gaps)):
            continue
        if len(ranges) == 1:
            if ranges[0][1] <= max_end_by_kind[rule.kind]:
                continue
            max_end_by_kind[rule.kind] = ranges[0][1]
        yield rule, ranges
