"""Reads the OMOP vocabularies as Athena distributes them: tab-separated `.csv` files without quoting.

They form one terminology, whose codes are OMOP concept IDs. The name of a non-standard concept that maps to one
standard concept becomes a synonym of that concept.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from nlp_engine.io.files import File, InputError
from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.properties import ConceptProperty
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext, read_nonblank_lines

TITLE = "OMOP"
ENGLISH_CONCEPT_ID = "4180186"
GROUP_OF_DOMAIN = {
    "Condition": "disorder",
    "Observation": "",
    "Drug": "drug",
    "Measurement": "test",
    "Procedure": "procedure",
    "Device": "device",
    "Spec Anatomic Site": "anatomy",
}
REPLACEMENT_RELATIONSHIPS = frozenset(("Concept replaced by", "Concept same_as to", "Concept poss_eq to"))
CHILD_RELATIONSHIPS = frozenset(("Is a", "Tradename of", "RxNorm has ing", "Consists of", "RxNorm is a", "Form of"))
_CONCEPT_COLUMNS = ("concept_id", "concept_name", "domain_id", "standard_concept", "invalid_reason")
_RELATIONSHIP_COLUMNS = ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason")
_ANCESTOR_COLUMNS = ("ancestor_concept_id", "descendant_concept_id", "min_levels_of_separation")
_SYNONYM_COLUMNS = ("concept_id", "concept_synonym_name", "language_concept_id")


class AthenaReader:
    def __init__(
        self,
        concept_files: Sequence[File],
        synonym_files: Sequence[File],
        relationship_files: Sequence[File],
        ancestor_files: Sequence[File],
        context: VocabularyReadContext,
    ) -> None:
        self._concept_files, self._synonym_files = concept_files, synonym_files
        self._relationship_files, self._ancestor_files = relationship_files, ancestor_files
        self._context = context
        self._named_ids: set[int] = set()  # the concepts that have terms
        self._standard_ids: dict[int, tuple[int, ...]] = defaultdict(tuple)  # by non-standard concept

    def read_vocabulary(self) -> Vocabulary:
        return Vocabulary(self._read_terms(), TITLE, licensed=True, properties=self._read_properties())

    def _read_terms(self) -> Iterator[Term]:
        rows = _read_rows(self._relationship_files, _RELATIONSHIP_COLUMNS, 2, self._context)
        for source_id, target_id, relationship, invalid_reason in rows:
            if relationship == "Maps to" and source_id != target_id and not invalid_reason:
                self._standard_ids[int(source_id)] += (int(target_id),)
        yield from self._read_concept_terms(is_standard=True, context=self._context)
        yield from self._read_concept_terms(is_standard=False, context=VocabularyReadContext())
        for concept_id, name, language_id in _read_rows(self._synonym_files, _SYNONYM_COLUMNS, 1, self._context):
            if language_id == ENGLISH_CONCEPT_ID and int(concept_id) in self._named_ids:
                yield Term(name, concept_id, TITLE)

    def _read_concept_terms(self, *, is_standard: bool, context: VocabularyReadContext) -> Iterator[Term]:
        """Yield the terms of the concepts whose standard flag equals `is_standard`.

        Read the standard concepts first, so that they take precedence over others with the same name.
        """
        rows = _read_rows(self._concept_files, _CONCEPT_COLUMNS, 1, context)
        for concept_id, name, domain, standard_flag, invalid_reason in rows:
            group = GROUP_OF_DOMAIN.get(domain.partition("/")[0])
            if group is None or invalid_reason or (standard_flag == "S") != is_standard:
                continue
            standard_ids = self._standard_ids.get(int(concept_id), ())
            if len(standard_ids) == 1 and standard_ids[0] in self._named_ids:
                yield Term(name, str(standard_ids[0]), TITLE)
            else:
                self._named_ids.add(int(concept_id))
                yield Term(name, concept_id, TITLE, True, group=group)

    def _read_properties(self) -> Iterator[ConceptProperty]:
        rows = _read_rows(
            self._concept_files, (*_CONCEPT_COLUMNS, "vocabulary_id", "concept_code"), 1, VocabularyReadContext()
        )
        for concept_id, name, _, standard_flag, invalid_reason, vocabulary, code in rows:
            if invalid_reason:
                yield ConceptProperty(concept_id, "retired")
            if int(concept_id) not in self._named_ids:
                yield ConceptProperty(concept_id, "name", name)
            default_ids = (concept_id,) if standard_flag == "S" or int(concept_id) in self._named_ids else ()
            for standard_id in self._standard_ids.get(int(concept_id), default_ids):
                yield ConceptProperty(str(standard_id), "source_code", f"{code} {vocabulary}")
        rows = _read_rows(self._relationship_files, _RELATIONSHIP_COLUMNS, 2, VocabularyReadContext())
        for source_id, target_id, relationship, invalid_reason in rows:
            if relationship in REPLACEMENT_RELATIONSHIPS and not invalid_reason:
                yield ConceptProperty(source_id, "replacement", target_id)
            elif relationship in CHILD_RELATIONSHIPS and not (invalid_reason or self._ancestor_files):
                yield ConceptProperty(source_id, "parent", target_id)
        # OMOP gives some direct links, such as that of a drug to its brand, a separation of 0.
        for ancestor_id, concept_id, separation in _read_rows(
            self._ancestor_files, _ANCESTOR_COLUMNS, 2, self._context
        ):
            if separation in ("0", "1") and ancestor_id != concept_id:
                yield ConceptProperty(concept_id, "parent", ancestor_id)


def _read_rows(
    files: Sequence[File], columns: Sequence[str], id_count: int, context: VocabularyReadContext
) -> Iterator[tuple[str, ...]]:
    """Yield the cells of `columns`, of which the first `id_count` must be concept IDs."""
    for file in files:
        lines = read_nonblank_lines(file)
        header = next(lines)[1].lower().split("\t")
        if missing := [column for column in columns if column not in header]:
            cause = f"an Athena file has tab-separated columns, and this one lacks {', '.join(missing)}"
            raise InputError(file.name, cause)
        select_cells = itemgetter(*map(header.index, columns))
        for line_number, line in lines:
            cells = line.split("\t")
            if len(cells) != len(header):
                context.reject_row(f"{file.name} line {line_number}", f"it has {len(cells)} fields, not {len(header)}")
                continue
            row = select_cells(cells)
            if all(cell.isdecimal() and len(cell) < 19 for cell in row[:id_count]):
                yield row
            else:
                context.reject_row(
                    f"{file.name} line {line_number}", f"{' and '.join(columns[:id_count])} must be numeric"
                )
