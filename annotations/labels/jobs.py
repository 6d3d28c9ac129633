"""The jobs that compare methods for document labels and load vector files."""

from typing import Any

from annotations.labels import comparison, vectors
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job


@job("labels.compare", "Compare methods", deduplicate=True)
def compare_label_methods(run: JobContext) -> dict[str, Any]:
    """Cross-validate every method on the project's gold."""
    return {"best": comparison.run_method_comparison(run.project, run.report_progress)}


@job("labels.repeat", "Repeat the CNN", deduplicate=True)
def repeat_cnn_training(run: JobContext, *, runs: int) -> dict[str, Any]:
    """Train the CNN with `runs` seeds, and test it against the other methods."""
    comparison.run_cnn_repeats(run.project, runs, run.report_progress)
    return {"runs": runs}


@job("labels.load_vectors", "Load vectors", cleanup=vectors.delete_failed_upload)
def load_vectors(run: JobContext, *, kind: str, key: str, name: str) -> dict[str, Any]:
    """Validate the upload `key`, whose file name is `name`, and make it the project's vectors of `kind`."""
    vector_file = vectors.activate_vector_file(run.project, kind, key, name, run.report_progress)
    return {"count": vector_file.count, "width": vector_file.width}
