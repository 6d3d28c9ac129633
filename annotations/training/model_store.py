"""Saves, activates, loads and deletes trained models, and the lexicon snapshots that they were trained with."""

import shutil
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from annotations.corpus.layer_provenance import LayerProvenance, get_provenance, save_provenance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Layer, Project
from annotations.corpus.store import compute_text_digest
from annotations.training.models import TrainedModel, pack_digests
from annotations.training.provenance import save_training_signatures
from clinreview.jobs.models import Job
from nlp_engine.document import Document, Task
from nlp_engine.errors import UserError
from nlp_engine.evaluation.holdout import Signatures
from nlp_engine.lexical import Lexicon
from nlp_engine.methods import get_method, serialize_settings
from nlp_engine.pipeline import Pipeline

MAX_INACTIVE_MODELS = 10  # for each task


def save_pending_model(
    job: Job, pipeline: Pipeline, task: Task, documents: Sequence[Document], **fields: Any
) -> TrainedModel:
    """Save `pipeline`, which `job` fitted on `documents` for `task`. The model is hidden until it is activated."""
    estimator, lexicon = pipeline.models[task], pipeline.lexicon or Lexicon.builtin()
    summary = estimator.summary()
    method = get_method(task, summary["method"])
    has_learned_gold = summary["notes"] > 0 if "notes" in summary else method.learns_from_gold
    labelled = [note for note in documents if task in note.done] if has_learned_gold else []
    unlabelled = [note for note in documents if task not in note.done] if method.reads_unlabelled_notes else []
    model = TrainedModel(
        project=job.project,
        user=job.user,
        pending_job=job.root.pk,
        task=task,
        settings=_convert_to_json(serialize_settings(estimator.settings)),
        summary=_convert_to_json(summary),
        lexicon=lexicon.name,
        notes=len(labelled),
        digests=pack_digests(compute_text_digest(note.text) for note in labelled),
        unlabelled_digests=pack_digests(compute_text_digest(note.text) for note in unlabelled),
        **fields,
    )
    pipeline.save(model.directory)
    save_training_signatures(model, Signatures.from_documents(labelled))
    save_lexicon_snapshot(model.project, lexicon)
    model.save()
    return model


def save_lexicon_snapshot(project: Project, lexicon: Lexicon) -> str:
    """Save `lexicon` for the models and experiments of `project` that use it, and return its name."""
    directory = project.directory / "lexicons" / lexicon.name
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        lexicon.save(directory)
    return lexicon.name


def load_lexicon_snapshot(project: Project, name: str) -> Lexicon:
    """Load the saved lexicon `name`. Raise `UserError` if `project` does not have it."""
    directory = project.directory / "lexicons" / name
    if not name.isalnum() or not directory.is_dir():
        raise UserError(f"No model or experiment of {project} has used a lexicon named {name!r}.")
    return Lexicon.open(directory)


def set_active_models(project: Project, models: Sequence[TrainedModel]) -> None:
    """Make each of `models` the active one for its task in `project`, and delete the oldest inactive ones."""
    with project_transaction(project.pk):
        for model in models:
            task_models = TrainedModel.objects.filter(project=project, task=model.task)
            task_models.update(active=False)
            TrainedModel.all_objects.filter(pk=model.pk).update(active=True, pending_job=None)
            for expired in task_models.filter(active=False).order_by("-pk")[MAX_INACTIVE_MODELS:]:
                delete_model(expired)
        mark_outdated_layers(project)


def mark_outdated_layers(project: Project) -> None:
    """Record in each layer that the models of `project` predicted whether those are still the active ones."""
    with project_transaction(project.pk):
        models = list(get_active_models(project).defer("digests", "unlabelled_digests"))
        for layer in Layer.objects.filter(project=project, kind=Layer.Kind.MODEL):
            provenance = get_provenance(layer)
            is_outdated = provenance.project in (None, project.pk) and not is_predicted_by(provenance, models)
            if is_outdated != provenance.is_outdated:
                save_provenance(layer, replace(provenance, is_outdated=is_outdated))


def is_predicted_by(provenance: LayerProvenance, models: Iterable[TrainedModel]) -> bool:
    """Return whether `provenance` names exactly `models`, apart from the tasks for which it used no stored model."""
    if provenance.folds:
        return True
    return provenance.model_ids == {model.pk for model in models if model.task not in provenance.unstored_methods}


def delete_model(model: TrainedModel) -> None:
    """Delete the row of `model`, and its files once the transaction commits."""
    directory = model.directory
    model.delete()
    transaction.on_commit(lambda: shutil.rmtree(directory, ignore_errors=True))


def get_active_models(project: Project) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(project=project, active=True).select_related("project").order_by("pk")


def load_models(models: Sequence[TrainedModel], current_lexicon: Lexicon) -> list[Pipeline]:
    """Load each of `models` with the lexicon that it was trained with. Each lexicon is loaded and cached only once."""
    lexicons = {current_lexicon.name: current_lexicon}
    for model in models:
        if model.lexicon not in lexicons:
            lexicons[model.lexicon] = load_lexicon_snapshot(model.project, model.lexicon)
    return [Pipeline.load(model.directory, lexicon=lexicons[model.lexicon]) for model in models]


def _convert_to_json(value: object) -> Any:
    """Return `value` as it would be read back from a JSON column."""
    return msgspec.json.decode(msgspec.json.encode(value))
