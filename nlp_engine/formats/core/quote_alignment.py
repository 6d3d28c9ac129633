"""Gives offsets to spans that have only a quote, as language models write them.

A quote that occurs several times is resolved by its context, by how often it is listed, or by its relations.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from msgspec.structs import replace

from nlp_engine.document import Range
from nlp_engine.formats.core.quote_matching import find_candidate_ranges, normalize_quote
from nlp_engine.formats.core.raw_annotations import Id, RawRelation, RawSpan

_SENTENCE_BREAK = re.compile(r"[.!?;]\s+|\n\s*")


@dataclass
class Alignment:
    """The result of `align_quotes`. `spans` have offsets, and the other lists hold what was left out."""

    spans: list[RawSpan] = field(default_factory=list)
    ambiguous: list[tuple[RawSpan, int]] = field(default_factory=list)  # each with its number of occurrences
    unfound: list[RawSpan] = field(default_factory=list)
    surplus: list[RawSpan] = field(default_factory=list)  # listed more often than they occur
    unaligned_relations: list[RawRelation] = field(default_factory=list)  # they refer to an unfound quote
    inferred_count: int = 0  # the spans whose occurrence a relation selected


@dataclass(eq=False)
class _Candidates:
    """The sorted `ranges` that a span may have, or that a relation's reference may mean."""

    ranges: list[Range]
    spans_by_range: dict[Range, RawSpan] = field(default_factory=dict)  # the spans that are already aligned


def align_quotes(
    text: str, spans: list[RawSpan], relations: list[RawRelation], *, mark_all_occurrences: bool = False
) -> Alignment:
    """Set the offsets of those `spans` that have none, and make `relations` refer to aligned spans.

    A relation may name a span by its ID or by its quote. A quote that remains ambiguous is left out, or with
    `mark_all_occurrences` gets a span at each occurrence.
    """
    return _Aligner(text, spans, relations).align(mark_all_occurrences)


