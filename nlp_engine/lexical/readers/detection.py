"""Detects the format of each vocabulary file from its content, and calls the reader for that format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nlp_engine.io.files import File, InputError
from nlp_engine.lexical.readers.athena import AthenaReader
from nlp_engine.lexical.readers.lists import read_list
from nlp_engine.lexical.readers.loinc import read_loinc
from nlp_engine.lexical.readers.obo import read_obo, read_obo_properties
from nlp_engine.lexical.readers.rxnorm import RxNormReader
from nlp_engine.lexical.readers.snomed import read_snomed, read_snomed_properties
from nlp_engine.lexical.readers.tables import read_known_table
from nlp_engine.lexical.readers.umls import read_lrabr, read_umls, read_umls_properties
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext

SIGNATURES = {
    name: re.compile(pattern, re.MULTILINE | re.IGNORECASE)
    for name, pattern in {
        "names": r"^C\w{7}\|[A-Z]{3}\|[PS]\|(?:[^|\n]*\|){14}",
        "types": r"^C\w{7}\|T\d{3}\|(?:[^|\n]*\|){3}",
        "umls_relations": r"^C\w{7}\|\w*\|[A-Z]+\|[A-Z]+\|C\w{7}\|(?:[^|\n]*\|){10}",
        "umls_history": r"^C\w{7}\|\d{4}[A-Z]{2}\|(?:DEL|SY|RB|RN|RO|SUBX)\|",
        "rxnorm_names": r"^\d{1,8}\|ENG\|(?:[^|\n]*\|){15}",
        "rxnorm_relations": r"^\d*\|\d*\|S?[ACD]UI\|[A-Z]+\|\d*\|\d*\|S?[ACD]UI\|(?:[^|\n]*\|){8}",
        "rxnorm_history": r"^\d{1,8}\|RXNORM_[^|\n]*\|RXNORM_[^|\n]*\|\d*\|\d*\|?$",
        "loinc_table": r"\A(?=.*\bLOINC_NUM\b)(?=.*\bCOMPONENT\b)(?!.*LinguisticVariant).*\bLONG_COMMON_NAME\b",
        "loinc_hierarchy": r"\A\W?PATH_TO_ROOT\b.*\bIMMEDIATE_PARENT\b",
        "loinc_mappings": r"\A\W?LOINC\W+MAP_TO\b",
        "athena_concepts": r"\Aconcept_id\tconcept_name\tdomain_id\tvocabulary_id\t",
        "athena_synonyms": r"\Aconcept_id\tconcept_synonym_name\t",
        "athena_relationships": r"\Aconcept_id_1\tconcept_id_2\t",
        "athena_ancestors": r"\Aancestor_concept_id\tdescendant_concept_id\t",
        "relationships": r"^(?=.*\beffectiveTime\b).*\bsourceId\tdestinationId\b",
        "lrabr": r"^E\d{7}\|[^|\n]+\|(?:acronym|abbreviation)\|",
        "descriptions": r"^(?=.*\beffective.?time\b)(?=.*\btype.?id\b).*\bterm\b",
        "concepts": r"^(?=.*\beffectiveTime\b).*\bdefinitionStatusId\b",
        "obo": r"^(?:format-version:|\[Term\])",
        "moby": r"(?:^[^\\\t\n]+\\[A-Z!]+\n){3}",
    }.items()
}
# By the kind of a release's main file: that file's name, and the kinds of file that are of no use without it.
RELEASES = {
    "names": ("MRCONSO.RRF", ("umls_relations", "umls_history")),
    "descriptions": ("the description file", ("concepts", "relationships")),
    "rxnorm_names": ("RXNCONSO.RRF", ("rxnorm_relations", "rxnorm_history")),
    "loinc_table": ("Loinc.csv", ("loinc_hierarchy", "loinc_mappings")),
    "athena_concepts": ("CONCEPT.csv", ("athena_synonyms", "athena_relationships", "athena_ancestors")),
}


def read_vocabularies(files: Sequence[File], context: VocabularyReadContext) -> Iterator[Vocabulary]:
    """Yield the vocabularies in `files`. Consume each one's records before requesting the next."""
    files_by_kind: dict[str, list[File]] = defaultdict(list)
    for file in files:
        head = "\n".join(line[:2000] for line in file.read_head(1 << 14).splitlines())
        files_by_kind[next((name for name, signature in SIGNATURES.items() if signature.search(head)), "")].append(file)
    if files_by_kind["types"] and not files_by_kind["names"]:
        raise InputError(
            files_by_kind["types"][0].name, "it gives semantic types only. Import it together with MRCONSO.RRF"
        )
    for main_kind, (main_name, kinds) in RELEASES.items():
        if not files_by_kind[main_kind] and (orphans := [file for kind in kinds for file in files_by_kind[kind]]):
            raise InputError(orphans[0].name, f"it has no names. Import it together with {main_name}")

    yield from _read_releases(files_by_kind, context)
    for file in files_by_kind["lrabr"]:
        yield Vocabulary(read_lrabr(file, context), "SPECIALIST abbreviations")
    for file in files_by_kind["obo"]:
        properties = read_obo_properties(file.iter_lines(newline=""))
        yield Vocabulary(read_obo(file.iter_lines(newline="")), file.stem, properties=properties)
    for file in files_by_kind["moby"] + files_by_kind[""]:
        if any(files_by_kind[main_kind] for main_kind in RELEASES):
            context.report.add_remark("Other files of the release passed over", file.name)
        elif file in files_by_kind["moby"] or not (tables := read_known_table(file, context)):
            yield read_list(file, context)
        else:
            yield from tables


