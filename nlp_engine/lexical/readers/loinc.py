"""Reads LOINC's `Loinc.csv` or `LoincTableCore.csv`, with `ComponentHierarchyBySystem.csv` and `MapTo.csv`."""

import math
from collections.abc import Iterator, Sequence

from nlp_engine.io.files import File
from nlp_engine.io.tables import Row, read_table
from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.properties import ConceptProperty
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext

TITLE = "LOINC"
NAME_COLUMNS = ("LONG_COMMON_NAME", "SHORTNAME", "DisplayName", "CONSUMER_NAME")
SPECIMENS = {"Ser/Plas": ("serum", "plasma"), "Ser": ("serum",), "Plas": ("plasma",), "Bld": ("blood",)}
SPECIMENS |= {"BldA": ("arterial",), "BldV": ("venous",), "Urine": ("urine",), "CSF": ("CSF",), "Stool": ("stool",)}
DEFAULT_SYSTEMS = ("Ser/Plas", "Bld", "Ser")  # what a test is done on unless the text says otherwise
TYPES_OF_CLASS = {"1": ("T059",), "2": ("T060",)}  # by CLASSTYPE: laboratory, clinical


def read_loinc(
    table_file: File, hierarchy_files: Sequence[File], mapping_files: Sequence[File], context: VocabularyReadContext
) -> Vocabulary:
    """Return the terminology in `table_file`, with properties from `hierarchy_files` and `mapping_files`.

    A deprecated code is marked as retired and has no terms.
    """
    retired_names: dict[str, str] = {}
    codes: set[str] = set()
    ranks: dict[str, int] = {}

    def read_terms() -> Iterator[Term]:
        ranked_terms: list[tuple[tuple[float, bool], list[Term]]] = []
        for row in _read_rows([table_file], ("LOINC_NUM", "COMPONENT"), context):
            code, names = row.get("LOINC_NUM"), _list_names(row)
            codes.add(code)
            if not (code and names):
                context.reject_row(row.location, "it needs a LOINC_NUM and a name")
            elif row.get("STATUS").upper() == "DEPRECATED":
                retired_names[code] = names[0]
            else:
                types = TYPES_OF_CLASS.get(row.get("CLASSTYPE") or "1", ())
                terms = [Term(name, code, TITLE, name == names[0], types) for name in names]
                ranked_terms.append(((_get_rank(row), row.get("SYSTEM") not in DEFAULT_SYSTEMS), terms))
        # Many tests share a component, so the commonest must come first among concepts with equal names.
        for _, terms in sorted(ranked_terms, key=lambda item: item[0]):
            ranks[terms[0].concept] = len(ranks) + 1
            yield from terms

    def read_properties() -> Iterator[ConceptProperty]:
        yield from (ConceptProperty(code, "rank", str(rank)) for code, rank in ranks.items())
        for code, name in retired_names.items():
            yield ConceptProperty(code, "retired")
            yield ConceptProperty(code, "name", name)
        for row in _read_rows(mapping_files, ("LOINC", "MAP_TO"), context):
            yield ConceptProperty(row.get("LOINC"), "replacement", row.get("MAP_TO"))
        for row in _read_rows(hierarchy_files, ("CODE", "IMMEDIATE_PARENT", "CODE_TEXT"), context):
            if row.get("CODE") not in codes:
                yield ConceptProperty(row.get("CODE"), "name", row.get("CODE_TEXT"))
            if parent := row.get("IMMEDIATE_PARENT"):
                yield ConceptProperty(row.get("CODE"), "parent", parent)

    return Vocabulary(read_terms(), TITLE, licensed=True, properties=read_properties())


def _read_rows(files: Sequence[File], columns: Sequence[str], context: VocabularyReadContext) -> Iterator[Row]:
    for file in files:
        table = read_table(file, columns, report=context.report)
        for column in columns:
            table.require_column(column)
        yield from table


def _list_names(row: Row) -> list[str]:
    """Return the published names, then the component as notes write it: alone, and after its specimen."""
    component = row.get("COMPONENT").replace("^", " ").strip()
    qualified_names = [f"{specimen} {component}" for specimen in SPECIMENS.get(row.get("SYSTEM"), ()) if component]
    return list(filter(None, dict.fromkeys([*map(row.get, NAME_COLUMNS), component, *qualified_names])))


def _get_rank(row: Row) -> float:
    """Return the test's rank by frequency of use. LOINC writes 0 for a test without one."""
    rank = row.get("COMMON_TEST_RANK")
    return (float(rank) if rank.isdecimal() else 0) or math.inf
