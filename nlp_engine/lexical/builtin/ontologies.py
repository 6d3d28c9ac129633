"""Reads disorders from ICD-10-CM and findings from the Human Phenotype Ontology (HPO)."""

import re
from collections.abc import Iterator
from functools import cache

from defusedxml import ElementTree

from nlp_engine.lexical.builtin import find_package_file
from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.readers import obo

ABNORMALITY, NEOPLASM = "HP:0000118", "HP:0002664"
# The first code that each semantic type applies from. External causes and encounters (V to Z) name no disorder.
ICD_TYPES = {"A": "T047", "C": "T191", "D5": "T047", "F": "T048", "G": "T047", "Q": "T019", "R": "T184", "R7": "T033"}
ICD_TYPES |= {"S": "T037", "U": "T047", "V": ""}
DISEASE_ID_PREFIXES = ("ORPHA:", "OMIM:")
_SUBTYPE = re.compile(r"(?: type)? (?:\d+[A-Za-z]?|[IVX]+[A-Z]?)$")
_CODING_QUALIFIER = re.compile(
    r"\s*\([^)]*\)|\s*\[[^]]*\]|,? (?:NOS|NEC)$|, (?:unspecified|not elsewhere classified).*"
)
_CODING_LANGUAGE = re.compile(
    r"(?i)[,:;]|\b(?:other|unspecified|specified|elsewhere|without|any|or|code|conditions?|following|nos|that)\b"
)


def read_icd_terms(prose: list[str]) -> Iterator[Term]:
    """Yield the ICD-10-CM terms, and append all of its text to `prose` as a source of medical words."""
    root = ElementTree.parse(find_package_file("icd")).getroot()
    prose.extend(set(root.itertext()))
    for diagnosis in root.iter("diag"):
        code = diagnosis.findtext("name")
        if not (semantic_type := ICD_TYPES[max(start for start in ICD_TYPES if start <= code)]):
            continue
        notes = (note.text for tag in ("inclusionTerm", "includes") for note in diagnosis.iterfind(f"{tag}/note"))
        for index, raw_name in enumerate([diagnosis.findtext("desc"), *notes]):
            name = _CODING_QUALIFIER.sub("", raw_name or "").removeprefix("Unspecified ").strip()
            if len(name) > 3 and raw_name[0].isupper() and name.count(" ") < 7 and not _CODING_LANGUAGE.search(name):
                yield Term(name, code, "ICD-10-CM", index == 0, (semantic_type,))


def read_hpo_terms(prose: list[str]) -> Iterator[Term]:
    """Yield the HPO findings, and append their names and definitions to `prose`.

    A finding's ID is its UMLS identifier if it has one, so that published concept vectors apply.
    """
    with find_package_file("hpo").open(encoding="utf-8") as file:
        stanzas = {stanza["id"][0]: stanza for stanza in obo.read_active_stanzas(file)}

    @cache
    def get_ancestors(concept: str) -> frozenset[str]:
        parents = [parent.split()[0] for parent in stanzas[concept]["is_a"]]
        return frozenset(parents).union(*map(get_ancestors, parents))

    for concept, stanza in stanzas.items():
        names = obo.list_stanza_names(stanza)
        prose.append(" ".join([*names, *(text.partition('" [')[0] for text in stanza["def"]), *stanza["comment"]]))
        if ABNORMALITY in get_ancestors(concept):
            cui = next((xref[5:13] for xref in stanza["xref"] if xref.startswith("UMLS:C")), None)
            types = ("T191",) if NEOPLASM in get_ancestors(concept) else ("T033",)
            for index, name in enumerate(names):
                yield Term(name, cui or concept, "UMLS" if cui else "HPO", index == 0, types)


def read_rare_disease_terms() -> Iterator[Term]:
    """Yield the diseases in HPO's annotations without subtypes, such as the number in `Alagille syndrome 2`."""
    with find_package_file("diseases").open(encoding="utf-8") as file:
        names = {
            row[0]: row[1] for row in (line.split("\t", 2) for line in file) if row[0].startswith(DISEASE_ID_PREFIXES)
        }
    for concept, raw_name in sorted(names.items(), reverse=True):
        name = _SUBTYPE.sub("", raw_name.partition(",")[0]).strip("{}[]? ")
        if name[5:] and (" " in name or "," not in raw_name):
            yield Term(name.lower() if name.isupper() else name, concept, concept.partition(":")[0], True, ("T047",))
