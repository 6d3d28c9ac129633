"""Reads third-party tables in CSV, TSV or XLSX. The header determines the kind of record."""

import re
from collections.abc import Callable, Iterator

from nlp_engine.io.files import File, InputError
from nlp_engine.io.tables import Row, Table, read_table
from nlp_engine.lexical.entries import Entry, Term, fold_form
from nlp_engine.lexical.readers import exchange
from nlp_engine.lexical.readers.lists import parse_sense_weight
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext

WORD_COLUMNS = ("word", "term", "form", "name", "text", "phrase", "token", "entry", "string", "synonym", "label")
SHORT_FORM_COLUMNS = (
    "abbreviation",
    "acronym",
    "abbr",
    "abbrev",
    "abr",
    "short form",
    "short",
    "sf",
    "abbreviations",
    "acronyms",
)
LONG_FORM_COLUMNS = ("expansion", "sense", "long form", "full form", "long", "meaning", "lf")
# These name an expansion only beside a short form: a glossary or a terminology has them too.
DEFINITION_COLUMNS = (
    "definition",
    "description",
    "stands for",
    "full name",
    "full term",
    "expanded",
    "explanation",
    "term",
)
MISSPELLING_COLUMNS = ("misspelling", "misspelled", "misspelt", "typo", "wrong", "incorrect", "error")
CORRECTION_COLUMNS = ("correction", "correct", "corrected", "right", "replacement", "correct spelling")
CONCEPT_ID_COLUMNS = ("concept id", "cui", "concept code", "code", "concept", "id")
CONCEPT_NAME_COLUMNS = ("concept name", "preferred name", "str", "description", *WORD_COLUMNS)
GAZETTEER_COLUMNS = ("gazetteer", "list", "category")
KNOWN_COLUMNS = (
    *WORD_COLUMNS,
    *SHORT_FORM_COLUMNS,
    *LONG_FORM_COLUMNS,
    *MISSPELLING_COLUMNS,
    *CORRECTION_COLUMNS,
    *CONCEPT_ID_COLUMNS,
    *CONCEPT_NAME_COLUMNS,
    *GAZETTEER_COLUMNS,
    *exchange.COLUMNS,
)
_FORM_WITH_COUNT = re.compile(r"(.+)_([0-9]{1,9})")

Reader = Callable[[Table, str, VocabularyReadContext], Vocabulary | list[Vocabulary]]


def read_known_table(file: File, context: VocabularyReadContext) -> list[Vocabulary]:
    """Return the vocabularies in the table `file`, or an empty list if it has no recognized header."""
    table = read_table(file, KNOWN_COLUMNS)
    if not (reader := _select_reader(table, context)):
        if file.suffix in (".xlsx", ".xlsm", ".xls") or _has_header(table):
            raise InputError(
                table.name,
                f"its columns ({', '.join(table.columns[:20])}) are not known. Name them abbreviation and expansion; "
                "misspelling and correction; code and term; word and gazetteer; or word alone",
            )
        return []
    result = reader(read_table(file, KNOWN_COLUMNS, report=context.report), file.stem, context)
    return result if isinstance(result, list) else [result]


def _select_reader(table: Table, context: VocabularyReadContext) -> Reader | None:
    if not _may_have_header(table):
        return None
    readers: list[tuple[object, Reader]] = [
        (table.find_column("kind") and table.find_column("form"), exchange.read_export),
        (
            table.find_column(*SHORT_FORM_COLUMNS, *WORD_COLUMNS) and table.find_column(*LONG_FORM_COLUMNS),
            _read_abbreviations,
        ),
        (
            table.find_column(*SHORT_FORM_COLUMNS)
            and table.find_column(*DEFINITION_COLUMNS)
            and not table.find_column(*CONCEPT_ID_COLUMNS[:-1]),
            _read_abbreviations,
        ),
        (
            table.find_column(*MISSPELLING_COLUMNS, *WORD_COLUMNS) and table.find_column(*CORRECTION_COLUMNS),
            _read_misspellings,
        ),
        (
            table.find_column(*WORD_COLUMNS)
            and (table.find_column(*GAZETTEER_COLUMNS) or context.gazetteer or context.kind == "gazetteer"),
            _read_gazetteers,
        ),
        (table.find_column(*CONCEPT_ID_COLUMNS) and table.find_column(*CONCEPT_NAME_COLUMNS), _read_concepts),
        (
            table.find_column(*WORD_COLUMNS)
            and len(table.columns) == 1 + bool(table.find_column("lemma")) + bool(_find_pos_column(table)),
            _read_words,
        ),
    ]
    return next((reader for is_applicable, reader in readers if is_applicable), None)


