"""Deletes the hidden models and layers of training and prediction jobs that have stopped."""

import shutil

from annotations.corpus.models import Project
from annotations.corpus.store import delete_layer
from annotations.training.model_store import delete_model
from annotations.training.models import TrainedModel
from annotations.training.prediction_layers import get_hidden_layers
from clinreview.jobs.models import ACTIVE_STATUSES, Job


def delete_job_output(job: Job) -> None:
    """Delete the pending models and hidden layers of a training `job` that failed or was cancelled."""
    for model in TrainedModel.all_objects.filter(pending_job=job.pk):
        delete_model(model)
    for layer in get_hidden_layers().filter(project=job.project_id, source__job=job.pk):
        delete_layer(layer)


def delete_abandoned_models() -> None:
    """Delete the pending models whose job is no longer active."""
    active_job_ids = Job.objects.filter(status__in=ACTIVE_STATUSES).values("pk")
    for model in TrainedModel.all_objects.exclude(pending_job=None).exclude(pending_job__in=active_job_ids):
        delete_model(model)


def delete_orphaned_directories(project: Project) -> None:
    """Delete the model directories of `project` that have no row, unless it has an active job."""
    # They are listed first: a training saves its files, and then their row, while its job is active.
    directories = set(project.directory.glob("models/*"))
    if directories and not Job.objects.filter(status__in=ACTIVE_STATUSES, project=project).exists():
        models = TrainedModel.all_objects.filter(project=project).select_related("project").only("key", "project")
        for directory in directories - {model.directory for model in models}:
            shutil.rmtree(directory, ignore_errors=True)
