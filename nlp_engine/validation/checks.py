"""Checks that need no model. They read each note once, so they can run on a stream directly after an import."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from msgspec import msgpack
from msgspec.structs import replace

from nlp_engine.document import Annotations, Document, Span
from nlp_engine.editing.edits import MergeSpan, RemoveRelation, Shape
from nlp_engine.lexical import Lexicon
from nlp_engine.schema import Schema
from nlp_engine.validation.finding import Finding, Occurrence, compute_digest, quote_text, rank_findings
from nlp_engine.validation.layers import find_differences
from nlp_engine.validation.link_checks import LinkCheck
from nlp_engine.validation.schema_check import SchemaCheck
from nlp_engine.validation.span_fixes import SpanIndex, build_span_finding
from nlp_engine.validation.value_fixes import build_relation_finding

CERTAIN_SCORE = 0.99
CLIPPED_WORD_SCORE = 0.9  # a letter or two left out, as when a drag stops short
PARTIAL_WORD_SCORE = 0.2  # more than that is often meant: "[hepato]toxicity"
MAX_WORD_LENGTH = 100  # a longer run of letters or digits, such as a gene sequence, is no word


def run_checks(documents: Iterable[Document], schema: Schema, lexicon: Lexicon | None = None) -> list[Finding]:
    """Return findings for duplicates, boundaries inside words, schema violations, inconsistent copies and links.

    Retired codes are found only with a `lexicon`.
    """
    findings: list[Finding] = []
    checks = SchemaCheck(schema), _DuplicateTextCheck(schema), LinkCheck(lexicon)
    for note in documents:
        findings += (*_find_duplicate_spans(note), *_find_duplicate_relations(note), *_find_misaligned_spans(note))
        for check in checks:
            check.read(note)
    return rank_findings((*findings, *(finding for check in checks for finding in check.get_findings())))


def _find_duplicate_spans(note: Document) -> Iterator[Finding]:
    first_by_key: dict[object, Span] = {}
    for span in note.spans:
        original = first_by_key.setdefault(span.key, span)
        if original is not span:
            words, shape = quote_text(span.quote(note.text)), Shape.from_span(span)
            yield replace(
                build_span_finding(note, [span], [], CERTAIN_SCORE, f"{words} is labelled {span.label} twice."),
                kind="duplicate",
                cosmetic=True,
                edits=(MergeSpan(id=span.id, expect=shape, into=original.id, expect_into=shape),),
                action=f"Merge the two spans on {words}",
                pattern=compute_digest("duplicate span"),
                title="The same span twice",
            )


def _find_duplicate_relations(note: Document) -> Iterator[Finding]:
    seen = set()
    spans = {span.id: span for span in note.spans} if note.relations else {}
    for relation in note.relations:
        key = relation.head, relation.tail, relation.label
        if key in seen:
            reason = f"These spans are joined by {relation.label} twice."
            yield replace(
                build_relation_finding(
                    note, spans[relation.head], spans[relation.tail], relation, None, CERTAIN_SCORE, reason
                ),
                kind="duplicate",
                cosmetic=True,
                edits=(RemoveRelation(relation.id, relation.label),),
                pattern=compute_digest("duplicate relation"),
                title="The same relation twice",
            )
        seen.add(key)


def _find_misaligned_spans(note: Document) -> Iterator[Finding]:
    """Yield a finding for each span that cuts a word, or that starts or ends with white space."""
    text, span_index = note.text, None
    for span in note.spans:
        start, end = span.start, span.end
        if (
            text[start].isalnum()
            and text[end - 1].isalnum()
            and not (text[start - 1].isalnum() or text[end : end + 1].isalnum())
        ):
            continue  # as nearly all are
        start, end = _align_to_words(text, start, end)
        if (start, end) == (span.start, span.end) or span.fragments or start >= end:
            continue
        new = replace(span, start=start, end=end)
        span_index = span_index or SpanIndex(note.spans)
        if any(other.key == new.key for other in span_index.find_overlapping(start, end)):
            continue
        omitted_length = max(span.start - start, end - span.end)
        if omitted_length <= 0:
            finding = build_span_finding(
                note, [span], [new], CERTAIN_SCORE, "The span starts or ends with a blank.", span_index=span_index
            )
            yield replace(finding, action=f"Trim the blank from {quote_text(span.quote(text))}")
        else:
            reason = f"{quote_text(span.quote(text))} cuts a word of {quote_text(text[start:end])} in two."
            score = CLIPPED_WORD_SCORE if omitted_length <= 2 else PARTIAL_WORD_SCORE
            finding = build_span_finding(note, [span], [new], score, reason, span_index=span_index)
            yield replace(finding, pattern=compute_digest("inside a word"), title="Boundaries inside a word")


def _align_to_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the range `start` to `end` with white space trimmed and cut words completed."""
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    word_starts = (index for index in range(start, start - MAX_WORD_LENGTH, -1) if not _is_inside_word(text, index))
    word_ends = (index for index in range(end, end + MAX_WORD_LENGTH) if not _is_inside_word(text, index))
    return next(word_starts, start), next(word_ends, end)


