"""Finds every occurrence of a phrase in a layer, with the edits that would label them all identically."""

from collections.abc import Iterable, Iterator
from itertools import batched

from msgspec import Struct

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.corpus.schema_store import check_edits
from annotations.corpus.search import TextSearch
from annotations.review.attribute_fixes import AttributeFix
from annotations.review.edit_preview import EditPreview, NoteView
from annotations.review.finding_state import load_documents_by_id
from nlp_engine.document import Document, Span
from nlp_engine.editing.edits import AddSpan, Edit, ExpectFree, RelabelSpan, RemoveSpan, Shape
from nlp_engine.errors import UserError
from nlp_engine.lexical.matching import PhraseMatcher
from nlp_engine.text.tokens import Tokens, tokenize_all

MAX_PAGE_OCCURRENCES = 1000
MAX_PAGE_NOTES = 500
CONTEXT_LENGTH = 60
TOKENIZER_BATCH_SIZE = 50  # notes


class OccurrencePage(Struct):
    """A page of a phrase's occurrences.

    `within` counts those omitted because they overlap a different span. Pass `next` as `after` for the next page.
    """

    results: list[EditPreview]
    within: int
    next: int | None


def normalize_phrase(phrase: str) -> str:
    """Return `phrase` in lower case with single spaces, the form in which phrases are compared."""
    return " ".join(phrase.lower().split())


def build_phrase_matcher(phrases: Iterable[str]) -> PhraseMatcher[str]:
    """Return a matcher whose value for each of `phrases` is the phrase itself."""
    return PhraseMatcher((phrase, phrase) for phrase in phrases)


def iter_unwrapped_tokens(notes: Iterable[Document]) -> Iterator[tuple[Document, Tokens]]:
    """Yield each of `notes` with its tokens. Line breaks count as spaces, or they could hide an occurrence."""
    for batch in batched(notes, TOKENIZER_BATCH_SIZE, strict=False):
        texts = [note.text.replace("\n", " ").replace("\r", " ") for note in batch]
        yield from zip(batch, tokenize_all(texts), strict=True)


def iter_phrase_matches(
    note: Document, tokens: Tokens, matcher: PhraseMatcher[str]
) -> Iterator[tuple[str, int, int, bool]]:
    """Yield (phrase, start, end, whether it overlaps no span) for each match of `matcher` in the `tokens` of `note`."""
    covered = bytearray(len(note.text))
    for span in note.spans:
        for start, end in span.ranges:
            covered[start:end] = b"\1" * (end - start)
    for match in matcher.find_all_matches(tokens):
        is_unlabelled = 1 not in covered[match.start : match.end]
        for phrase in match.values:
            yield phrase, match.start, match.end, is_unlabelled


def find_phrase_occurrences(
    access: Access,
    phrase: str,
    label: str | None,
    *,
    attribute_fix: AttributeFix | None = None,
    only_done: bool = False,
    after: int = 0,
    layer_name: str = GOLD,
) -> OccurrencePage:
    """Return a page of the occurrences of `phrase` in layer `layer_name`, in the notes with an ID above `after`.

    Each has the edits that would give it `label`. None proposes no edits, and an empty `label` removes the span.
    With `attribute_fix`, the edits are those that it builds.
    """
    if not (phrase := normalize_phrase(phrase)):
        raise UserError("Give a word or phrase to look for.")
    schema, layer = access.project.schema, access.get_layer(layer_name)
    check_edits(schema, [AddSpan(0, 1, label)] if label else [])
    notes = access.get_notes()
    if only_done:
        notes = notes.filter(layers__layer=layer, layers__is_done=True)
    # A line may break anywhere in a phrase, so the index is asked for its longest word.
    search = TextSearch.for_phrase(access.project, max(phrase.split(), key=len))
    note_ids = search.find_ids(notes, MAX_PAGE_NOTES, start_id=after + 1)
    page = OccurrencePage([], 0, note_ids[-1] if len(note_ids) == MAX_PAGE_NOTES else None)
    matcher = build_phrase_matcher([phrase])
    documents = load_documents_by_id(access, layer, note_ids)
    for note_id, (note, tokens) in zip(documents, iter_unwrapped_tokens(documents.values()), strict=True):
        if len(page.results) >= MAX_PAGE_OCCURRENCES:
            page.next = page.results[-1].note_id
            break
        if only_done and "concepts" not in note.done:
            continue
        spans = [span for span in note.spans if normalize_phrase(span.quote(note.text)) == phrase]
        labelled = {(span.start, span.end) for span in spans}
        for _, start, end, is_unlabelled in iter_phrase_matches(note, tokens, matcher):
            if is_unlabelled:
                spans.append(Span("", start, end, ""))
            elif (start, end) not in labelled:
                page.within += 1
        view = NoteView(note, schema)
        spans.sort(key=lambda span: span.start)
        for span in spans:
            edits = [] if label in (None, span.label) else list(_build_edits(span, label or ""))
            edits += attribute_fix.build_edits(span) if attribute_fix else ()
            page.results.append(_preview_occurrence(note_id, view, span, edits))
    audit.record_views(access, (occurrence.note for occurrence in page.results), "search")
    return page


def _preview_occurrence(note_id: int, view: NoteView, span: Span, edits: list[Edit]) -> EditPreview:
    preview = view.preview_edits(edits) if edits else None
    return EditPreview(
        key=f"{note_id}:{span.start}:{span.id}",
        note=view.note.name,
        note_id=note_id,
        start=span.start,
        end=span.end,
        label=span.label,
        context=view.build_context(span.start, span.end, CONTEXT_LENGTH),
        **(preview or {}),
    )


def _build_edits(span: Span, label: str) -> Iterator[Edit]:
    """Yield the edits that give `span` the `label`.

    An empty `span.label` adds a span, and an empty `label` removes it.
    """
    if not span.label:
        yield from (ExpectFree(span.start, span.end), AddSpan(span.start, span.end, label))
    elif not label:
        yield RemoveSpan(id=span.id, expect=Shape.from_span(span))
    else:
        yield RelabelSpan(id=span.id, expect=Shape.from_span(span), label=label)
