"""Combines a project's models and the rules into one predictor whose output fits the schema."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from annotations.corpus.models import Project, SchemaChange
from annotations.corpus.schema_store import get_label_mapping
from annotations.training.model_store import load_models
from annotations.training.models import TrainedModel
from annotations.training.provenance import find_leaked_note_ids
from annotations.training.settings import PROJECT_SETUPS, resolve_task_settings
from annotations.training.span_models import configure_linker, update_attribute_definitions
from clinreview.jobs.models import Job, Status
from lexicon.snapshots import get_project_snapshot
from nlp_engine.bundle import PipelineBundle
from nlp_engine.concepts.tagger import DEFAULT_SCHEMA
from nlp_engine.document import Task
from nlp_engine.editing.label_mapping import KINDS, LabelMapping
from nlp_engine.methods import build_estimator
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import DocumentLabel, RelationType, Schema, SpanType
from nlp_engine.tasks import TASK_SPECS
from nlp_engine.translation import Translation

RENAME_JOB_NAME = "corpus.rename_label"


class Predictor(PipelineBundle):
    """A pipeline for a project's notes. `leaked_ids` holds, by task, the notes that cannot score its model."""

    def __init__(self, pipeline: Pipeline, leaked_ids: Mapping[str, frozenset[int]]) -> None:
        super().__init__(pipeline)
        self.leaked_ids = leaked_ids

    def get_leaked_tasks(self, note_id: int) -> list[str]:
        """Return the tasks whose model was trained on the note `note_id` or on a related note."""
        return [task for task, note_ids in self.leaked_ids.items() if note_id in note_ids]


def has_entries(schema: Schema) -> bool:
    return bool(schema.spans or schema.relations or schema.labels)


def build_output_schema(project: Project, source: Project) -> Schema:
    """Return what predictions for `project` may contain: its schema, and that of `source`, whose models are used."""
    schema = restore_renamed_defaults(project, project.schema)
    if source != project:
        borrowed = _get_fallback_mapping(project).map_schema(source.schema)
        return replace(
            schema, **{kind: _merge_entries(getattr(schema, kind), getattr(borrowed, kind)) for kind in KINDS}
        )
    return schema if has_entries(schema) else replace(schema, spans=DEFAULT_SCHEMA.spans)


def load_predictor(
    project: Project, source: Project, models: Sequence[TrainedModel], annotators: Mapping[Task, str]
) -> Predictor:
    """Return the result of `load_pipeline`, with the notes of `project` that leak into each of `models`."""
    return Predictor(load_pipeline(project, source, models, annotators), find_leaked_note_ids(project, models))


def load_pipeline(
    project: Project, source: Project, models: Sequence[TrainedModel], annotators: Mapping[Task, str]
) -> Pipeline:
    """Load `models` of `source` to predict for `project`.

    `annotators` names a method that needs no training for some other tasks. Rules predict the remaining ones.
    """
    lexicon, fallback = get_project_snapshot(project), _get_fallback_mapping(project)
    settings = {task: {"method": method} for task, method in annotators.items()}
    pipeline = Pipeline(settings, schema=build_output_schema(project, source), lexicon=lexicon)
    for model, loaded in zip(models, load_models(models, lexicon), strict=True):
        loaded.apply_label_mapping(get_label_mapping(source, model.schema_revision).compose(fallback))
        pipeline.models |= loaded.models
        pipeline.translations |= loaded.translations
    for task in PROJECT_SETUPS.keys() - pipeline.models.keys() - annotators.keys():
        # These rules depend on settings that a project stores, such as its triggers.
        spec = TASK_SPECS[task]
        owner = source if spec.is_in_schema(source.schema) else project
        if spec.fallback_method and spec.is_in_schema(owner.schema):
            rule_settings = resolve_task_settings(owner, task, {"method": spec.fallback_method})
            pipeline.models[task] = build_estimator(task, rule_settings, owner.schema, lexicon).fit([])
            pipeline.translations[task] = Translation(outputs=fallback)
    update_attribute_definitions(pipeline)
    configure_linker(pipeline, project, models)
    return pipeline


def _get_fallback_mapping(project: Project) -> LabelMapping:
    """Map each former name in the schema of `project`, which rules and borrowed models still use, to its successor."""
    history = _get_unlogged_renames(project).compose(get_label_mapping(project, 0))
    schema, mappings = project.schema, {}
    for kind in KINDS:
        current_names = {entry.name for entry in getattr(schema, kind)}
        mappings[kind] = {old: new for old, new in history.get_names(kind).items() if old not in current_names}
    rule_labels = set(DEFAULT_SCHEMA.span_labels).difference(schema.span_labels)
    mappings["spans"] |= {old.lower(): new for old, new in mappings["spans"].items() if old.lower() in rule_labels}
    return LabelMapping(**mappings) if has_entries(schema) else LabelMapping()


def restore_renamed_defaults(project: Project, schema: Schema) -> Schema:
    """Return `schema` with the recognizers that a label's name implied before a rename in format version 1.

    Later renames store those recognizers in the schema themselves.
    """
    if not (unlogged := _get_unlogged_renames(project)):
        return schema
    span_types = {entry.name: entry for entry in schema.spans}
    unstated_names = {entry.name for entry in schema.spans if entry.recognizers is None}
    history = unlogged.compose(get_label_mapping(project, 0))
    for old_name in unlogged.spans:
        if (name := history.map_name("spans", old_name)) in unstated_names:
            span_types[name] = span_types[name].merge(SpanType(old_name))
    return replace(schema, spans=tuple(span_types.values()))


def _get_unlogged_renames(project: Project) -> LabelMapping:
    """Return the renames made in format version 1, which had no schema log, from the rows of their jobs."""
    logged_batch_ids = set(SchemaChange.objects.filter(project=project).values_list("pk", flat=True))
    mapping = LabelMapping()
    for job in Job.objects.filter(project=project, kind=RENAME_JOB_NAME, status=Status.DONE).order_by("finished"):
        if job.result and job.result["batch"] not in logged_batch_ids:
            mapping = mapping.compose(LabelMapping(**{job.request["kind"]: {job.request["old"]: job.request["new"]}}))
    return mapping


def _merge_entries[T: (SpanType, RelationType, DocumentLabel)](base: Iterable[T], added: Iterable[T]) -> tuple[T, ...]:
    """Return the schema entries `base` and `added`, with those of the same name merged."""
    entries = {entry.name: entry for entry in base}
    for entry in added:
        entries[entry.name] = entries[entry.name].merge(entry) if entry.name in entries else entry
    return tuple(entries.values())