class _Aligner:
    def __init__(self, text: str, spans: list[RawSpan], relations: list[RawRelation]) -> None:
        self.text, self.spans, self.relations = text, list(spans), relations
        self.result = Alignment()
        self.candidates = [_build_fixed_candidates(span) for span in spans]  # in the order of `spans`
        self._coverage_by_label: dict[str, bytearray] = {}
        self._nearest_pairs: dict[tuple[_Candidates, _Candidates, bool], tuple[Range, Range]] = {}
        used_ids = {item.id for item in (*spans, *relations)} | {end for r in relations for end in (r.head, r.tail)}
        self._new_ids = (span_id for number in count(1) if (span_id := f"Q{number}") not in used_ids)

    def align(self, mark_all_occurrences: bool) -> Alignment:
        groups = self._group_quotes()
        groups = [group for group in groups if not self._assign_in_order(*group)]
        # Longer quotes come first, so that "pain" is not taken from inside "chest pain".
        groups.sort(key=lambda group: -len(group[0][0].text or ""))
        for spans, candidates in groups:
            candidates.ranges = self._filter_uncovered(spans[0].label, candidates.ranges) or candidates.ranges
            self._assign_in_order(spans, candidates)
        self._resolve_relations()
        surplus_ids = set(map(id, self.result.surplus))
        for spans, candidates in groups:
            unaligned_spans = [span for span in spans if not span.ranges and id(span) not in surplus_ids]
            if not mark_all_occurrences:
                self.result.ambiguous += [(span, len(candidates.ranges)) for span in unaligned_spans]
            elif unaligned_spans:
                for index, span_range in enumerate(self._filter_uncovered(spans[0].label, candidates.ranges)):
                    self._align_span(unaligned_spans[min(index, len(unaligned_spans) - 1)], span_range, candidates)
        self.result.spans = [span for span in self.spans if span.ranges]
        return self.result

    def _group_quotes(self) -> list[tuple[list[RawSpan], _Candidates]]:
        """Group the spans without offsets that describe their position identically, and find their candidates."""
        indices_by_key: dict[tuple[str, str, str, int | None], list[int]] = defaultdict(list)
        for index, span in enumerate(self.spans):
            if not span.ranges:
                indices_by_key[normalize_quote(span.text), span.label, span.context, span.occurrence].append(index)
        groups = []
        for indices in indices_by_key.values():
            spans = [self.spans[index] for index in indices]
            candidates = _Candidates(find_candidate_ranges(self.text, spans))
            for index in indices:
                self.candidates[index] = candidates
            groups.append((spans, candidates))
        return groups

    def _assign_in_order(self, spans: list[RawSpan], candidates: _Candidates) -> bool:
        """Align `spans` in order if there is one for each of `candidates`. Return whether there was."""
        if len(candidates.ranges) > len(spans):
            return False
        for index, span_range in enumerate(candidates.ranges):
            self._align_span(spans[index], span_range, candidates)
        (self.result.surplus if candidates.ranges else self.result.unfound).extend(spans[len(candidates.ranges) :])
        return True

    def _align_span(self, span: RawSpan, span_range: Range, candidates: _Candidates) -> None:
        """Give `span_range` to `span`, or to a copy if it already has offsets."""
        if span.ranges:
            span = replace(span, id=next(self._new_ids), attributes=dict(span.attributes))
            self.spans.append(span)
        span.set_ranges([span_range])
        candidates.spans_by_range[span_range] = span
        if span.label in self._coverage_by_label:
            _mark_covered(self._coverage_by_label[span.label], span)

    def _filter_uncovered(self, label: str, ranges: list[Range]) -> list[Range]:
        """Return the `ranges` that are not inside the aligned spans with `label`."""
        if label not in self._coverage_by_label:
            self._coverage_by_label[label] = bytearray(len(self.text))
            for span in self.spans:
                if span.label == label:
                    _mark_covered(self._coverage_by_label[label], span)
        return [(start, end) for start, end in ranges if 0 in self._coverage_by_label[label][start:end]]

    def _resolve_relations(self) -> None:
        """Connect each relation to the nearest pair of the occurrences that its head and tail may mean."""
        references, quote_references = self._index_references()
        head_first_flags: dict[tuple[str, _Candidates], bool] = {}
        for relation in self.relations:
            head, tail = (
                references.get(name) or quote_references.get(normalize_quote(str(name)))
                for name in (relation.head, relation.tail)
            )
            if any(reference and not reference[1].ranges for reference in (head, tail)):
                self.result.unaligned_relations.append(relation)
            elif head and tail:
                # The list shows the order of only the first use of a repeated quote, so later uses follow that.
                repeated = tail[1] if len(tail[1].ranges) > 1 else head[1]
                key = head[1], tail[1], head_first_flags.setdefault((relation.label, repeated), head[0] <= tail[0])
                if key not in self._nearest_pairs:
                    self._nearest_pairs[key] = self._find_nearest_pair(*key)
                head_range, tail_range = self._nearest_pairs[key]
                relation.head, relation.tail = (
                    self._get_span_id(*head, head_range),
                    self._get_span_id(*tail, tail_range),
                )

    def _index_references(self) -> tuple[dict[Id, tuple[int, _Candidates]], dict[str, tuple[int, _Candidates]]]:
        """Return the index of a span and its candidates, by ID and by normalized quote."""
        by_id: dict[Id, tuple[int, _Candidates]] = {}
        indices_by_quote: dict[str, list[int]] = defaultdict(list)
        for index, span in enumerate(self.spans if self.relations else ()):
            if span.id is not None:
                by_id.setdefault(span.id, (index, self.candidates[index]))
            indices_by_quote[normalize_quote(span.text)].append(index)
        by_quote = {}
        for quote, indices in indices_by_quote.items():
            aligned_spans = {span.ranges[0]: span for index in indices if (span := self.spans[index]).ranges}
            candidates = _Candidates(sorted(aligned_spans), aligned_spans)
            by_quote[quote] = indices[0], candidates if aligned_spans else self.candidates[indices[0]]
        return by_id, by_quote

    def _find_nearest_pair(self, heads: _Candidates, tails: _Candidates, is_head_first: bool) -> tuple[Range, Range]:
        """Return the pair with the fewest sentences between, then in the listed order, then with the smallest gap."""

        def compute_distance(pair: tuple[Range, Range]) -> tuple[bool, int, bool, int]:
            first, second = sorted(pair)
            break_count = bisect_left(self._break_offsets, second[0]) - bisect_left(self._break_offsets, first[0])
            return first == second, break_count, (pair[0] < pair[1]) != is_head_first, second[0] - first[1]

        def list_neighbours(span_range: Range, ranges: list[Range]) -> list[Range]:
            index = bisect_left(ranges, span_range)
            return ranges[max(index - 1, 0) : index + 2]

        if len(heads.ranges) <= len(tails.ranges):
            pairs = [(head, tail) for head in heads.ranges for tail in list_neighbours(head, tails.ranges)]
        else:
            pairs = [(head, tail) for tail in tails.ranges for head in list_neighbours(tail, heads.ranges)]
        return min(pairs, key=compute_distance)

    def _get_span_id(self, index: int, candidates: _Candidates, span_range: Range) -> Id:
        """Return the ID of the span at `span_range`. If `candidates` has none there, align the span at `index`."""
        span = self.spans[index]
        if span_range not in candidates.spans_by_range:
            self._align_span(span, span_range, candidates)
            self.result.inferred_count += 1
        span = candidates.spans_by_range[span_range]
        if span.id is None:
            span.id = next(self._new_ids)
        return span.id

    @cached_property
    def _break_offsets(self) -> list[int]:
        return [match.start() for match in _SENTENCE_BREAK.finditer(self.text)]


def _build_fixed_candidates(span: RawSpan) -> _Candidates:
    return _Candidates(list(span.ranges[:1]), dict.fromkeys(span.ranges[:1], span))


def _mark_covered(coverage: bytearray, span: RawSpan) -> None:
    for start, end in span.ranges:
        coverage[start:end] = b"\1" * (end - start)