def _has_header(table: Table) -> bool:
    """Return whether the first row of `table` is a header. In a list, only a later cell may be a known column name."""
    return _may_have_header(table) and any(table.find_column(name) == table.columns[0] for name in KNOWN_COLUMNS)


def _may_have_header(table: Table) -> bool:
    """Return whether `table` has several columns or a table's file suffix. A word list may start with `name` too."""
    return len(table.columns) > 1 or table.name.partition(" sheet ")[0].lower().endswith((".csv", ".tsv", ".xlsx"))


def _read_abbreviations(table: Table, title: str, context: VocabularyReadContext) -> Vocabulary:
    short_column, long_column = (
        table.require_column(*SHORT_FORM_COLUMNS, *WORD_COLUMNS),
        table.require_column(*LONG_FORM_COLUMNS, *DEFINITION_COLUMNS),
    )
    frequency_column, variant_column = table.find_column("frequency", "share"), table.find_column("variation")

    def read_senses(row: Row) -> Iterator[Entry]:
        weight = parse_sense_weight(row.get(frequency_column), row.location, context)
        for form in _parse_variant_forms(row.get(variant_column)) or [row.get(short_column)]:
            yield from context.validate_row(
                row.location, Entry("abbreviation", form, row.get(long_column), weight=weight, source=title)
            )

    return Vocabulary(entry for row in table for entry in read_senses(row))


def _parse_variant_forms(variation: str) -> list[str]:
    """Return the forms in `variation`, which has Vanderbilt's syntax `A/P_12|a/p_3`.

    Of forms that differ only in case or dots, only the most frequent is returned.
    """
    counted_forms = [
        (int(match[2]), match[1]) for part in variation.split("|") if (match := _FORM_WITH_COUNT.fullmatch(part))
    ]
    return list({fold_form(form): form for _, form in sorted(counted_forms)}.values())


def _read_misspellings(table: Table, title: str, context: VocabularyReadContext) -> Vocabulary:
    misspelling_column, correction_column = (
        table.require_column(*MISSPELLING_COLUMNS, *WORD_COLUMNS),
        table.require_column(*CORRECTION_COLUMNS),
    )
    return Vocabulary(
        entry
        for row in table
        for entry in context.validate_row(
            row.location, Entry("misspelling", row.get(misspelling_column), row.get(correction_column))
        )
    )


def _read_gazetteers(table: Table, title: str, context: VocabularyReadContext) -> Vocabulary:
    word_column, gazetteer_column = table.require_column(*WORD_COLUMNS), table.find_column(*GAZETTEER_COLUMNS)
    return Vocabulary(
        entry
        for row in table
        for entry in context.validate_row(
            row.location,
            Entry("gazetteer", row.get(word_column), context.gazetteer or row.get(gazetteer_column) or title),
        )
    )


def _read_words(table: Table, title: str, context: VocabularyReadContext) -> Vocabulary:
    word_column, lemma_column, pos_column = (
        table.require_column(*WORD_COLUMNS),
        table.find_column("lemma"),
        _find_pos_column(table),
    )
    return Vocabulary(
        entry
        for row in table
        for entry in context.validate_row(
            row.location, Entry("word", row.get(word_column), row.get(lemma_column), row.get(pos_column).lower())
        )
    )


def _read_concepts(table: Table, title: str, context: VocabularyReadContext) -> Vocabulary:
    id_column, name_column = table.require_column(*CONCEPT_ID_COLUMNS), table.require_column(*CONCEPT_NAME_COLUMNS)
    type_column, group_column = table.find_column("semantic types", "semantic type", "tui"), table.find_column("group")
    synonym_column = table.find_column("synonyms")

    def read_terms(row: Row) -> Iterator[Term]:
        if not (row.get(id_column) and row.get(name_column)):
            context.reject_row(row.location, f"it needs both {id_column} and {name_column}")
            return
        attributes = tuple(re.findall(r"T\d{3}", row.get(type_column).upper())), row.get(group_column).lower()
        for term_name in filter(
            None, map(str.strip, [row.get(name_column), *re.split("[|;]", row.get(synonym_column))])
        ):
            yield Term(" ".join(term_name.split()), row.get(id_column), title, False, *attributes)

    return Vocabulary((term for row in table for term in read_terms(row)), title)


def _find_pos_column(table: Table) -> str | None:
    return table.find_column("pos", "part of speech")
