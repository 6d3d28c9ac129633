"""Lists a layer's phrases by frequency, with their candidates, their mentions and the coverage of the decisions."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from django.db.models import Sum

from annotations.coding.phrase_index import PhraseCounts, PhraseIndex, get_span_wording, open_phrase_index
from annotations.coding.schemas import (
    CandidateConcept,
    CodeCount,
    Coverage,
    Mention,
    MentionQuery,
    PhraseEntry,
    PhrasePage,
    PhraseQuery,
    PhraseState,
)
from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, PREDICTED, LabelCount, Layer
from clinreview.web.pagination import PageQuery, PaginatedResponse
from lexicon.coding import build_project_linker, load_coding_decisions
from nlp_engine.document import Document, Link, Span
from nlp_engine.errors import UserError
from nlp_engine.linking import Candidate, CodingDecision, ConceptLinker, normalize_phrase
from nlp_engine.schema import NO_TERMINOLOGY
from nlp_engine.text.excerpts import build_excerpt

MAX_NOTES_PER_REQUEST = 2500  # newly indexed, so that a large layer reports progress instead of timing out
MAX_CANDIDATES = 5
EXCERPT_MARGIN = 60

type DecidedCodes = Mapping[tuple[str, str], str]  # by terminology title and normalized phrase


def get_codable_layer(access: Access, name: str) -> Layer:
    """Return the layer `name`. Raise `UserError` for an annotator's layer, which must stay independent."""
    layer = access.get_layer(name)
    if layer.kind == Layer.Kind.ANNOTATOR:
        raise UserError(f"Layer {name!r} belongs to an annotator, and cannot be coded by phrase.")
    return layer


def index_decisions(decisions: Iterable[CodingDecision]) -> DecidedCodes:
    return {(decision.terminology, normalize_phrase(decision.phrase)): decision.code for decision in decisions}


def filter_mentions(document: Document, label: str, phrase: str) -> list[Span]:
    """Return the spans of `document` that have `label`, and a wording that shares its decision with `phrase`."""
    key = normalize_phrase(phrase)
    return [
        span
        for span in document.spans
        if span.label == label and normalize_phrase(get_span_wording(span, document.text)) == key
    ]


def find_mention_note_ids(access: Access, layer: Layer, label: str, phrase: str) -> list[int]:
    """Return the note ID of each mention of `phrase` with `label` in `layer`, in ascending order."""
    with open_phrase_index(access, layer) as index:
        counts = index.phrases.get((label, normalize_phrase(phrase)))
        return index.find_note_ids(counts) if counts else []


def list_phrases(access: Access, query: PhraseQuery) -> PhrasePage:
    """Return the page of phrases that `query` selects, commonest first. It is empty while notes are pending."""
    layer = get_codable_layer(access, query.layer or _choose_default_layer(access))
    labels = access.project.schema.span_labels
    linker = build_project_linker(access.project, labels)
    titles = {label: title for label, title in linker.settings.terminologies.items() if title != NO_TERMINOLOGY}
    selected_titles = {label: title for label, title in titles.items() if query.label in ("", label)}
    decided_codes = index_decisions(load_coding_decisions(access.project))
    with open_phrase_index(access, layer, MAX_NOTES_PER_REQUEST) as index:
        coverage, phrases_by_state = _group_by_state(index, selected_titles, decided_codes)
        key_part = normalize_phrase(query.q).lower()
        matches = [] if index.pending_note_count else phrases_by_state[query.state]
        matches = [phrase for phrase in matches if key_part in phrase.key.lower()] if key_part else matches
        stop = query.page * query.page_size
        ranked = heapq.nsmallest(stop, matches, key=lambda phrase: (-phrase.mention_count, phrase.key, phrase.label))
        entries = [
            _build_entry(index, phrase, titles[phrase.label], decided_codes)
            for phrase in ranked[stop - query.page_size :]
        ]
        note_counts = index.note_count, index.pending_note_count, index.held_out_note_count
    for entry in entries:
        _add_candidates(entry, linker)
    layer_names = access.get_layers().exclude(kind=Layer.Kind.ANNOTATOR).order_by("pk").values_list("name", flat=True)
    page = _build_page(entries, query, len(matches))
    is_prediction = layer.kind == Layer.Kind.MODEL
    return PhrasePage(layer.name, list(layer_names), is_prediction, titles, *note_counts, coverage, page)


