"""Reads RxNorm's `RXNCONSO.RRF`, with the hierarchy in `RXNREL.RRF` and the retired codes in `RXNCUI.RRF`."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from nlp_engine.io.files import File
from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.properties import ConceptProperty
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext, read_rrf_rows

TITLE = "RxNorm"
RXCUI, LANGUAGE, SOURCE, TERM_TYPE, NAME, SUPPRESS = 0, 1, 11, 12, 14, 16
SYNONYM_TYPES = frozenset(("SY", "TMSY", "PSN", "ET"))
# Ingredients and brands are substances, and dose forms have no type. Every other term type is a clinical drug.
SEMANTIC_TYPES = dict.fromkeys(("IN", "PIN", "MIN", "BN"), ("T121",)) | dict.fromkeys(("DF", "DFG"), ())
# A row of RXNREL reads "RXCUI2 RELA RXCUI1". With these relations, RXCUI2 is a kind or a product of RXCUI1.
CHILD_RELATIONS = frozenset(
    ("isa", "tradename_of", "form_of", "has_ingredient", "has_ingredients", "has_part", "consists_of", "contains")
)
_IMPLIED_ROUTE = re.compile(r"\bOral (?=Tablet|Capsule)")  # notes leave it out


class RxNormReader:
    """Reads the concepts that RxNorm itself names. The names from its other sources become their synonyms."""

    def __init__(
        self,
        name_files: Sequence[File],
        relation_files: Sequence[File],
        history_files: Sequence[File],
        context: VocabularyReadContext,
    ) -> None:
        self._name_files, self._relation_files, self._history_files = name_files, relation_files, history_files
        self._context = context
        self._active_codes: set[str] = set()
        self._obsolete_names: dict[str, str] = {}

    def read_vocabulary(self) -> Vocabulary:
        terms = chain(self._read_preferred_terms(), self._read_synonyms())
        return Vocabulary(terms, TITLE, licensed=True, properties=self._read_properties())

    def _read_preferred_terms(self) -> Iterator[Term]:
        for row in _read_rows(self._name_files, 18, self._context):
            if _is_synonym(row):
                continue
            if row[SUPPRESS] != "N":
                self._obsolete_names[row[RXCUI]] = row[NAME]
            elif row[RXCUI] not in self._active_codes:
                self._active_codes.add(row[RXCUI])
                yield Term(row[NAME], row[RXCUI], TITLE, True, SEMANTIC_TYPES.get(row[TERM_TYPE], ("T200",)))
                if (short_name := _IMPLIED_ROUTE.sub("", row[NAME])) != row[NAME]:
                    yield Term(short_name, row[RXCUI], TITLE)

    def _read_synonyms(self) -> Iterator[Term]:
        rows = _read_rows(self._name_files, 18, VocabularyReadContext())
        for concept, concept_rows in groupby(rows, key=lambda row: row[RXCUI]):
            usable_rows = [row for row in concept_rows if row[LANGUAGE] == "ENG" and row[SUPPRESS] == "N"]
            names = {row[NAME].lower(): row for row in sorted(usable_rows, key=_is_synonym, reverse=True)}
            if concept in self._active_codes:
                yield from (Term(row[NAME], concept, TITLE) for row in names.values() if _is_synonym(row))

    def _read_properties(self) -> Iterator[ConceptProperty]:
        for concept, name in self._obsolete_names.items():
            if concept not in self._active_codes:
                yield ConceptProperty(concept, "retired")
                yield ConceptProperty(concept, "name", name)
        for concept, _, _, _, replacement, *_ in _read_rows(self._history_files, 5, self._context):
            if concept not in self._active_codes:
                yield ConceptProperty(concept, "retired")
                if replacement and replacement != concept:
                    yield ConceptProperty(concept, "replacement", replacement)
        rows = _read_rows(self._relation_files, 16, self._context)
        for parent, _, _, _, child, _, _, relation, _, _, source, *_ in rows:
            if source == "RXNORM" and relation in CHILD_RELATIONS and parent and child:
                yield ConceptProperty(child, "parent", parent)


def _is_synonym(row: list[str]) -> bool:
    return row[SOURCE] != "RXNORM" or row[TERM_TYPE] in SYNONYM_TYPES


def _read_rows(files: Sequence[File], field_count: int, context: VocabularyReadContext) -> Iterator[list[str]]:
    return (row for file in files for row in read_rrf_rows(file, field_count, context))
