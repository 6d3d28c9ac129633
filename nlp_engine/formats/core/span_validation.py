"""Validates spans against their note's text: the range, the quote, and the alignment of quotes without offsets."""

from collections.abc import Callable
from dataclasses import dataclass

from nlp_engine.formats.core.offsets import OffsetConventions, QuoteNormalizer, convert_ranges, quote_matches
from nlp_engine.formats.core.quote_alignment import align_quotes
from nlp_engine.formats.core.raw_annotations import RawRelation, RawSpan
from nlp_engine.io.report import Report, quote_value

ALIGNMENT_LOSSES = ("Ambiguous quotes", "Unfound quotes", "Relations of unfound quotes")
_AMBIGUOUS, _NOT_FOUND, _UNALIGNED_RELATION = ALIGNMENT_LOSSES


@dataclass(slots=True)
class SpanValidator:
    """Validates the spans of one note's `text`, and passes each invalid one to `reject` with its cause."""

    text: str
    report: Report
    get_location: Callable[[], str]
    reject: Callable[..., None]
    normalize: QuoteNormalizer

    def validate(self, spans: list[RawSpan], relations: list[RawRelation]) -> list[RawSpan]:
        """Return the valid `spans`, each with its fragments sorted. Update the `relations` of quotes in place."""
        text, text_length = self.text, len(self.text)
        unverified_spans = [
            span
            for span in spans
            if span.fragments
            or span.quote is not None
            or span.start is None
            or span.end is None
            or not 0 <= span.start < span.end <= text_length
            or (span.text is not None and span.text != text[span.start : span.end])
        ]
        if not unverified_spans:
            return spans
        quote_only_spans: list[RawSpan] = []
        offset_spans: list[RawSpan] = []
        for span in unverified_spans:
            span.text = span.quote if span.text is None else span.text
            is_quote_only = span.text and span.start is None and span.end is None and not span.ranges
            (quote_only_spans if is_quote_only else offset_spans).append(span)
        conventions = OffsetConventions(text)
        if any(span.text and span.ranges and not self._matches_quote(span) for span in offset_spans):
            self._convert_line_end_offsets([span for span in spans if span.ranges], conventions)
        rejected_ids = set()
        for span in offset_spans:
            if cause := self._find_error(span, conventions):
                self.reject(span, cause)
                rejected_ids.add(id(span))
            else:
                span.set_ranges(sorted(span.ranges))
        spans = [span for span in spans if id(span) not in rejected_ids]
        return self._align_quotes(spans, relations) if quote_only_spans else spans

    def _matches_quote(self, span: RawSpan) -> bool:
        return quote_matches(self.text, span.ranges, span.text or "", self.normalize)

    def _convert_line_end_offsets(self, spans: list[RawSpan], conventions: OffsetConventions) -> None:
        """Convert the offsets of `spans` if every quote matches with other line ends or byte-order mark."""
        quotes = [(span.ranges, span.text) for span in spans if span.text is not None]
        for description, convert in conventions.line_end_converters.items():
            if all(
                quote_matches(self.text, convert_ranges(ranges, convert), quote, self.normalize)
                for ranges, quote in quotes
            ):
                for span in spans:
                    span.set_ranges(convert_ranges(span.ranges, convert))
                self.report.add_remark(
                    "Notes whose offsets were recounted", self.get_location(), f"every quote fits {description}"
                )
                return

    def _align_quotes(self, spans: list[RawSpan], relations: list[RawRelation]) -> list[RawSpan]:
        """Return `spans` with offsets from their quotes. Reject those that have no unique range."""
        offset_span_count = sum(bool(span.ranges) for span in spans)
        alignment = align_quotes(self.text, spans, relations)
        for span, match_count in alignment.ambiguous:
            cause = f'{quote_value(span.text)} occurs {match_count} times; give its offsets, "context" or "occurrence"'
            self.reject(span, cause, _AMBIGUOUS)
        for span in (*alignment.unfound, *alignment.surplus):
            self.reject(span, f"{quote_value(span.text)} is not in the note, or not that often", _NOT_FOUND)
        for relation in alignment.unaligned_relations:
            self.reject(relation, "its head or tail is not in the note", _UNALIGNED_RELATION)
        rejected_ids = set(map(id, alignment.unaligned_relations))
        relations[:] = [relation for relation in relations if id(relation) not in rejected_ids]
        self.report.add_remark(
            "Repeated quotes aligned by their relations", self.get_location(), count=alignment.inferred_count
        )
        if aligned_count := len(alignment.spans) - offset_span_count:
            self.report.counts["aligned quotes"] += aligned_count
        return alignment.spans

    def _find_error(self, span: RawSpan, conventions: OffsetConventions) -> str:
        """Return why `span` is invalid, or an empty string."""
        text, ranges = self.text, span.ranges
        if not ranges:
            return "it needs a start and an end, or a quote alone"
        if span.text is not None and not self._matches_quote(span):
            actual = " ".join(text[max(start, 0) : max(end, 0)] for start, end in ranges)
            cause = conventions.describe_mismatch(ranges, span.text, self.normalize)
            return (
                f"{format_ranges(span)} is {quote_value(actual)}, but the file says {quote_value(span.text)}; {cause}"
            )
        if not all(0 <= start < end <= len(text) for start, end in ranges):
            return f"{format_ranges(span)} is not a range in this note, which has {len(text)} characters"
        if span.start not in (None, min(ranges)[0]) or span.end not in (None, max(end for _, end in ranges)):
            return f"its fragments {format_ranges(span)} do not run from its start {span.start} to its end {span.end}"
        return ""


def format_ranges(span: RawSpan) -> str:
    return ";".join(f"{start}-{end}" for start, end in span.ranges)