def list_mentions(access: Access, query: MentionQuery) -> PaginatedResponse[Mention]:
    """Return the page of a phrase's mentions that `query` selects, in note order."""
    layer = get_codable_layer(access, query.layer)
    note_ids = find_mention_note_ids(access, layer, query.label, query.phrase)
    start = (query.page - 1) * query.page_size
    page_note_ids = note_ids[start : start + query.page_size]
    mentions = [
        _build_mention(note_id, document, span)
        for note_id, document in access.iterate_documents(layer.name, access.get_notes().filter(pk__in=page_note_ids))
        for span in filter_mentions(document, query.label, query.phrase)
    ]
    # The first note's mentions may begin on the previous page.
    skipped_count = start - note_ids.index(page_note_ids[0]) if page_note_ids else 0
    return _build_page(mentions[skipped_count : skipped_count + query.page_size], query, len(note_ids))


def serialize_candidate(candidate: Candidate) -> CandidateConcept:
    link = candidate.link
    return CandidateConcept(link.source, link.id, link.name, candidate.score, candidate.reason)


def _choose_default_layer(access: Access) -> str:
    """Return the name of the predicted layer if it has over twice as many spans as gold, and else that of gold."""
    span_counts = {
        layer.name: LabelCount.objects.filter(layer=layer).aggregate(total=Sum("count"))["total"] or 0
        for layer in access.get_layers().filter(name__in=(GOLD, PREDICTED))
    }
    return PREDICTED if span_counts.get(PREDICTED, 0) > 2 * span_counts.get(GOLD, 0) else GOLD


def _group_by_state(
    index: PhraseIndex, titles: Mapping[str, str], decided_codes: DecidedCodes
) -> tuple[Coverage, dict[PhraseState, list[PhraseCounts]]]:
    """Return the coverage of the labels in `titles`, and their phrases by state. An incomplete one is also decided."""
    groups: dict[PhraseState, list[PhraseCounts]] = {state: [] for state in get_args(PhraseState)}
    mention_counts, linked_count = Counter[bool](), 0
    for phrase in index.phrases.values():
        if phrase.mention_count and phrase.key and phrase.label in titles:
            code = decided_codes.get((titles[phrase.label], phrase.key))
            groups["open" if code is None else "decided"].append(phrase)
            if code and phrase.linked_count < phrase.mention_count:
                groups["incomplete"].append(phrase)
            mention_counts[code is not None] += phrase.mention_count
            linked_count += phrase.linked_count
    phrase_counts = {state: len(phrases) for state, phrases in groups.items()}
    return Coverage(mention_counts.total(), mention_counts[True], linked_count, phrase_counts), groups


def _build_entry(index: PhraseIndex, phrase: PhraseCounts, title: str, decided_codes: DecidedCodes) -> PhraseEntry:
    codes = [CodeCount(*item) for item in index.count_links(phrase)]
    decision = decided_codes.get((title, phrase.key))
    return PhraseEntry(phrase.label, index.get_wording(phrase), title, phrase.mention_count, codes, decision, [], "")


def _add_candidates(entry: PhraseEntry, linker: ConceptLinker) -> None:
    """Order the candidates: the decision, then the codes that mentions have, and then the linker's others."""
    (ranking,) = linker.rank_phrases([entry.phrase], entry.label, MAX_CANDIDATES)
    terminology = linker.catalog.get_terminology(entry.terminology)
    ranked = {candidate.link.key: serialize_candidate(candidate) for candidate in ranking.candidates}
    leading = {ranking.link.key: ranked[ranking.link.key]} if ranking.link and ranking.is_decided else {}
    for code_count in entry.codes[:MAX_CANDIDATES]:
        if (concept := terminology.resolve_link(code_count.link)) and not concept.is_retired:
            key = Link(concept.source, concept.code).key
            in_use = CandidateConcept(concept.source, concept.code, concept.name, None, "Mentions have this code")
            leading.setdefault(key, ranked.get(key, in_use))
    entry.candidates = list((leading | ranked).values())[:MAX_CANDIDATES]
    if not ranking.link and (ranking.is_decided or not leading):
        entry.no_concept_reason = ranking.reason


def _build_mention(note_id: int, document: Document, span: Span) -> Mention:
    offset, text = build_excerpt(document.text, span.ranges, EXCERPT_MARGIN, max_length=400)
    return Mention(note_id, document.name, span.id, span.ranges, offset, text, span.links[0] if span.links else None)


def _build_page[T](results: Sequence[T], query: PageQuery, total: int) -> PaginatedResponse[T]:
    has_next = query.page * query.page_size < total
    return PaginatedResponse(list(results), query.page, query.page_size, total, count_is_exact=True, has_next=has_next)
