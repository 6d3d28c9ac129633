"""Gives second opinions the label definitions of the active prompt."""

from typing import Any

from django.dispatch import receiver

from annotations.corpus.models import Project
from annotations.review.signals import loading_definitions
from nlp_engine.llm.settings import Definitions


@receiver(loading_definitions)
def load_active_definitions(project: Project, **signal: Any) -> Definitions:
    from annotations.llm.prompts import get_active_number, load_prompt  # loads the engine's models

    return load_prompt(project, get_active_number(project)).definitions
