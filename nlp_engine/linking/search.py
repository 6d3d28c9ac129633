"""Search-as-you-type for a concept, by code, name or abbreviation, in one terminology or in all of a lexicon's."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from nlp_engine.document import Link
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.search import ConceptHit
from nlp_engine.linking.catalog import TerminologyCatalog
from nlp_engine.linking.linker import ConceptLinker
from nlp_engine.linking.settings import LinkSettings

MIN_LEADING_SCORE = 0.8  # for the linker's answer to precede the names that contain the query


def search_terminologies(lexicon: Lexicon, query: str, title: str = "", limit: int = 10) -> list[ConceptHit]:
    """Return up to `limit` concepts for `query` in the terminology `title`.

    Without `title`, the order is imported terminologies, built-in ones, and then the lexicon's other terms.
    """
    if not (query := " ".join(query.split())):
        return []
    linker = build_title_linker(lexicon)
    catalog = linker.catalog
    tiers = [(title,)] if title else [catalog.imported_titles, catalog.titles[len(catalog.imported_titles) :]]
    links = [link for titles in tiers for link in _search_titles(linker, titles, query, limit)]
    lexicon_hits = {} if title else {hit.id: hit for hit in lexicon.search_concepts(query, limit)}
    hits = {
        link.id: lexicon_hits.get(link.id) or ConceptHit(link.id, link.name, link.source, (), "", link.name)
        for link in links
    }
    return list((hits | lexicon_hits).values())[:limit]


def build_title_linker(lexicon: Lexicon) -> ConceptLinker:
    """Return a linker that has a label for each terminology of `lexicon`, named by the terminology's title."""
    titles = TerminologyCatalog(lexicon).titles
    return ConceptLinker(LinkSettings(terminologies={title: title for title in titles}), lexicon=lexicon)


def _search_titles(linker: ConceptLinker, titles: Sequence[str], query: str, limit: int) -> list[Link]:
    """Return the linker's confident answer in each of `titles`, and then their search results, interleaved."""
    links, result_lists = [], []
    for title in titles:
        (ranking,) = linker.rank_phrases([query], title, 1)
        if ranking.link and ranking.candidates[0].score >= MIN_LEADING_SCORE:
            links.append(ranking.link)
        result_lists.append(linker.catalog.get_terminology(title).search(query, limit))
    return links + [concept.to_link() for concept in chain.from_iterable(zip_longest(*result_lists)) if concept]
