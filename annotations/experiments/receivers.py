"""Deletes a vector file once neither the project nor an experiment uses it."""

from functools import partial
from typing import Any

from django.db import transaction

from annotations.corpus.models import Project
from annotations.experiments.models import Experiment
from annotations.labels.models import VectorFile, get_vector_path


def delete_unused_vector_file(project: Project, key: str, **signal: Any) -> None:
    """Delete the vector file `key` of `project`, unless it is the current one or an experiment refers to it."""
    is_current = VectorFile.objects.filter(project=project, key=key).exists()
    if not (is_current or Experiment.objects.filter(project=project, design__contains=key).exists()):
        transaction.on_commit(partial(get_vector_path(project, key).unlink, missing_ok=True))
