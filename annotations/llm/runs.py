"""Writes a language model's annotations into a hidden layer, one batch of notes at a time, and publishes it."""

from collections.abc import Sequence
from typing import cast

from django.db.models import QuerySet
from msgspec.structs import replace

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.layer_provenance import ModelReference, get_provenance, save_provenance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Note, NoteLayer, Project
from annotations.corpus.note_sets import get_notes_in_set
from annotations.corpus.schema_store import get_label_mapping, refresh_schema
from annotations.corpus.store import write_rows
from annotations.corpus.streaming import stream_documents
from annotations.corpus.training_data import get_gold_revision_name
from annotations.llm import prompts
from annotations.llm.examples import find_related_ids, load_examples
from annotations.llm.models import Run
from annotations.llm.sending import ProjectRequestLog, lock_requests, resolve_server
from annotations.training import prediction_layers, predictions
from annotations.training.model_store import mark_outdated_layers
from annotations.training.predictor import Predictor, build_output_schema
from annotations.training.provenance import add_training_marks
from clinreview.jobs.models import Job
from nlp_engine.document import Task
from nlp_engine.editing.label_mapping import restrict_to_schema
from nlp_engine.errors import UserError
from nlp_engine.llm.annotator import LlmAnnotator
from nlp_engine.llm.reply_format import LLM_TASKS, ReplyFormat
from nlp_engine.llm.report import AnnotationReport
from nlp_engine.llm.server import LLM_METHOD, Server
from nlp_engine.progress import Progress

BATCH_NOTE_COUNT = 100  # other jobs can run between two batches
AUDIT_ACTION = "ran language model"


def create_run(
    job: Job,
    access: Access,
    server: Server,
    layer_name: str,
    *,
    source: Project,
    given: Sequence[Task],
    task: Task | None,
    note_set: str,
) -> Run:
    """Create the hidden layer `layer_name` and its run. The models of `source` predict the tasks other than `task`."""
    project = access.project
    requested_tasks = [name for name in LLM_TASKS if task in (None, name) and name not in given]
    ReplyFormat(build_output_schema(project, source), requested_tasks)  # raises if there is nothing to ask
    if not get_notes_in_set(access, note_set).exists():
        raise UserError(f"{note_set or project} has no notes to annotate.")
    layer, _ = predictions.create_prediction_layer(job, layer_name, source, given, task, LLM_METHOD)
    prompt_number, provenance = prompts.get_active_number(project), get_provenance(layer)
    name = f"{server.model} with {prompts.describe_prompt(prompt_number)}"
    reference = ModelReference(None, LLM_METHOD, get_gold_revision_name(project), name=name)
    models = {key: reference if model.method == LLM_METHOD else model for key, model in provenance.models.items()}
    with project_transaction(project.pk):
        save_provenance(layer, replace(provenance, models=models))
        audit.record_event(access, AUDIT_ACTION, detail=f"{name} at {server.host}, for the layer {layer_name}")
        return Run.objects.create(
            layer=layer,
            host=server.host,
            model=server.model,
            prompt_number=prompt_number,
            note_set=note_set,
            schema_revision=project.schema_revision,
            schema_json=project.schema_json,
        )


def get_run_notes(access: Access, run: Run) -> QuerySet[Note]:
    return get_notes_in_set(access, run.note_set).order_by("pk")


