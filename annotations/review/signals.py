"""Signals for the apps above this one."""

from typing import cast

from django.dispatch import Signal

from annotations.corpus.models import Project
from nlp_engine.llm.settings import Definitions

# A second opinion needs the label definitions of `project`. The only receiver returns them as `Definitions`.
loading_definitions = Signal()


def load_definitions(project: Project) -> Definitions:
    [(_, definitions)] = loading_definitions.send(None, project=project)
    return cast("Definitions", definitions)
