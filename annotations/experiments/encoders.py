"""Checks the encoders that an experiment names, and estimates the time of fine-tuning them."""

from annotations.corpus.encoder_cost import estimate_training_seconds, measure_gold
from annotations.corpus.models import Project
from annotations.training.encoders import is_encoder_method
from clinreview.encoders import select_request_encoder
from nlp_engine.experiments.design import Design, SettingsByTask, plan_next_candidates


def select_request_encoders(settings_by_task: SettingsByTask) -> SettingsByTask:
    """Return `settings_by_task` with each encoder named. Raise `UserError` for one that a request may not use."""
    return {
        task: settings | {"encoder": select_request_encoder(settings.get("encoder"))}
        if is_encoder_method(settings)
        else settings
        for task, settings in settings_by_task.items()
    }


def estimate_experiment_seconds(project: Project, design: Design, gold: str = "") -> float:
    """Return the CPU seconds of the fine-tunings of the validated `design`: each on all of `gold`, and on each fold."""
    tasks = [task for task, settings in design.settings.items() if is_encoder_method(settings)]
    sizes = {task: measure_gold(project, task, gold) for task in tasks}
    return sum(
        estimate_training_seconds(task, settings, sizes[task].scale(candidate.share), fold_count)
        for candidate in plan_next_candidates(design, [])
        for task, settings in candidate.settings.items()
        if is_encoder_method(settings)
        for fold_count in (0, design.folds)
    )
