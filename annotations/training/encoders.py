"""Builds the settings of encoder jobs, chooses their queue, and estimates their time."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from annotations.corpus.access import Access
from annotations.corpus.encoder_cost import estimate_prediction_seconds, estimate_training_seconds, measure_gold
from annotations.corpus.models import Project
from annotations.training.models import TrainedModel
from clinreview.encoders import describe_allowed_encoders
from clinreview.jobs.models import Queue
from nlp_engine.document import Task
from nlp_engine.encoder import ENCODER_METHOD
from nlp_engine.errors import UserError
from nlp_engine.methods import find_methods_by_name
from nlp_engine.tasks import TASK_SPECS


def list_encoder_tasks() -> list[Task]:
    return [method.task for method in find_methods_by_name(ENCODER_METHOD)]


def describe_encoder_options() -> dict[str, Any]:
    """Return the encoders that a page may offer, and the tasks that they can learn."""
    return describe_allowed_encoders() | {"tasks": list_encoder_tasks()}


def is_encoder_method(settings: Mapping[str, Any]) -> bool:
    return settings.get("method") == ENCODER_METHOD


def build_encoder_settings(
    method: str | None, options: Mapping[str, Any], select_encoder: Callable[[str | None], str]
) -> dict[str, Any]:
    """Return the encoder settings among `options` that are set, with the encoder that `select_encoder` permits.

    Return no settings for another `method`, and raise `UserError` if `options` has some.
    """
    settings = {
        name: options[name] for name in ("encoder", "encoder_weight", "epochs") if options.get(name) is not None
    }
    if method == ENCODER_METHOD:
        return settings | {"encoder": select_encoder(settings.get("encoder"))}
    if settings:
        raise UserError(f"`{min(settings)}` can be used only with the method {ENCODER_METHOD!r}.")
    return {}


def select_training_queue(task_settings: Iterable[Mapping[str, Any]]) -> Queue:
    """Return the queue of a step that trains with each of `task_settings`."""
    return Queue.ENCODER if any(map(is_encoder_method, task_settings)) else Queue.DEFAULT


def select_prediction_queue(models: Iterable[TrainedModel], given: Collection[Task] = ()) -> Queue:
    """Return the queue of a step that predicts with `models`, apart from those of the `given` tasks."""
    return select_training_queue(model.summary for model in models if model.task not in given)


def estimate_project_seconds(
    project: Project,
    task: Task | None,
    settings: Mapping[str, Any],
    *,
    version: str = "",
    fold_count: int = 0,
    predict: bool = False,
) -> float:
    """Return the CPU seconds to fine-tune `task` of `project`, or each task that has gold and an encoder.

    With `predict`, include the time to predict all its notes.
    """
    choices = {**settings, "method": ENCODER_METHOD}
    predicted_count = Access.for_system(project).get_notes().count() if predict else 0
    sizes = {name: measure_gold(project, name, version) for name in ([task] if task else list_encoder_tasks())}
    return sum(
        estimate_training_seconds(name, choices, size, fold_count)
        + estimate_prediction_seconds(name, choices, size, predicted_count)
        for name, size in sizes.items()
        if task or (size.note_count and TASK_SPECS[name].is_in_schema(project.schema))
    )
