"""Tokenizes notes for token-based exports, and tags the tokens from spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from nlp_engine.document import Document, Span
from nlp_engine.formats.core.write_context import WriteContext

BIO, BIOES, BILOU = "BIIB", "BIES", "BILU"  # the prefixes of a span's first, inner, last and only token


@dataclass
class Tokens:
    """The offsets of a text's tokens and sentences."""

    starts: list[int]
    ends: list[int]
    sentence_starts: set[int]

    def get_token_range(self, span: Span) -> range:
        """Return the indexes of the tokens inside `span`."""
        return range(bisect_left(self.starts, span.start), bisect_right(self.ends, span.end))


def split_tokens(text: str, spans: Iterable[Span]) -> Tokens:
    """Tokenize `text`, and also split tokens wherever one of `spans` starts or ends."""
    from nlp_engine.text.tokens import tokenize

    base_tokens = tokenize(text)
    starts = base_tokens.starts.tolist()
    boundaries = sorted({offset for span in spans for offset in (span.start, span.end)})
    sentence_starts = {starts[index] for index in base_tokens.sentences[:-1].tolist() if index < len(starts)}
    tokens = Tokens([], [], sentence_starts)
    for start, end in zip(starts, base_tokens.ends.tolist(), strict=True):
        inner_boundaries = boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]
        for left, right in pairwise([start, *inner_boundaries, end]):
            tokens.starts.append(left)
            tokens.ends.append(right)
    return tokens


def tag_tokens(context: WriteContext, document: Document, scheme: str) -> tuple[Tokens, list[str]]:
    """Return the tokens of `document` and their tags in `scheme`, and report the spans that tags cannot express.

    No sentence starts inside a span.
    """
    spans = _remove_overlaps(document.spans)
    context.report_omitted("spans that overlap a longer one", document, len(document.spans) - len(spans))
    tokens = split_tokens(document.text, spans)
    tags = ["O"] * len(tokens.starts)
    first_prefix, inner_prefix, last_prefix, only_prefix = tuple(scheme)
    for span in spans:
        indexes = tokens.get_token_range(span)
        if not indexes:
            context.report_omitted("spans with no token", document)
            continue
        for index in indexes[1:]:
            tags[index] = f"{last_prefix if index == indexes[-1] else inner_prefix}-{span.label}"
            tokens.sentence_starts.discard(tokens.starts[index])
        tags[indexes[0]] = f"{only_prefix if len(indexes) == 1 else first_prefix}-{span.label}"
    return tokens, tags


def _remove_overlaps(spans: tuple[Span, ...]) -> list[Span]:
    """Return the spans that remain if, of overlapping `spans`, the longest and then the first has priority."""
    is_covered = bytearray(max((span.end for span in spans), default=0))
    disjoint_spans = []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        if is_covered.find(1, span.start, span.end) < 0:
            is_covered[span.start : span.end] = b"\1" * (span.end - span.start)
            disjoint_spans.append(span)
    return disjoint_spans
