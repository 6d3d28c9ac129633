"""Resolves the settings with which a project trains each task next."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import msgspec

from annotations.corpus.models import Project
from annotations.labels.settings import merge_label_settings, record_trained_method
from annotations.training.encoders import is_encoder_method
from annotations.training.models import TrainedModel
from nlp_engine.document import Task
from nlp_engine.estimator import ModelSummary
from nlp_engine.methods import merge_settings, parse_settings

PROJECT_SETTINGS = {"triggers", "word_vectors", "concept_vectors"}  # set in the trigger workbench, never by a run


class ProjectSetup(NamedTuple):
    """Connects training to the settings that a project stores for one task."""

    # Returns the stored settings, merged with those of a promoted run.
    merge: Callable[[Project, Mapping[str, Any]], dict[str, Any]]
    # Updates them from the summary of a new model, and from the settings of its run if it was just promoted.
    update: Callable[[Project, ModelSummary, Mapping[str, Any] | None], None]


PROJECT_SETUPS: dict[Task, ProjectSetup] = {"labels": ProjectSetup(merge_label_settings, record_trained_method)}


def get_promoted_run(project: Project, task: Task) -> dict[str, Any] | None:
    """Return the `promoted_run` of the active model of `project` for `task`, whose settings later trainings keep.

    An encoder's are not kept: a fine-tuning can take hours, so it starts only from a request that names its method.
    """
    active = TrainedModel.objects.filter(project=project, task=task, active=True)
    promoted_run = active.values_list("promoted_run", flat=True).first()
    return None if promoted_run and is_encoder_method(promoted_run["settings"]) else promoted_run


def resolve_task_settings(
    project: Project, task: Task, choices: Mapping[str, Any], *, keep_promoted: bool = True
) -> dict[str, Any]:
    """Return the settings of `project` for `task`, updated with `choices`.

    They include the settings of a promoted run unless `keep_promoted` is false.
    """
    promoted_run = get_promoted_run(project, task) if keep_promoted else None
    settings = promoted_run["settings"] if promoted_run else {}
    if setup := PROJECT_SETUPS.get(task):
        settings = setup.merge(project, settings)
    return merge_settings(task, settings, choices)


def update_project_setup(model: TrainedModel) -> None:
    """Update the settings that the project stores for the task of `model`, which has just been activated."""
    if setup := PROJECT_SETUPS.get(cast(Task, model.task)):
        promoted_run = model.promoted_run if model.origin == TrainedModel.Origin.EXPERIMENT else None
        setup.update(model.project, model.typed_summary, promoted_run["settings"] if promoted_run else None)


def describe_settings(task: Task, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` of `task` with every default filled in, and without the project's triggers and vector files."""
    values = msgspec.structs.asdict(parse_settings(task, settings))
    return {
        name: msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else value
        for name, value in values.items()
        if name not in PROJECT_SETTINGS
    }
