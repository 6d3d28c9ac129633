"""Runs the trials of a stored experiment, saves their results, and trains the models of a promoted run."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import msgspec
from msgspec.structs import replace

from annotations.experiments.inputs import decode_design, find_unusable_note_ids, load_dataset, read_dataset
from annotations.experiments.models import Experiment
from annotations.labels.settings import resolve_vector_paths
from annotations.training.model_store import save_pending_model
from annotations.training.models import TrainedModel
from annotations.training.settings import PROJECT_SETTINGS
from clinreview.jobs.models import Job
from nlp_engine.document import Task
from nlp_engine.errors import UserError
from nlp_engine.experiments.design import Candidate
from nlp_engine.experiments.results import merge_note_counts, pool_trials
from nlp_engine.experiments.trials import Trial, fit_candidate, run_trial
from nlp_engine.progress import Progress


def get_experiment(experiment_id: int) -> Experiment:
    """Return the experiment `experiment_id`. Raise `UserError` if it has been deleted."""
    if experiment := Experiment.objects.filter(pk=experiment_id).first():
        return experiment
    raise UserError("The experiment has been deleted.")


def validate_fold_count(experiment: Experiment) -> int:
    """Return the number of folds of `experiment`. Raise `UserError` if its notes cannot be split into that many."""
    design = decode_design(experiment)
    fold_count = max(load_dataset(experiment).get_folds(design.folds, design.seed)) + 1
    if fold_count < design.folds:
        raise UserError(
            f"These notes make only {fold_count} independent groups, which is too few for {design.folds} folds. "
            "A patient's notes, and near-copies of a text, are one group."
        )
    return fold_count


def score_candidate(experiment: Experiment, fields: dict[str, Any], fold: int | None, progress: Progress) -> Trial:
    """Run the trial of the serialized candidate `fields` on `fold`, or on the test notes if that is None."""
    candidate = _resolve_candidate(experiment, fields)
    dataset = load_dataset(experiment, candidate.gold, candidate.lexicon)
    return run_trial(dataset, candidate, decode_design(experiment).folds, fold, progress)


def save_runs(experiment: Experiment, candidates: Sequence[Candidate], trials: Sequence[Trial]) -> None:
    """Save a run for each of `candidates`. `trials` holds, for each in turn, its test trial and then its folds."""
    schema = load_dataset(experiment).schema
    trials_by_candidate = batched(trials, len(trials) // len(candidates), strict=True)
    for candidate, (final_trial, *fold_trials) in zip(candidates, trials_by_candidate, strict=True):
        result = msgspec.json.encode(pool_trials(candidate, fold_trials, final_trial, schema)).decode()
        note_counts = {"folds": merge_note_counts(fold_trials), "test": merge_note_counts([final_trial])}
        experiment.runs.update_or_create(name=candidate.name, defaults={"result": result, "tallies": note_counts})


def validate_promotion(experiment: Experiment) -> None:
    """Raise `UserError` if the models that `experiment` scored cannot be fitted again."""
    if unusable_ids := find_unusable_note_ids(experiment):
        raise UserError(
            f"{len(unusable_ids):,} of the notes that this run learned from have since been deleted or held out for a "
            "locked test split, so its table would not describe the model. Choose Run again, and use the new run."
        )


def train_promoted_model(
    job: Job, experiment: Experiment, fields: dict[str, Any], task: Task, progress: Progress
) -> TrainedModel:
    """Fit `task` of the serialized candidate `fields` on the inputs of `experiment`, and save it as pending."""
    candidate = _resolve_candidate(experiment, fields)
    dataset = load_dataset(experiment, candidate.gold, candidate.lexicon)
    read_dataset.cache_clear()
    settings = candidate.settings[task] | {"seed": candidate.seed}
    fold_count = decode_design(experiment).folds
    pipeline, documents = fit_candidate(dataset, replace(candidate, settings={task: settings}), fold_count, progress)
    run_settings = {name: value for name, value in settings.items() if name not in PROJECT_SETTINGS}
    return save_pending_model(
        job,
        pipeline,
        task,
        documents,
        gold=candidate.gold or experiment.gold,
        schema_revision=experiment.schema_revision,
        origin=TrainedModel.Origin.EXPERIMENT,
        promoted_run={"experiment": experiment.pk, "run": candidate.name, "settings": run_settings},
    )


def _resolve_candidate(experiment: Experiment, fields: dict[str, Any]) -> Candidate:
    """Decode the candidate `fields`, with the current path of each vector file."""
    candidate = msgspec.convert(fields, Candidate)
    project = experiment.project
    settings = {task: resolve_vector_paths(project, choices) for task, choices in candidate.settings.items()}
    return replace(candidate, settings=settings)
