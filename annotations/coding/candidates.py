"""Ranks the concepts for one span in its note."""

from annotations.coding.phrases import serialize_candidate
from annotations.coding.schemas import CandidateConcept, CandidateQuery
from annotations.corpus.access import Access
from lexicon.coding import build_project_linker
from nlp_engine.document import Document, Span
from nlp_engine.errors import UserError
from nlp_engine.lexical.entries import MAX_FORM_LENGTH
from nlp_engine.linking.search import search_terminologies

MAX_CANDIDATES = 10
MAX_CONTEXT_LENGTH = 50_000  # characters on each side of the span that are searched for definitions


def list_span_candidates(access: Access, note_id: int, query: CandidateQuery) -> list[CandidateConcept]:
    """Return the candidates for the range in `query`, or the search results for `query.q` if it is given.

    If the label has no terminology, all terminologies are searched.
    """
    text = access.get_note(note_id).text
    search_text = query.q.strip()
    if not search_text and not query.start < query.end <= len(text):
        raise UserError(f"Range {query.start}-{query.end} is empty or outside the note's {len(text)} characters.")
    linker = build_project_linker(access.project, [query.label])
    terminology = linker.get_terminology(query.label)
    if terminology and not search_text:
        offset = max(query.start - MAX_CONTEXT_LENGTH, 0)
        span = Span("T1", query.start - offset, query.end - offset, query.label)
        document = Document(name="", text=text[offset : query.end + MAX_CONTEXT_LENGTH], spans=(span,))
        ((ranking,),) = linker.rank_spans([document], MAX_CANDIDATES)
        return list(map(serialize_candidate, ranking.candidates if ranking else ()))
    search_text = search_text or text[query.start : query.end][:MAX_FORM_LENGTH]
    hits = search_terminologies(linker.lexicon, search_text, terminology.title if terminology else "", MAX_CANDIDATES)
    return [CandidateConcept(hit.source, hit.id, hit.name) for hit in hits]
