"""Searches the concepts of a lexicon's parts by an incomplete query."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from nlp_engine.document import FrozenStruct
from nlp_engine.lexical.parts import keys
from nlp_engine.lexical.parts.part import Part

MAX_COMPLETIONS = 300  # of the last word typed
TERMS_PER_CONCEPT = 5


class ConceptHit(FrozenStruct, frozen=True, omit_defaults=False):
    id: str
    name: str
    source: str
    semantic_types: tuple[str, ...]
    group: str
    term: str  # the name that matched


def search_concepts(parts: Sequence[Part], query: str, limit: int) -> list[ConceptHit]:
    """Return up to `limit` concepts with a term that has every word of `query`, shortest term first.

    The last word of `query` may be a prefix.
    """
    words = [piece for piece in keys.split_pieces(query) if piece.isalnum()][: keys.MAX_TERM_PIECES]
    if not words:
        return []
    query_hash = keys.hash_phrase(query)[0]
    hits = [hit for part in parts for hit in _search_part(part, words, query_hash, limit * TERMS_PER_CONCEPT)]
    hits.sort(key=lambda hit: (keys.hash_phrase(hit.term)[0] != query_hash, len(keys.split_pieces(hit.term))))
    hits_by_id: dict[str, ConceptHit] = {}
    for hit in hits:
        hits_by_id.setdefault(hit.id, hit)
    return list(hits_by_id.values())[:limit]


def _search_part(part: Part, words: list[str], query_hash: int, max_count: int) -> Iterator[ConceptHit]:
    if not part.info.terms:
        return
    completions = {words[-1], *islice(part.words.iterkeys(words[-1]), MAX_COMPLETIONS)}
    postings = [part.find_terms_containing(word) for word in sorted(completions, key=lambda word: (len(word), word))]
    if words[:-1]:
        shared_terms = reduce(_intersect_sorted, sorted(map(part.find_terms_containing, words[:-1]), key=len))
        postings = [_intersect_sorted(shared_terms, terms) for terms in postings[: None if len(shared_terms) else 1]]
    terms = np.concatenate(postings)
    sizes = part.term_sizes[terms]
    is_short = sizes <= np.bincount(sizes).cumsum().searchsorted(max_count)
    shortest = terms[is_short][np.argsort(sizes[is_short], kind="stable")[:max_count]]
    for term in part.find_terms_by_hash(query_hash) + shortest.tolist():
        concept = part.get_term_concept(term)
        attributes = concept.id, concept.name, concept.source, concept.semantic_types, concept.group
        yield ConceptHit(*attributes, part.get_term_name(term))


def _intersect_sorted(first: NDArray[np.int32], second: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the values that two ascending arrays share, in time that is logarithmic in the longer one's length."""
    shorter, longer = sorted((first, second), key=len)
    return shorter[longer.take(longer.searchsorted(shorter), mode="clip") == shorter]
