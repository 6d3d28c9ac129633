"""Builds the finding that replaces some spans by others: its kind, edits, description and pattern."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nlp_engine.document import Document, Span
from nlp_engine.editing.edits import AddSpan, Edit, ExpectFree, MergeSpan, RelabelSpan, RemoveSpan, ResizeSpan, Shape
from nlp_engine.validation.finding import Finding, Kind, Occurrence, compute_digest, quote_text

LEADING_ARTICLE = re.compile(r"^\s*(?:an?|the)\s+", re.IGNORECASE)
BUCKET_SIZE = 256  # characters


class SpanIndex:
    """Finds a note's spans by character range, without a scan of all of them."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._buckets: dict[int, list[int]] = defaultdict(list)
        for index, span in enumerate(spans):
            for bucket in _get_buckets(span.start, span.end):
                self._buckets[bucket].append(index)

    def find_overlapping(self, start: int, end: int) -> list[Span]:
        """Return the spans whose extent overlaps `start` to `end`, in their original order."""
        indices = sorted({index for bucket in _get_buckets(start, end) for index in self._buckets.get(bucket, ())})
        return [span for index in indices if (span := self._spans[index]).start < end and start < span.end]


def _get_buckets(start: int, end: int) -> range:
    return range(start // BUCKET_SIZE, end // BUCKET_SIZE + 1)


class _Description(NamedTuple):
    kind: Kind
    action: str
    title: str


def build_span_finding(
    note: Document,
    old: Sequence[Span],
    new: Sequence[Span],
    score: float,
    reason: str,
    places: tuple[Occurrence, ...] = (),
    *,
    span_index: SpanIndex | None = None,
) -> Finding:
    """Return the finding that replaces the spans `old` of `note` by `new`, whose IDs are ignored.

    Pass the note's `span_index` when building many findings for one note.
    """
    description = _describe_change(note.text, old, new)
    subject = (new or old)[0]
    return Finding(
        note=note.name,
        start=min(span.start for span in (*old, *new)),
        end=max(span.end for span in (*old, *new)),
        task="concepts",
        kind=description.kind,
        score=score,
        reason=reason,
        edits=tuple(_build_edits(span_index or SpanIndex(note.spans if new else ()), old, new)),
        action=description.action,
        label=(old or new)[0].label,
        pattern=compute_digest(description.title.casefold()),
        title=description.title,
        phrase=subject.quote(note.text),
        places=places,
        cosmetic=_is_cosmetic(note.text, old, new),
    )


def _is_cosmetic(text: str, old: Sequence[Span], new: Sequence[Span]) -> bool:
    """Return whether one span is resized by nothing but white space, punctuation and a leading article."""
    if len(old) != 1 or len(new) != 1 or old[0].label != new[0].label:
        return False
    old_words, new_words = (
        re.findall(r"\w+|[%+<>≤≥±]", LEADING_ARTICLE.sub("", span.quote(text))) for span in (old[0], new[0])
    )
    return old_words == new_words


def _build_edits(span_index: SpanIndex, old: Sequence[Span], new: Sequence[Span]) -> Iterator[Edit]:
    """Yield the edits from `old` to `new`. Old spans are reshaped, so that they keep their attributes and relations."""
    for span in new:
        overlapping = span_index.find_overlapping(span.start, span.end)
        yield ExpectFree(span.start, span.end, tuple(other.id for other in overlapping))
    unmatched = list(old)
    pairs: list[tuple[Span | None, Span]] = []
    for span in new:
        reusable = [other for other in unmatched if other.overlaps(span.start, span.end)]
        reused = max(reusable, key=lambda other: (other.label == span.label, other.end - other.start), default=None)
        if reused:
            unmatched.remove(reused)
        pairs.append((reused, span))
    for span in unmatched:
        into = next((reused for reused, new_span in pairs if reused and new_span.overlaps(span.start, span.end)), None)
        if into:
            yield MergeSpan(id=span.id, expect=Shape.from_span(span), into=into.id, expect_into=Shape.from_span(into))
        else:
            yield RemoveSpan(id=span.id, expect=Shape.from_span(span))
    for reused, span in pairs:
        yield from _build_reshape_edits(reused, span)


def _build_reshape_edits(old: Span | None, new: Span) -> Iterator[Edit]:
    if old is None:
        yield AddSpan(new.start, new.end, new.label, new.fragments, new.attributes)
        return
    if old.ranges != new.ranges:
        yield ResizeSpan(id=old.id, expect=Shape.from_span(old), start=new.start, end=new.end, fragments=new.fragments)
    if old.label != new.label:
        yield RelabelSpan(id=old.id, expect=Shape(new.start, new.end, old.label), label=new.label)


def _describe_change(text: str, old: Sequence[Span], new: Sequence[Span]) -> _Description:
    old_text, new_text = (" and ".join(quote_text(span.quote(text)) for span in spans) for spans in (old, new))
    if not old:
        action = f"Label {new_text} as {new[0].label}" + (f", {new[0].assertion}" if new[0].assertion else "")
        return _Description("missing", action, f"{new_text} is not labelled {new[0].label}")
    if not new:
        return _Description(
            "spurious", f"Remove {old[0].label} from {old_text}", f"{old_text} is labelled {old[0].label}"
        )
    before, after = old[0], new[0]
    if len(old) > 1 or len(new) > 1:
        verb = "Join" if len(old) > len(new) else "Split" if len(old) < len(new) else "Redraw"
        return _Description(
            "boundary",
            f"{verb} {old_text} into {new_text} ({after.label})",
            f"{old_text} for {new_text} ({after.label})",
        )
    if before.ranges == after.ranges:
        title = f"{old_text} is labelled {before.label}, not {after.label}"
        return _Description("label", f"Relabel {old_text} from {before.label} to {after.label}", title)
    if before.label != after.label:
        title = f"{old_text} ({before.label}) for {new_text} ({after.label})"
        return _Description("boundary", f"Change {old_text} ({before.label}) to {new_text} ({after.label})", title)
    return _describe_resize(text, before, after, f"Change {old_text} to {new_text}")


def _describe_resize(text: str, old: Span, new: Span, action: str) -> _Description:
    """Describe a resize. Its title names only the words added or removed, so that equal changes share a pattern."""
    ends = [
        (text[min(old_offset, new_offset) : max(old_offset, new_offset)], verb if is_shrunk else f"leave out a {side}")
        for old_offset, new_offset, is_shrunk, verb, side in (
            (old.start, new.start, old.start < new.start, "start with", "leading"),
            (old.end, new.end, new.end < old.end, "end with", "following"),
        )
        if old_offset != new_offset
    ]
    if not ends:
        return _Description("boundary", action, action)
    parts = " and ".join(f"{verb} {quote_text(words) if words.strip() else 'blank'}" for words, verb in ends)
    if any(character.isalnum() for words, _ in ends for character in words):
        return _Description("boundary", action, f"{old.label} spans that {parts}")
    return _Description("punctuation", action, f"Spans that {parts}")