def _read_releases(files_by_kind: dict[str, list[File]], context: VocabularyReadContext) -> Iterator[Vocabulary]:
    """Yield the terminologies in `files_by_kind` that consist of several files."""
    if files_by_kind["names"]:
        terms = read_umls(files_by_kind["names"], files_by_kind["types"], context)
        properties = read_umls_properties(files_by_kind["umls_relations"], files_by_kind["umls_history"], context)
        yield Vocabulary(terms, "UMLS", licensed=True, properties=properties)
    if files_by_kind["descriptions"]:
        terms = read_snomed(
            _select_release_type(files_by_kind["descriptions"]),
            _select_release_type(files_by_kind["concepts"]),
            context,
        )
        relationships = [file for file in files_by_kind["relationships"] if "stated" not in file.base_name.lower()]
        properties = read_snomed_properties(
            _select_release_type(files_by_kind["concepts"]), _select_release_type(relationships), context
        )
        yield Vocabulary(terms, "SNOMED CT", licensed=True, properties=properties)
    if files_by_kind["rxnorm_names"]:
        # The full release also holds the prescribable subset, in smaller files with the same names.
        names, relations = (_select_largest(files_by_kind[kind]) for kind in ("rxnorm_names", "rxnorm_relations"))
        yield RxNormReader(names, relations, files_by_kind["rxnorm_history"], context).read_vocabulary()
    if files_by_kind["loinc_table"]:
        (table,), mappings = (
            _select_largest(files_by_kind["loinc_table"]),
            _select_largest(files_by_kind["loinc_mappings"]),
        )
        yield read_loinc(table, files_by_kind["loinc_hierarchy"], mappings, context)
    if files_by_kind["athena_concepts"]:
        companions = (
            files_by_kind["athena_synonyms"],
            files_by_kind["athena_relationships"],
            files_by_kind["athena_ancestors"],
        )
        yield AthenaReader(files_by_kind["athena_concepts"], *companions, context).read_vocabulary()


def _select_largest(files: list[File]) -> list[File]:
    return sorted(files, key=lambda file: file.size)[-1:]


def _select_release_type(files: list[File]) -> list[File]:
    """Return the `files` of one release type, since an RF2 package repeats its rows as Snapshot, Full and Delta."""
    files = [file for file in files if "textdefinition" not in file.base_name.lower()] or files
    for release in ("snapshot", "full"):
        if release_files := [file for file in files if release in file.base_name.lower()]:
            return release_files
    return files
