"""Receives the signals of lower apps."""

from typing import Any

from annotations.corpus.models import Project
from annotations.labels.settings import load_saved_triggers
from annotations.labels.topics import get_trigger_version, save_triggers
from nlp_engine.labels.terms import Triggers


def add_imported_triggers(project: Project, triggers: dict[str, Triggers], **_: Any) -> None:
    """Save `triggers` by topic, except for a topic whose triggers `project` has already saved."""
    for topic in triggers.keys() - load_saved_triggers(project).keys():
        save_triggers(project, topic, triggers[topic], get_trigger_version(project, topic))
