"""Writes predictions into a hidden layer: with stored models, one shard at a time, or out of fold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import batched
from typing import Any
from uuid import UUID

from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.holdout import NoteSignatures
from annotations.corpus.layer_names import validate_prediction_layer_name
from annotations.corpus.layer_provenance import ModelReference, get_provenance
from annotations.corpus.models import GOLD, PREDICTED, Layer, NoteLayer, Project
from annotations.corpus.store import write_rows
from annotations.corpus.streaming import NOTE_BATCH_SIZE, compute_shard_bounds
from annotations.corpus.training_data import get_gold_revision_name, load_training_documents
from annotations.training import prediction_layers
from annotations.training.model_store import get_active_models
from annotations.training.models import TrainedModel
from annotations.training.predictor import Predictor, load_predictor
from annotations.training.settings import resolve_task_settings
from annotations.training.span_models import add_untrained_linker
from annotations.training.trainer import get_unlabelled_limit, plan_training
from clinreview.jobs.models import Job
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Document, Task
from nlp_engine.editing.label_mapping import restrict_to_schema
from nlp_engine.errors import UserError
from nlp_engine.experiments.out_of_fold import predict_out_of_fold
from nlp_engine.llm.server import LLM_METHOD, require_server
from nlp_engine.methods import find_methods_by_name, get_method
from nlp_engine.progress import Progress
from nlp_engine.tasks import GIVEN_TASKS, TASK_SPECS

OUT_OF_FOLD_LAYER = "out-of-fold"
MAX_FOLD_COUNT = 50
SHARD_NOTE_COUNT = 500  # a few seconds of work, so that a small project also uses every worker
BATCH_CHARACTER_COUNT = 4_000_000
NOTHING_PREDICTED_MESSAGE = (
    "Nothing was predicted: no trained model covers this schema, and the rules find only problems, tests and "
    "treatments. Mark some notes done, and train."
)


def build_prediction_parameters(
    project: Project,
    source: Project | None = None,
    *,
    given: Sequence[Task] = (),
    layer: str | None = None,
    folds: int = 0,
    task: Task | None = None,
    method: str | None = None,
) -> dict[str, Any]:
    """Validate a request to predict for `project` with the models of `source`, and return the job's parameters."""
    if not set(given) <= set(GIVEN_TASKS):
        raise UserError(f"`given` may name only {', '.join(GIVEN_TASKS)}.")
    if folds and not 2 <= folds <= MAX_FOLD_COUNT:
        raise UserError(f"`folds` must be from 2 to {MAX_FOLD_COUNT}, not {folds}.")
    if folds and source:
        raise UserError("Out-of-fold prediction trains its own models, so `folds` cannot be used with `model_from`.")
    if not folds and method is not None:
        _find_annotator_tasks(task, method)
        if method == LLM_METHOD:
            require_server()
    elif not folds and task:
        raise UserError("`task` can be used only with `folds` or `method`.")
    if layer is None:
        layer = OUT_OF_FOLD_LAYER if folds else PREDICTED
    validate_prediction_layer_name(project, layer)
    options = {name: value for name, value in (("folds", folds), ("task", task), ("method", method)) if value}
    return {"model_from": source.pk if source else None, "given": list(given), "layer": layer, **options}


def create_prediction_layer(
    job: Job, name: str, source: Project, given: Sequence[Task], task: Task | None, method: str | None
) -> tuple[Layer, list[TrainedModel]]:
    """Create the hidden layer `name` for `job`, and return it with the models of `source` that will write it.

    `method`, which needs no training, replaces the stored model of `task`, or of each task that has that method.
    """
    project = job.project
    assert project
    annotator_tasks = _find_annotator_tasks(task, method) if method else []
    models = list(get_active_models(source).exclude(task__in=annotator_tasks))
    if source != project and not models:
        raise UserError(f"{source} has no trained model. Train one there first.")
    provenance = prediction_layers.build_provenance(job, project, source, models, given)
    annotators = dict.fromkeys(annotator_tasks, ModelReference(None, method or "", ""))
    provenance = replace(provenance, models=provenance.models | annotators)
    return prediction_layers.create_hidden_layer(project, name, provenance), models


def prepare_shards(project: Project, models: Sequence[TrainedModel], progress: Progress) -> list[tuple[int, int]]:
    """Return the first and last note ID of each shard of `project`, and cache what all shards need for `models`."""
    bounds = compute_shard_bounds(Access.for_system(project).get_notes(), SHARD_NOTE_COUNT)
    if not bounds:
        raise UserError(f"{project} has no notes to predict. Import some first.")
    if any(model.notes for model in models):
        NoteSignatures(project, progress)
    return bounds


