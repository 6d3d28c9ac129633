"""One terminology of a lexicon: its concepts by code, their hierarchy and retirement, and search-as-you-type."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from pathlib import Path

import numpy as np

from nlp_engine.document import FrozenStruct, Link
from nlp_engine.lexical.parts import keys
from nlp_engine.lexical.parts.part import Part
from nlp_engine.lexical.properties import PropertyKind, PropertyTable
from nlp_engine.lexical.search import search_concepts

MAX_CODE_COMPLETIONS = 200  # examined for one query
UNSPECIFIED_SUFFIXES = (" NOS", ", unspecified")


class CodedConcept(FrozenStruct, frozen=True, omit_defaults=False):
    """`name` is empty only for a retired code whose name the terminology's files do not give."""

    code: str
    name: str
    source: str
    is_retired: bool = False
    replacements: tuple[str, ...] = ()

    def to_link(self) -> Link:
        return Link(self.source, self.code, self.name)


class Terminology:
    """The lexicon parts that share a title, newest first. A newer part overrides an older one."""

    def __init__(self, parts: Sequence[Part], *, is_builtin: bool = False) -> None:
        self.parts, self.is_builtin = tuple(parts), is_builtin
        self.title = parts[0].info.title
        self.is_licensed = any(part.info.licensed for part in parts)
        self._tables = [PropertyTable(part.directory) for part in parts]
        self.has_hierarchy = self._has_kind("parent")
        self._has_retired_codes, self._has_ranks = self._has_kind("retired"), self._has_kind("rank")

    def get_concept(self, code: str) -> CodedConcept | None:
        """Return the concept whose code is exactly `code`, active or retired, or None."""
        for part, table in zip(self.parts, self._tables, strict=True):
            if (term := _load_codes(part.directory).find_term(code)) is not None:
                concept = part.get_term_concept(term)
                return CodedConcept(code, concept.name, concept.source or self.title)
            if table.list_values("retired", code):
                name = next(iter(table.list_values("name", code)), "")
                return CodedConcept(code, name, self.title, True, tuple(table.list_values("replacement", code)))
            if names := table.list_values("name", code):
                return CodedConcept(code, names[0], self.title)
        return None

    def resolve_link(self, link: Link) -> CodedConcept | None:
        """Return the concept of `link`. File formats differ in whether a prefix such as `DOID:` is part of the ID."""
        codes = dict.fromkeys((link.id, f"{link.source}:{link.id}", link.id.partition(":")[2] or link.id))
        return next(filter(None, map(self.get_concept, codes)), None)

    def get_name(self, code: str) -> str:
        """Return the preferred name of `code`, or "" if it has none."""
        concept = self.get_concept(code)
        return concept.name if concept else ""

    def is_retired(self, code: str) -> bool:
        """Return whether the terminology lists `code` as retired. An unknown code is not retired."""
        if not (self._has_retired_codes and self._list_values("retired", code)):
            return False
        concept = self.get_concept(code)
        return concept is not None and concept.is_retired

    def get_usage_rank(self, code: str) -> int | None:
        """Return the rank of `code` by frequency of use, from 1, where the terminology publishes one."""
        return min(map(int, self._list_values("rank", code)), default=None) if self._has_ranks else None

    def find_descendants(self, code: str) -> set[str]:
        """Return the codes below `code` at any depth, without `code` itself. Empty without a hierarchy."""
        descendants, pending = {code}, [code]
        while pending:
            children = set(self._list_values("parent", pending.pop())) - descendants
            descendants |= children
            pending += children
        return descendants - {code}

    def map_source_code(self, vocabulary: str, code: str) -> list[str]:
        """Return the OMOP concept IDs for `code` of the OMOP vocabulary `vocabulary`, such as `ICD10CM`."""
        return self._list_values("source_code", f"{code} {vocabulary}")

    def search(self, query: str, limit: int = 10) -> list[CodedConcept]:
        """Return concepts for a partly typed code or name: codes first, then names that have all the typed words."""
        query = query.strip().encode(errors="replace").decode()
        is_code = " " not in query and any(map(str.isdecimal, query))
        concepts = list(islice(filter(None, map(self.get_concept, self._complete_code(query))), limit * is_code))
        concepts += self._find_unspecified_concepts(query)
        hits = search_concepts(self.parts, query, limit)
        concepts += [CodedConcept(hit.id, hit.name, hit.source) for hit in hits if not self.is_retired(hit.id)]
        return list({concept.code: concept for concept in concepts}.values())[:limit]

    def _find_unspecified_concepts(self, name: str) -> Iterator[CodedConcept]:
        """Yield the concepts that a classification provides for `name` with no further detail."""
        for suffix, part in product(UNSPECIFIED_SUFFIXES, self.parts):
            for concept in map(part.get_term_concept, part.find_terms_by_hash(keys.hash_phrase(name + suffix)[0])):
                if not self.is_retired(concept.id):
                    yield CodedConcept(concept.id, concept.name, concept.source)

    def _complete_code(self, query: str) -> Iterator[str]:
        """Yield the codes that `query` may spell, exact ones first. Case, dot and a namespace prefix are optional."""
        upper = query.upper()
        namespaces = {_load_codes(part.directory).namespace for part in self.parts}
        spellings = [query, upper, f"{upper[:3]}.{upper[3:]}", *(namespace + upper for namespace in sorted(namespaces))]
        completions = {
            code for part in self.parts for prefix in spellings for code in _load_codes(part.directory).complete(prefix)
        }
        mapped_codes = [
            code
            for table in self._tables
            for _, code in islice(table.scan_prefix("source_code", f"{upper} "), MAX_CODE_COMPLETIONS)
        ]
        yield from dict.fromkeys([*spellings, *mapped_codes, *sorted(completions)])

    def _has_kind(self, kind: PropertyKind) -> bool:
        return any(table.has_kind(kind) for table in self._tables)

    def _list_values(self, kind: PropertyKind, key: str) -> list[str]:
        return [value for table in self._tables for value in table.list_values(kind, key)]


class _CodeIndex:
    """The codes of a part in sorted order. They are a tuple of strings, which the garbage collector stops scanning."""

    def __init__(self, part: Part) -> None:
        terms = np.empty(part.info.concepts, np.int32)  # one term of each concept
        terms[part.term_concepts] = np.arange(part.info.terms)
        codes = [part.get_term_concept(term).id for term in terms.tolist()]
        order = sorted(range(len(codes)), key=codes.__getitem__)
        self._terms, self._codes = terms[order], tuple(codes[index] for index in order)
        self.namespace = codes[0][: codes[0].find(":") + 1]

    def find_term(self, code: str) -> int | None:
        position = bisect_left(self._codes, code)
        return int(self._terms[position]) if self._codes[position : position + 1] == (code,) else None

    def complete(self, prefix: str) -> list[str]:
        start = bisect_left(self._codes, prefix)
        return [code for code in self._codes[start : start + MAX_CODE_COMPLETIONS] if code.startswith(prefix)]


@lru_cache(maxsize=16)
def _load_codes(directory: Path) -> _CodeIndex:
    return _CodeIndex(Part(directory))
