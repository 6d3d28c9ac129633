"""The training and prediction jobs. Their models and layers stay hidden until the last subtask is done."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotations.corpus.holdout import get_held_out_ids
from annotations.corpus.layer_names import get_default_layer_name, validate_prediction_layer_name
from annotations.corpus.layer_provenance import get_provenance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import PREDICTED, Layer, Project
from annotations.training import prediction_layers, predictions, trainer
from annotations.training.cleanup import delete_job_output
from annotations.training.encoders import select_prediction_queue, select_training_queue
from annotations.training.model_store import get_active_models
from annotations.training.models import TrainedModel
from annotations.training.provenance import has_read_any_note
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from clinreview.jobs.models import Queue
from clinreview.jobs.queues import require_queue_support
from clinreview.jobs.registry import Chord, Signature
from nlp_engine.document import Task
from nlp_engine.llm.server import LLM_METHOD
from nlp_engine.progress import scale_progress

ENCODER_BATCH_CHARACTER_COUNT = 50_000  # seconds of work on a CPU; a job can be cancelled only between batches


@job("training.train", "Train", deduplicate=True, resumable=False, cleanup=delete_job_output)
def train_models(
    run: JobContext,
    *,
    task: Task | None = None,
    method: str | None = None,
    settings: Mapping[str, Any] | None = None,
    skip_doubted: bool = False,
    version: str = "",
    reset_settings: bool = False,
    predict: bool = False,
) -> Chord:
    """Train `task`, or each task that has gold, as one subtask each. `method` applies to the tasks that have it.

    An active encoder is replaced only if `task` or `method` selects its task.
    """
    choices_by_task = trainer.plan_training(run.project, task, method, settings, version)
    kept_tasks = [] if task else trainer.find_kept_encoder_tasks(run.project, choices_by_task)
    choices_by_task = {name: choices for name, choices in choices_by_task.items() if name not in kept_tasks}
    options = {"skip_doubted": skip_doubted, "version": version, "reset_settings": reset_settings}
    subtasks = [
        train_task.signature(task=name, choices=choices, **options).route_to(select_training_queue([choices]))
        for name, choices in choices_by_task.items()
    ]
    title = f"Training {', '.join(choices_by_task)}"
    callback = activate_models.signature(predict=predict, kept_tasks=kept_tasks)
    return Chord(subtasks, callback, title, 0.7 if predict else 0.99)


@job("training.train_task", "Train a task")
def train_task(
    run: JobContext,
    *,
    task: Task,
    choices: Mapping[str, Any],
    skip_doubted: bool = False,
    version: str = "",
    reset_settings: bool = False,
    lexicon: str = "",
) -> int | None:
    """Train `task` with `choices`. Return the ID of the pending model, or None to restart the parent job."""
    if lexicon:  # a subtask of a promotion that was queued in format version 1
        return None
    return trainer.train_pending_model(
        run.job,
        task,
        choices,
        run.report_progress,
        skip_doubted=skip_doubted,
        version=version,
        reset_settings=reset_settings,
    ).pk


@job("training.put_to_use", "Put the models to use")
def activate_models(
    run: JobContext,
    *,
    predict: bool = False,
    model_ids: Sequence[int] | None = None,
    layer: int | None = None,
    kept_tasks: Sequence[Task] = (),
) -> Chord | dict[str, Any]:
    """Activate the models that the subtasks trained. With `predict`, first write their predictions to `layer`.

    Restart the training if a model has read a note of a test split that has been locked since.
    """
    project = run.project
    model_ids = run.subtask_results if model_ids is None else model_ids
    predictions.get_predictor.cache_clear()
    get_held_out_ids(project)  # fills the cache outside the lock
    result = None
    with project_transaction(project.pk):
        models = list(TrainedModel.all_objects.filter(pk__in=model_ids).select_related("project").order_by("pk"))
        if len(models) < len(model_ids) or has_read_any_note(models, get_held_out_ids(project)):
            return run.restart()
        next_models = [*get_active_models(project).exclude(task__in=[model.task for model in models]), *models]
        target = prediction_layers.get_hidden_layer(layer) if layer else None
        if not predict or (target and prediction_layers.is_layer_current(target, next_models)):
            summary = trainer.activate_pending_models(run.job, project, models)
            summary |= trainer.describe_kept_models(project, kept_tasks)
            if target:
                prediction_layers.publish_layer(target)
            result = run.finish(summary)
    if result is not None:
        prediction_layers.delete_replaced_layers(project)
        return result
    provenance = prediction_layers.build_provenance(run.job, project, project, next_models, ())
    target = prediction_layers.create_hidden_layer(project, get_default_layer_name(project), provenance)
    callback = activate_models.signature(predict=True, model_ids=model_ids, layer=target.pk, kept_tasks=kept_tasks)
    return _plan_shards(run, target, next_models, callback)


@job("training.predict", "Predict", deduplicate=True)
def predict_layer(
    run: JobContext,
    *,
    model_from: int | None = None,
    given: Sequence[Task] = (),
    layer: str = PREDICTED,
    folds: int = 0,
    task: Task | None = None,
    method: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Chord:
    """Write the layer named `layer` with the active models of the project `model_from`, or out of fold with `folds`.

    `settings` are those of the `method` that is trained on the folds.
    """
    validate_prediction_layer_name(run.project, layer)
    if method == LLM_METHOD and not folds:  # the app annotations.llm, a higher layer, defines this job
        parameters = {"model_from": model_from, "given": given, "layer": layer, "task": task}
        return Chord([], Signature("llm.predict", parameters), "Starting", end_progress=0)
    if folds:
        if chord := run.move_to_queue(select_training_queue([{"method": method}])):
            return chord
        progress = scale_progress(run.report_progress, 0, 0.95)
        target = predictions.write_out_of_fold_layer(run.job, layer, given, task, method, folds, progress, settings)
        return Chord([], publish_predictions.signature(layer=target.pk), "Predicting", end_progress=0.98)
    source = Project.objects.get(pk=model_from or run.project.pk)
    target, models = predictions.create_prediction_layer(run.job, layer, source, given, task, method)
    return _plan_shards(run, target, models, publish_predictions.signature(layer=target.pk))


@job("training.predict_shard", "Predict a shard")
def predict_shard(run: JobContext, *, layer: int, first: int, last: int) -> None:
    """Predict the notes with IDs from `first` to `last` into the hidden `layer`."""
    batch_size = ENCODER_BATCH_CHARACTER_COUNT if run.job.queue == Queue.ENCODER else predictions.BATCH_CHARACTER_COUNT
    predictions.write_shard(run.project, layer, first, last, run.report_progress, batch_size)


@job("training.publish", "Publish the predictions")
def publish_predictions(run: JobContext, *, layer: int) -> Chord | dict[str, Any]:
    """Make the hidden `layer` visible. Restart the job if the schema or the active models have changed."""
    predictions.get_predictor.cache_clear()
    with project_transaction(run.project.pk):
        target = prediction_layers.get_hidden_layer(layer)
        models = list(get_active_models(prediction_layers.get_source_project(target)))
        if not prediction_layers.is_layer_current(target, models):
            return run.restart()
        prediction_layers.publish_layer(target)
        result = run.finish(predictions.summarize_layer(target))
    prediction_layers.delete_replaced_layers(run.project)
    return result


def _plan_shards(run: JobContext, layer: Layer, models: Sequence[TrainedModel], callback: Signature) -> Chord:
    """Return the subtasks that write the hidden `layer` with `models`, followed by `callback`."""
    queue = select_prediction_queue(models, get_provenance(layer).given)
    require_queue_support(queue)
    fraction_done = run.job.progress
    bounds = predictions.prepare_shards(run.project, models, lambda _, step: run.report_progress(fraction_done, step))
    subtasks = [
        predict_shard.signature(layer=layer.pk, first=first, last=last).route_to(queue) for first, last in bounds
    ]
    return Chord(subtasks, callback, "Predicting", end_progress=0.98)
