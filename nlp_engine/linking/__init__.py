"""Links spans to the concepts of a terminology."""

from nlp_engine.linking.catalog import TerminologyCatalog
from nlp_engine.linking.linker import ConceptLinker
from nlp_engine.linking.results import Candidate, CodingDecision, Ranking, normalize_phrase
from nlp_engine.linking.settings import FEATURE_SETS, LinkSettings
from nlp_engine.linking.terminology import CodedConcept, Terminology

__all__ = [
    "FEATURE_SETS",
    "Candidate",
    "CodedConcept",
    "CodingDecision",
    "ConceptLinker",
    "LinkSettings",
    "Ranking",
    "Terminology",
    "TerminologyCatalog",
    "normalize_phrase",
]