def write_shard(
    project: Project,
    layer_id: int,
    first_id: int,
    last_id: int,
    progress: Progress,
    batch_character_count: int = BATCH_CHARACTER_COUNT,
) -> None:
    """Predict the notes from `first_id` to `last_id`, inclusive, into the hidden layer `layer_id`."""
    layer, access = prediction_layers.get_hidden_layer(layer_id), Access.for_system(project)
    given = get_provenance(layer).given
    predictor = get_predictor(project.key, layer_id)
    notes = access.get_notes().filter(pk__range=(first_id, last_id))
    for batch in _batch_by_text_length(access.iterate_documents(GOLD, notes), batch_character_count):
        progress((min(batch) - first_id) / (last_id - first_id + 1), "Predicting")
        predictions = zip(batch, predictor.predict(list(batch.values()), given), strict=True)
        for chunk in batched(predictions, NOTE_BATCH_SIZE, strict=False):
            leaked_tasks = {note_id: predictor.get_leaked_tasks(note_id) for note_id, _ in chunk}
            write_rows(layer, dict(chunk), trained_on=leaked_tasks)


def write_out_of_fold_layer(
    job: Job,
    name: str,
    given: Sequence[Task],
    task: Task | None,
    method: str | None,
    fold_count: int,
    progress: Progress,
    choices: Mapping[str, Any] | None = None,
) -> Layer:
    """Predict each gold note with models trained on the other folds, and return the hidden layer `name`.

    `task`, `method` and `choices` are as in training. By default, the inputs of the first predicted task are `given`.
    """
    project = job.project
    assert project
    # The schema is recorded before the gold is read, so that a rename in between restarts the job.
    provenance = prediction_layers.build_provenance(job, project, project, (), given)
    choices_by_task = plan_training(project, task, method, choices)
    settings = {
        key: resolve_task_settings(project, key, value) for key, value in choices_by_task.items() if key not in given
    }
    if not settings:
        raise UserError("There is nothing to predict: `given` names every task.")
    given = list(given or TASK_SPECS[next(iter(settings))].inputs)
    gold = get_gold_revision_name(project)
    documents = load_training_documents(project, unlabelled_count=get_unlabelled_limit(settings))
    predictions = predict_out_of_fold(
        list(documents.values()),
        settings,
        progress,
        given=given,
        fold_count=fold_count,
        schema=project.schema,
        lexicon=get_project_snapshot(project),
    )
    models = {
        key: ModelReference(None, get_method(key, value.get("method")).name, gold, provenance.lexicon)
        for key, value in settings.items()
    }
    provenance = replace(provenance, given=given, models=models, folds=fold_count)
    layer = prediction_layers.create_hidden_layer(project, name, provenance)
    id_by_name = {document.name: note_id for note_id, document in documents.items()}
    for chunk in batched(predictions, NOTE_BATCH_SIZE, strict=False):
        write_rows(layer, {id_by_name[note.name]: restrict_to_schema(note, project.schema) for note in chunk})
    return layer


def summarize_layer(layer: Layer) -> dict[str, Any]:
    """Return the result of the job that predicted `layer`."""
    rows = NoteLayer.objects.filter(layer=layer)
    return {
        "notes": rows.count(),
        "models": {task: model.method for task, model in get_provenance(layer).models.items()},
        "layer": layer.name,
        "messages": [] if rows.filter(is_done=True).exists() else [NOTHING_PREDICTED_MESSAGE],
    }


@lru_cache(maxsize=1)
def get_predictor(project_key: UUID, layer_id: int) -> Predictor:
    """Return the predictor of layer `layer_id`, loaded once for all its shards. `project_key` only keys the cache."""
    return load_layer_predictor(layer_id)


def load_layer_predictor(layer_id: int) -> Predictor:
    """Load the models of the hidden layer `layer_id`, with the project's current schema."""
    layer = prediction_layers.get_hidden_layer(layer_id)
    provenance = get_provenance(layer)
    models = list(TrainedModel.all_objects.filter(pk__in=provenance.model_ids).select_related("project").order_by("pk"))
    if len(models) < len(provenance.model_ids):
        raise UserError("A model has been deleted since this job began. Start a new prediction.")
    source = prediction_layers.get_source_project(layer)
    predictor = load_predictor(layer.project, source, models, provenance.unstored_methods)
    if "concepts" in provenance.given:
        add_untrained_linker(predictor.pipeline, layer.project)
    return predictor


def _find_annotator_tasks(task: Task | None, method: str) -> list[Task]:
    """Return `task`, or each task, for which `method` predicts without training. Raise `UserError` if there is none."""
    rows = [row for row in find_methods_by_name(method) if task in (None, row.task)]
    if not rows:
        raise UserError(f"There is no method named {method!r}" + (f" for {task}." if task else "."))
    if tasks := [row.task for row in rows if not row.is_trainable]:
        return tasks
    raise UserError(f"The method {method!r} must be trained. Run `train` with it first, or predict with `folds`.")


def _batch_by_text_length(
    documents: Iterable[tuple[int, Document]], batch_character_count: int
) -> Iterator[dict[int, Document]]:
    """Group `documents`, by note ID, into batches of about `batch_character_count` characters."""
    batch: dict[int, Document] = {}
    character_count = 0
    for note_id, document in documents:
        batch[note_id] = document
        character_count += len(document.text)
        if character_count >= batch_character_count:
            yield batch
            batch, character_count = {}, 0
    if batch:
        yield batch
