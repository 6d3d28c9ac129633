"""Background jobs of the demo project."""

from annotations.training.cleanup import delete_job_output
from annotations.training.jobs import train_models
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from clinreview.jobs.registry import Chord


@job("pages.train_and_predict", "Train on the demo", deduplicate=True, resumable=False, cleanup=delete_job_output)
def train_and_predict(run: JobContext) -> Chord:
    """Train the default models on the demo project, and write their predictions."""
    return train_models.function(run, predict=True)
