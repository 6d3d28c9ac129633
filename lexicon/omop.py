"""Gives an export the OMOP concept IDs that a project's lexicon knows."""

from collections.abc import Callable
from functools import cache, lru_cache

from annotations.corpus.models import Project
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Link
from nlp_engine.linking import TerminologyCatalog
from nlp_engine.linking.omop_concepts import find_omop_concept_id

MAX_CACHED_LINKS = 100_000


def build_omop_mapper(project: Project) -> Callable[[Link], int | None]:
    """Return `find_omop_concept_id` for the lexicon of `project`, which is opened at the first call."""
    get_catalog = cache(lambda: TerminologyCatalog(get_project_snapshot(project)))
    return lru_cache(MAX_CACHED_LINKS)(lambda link: find_omop_concept_id(get_catalog(), link))
