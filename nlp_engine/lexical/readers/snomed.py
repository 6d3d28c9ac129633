"""Reads SNOMED CT's RF2 files, Snapshot or Full. If the concept file is given, retired concepts are excluded."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter

from nlp_engine.io.files import File, InputError
from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.properties import ConceptProperty
from nlp_engine.lexical.readers.vocabulary import VocabularyReadContext, read_nonblank_lines

FULL_NAME, SYNONYM = "900000000000003001", "900000000000013009"
IS_A = "116680003"
TYPE_OF_TAG = {
    "disorder": "T047",
    "finding": "T033",
    "morphologic abnormality": "T046",
    "procedure": "T061",
    "regime/therapy": "T061",
    "observable entity": "T034",
    "body structure": "T023",
    "substance": "T123",
    "product": "T121",
    "medicinal product": "T121",
    "clinical drug": "T200",
    "physical object": "T074",
    "organism": "T007",
}
_DESCRIPTION = ("conceptid", "languagecode", "typeid", "term")
_TAGGED = re.compile(r"(.+)\s\(([^()]+)\)")
_DIAGNOSTIC = re.compile(r"(?i)(?:graphy|gram|scopy|metry|scan|test|biopsy|measurement|assay|imaging|examination)\b")


def read_snomed(
    descriptions: Sequence[File], concepts: Sequence[File], context: VocabularyReadContext
) -> Iterator[Term]:
    """Yield the active English terms in `descriptions`, except for those that `concepts` marks as inactive."""
    retired = {row[0] for file in concepts for row in _read_latest_rows(file, (), context) if row[2] != "1"}
    for file in descriptions:
        terms: list[tuple[str, str]] = []
        for key, _, active, concept, language, kind, name in _read_latest_rows(file, _DESCRIPTION, context):
            if active != "1" or concept in retired or not language.lower().startswith("en"):
                continue
            if not name:
                context.reject_row(file.name, f"description {key} has no term")
            elif kind == FULL_NAME:  # these come first, since a concept's first term gives its type
                yield _parse_full_name(concept, name.strip())
            elif kind == SYNONYM:
                terms.append((concept, name.strip()))
        yield from (Term(name, concept, "SNOMED CT") for concept, name in terms)


def read_snomed_properties(
    concept_files: Sequence[File], relationship_files: Sequence[File], context: VocabularyReadContext
) -> Iterator[ConceptProperty]:
    """Yield the inactive concepts and the active `Is a` relationships."""
    for file in concept_files:
        yield from (
            ConceptProperty(row[0], "retired")
            for row in _read_latest_rows(file, (), VocabularyReadContext())
            if row[2] != "1"
        )
    for file in relationship_files:
        for _, _, active, child, parent, kind in _read_latest_rows(
            file, ("sourceid", "destinationid", "typeid"), context
        ):
            if active == "1" and kind == IS_A:
                yield ConceptProperty(child, "parent", parent)


def _parse_full_name(concept: str, full_name: str) -> Term:
    name, tag = match.groups() if (match := _TAGGED.fullmatch(full_name)) else (full_name, "")
    semantic_type = "T060" if tag == "procedure" and _DIAGNOSTIC.search(name) else TYPE_OF_TAG.get(tag)
    return Term(name, concept, "SNOMED CT", True, (semantic_type,) if semantic_type else ())


def _read_latest_rows(
    file: File, columns: tuple[str, ...], context: VocabularyReadContext
) -> Iterator[tuple[str, ...]]:
    """Yield each ID's latest row in `file`: its ID, time and `active` flag, then `columns`. The file is read twice."""
    latest_times: dict[str, int] = {}
    for key, time, *_ in _read_rows(file, columns, context):
        latest_times[key] = max(int(time), latest_times.get(key, 0))
    return (row for row in _read_rows(file, columns, VocabularyReadContext()) if latest_times[row[0]] == int(row[1]))


def _read_rows(file: File, columns: tuple[str, ...], context: VocabularyReadContext) -> Iterator[tuple[str, ...]]:
    lines = read_nonblank_lines(file)
    header = next((cells for _, line in lines if "effectivetime" in (cells := _parse_header(line))), [])
    required_columns = ("id", "effectivetime", "active", *columns)
    if missing_columns := [name for name in required_columns if name not in header]:
        raise InputError(
            file.name, f"an RF2 file has tab-separated columns, and this one lacks {', '.join(missing_columns)}"
        )
    select_cells = itemgetter(*map(header.index, required_columns))
    for line_number, line in lines:
        cells = line.split("\t")
        if len(cells) < len(header) or any(cells[len(header) :]):
            context.reject_row(f"{file.name} line {line_number}", f"it has {len(cells)} fields, not {len(header)}")
            continue
        row = tuple(map(str.strip, select_cells(cells)))
        if not re.fullmatch(r"[0-9]{6,18} [0-9]{8} [01]", " ".join(row[:3])):
            context.reject_row(
                f"{file.name} line {line_number}", "it needs an id, a date as YYYYMMDD, and 0 or 1 for active"
            )
        else:
            yield row


def _parse_header(line: str) -> list[str]:
    return [re.sub(r"[\W_]", "", cell).lower() for cell in line.rstrip().split("\t")]
