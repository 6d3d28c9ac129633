"""The jobs that send notes to the language model."""

from collections.abc import Sequence
from typing import Any

import msgspec

from annotations.corpus.access import get_current_access
from annotations.corpus.layer_names import validate_prediction_layer_name
from annotations.corpus.layer_provenance import get_provenance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import NoteLayer, Project
from annotations.corpus.store import delete_layer
from annotations.llm import runs, trials
from annotations.llm.models import Run
from annotations.llm.run_reports import describe_run, serialize_run
from annotations.llm.sending import resolve_server
from annotations.training.encoders import select_prediction_queue
from annotations.training.models import TrainedModel
from annotations.training.prediction_layers import delete_replaced_layers
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from clinreview.jobs.queues import require_queue_support
from clinreview.jobs.registry import Chord
from nlp_engine.document import Task
from nlp_engine.errors import UserError
from nlp_engine.progress import scale_progress


@job("llm.predict", "Annotate with the language model", deduplicate=True)
def start_run(
    context: JobContext,
    *,
    layer: str,
    model_from: int | None = None,
    given: Sequence[Task] = (),
    task: Task | None = None,
    note_set: str = "",
    host: str = "",
) -> Chord:
    """Begin the layer named `layer` with the active prompt. `host` is the server that the user has confirmed."""
    access = get_current_access(context.project, context.user)
    validate_prediction_layer_name(access.project, layer)
    source = Project.objects.get(pk=model_from or access.project.pk)
    options: dict[str, Any] = {"source": source, "given": given, "task": task, "note_set": note_set}
    run = runs.create_run(context.job, access, resolve_server(host), layer, **options)
    return Chord([], continue_run.signature(layer=run.layer_id), f"Sending notes to {run.host}", end_progress=0)


@job("llm.predict_batch", "Annotate a batch")
def continue_run(context: JobContext, *, layer: int) -> Chord | dict[str, Any]:
    """Annotate the next notes of the hidden `layer`, or publish it if none is left."""
    access = get_current_access(context.project, context.user)
    if not (run := Run.objects.select_related("layer__project").filter(layer=layer).first()):
        return context.restart()
    notes = runs.get_run_notes(access, run)
    note_count, remaining_count = notes.count(), notes.filter(pk__gt=run.last_note_id).count()
    if not remaining_count:
        return _finish_run(context, run)
    provenance = get_provenance(run.layer)  # the project's own models predict the other tasks
    queue = select_prediction_queue(TrainedModel.all_objects.filter(pk__in=provenance.model_ids), provenance.given)
    require_queue_support(queue)
    if chord := context.move_to_queue(queue):
        return chord
    start = 0.99 * (1 - remaining_count / note_count)
    end = 0.99 * (1 - max(remaining_count - runs.BATCH_NOTE_COUNT, 0) / note_count)
    runs.annotate_batch(access, run, scale_progress(context.report_progress, start, end))
    next_batch = continue_run.signature(layer=layer).route_to(queue)
    return Chord([], next_batch, f"Sending notes to {run.host}", end_progress=end)


@job("llm.try_prompts", "Try the prompt", deduplicate=True)
def try_prompts(context: JobContext, *, prompts: Sequence[int], host: str = "") -> dict[str, Any]:
    """Annotate the same gold notes with each of `prompts`."""
    access, server = get_current_access(context.project, context.user), resolve_server(host)
    note_ids = trials.select_trial_notes(access)
    for index, number in enumerate(prompts):
        progress = scale_progress(context.report_progress, index / len(prompts), (index + 1) / len(prompts))
        trials.run_trial(access, server, number, note_ids, progress)
    return {"prompts": prompts, "notes": len(note_ids)}


def _finish_run(context: JobContext, run: Run) -> dict[str, Any]:
    """Publish the layer of `run` and return the job's result. A layer in which no note is done replaces nothing."""
    project, entry = context.project, serialize_run(run)
    if not NoteLayer.objects.filter(layer=run.layer).exists():
        delete_layer(run.layer)
        raise UserError("\n".join([*describe_run(entry), f"The layer {entry.layer!r} was not written."]))
    runs.mark_examples(project, run)
    models = {task: model.method for task, model in get_provenance(run.layer).models.items()}
    with project_transaction(project.pk):
        runs.publish_run(project, run)
        result = context.finish(msgspec.to_builtins(entry) | {"models": models, "messages": describe_run(entry)})
    delete_replaced_layers(project)
    return result
