"""Trains a project's models on its gold, and activates them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotations.corpus.access import Access
from annotations.corpus.holdout import get_held_out_ids
from annotations.corpus.models import Project
from annotations.corpus.schema_store import refresh_schema
from annotations.corpus.training_data import get_gold_revision_name, load_training_documents
from annotations.review.inbox import iter_open_findings
from annotations.training.encoders import is_encoder_method
from annotations.training.model_store import delete_model, get_active_models, save_pending_model, set_active_models
from annotations.training.models import TrainedModel
from annotations.training.settings import get_promoted_run, resolve_task_settings, update_project_setup
from clinreview.jobs.models import Job
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Document, Range, Task
from nlp_engine.encoder import ENCODER_METHOD
from nlp_engine.errors import NotEnoughData
from nlp_engine.methods import get_method, get_methods, needs_unlabelled_notes, parse_settings
from nlp_engine.pipeline import Pipeline
from nlp_engine.progress import Progress
from nlp_engine.tasks import TASK_SPECS, find_tasks_with_gold

MAX_UNLABELLED_NOTES = 3000  # enough for word clusters and vectors, however large the project
MIN_SUSPECT_SCORE = 0.5  # from this score, a finding is more likely right than wrong
KEPT_ENCODER_MESSAGE = (
    "The fine-tuned encoder stays in use, and was not trained again. "
    "To fine-tune or replace it, choose a method on the Models page or with --method."
)


def plan_training(
    project: Project,
    task: Task | None,
    method: str | None,
    settings: Mapping[str, Any] | None = None,
    version: str = "",
) -> dict[Task, dict[str, Any]]:
    """Return the validated `settings` for `task`, or for each task that the gold `version` of `project` has.

    `method` applies to the tasks that have a method of that name. It is an error if none has. The settings of an
    encoder apply only to those tasks too.
    """
    tasks = [task] if task else find_tasks_with_gold(list(load_training_documents(project, version=version).values()))
    if not tasks:
        raise _build_no_gold_error(project, "an annotation")
    tasks_with_method = [name for name in tasks if method in get_methods(name)] or tasks
    choices_by_task = {}
    for name in tasks:
        choices = {} if method == ENCODER_METHOD and name not in tasks_with_method else dict(settings or {})
        if method and name in tasks_with_method:
            choices["method"] = method
        get_method(name, parse_settings(name, choices).method).require_trainable()
        choices_by_task[name] = choices
    return choices_by_task


def find_kept_encoder_tasks(project: Project, choices_by_task: Mapping[Task, Mapping[str, Any]]) -> list[Task]:
    """Return the tasks of `project` whose active model is an encoder, and for which `choices_by_task` has no method."""
    encoder_tasks = {model.task for model in get_active_models(project) if is_encoder_method(model.summary)}
    return [task for task, choices in choices_by_task.items() if task in encoder_tasks and "method" not in choices]


def describe_kept_models(project: Project, tasks: Sequence[Task]) -> dict[str, Any]:
    """Return the entries of a training's result for the `tasks` whose encoder it has left in use."""
    return {
        model.task: {"method": ENCODER_METHOD, "notes": model.notes, "messages": [KEPT_ENCODER_MESSAGE], "kept": True}
        for model in get_active_models(project).filter(task__in=tasks)
    }


def get_unlabelled_limit(tasks: Iterable[Task]) -> int:
    """Return how many notes without gold to read for training `tasks`."""
    return MAX_UNLABELLED_NOTES if needs_unlabelled_notes(tasks) else 0


def train_pending_model(
    job: Job,
    task: Task,
    choices: Mapping[str, Any],
    progress: Progress,
    *,
    skip_doubted: bool,
    version: str,
    reset_settings: bool,
) -> TrainedModel:
    """Train `task` with `choices` on the gold `version` of the project of `job`, and save the model as pending."""
    project = job.project
    assert project
    gold = get_gold_revision_name(project, version)
    documents = _read_documents(project, version, get_unlabelled_limit([task]))
    settings = resolve_task_settings(project, task, choices, keep_promoted=not reset_settings)
    needs_gold = TASK_SPECS[task].requires_gold and get_method(task, settings.get("method")).learns_from_gold
    if needs_gold and task not in find_tasks_with_gold(documents):
        raise _build_no_gold_error(project, task)
    fields = {
        "gold": gold,
        "schema_revision": project.schema_revision,
        "origin": TrainedModel.Origin.TRAINING,
        "promoted_run": None if reset_settings else get_promoted_run(project, task),
    }
    pipeline = Pipeline({task: settings}, schema=project.schema, lexicon=get_project_snapshot(project))
    pipeline.fit(documents, progress, tasks=[task], doubted=find_suspect_ranges(project) if skip_doubted else None)
    return save_pending_model(job, pipeline, task, documents, **fields)


def activate_pending_models(job: Job, project: Project, models: Sequence[TrainedModel]) -> dict[str, Any]:
    """Activate `models`, delete the other pending models of `job`, and return its result. The caller holds the lock."""
    set_active_models(project, models)
    for superseded in TrainedModel.all_objects.filter(pending_job=job.pk):
        delete_model(superseded)
    result = {}
    for model in models:
        update_project_setup(model)
        summary = model.typed_summary
        result[model.task] = {"method": summary["method"], "notes": model.notes, "messages": summary["messages"]}
    return result


def find_suspect_ranges(project: Project) -> dict[str, list[Range]]:
    """Return the ranges of the open concept findings in `project` that are probably right, by note name."""
    ranges: dict[str, list[Range]] = {}
    for _, finding in iter_open_findings(Access.for_system(project)):  # by descending score
        if finding.score < MIN_SUSPECT_SCORE:
            break
        if finding.task == "concepts" and finding.start is not None and finding.end is not None:
            ranges.setdefault(finding.note, []).append((finding.start, finding.end))
    return ranges


def _read_documents(project: Project, version: str, unlabelled_count: int) -> list[Document]:
    """Read the training notes under the label names of `project.schema_revision`, again if a rename intervenes."""
    while True:
        revision = project.schema_revision
        documents = list(load_training_documents(project, version=version, unlabelled_count=unlabelled_count).values())
        refresh_schema(project)
        if project.schema_revision == revision:
            return documents


def _build_no_gold_error(project: Project, missing: str) -> NotEnoughData:
    """Return an error that says that no finished note of `project` has `missing`, and how many are held out."""
    message = f"There is nothing to learn from: no note that is marked done has {missing}."
    if held_out_count := len(get_held_out_ids(project)):
        message += f" Locked test splits hold out {held_out_count:,} notes, their patients and near-copies included."
    return NotEnoughData(message)
