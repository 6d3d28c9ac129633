"""Keeps the pipelines of the most recently used projects loaded in a web process."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import NamedTuple
from uuid import UUID

from annotations.corpus.models import GOLD, Project
from annotations.training.model_store import get_active_models
from annotations.training.predictor import load_pipeline
from annotations.training.settings import PROJECT_SETUPS, resolve_task_settings
from clinreview.database import fetch_rows
from lexicon.coding import is_coding_project, resolve_terminologies
from nlp_engine.bundle import PipelineBundle
from nlp_engine.tasks import TASK_SPECS

MAX_CACHED_PROJECTS = 3
USED_LEXICON_IDS = (
    "SELECT id FROM lexicon_lexicon WHERE is_site UNION SELECT lexicon_id FROM lexicon_choice WHERE project_id = %s"
)
# One statement, because building these four with the ORM takes longer than tagging a note.
REVISIONS_STATEMENT = f"""
    SELECT 'lexicon', id, revision FROM lexicon_lexicon WHERE id IN ({USED_LEXICON_IDS})
    UNION ALL SELECT 'terminology', id, COALESCE(project_id, 0) FROM lexicon_terminology
        WHERE undone_by_id IS NULL AND lexicon_id IN ({USED_LEXICON_IDS})
    UNION ALL SELECT 'model', id, 0 FROM training_trainedmodel WHERE project_id = %s AND active AND pending_job IS NULL
    UNION ALL SELECT 'gold', id, revision FROM corpus_layer WHERE project_id = %s AND name = %s AND published
"""


class _Revisions(NamedTuple):
    """Together, these change with anything that `load_pipeline` reads for a project."""

    state: object
    gold: object  # matters only through its links, which can choose a terminology


@dataclass
class _CacheEntry:
    lock: Lock = field(default_factory=Lock)  # models keep caches that are not thread-safe
    revisions: object = None
    inputs: object = None
    bundle: PipelineBundle | None = None


@contextmanager
def acquire_bundle(project: Project) -> Iterator[PipelineBundle]:
    """Yield the current pipeline of `project` for exclusive use. It is loaded again only if an input has changed."""
    entry, revisions = _get_cache_entry(project.key), _read_revisions(project)
    with entry.lock:
        if entry.bundle is None or entry.revisions != revisions:
            inputs = revisions.state, resolve_terminologies(project), is_coding_project(project)
            if entry.bundle is None or entry.inputs != inputs:
                entry.bundle = None
                entry.bundle = PipelineBundle(load_pipeline(project, project, list(get_active_models(project)), {}))
            entry.revisions, entry.inputs = revisions, inputs
        yield entry.bundle


@lru_cache(maxsize=MAX_CACHED_PROJECTS)
def _get_cache_entry(project_key: UUID) -> _CacheEntry:
    return _CacheEntry()


def _read_revisions(project: Project) -> _Revisions:
    rows = set(fetch_rows(REVISIONS_STATEMENT, [*[project.pk] * 4, GOLD]))
    gold_rows = {row for row in rows if row[0] == "gold"}
    tasks = [task for task in PROJECT_SETUPS if TASK_SPECS[task].is_in_schema(project.schema)]
    task_settings = [resolve_task_settings(project, task, {}) for task in tasks]
    return _Revisions((project.schema, project.schema_revision, rows - gold_rows, task_settings), gold_rows)