def _is_inside_word(text: str, offset: int) -> bool:
    """Return whether `offset` lies between two digits or two letters, except at a case change ("hEGF", "NSAIDs")."""
    if not 0 < offset < len(text):
        return False
    before, after = text[offset - 1], text[offset]
    if after.islower():
        return before.islower() or (before.isupper() and not text[max(offset - 2, 0) : offset - 1].isupper())
    return (before.isupper() and after.isupper()) or (before.isdigit() and after.isdigit())


class _DuplicateTextCheck:
    """Groups notes by the hash of their text, and compares the annotations within each group."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._annotations_by_hash: dict[bytes, list[tuple[str, bytes]]] = defaultdict(list)
        self._repeated_texts: dict[bytes, str] = {}

    def read(self, note: Document) -> None:
        if note.done:
            key = blake2b(note.text.encode(errors="surrogatepass"), digest_size=16).digest()
            self._annotations_by_hash[key].append((note.name, msgpack.encode(note.annotations)))
            if len(self._annotations_by_hash[key]) == 2:
                self._repeated_texts[key] = note.text

    def get_findings(self) -> Iterator[Finding]:
        for key, text in self._repeated_texts.items():
            notes = [
                Document.from_annotations(name, text, msgpack.decode(data, type=Annotations))
                for name, data in self._annotations_by_hash[key]
            ]
            yield from self._compare_with_majority([_keep_done_tasks(note) for note in notes])

    def _compare_with_majority(self, notes: list[Document]) -> Iterator[Finding]:
        """Yield the differences of `notes` from their most frequent annotation, or in a tie the largest."""
        versions = [_build_annotation_key(note) for note in notes]
        votes = Counter(versions)
        reference_index = max(
            range(len(notes)), key=lambda index: (votes[versions[index]], len(notes[index].done), len(versions[index]))
        )
        reference, majority_count = notes[reference_index], votes[versions[reference_index]]
        source = f"Note {reference.name}, whose text is the same," if majority_count == 1 else (
            f"The same text in note {reference.name}, like {majority_count - 1} more,"
        )  # fmt: skip
        for note, version in zip(notes, versions, strict=True):
            if version != versions[reference_index]:
                score = majority_count / (majority_count + votes[version] + 0.1)
                for finding in find_differences(note, reference, source, self._schema):
                    occurrence = Occurrence(reference.name, finding.start or 0, finding.end or 0)
                    yield replace(finding, kind="inconsistent", score=score, places=(occurrence,))


def _keep_done_tasks(note: Document) -> Document:
    spans = note.spans if "concepts" in note.done else ()
    return replace(note, spans=spans, relations=note.relations if spans and "relations" in note.done else ())


def _build_annotation_key(note: Document) -> frozenset[object]:
    keys = {span.id: span.key for span in note.spans}
    return frozenset(
        (
            *((span.key, frozenset(span.attributes.items())) for span in note.spans),
            *((keys[relation.head], keys[relation.tail], relation.label) for relation in note.relations),
            *note.labels.items(),
        )
    )
