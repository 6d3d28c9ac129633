"""Reads UMLS release files, such as `MRCONSO.RRF` and `MRSTY.RRF`, and the SPECIALIST Lexicon's `LRABR`."""

import sys
from collections.abc import Iterator, Sequence

from nlp_engine.io.files import File
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.properties import ConceptProperty
from nlp_engine.lexical.readers.vocabulary import VocabularyReadContext, read_rrf_rows
from nlp_engine.lexical.word_lists import load_word_list

CUI, LANGUAGE, TERM_STATUS, STRING_TYPE, IS_PREFERRED, NAME, SUPPRESS = 0, 1, 2, 4, 6, 14, 16
DEFAULT_SENSE_WEIGHT = 0.02  # the weight of a sense from a list that gives no frequencies


def read_umls(name_files: Sequence[File], type_files: Sequence[File], context: VocabularyReadContext) -> Iterator[Term]:
    """Yield the unsuppressed English terms in `name_files`, with their semantic types from `type_files`."""
    semantic_types = _read_semantic_types(type_files, context)
    if not type_files:
        context.report.add_remark(
            "No semantic types", name_files[0].name, "import MRSTY.RRF together with it to have them"
        )
    function_words = load_word_list("function_words.txt")
    for file in name_files:
        concept, skipped_count = "", 0
        seen_names: set[str] = set()
        for row in read_rrf_rows(file, 18, context):
            name = row[NAME].strip()
            if row[LANGUAGE] != "ENG" or row[SUPPRESS] != "N":
                skipped_count += 1
                continue
            if row[CUI] != concept:
                concept, seen_names = row[CUI], set()
            preferred = row[TERM_STATUS] == "P" and row[STRING_TYPE] == "PF" and row[IS_PREFERRED] == "Y"
            if (
                (preferred or name not in seen_names)
                and len(name) > 1
                and (name.isupper() or name.lower() not in function_words)
            ):
                seen_names.add(name)
                yield Term(name, concept, "UMLS", preferred, semantic_types.get(concept, ()))
        context.report.add_remark("Names that are suppressed or not English", file.name, count=skipped_count)


def read_umls_properties(
    relation_files: Sequence[File], history_files: Sequence[File], context: VocabularyReadContext
) -> Iterator[ConceptProperty]:
    """Yield the `isa` hierarchy of `MRREL.RRF` and the retired codes of `MRCUI.RRF`."""
    for file in relation_files:
        for parent, _, _, relation, child, _, _, attribute, *_, suppress in (
            row[:15] for row in read_rrf_rows(file, 16, context)
        ):
            if relation == "CHD" and attribute == "isa" and suppress == "N" and child != parent:
                yield ConceptProperty(child, "parent", parent)
    for file in history_files:
        for concept, _, relation, _, _, replacement, *_ in read_rrf_rows(file, 7, context):
            if relation != "SUBX":  # only left out of this subset
                yield ConceptProperty(concept, "retired")
            if relation == "SY":
                yield ConceptProperty(concept, "replacement", replacement)


def read_lrabr(file: File, context: VocabularyReadContext) -> Iterator[Entry]:
    """Yield an abbreviation entry for each row of `file`."""
    for _, form, _, _, expansion, *_ in read_rrf_rows(file, 5, context):
        case = "exact" if sum(map(str.isupper, form)) > 1 else "auto"
        entry = Entry("abbreviation", form, expansion, case=case, weight=DEFAULT_SENSE_WEIGHT, source="SPECIALIST")  # type: ignore[arg-type]
        yield from context.validate_row(file.name, entry)


def _read_semantic_types(files: Sequence[File], context: VocabularyReadContext) -> dict[str, tuple[str, ...]]:
    types_by_concept: dict[str, tuple[str, ...]] = {}
    interned_types: dict[tuple[str, ...], tuple[str, ...]] = {}
    for file in files:
        for concept, semantic_type, *_ in read_rrf_rows(file, 6, context):
            types = (*types_by_concept.get(concept, ()), sys.intern(semantic_type))
            types_by_concept[concept] = interned_types.setdefault(types, types)
    return types_by_concept
