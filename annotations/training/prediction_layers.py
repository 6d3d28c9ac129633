"""Creates, publishes and deletes the layers that hold predictions. A layer is hidden until it is complete."""

import hashlib
from collections.abc import Sequence
from typing import cast

import msgspec
from django.db.models import QuerySet

from annotations.corpus.layer_names import validate_prediction_layer_name
from annotations.corpus.layer_provenance import LayerProvenance, ModelReference, get_provenance
from annotations.corpus.models import Layer, Project
from annotations.corpus.schema_store import change_schema, refresh_schema
from annotations.corpus.store import delete_layer
from annotations.training.model_store import is_predicted_by
from annotations.training.models import TrainedModel
from annotations.training.predictor import build_output_schema, has_entries
from clinreview.jobs.models import ACTIVE_STATUSES, Job, Status
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Task
from nlp_engine.errors import UserError


def build_provenance(
    job: Job, project: Project, source: Project, models: Sequence[TrainedModel], given: Sequence[Task]
) -> LayerProvenance:
    """Describe a prediction that `job` makes for `project` with `models` of `source`, under the current schemas."""
    return LayerProvenance(
        job=job.pk,
        project=source.pk,
        given=list(given),
        lexicon=get_project_snapshot(project).name,
        schema=_compute_schema_digest(project, source),
        models={
            cast(Task, model.task): ModelReference(model.pk, model.typed_summary["method"], model.gold, model.lexicon)
            for model in models
        },
        marks_related_notes=True,
    )


def create_hidden_layer(project: Project, name: str, provenance: LayerProvenance) -> Layer:
    """Create the hidden layer `name`. Delete those of the same job, and those of stopped jobs with the same name."""
    active_job_ids = set(Job.objects.filter(project=project, status__in=ACTIVE_STATUSES).values_list("pk", flat=True))
    for layer in get_hidden_layers().filter(project=project):
        job_id = get_provenance(layer).job
        if job_id == provenance.job or (layer.name == name and job_id not in active_job_ids):
            delete_layer(layer)
    source = msgspec.to_builtins(provenance)
    return Layer.objects.create(project=project, name=name, kind=Layer.Kind.MODEL, published=False, source=source)


def get_hidden_layers() -> QuerySet[Layer]:
    return Layer.objects.filter(kind=Layer.Kind.MODEL, published=False)


def get_hidden_layer(layer_id: int) -> Layer:
    """Return the layer `layer_id`. Raise `UserError` if a later prediction has deleted it."""
    if layer := Layer.objects.select_related("project").filter(pk=layer_id).first():
        return layer
    raise UserError("A later prediction has replaced this one.")


def get_source_project(layer: Layer) -> Project:
    """Return the project whose models predict `layer`. Raise `UserError` if it has been deleted."""
    if source := Project.objects.filter(pk=get_provenance(layer).project or 0).first():
        return source
    raise UserError("The project whose models this prediction uses has been deleted.")


def is_layer_current(layer: Layer, models: Sequence[TrainedModel]) -> bool:
    """Return whether `models` wrote `layer` under the current schemas. The caller holds the project's lock."""
    provenance = get_provenance(layer)
    has_same_schema = provenance.schema == _compute_schema_digest(layer.project, get_source_project(layer))
    return has_same_schema and is_predicted_by(provenance, models)


def publish_layer(layer: Layer) -> None:
    """Make `layer` visible and hide its predecessor, under the project's lock. Then call `delete_replaced_layers`."""
    project = layer.project
    validate_prediction_layer_name(project, layer.name)
    if not has_entries(refresh_schema(project)):
        schema = build_output_schema(project, get_source_project(layer))
        change_schema(project, lambda _: schema)
    Layer.objects.filter(project=project, name=layer.name, published=True).update(published=False)
    Layer.objects.filter(pk=layer.pk).update(published=True)


def delete_replaced_layers(project: Project) -> None:
    """Delete the hidden layers of `project` that no job can resume. Call this outside a transaction."""
    for layer in get_hidden_layers().filter(project=project):
        job = Job.objects.filter(pk=get_provenance(layer).job or 0).first()
        is_resumable = (
            job and job.status != Status.DONE and (job.status in ACTIVE_STATUSES or job.resume_marker.exists())
        )
        if not is_resumable and get_hidden_layers().filter(pk=layer.pk).exists():  # it may just have been published
            delete_layer(layer)


def _compute_schema_digest(project: Project, source: Project) -> str:
    """Return a digest of everything in the schemas of `project` and `source` that a prediction depends on."""
    parts = []
    for owner in (project, source):
        schema = refresh_schema(owner)
        spans = [(entry.name, entry.takes_assertion) for entry in schema.spans]
        parts.append((owner.schema_revision, spans, schema.relations, schema.labels))
    return hashlib.blake2b(msgspec.json.encode(parts), digest_size=16).hexdigest()
