"""The jobs of an experiment. Each trial is a subtask, and each round of candidates ends by planning the next.

The parameter `number` is the experiment's ID.
"""

from typing import Any

import msgspec

from annotations.experiments import inputs, runner
from annotations.experiments.models import Experiment
from annotations.training.cleanup import delete_job_output
from annotations.training.encoders import select_training_queue
from annotations.training.jobs import activate_models
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from clinreview.jobs.registry import Chord
from nlp_engine.document import Task
from nlp_engine.experiments.design import Candidate, list_feature_sets, plan_next_candidates
from nlp_engine.experiments.trials import Trial


@job("experiments.run_experiment", "Experiment")
def run_experiment(run: JobContext, *, number: int) -> Chord | dict[str, int]:
    """Freeze the inputs of the experiment `number` unless it has them, and plan its first unfinished round."""
    experiment = runner.get_experiment(number)
    experiment.job = run.job
    experiment.save(update_fields=["job"])
    if not experiment.notes:
        run.report_progress(0, "Choosing the notes")
        inputs.freeze_inputs(experiment)
    inputs.remove_unusable_notes(experiment)
    return _plan_next_round(experiment)


@job("experiments.trial", "Trial")
def run_candidate_trial(run: JobContext, *, number: int, candidate: dict[str, Any], fold: int | None) -> Trial | None:
    """Score `candidate` on `fold`. Return None, which restarts the experiment, if a note may no longer be used."""
    experiment = runner.get_experiment(number)
    if inputs.find_unusable_note_ids(experiment):
        return None
    return runner.score_candidate(experiment, candidate, fold, run.report_progress)


@job("experiments.end_round", "Pool the folds")
def end_round(run: JobContext, *, number: int, candidates: list[dict[str, Any]]) -> Chord | dict[str, int]:
    """Save the results of `candidates`, and plan the next round."""
    experiment, trials = runner.get_experiment(number), run.subtask_results
    if None in trials or inputs.find_unusable_note_ids(experiment):
        return run.restart()
    runner.save_runs(experiment, msgspec.convert(candidates, list[Candidate]), msgspec.convert(trials, list[Trial]))
    return _plan_next_round(experiment)


@job("experiments.promote", "Train a run's model", deduplicate=True, resumable=False, cleanup=delete_job_output)
def promote_run(run: JobContext, *, number: int, candidate: dict[str, Any]) -> Chord:
    """Fit the models of `candidate` again from the same inputs, activate them, and predict with them."""
    runner.validate_promotion(runner.get_experiment(number))
    subtasks = [
        train_run_task.signature(number=number, candidate=candidate, task=task).route_to(
            select_training_queue([settings])
        )
        for task, settings in candidate["settings"].items()
    ]
    return Chord(subtasks, activate_models.signature(predict=True), "Training", end_progress=0.7)


@job("experiments.train_run_task", "Train a task of a run")
def train_run_task(run: JobContext, *, number: int, candidate: dict[str, Any], task: Task) -> int:
    """Fit `task` of `candidate`, and return the ID of the pending model."""
    return runner.train_promoted_model(run.job, runner.get_experiment(number), candidate, task, run.report_progress).pk


def _plan_next_round(experiment: Experiment) -> Chord | dict[str, int]:
    """Return the trials of the next round of `experiment`, or mark it finished and return the job's result."""
    design = inputs.decode_design(experiment)
    results = [inputs.decode_result(row) for row in experiment.runs.order_by("pk")]
    candidates = plan_next_candidates(design, [(item.candidate, item.get_f1(design.score_key)) for item in results])
    if not candidates:
        Experiment.objects.filter(pk=experiment.pk).update(finished=True)
        inputs.read_dataset.cache_clear()
        return {"experiment": experiment.pk}
    folds = (None, *range(runner.validate_fold_count(experiment)))
    serialized = msgspec.to_builtins(candidates)
    subtasks = [
        run_candidate_trial.signature(number=experiment.pk, candidate=candidate, fold=fold).route_to(
            select_training_queue(candidate["settings"].values())
        )
        for candidate in serialized
        for fold in folds
    ]
    if design.kind == "selection":
        run_count = len(list_feature_sets(design.settings)) + design.baseline
        title = f"Scoring {candidates[-1].name}"
    else:
        run_count = len(candidates)
        title = f"Running {len(subtasks)} trials"
    callback = end_round.signature(number=experiment.pk, candidates=serialized)
    return Chord(subtasks, callback, title, 0.99 * (len(results) + len(candidates)) / run_count)