def annotate_batch(access: Access, run: Run, progress: Progress) -> None:
    """Annotate the next notes of `run`. A note without a usable reply gets no row in the layer."""
    project, given = access.project, get_provenance(run.layer).given
    server = resolve_server(run.host, run.model)
    note_ids = get_run_notes(access, run).filter(pk__gt=run.last_note_id).values_list("pk", flat=True)
    notes = access.get_notes().filter(pk__in=list(note_ids[:BATCH_NOTE_COUNT]))
    with lock_requests(project, progress):
        apply_schema_changes(project, run)
        predictor, annotator, tasks = _load_predictor(run)
        documents = dict(access.iterate_documents(GOLD, notes))
        annotator.settings = prompts.load_settings(project, run.prompt_number)
        has_examples = annotator.settings.prompt.example_count > 0
        examples = load_examples(project, ReplyFormat(annotator.schema, annotator.tasks)) if has_examples else {}
        annotator.examples, annotator.server, annotator.progress = list(examples.values()), server, progress
        annotator.request_log = ProjectRequestLog(access, server, documents)
        annotator.report = report = AnnotationReport(omissions=dict(run.omissions))
        predicted = predictor.pipeline.predict(list(documents.values()), given=given, tasks=tasks)
    rows = {
        note_id: restrict_to_schema(document, annotator.schema)
        for note_id, document in zip(documents, predicted, strict=True)
        if document.name not in report.failures
    }
    example_ids = {note_id for note_id, example in examples.items() if example.name in report.example_names}
    run.failures += [
        (note_id, report.failures[note.name]) for note_id, note in documents.items() if note_id not in rows
    ]
    run.example_ids, run.omissions = sorted(example_ids.union(run.example_ids)), report.omissions
    run.last_note_id = max(documents, default=run.last_note_id)
    with project_transaction(project.pk):
        write_rows(run.layer, rows, trained_on={note_id: predictor.get_leaked_tasks(note_id) for note_id in rows})
        run.save()


def apply_schema_changes(project: Project, run: Run) -> None:
    """Rewrite the hidden layer of `run` for the current schema, so that a rename does not send its notes again."""
    with project_transaction(project.pk):
        refresh_schema(project)
        if (project.schema_revision, project.schema_json) == (run.schema_revision, run.schema_json):
            return
        mapping = get_label_mapping(project, run.schema_revision)
        schema = build_output_schema(project, prediction_layers.get_source_project(run.layer))
        rows = NoteLayer.objects.filter(layer=run.layer)
        for note_id, document in stream_documents(Note.objects.filter(pk__in=rows.values("note")), rows):
            if (mapped := restrict_to_schema(mapping.map_document(document), schema)) != document:
                write_rows(run.layer, {note_id: mapped})
        run.schema_revision, run.schema_json = project.schema_revision, project.schema_json
        run.save()


def mark_examples(project: Project, run: Run) -> None:
    """Exclude the examples of `run`, and the notes related to them, from the scores of its layer."""
    related_ids = find_related_ids(project, run.example_ids)
    with project_transaction(project.pk):
        add_training_marks(run.layer, dict.fromkeys(_list_llm_tasks(run), related_ids))


def publish_run(project: Project, run: Run) -> None:
    """Make the layer of `run` visible. The caller holds the project's lock."""
    apply_schema_changes(project, run)
    prediction_layers.publish_layer(run.layer)
    mark_outdated_layers(project)  # the models of the other tasks may have been replaced in the meantime


def _list_llm_tasks(run: Run) -> list[Task]:
    provenance = get_provenance(run.layer)
    tasks = [task for task in LLM_TASKS if provenance.unstored_methods.get(task) == LLM_METHOD]
    return [task for task in tasks if task not in provenance.given]


def _load_predictor(run: Run) -> tuple[Predictor, LlmAnnotator, list[Task]]:
    """Return the predictor of `run`, its annotator, and the tasks to run.

    The annotator of the language model's first task answers its other tasks too, in the same request.
    """
    predictor = predictions.load_layer_predictor(run.layer_id)  # a cached schema could be stale
    tasks = predictor.select_tasks(get_provenance(run.layer).given)
    llm_tasks = ReplyFormat(predictor.pipeline.schema, set(tasks).intersection(_list_llm_tasks(run))).tasks
    annotator = cast(LlmAnnotator, predictor.pipeline.get_model(llm_tasks[0]))
    annotator.tasks = llm_tasks
    return predictor, annotator, [task for task in tasks if task not in llm_tasks[1:]]
