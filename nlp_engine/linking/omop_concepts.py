"""Maps the codes of other terminologies to OMOP concept IDs, through the Athena vocabularies of a lexicon."""

from nlp_engine.document import Link
from nlp_engine.lexical.readers import athena
from nlp_engine.linking.catalog import TerminologyCatalog

# The spellings of each OMOP vocabulary as a link's source or prefix, in lower case and without punctuation.
_SOURCE_SPELLINGS = {
    "ICD10CM": "icd10cm",
    "ICD10": "icd10",
    "ICD10PCS": "icd10pcs",
    "ICD9CM": "icd9cm icd9",
    "SNOMED": "snomed snomedct snomedctus sct sctid",
    "RxNorm": "rxnorm rxcui",
    "LOINC": "loinc lnc",
    "MeSH": "mesh msh",
    "ATC": "atc",
    "CPT4": "cpt4 cpt",
}
_VOCABULARIES = {source: name for name, sources in _SOURCE_SPELLINGS.items() for source in sources.split()}


def find_omop_concept_id(catalog: TerminologyCatalog, link: Link) -> int | None:
    """Return the standard concept that `link` maps to, the lowest ID of several, or None if `catalog` has none."""
    prefix, _, code = link.id.rpartition(":")
    vocabulary = _VOCABULARIES.get("".join(filter(str.isalnum, (prefix or link.source).lower())))
    if not vocabulary or athena.TITLE not in catalog.titles:
        return None
    return min(map(int, catalog.get_terminology(athena.TITLE).map_source_code(vocabulary, code)), default=None)
