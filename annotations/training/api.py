"""The API for training, prediction and a project's stored models."""

from typing import Any

from django.http import FileResponse
from msgspec import structs

from annotations.corpus import audit
from annotations.corpus.access import require_project_access
from annotations.corpus.layer_names import get_default_layer_name
from annotations.corpus.locking import project_transaction
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.training.archive import build_encoder_archive, build_pipeline_archive
from annotations.training.encoders import build_encoder_settings, estimate_project_seconds, select_prediction_queue
from annotations.training.jobs import predict_layer, train_models
from annotations.training.model_store import get_active_models, set_active_models
from annotations.training.models import TrainedModel
from annotations.training.predictions import build_prediction_parameters
from annotations.training.schemas import (
    DownloadQuery,
    EncoderOptions,
    EstimateQuery,
    ModelEntry,
    ModelQuery,
    PredictionRequest,
    TimeEstimate,
    TrainingRequest,
    serialize_models,
)
from clinreview.encoders import select_request_encoder
from clinreview.jobs.queues import require_queue_support
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from nlp_engine.encoder import ENCODER_METHOD


class ModelsApi(ProjectApi):
    @endpoint()
    def get(self, query: ModelQuery) -> list[ModelEntry]:
        """List the active model of each task. With `all`, include earlier models."""
        return serialize_models(self.access.project, include_inactive=query.all)


class ActivateApi(ProjectApi):
    @endpoint()
    def post(self, model: int) -> JobStatus:
        """Make `model` the project's active model for its task, and start a job that predicts with it."""
        project = self.access.project
        with project_transaction(project.pk):
            set_active_models(project, [TrainedModel.objects.get(project=project, pk=model)])
            require_queue_support(select_prediction_queue(get_active_models(project)))
            parameters = build_prediction_parameters(project, layer=get_default_layer_name(project))
            return serialize_job(predict_layer.enqueue(project, self.user, **parameters))


class DownloadApi(ProjectApi):
    read_permission = Permission.REVIEW

    @endpoint()
    def get(self, model: int, query: DownloadQuery) -> FileResponse:
        """Download the project's pipeline as a zip, with `model` for its task. It contains words from the notes.

        With the `format` `huggingface`, the zip holds only the fine-tuned encoder, as a Hugging Face directory.
        """
        project = self.access.project
        trained_model = TrainedModel.objects.select_related("project").get(project=project, pk=model)
        if query.format == "huggingface":
            archive, suffix = build_encoder_archive(trained_model), "-encoder.zip"
        else:
            archive, suffix = build_pipeline_archive(project, trained_model), ".zip"
        audit.record_event(self.access, "exported", detail=str(trained_model))
        return FileResponse(archive, as_attachment=True, filename=f"{project.name}-{trained_model.task}{suffix}")


class TrainApi(ProjectApi):
    @endpoint(202)
    def post(self, body: TrainingRequest) -> JobStatus:
        """Train one task, or each that the gold has, and then predict with the new models unless `predict` is false.

        `skip_doubted` excludes sentences with likely findings. `reset_settings` discards those of a promoted run.
        """
        parameters: dict[str, Any] = structs.asdict(body)
        features = parameters.pop("features")
        settings = _pop_encoder_settings(parameters) | ({} if features is None else {"features": features})
        return serialize_job(train_models.enqueue(self.access.project, self.user, settings=settings, **parameters))


class EstimateApi(ProjectApi):
    @endpoint()
    def get(self, query: EstimateQuery) -> TimeEstimate:
        """Estimate how long training with the method `transformer` takes on a CPU."""
        settings = build_encoder_settings(ENCODER_METHOD, structs.asdict(query), select_request_encoder)
        seconds = estimate_project_seconds(
            self.access.project, query.task, settings, version=query.version, predict=query.predict
        )
        return TimeEstimate.from_seconds(seconds)


class PredictApi(ProjectApi):
    @endpoint(202)
    def post(self, body: PredictionRequest) -> JobStatus:
        """Write predictions to `layer`, with this project's models or those of another project that you review.

        With `folds`, predict the gold notes out of fold instead, by `method` and for `task` if they are set.
        """
        project, options = self.access.project, structs.asdict(body)
        source_name = options.pop("model_from")
        source = require_project_access(self.user, source_name, Permission.REVIEW).project if source_name else None
        settings = _pop_encoder_settings(options)
        parameters = build_prediction_parameters(project, source, **options)
        if settings:
            parameters["settings"] = settings
        elif not (body.folds or body.method):
            require_queue_support(select_prediction_queue(get_active_models(source or project), body.given))
        return serialize_job(predict_layer.enqueue(project, self.user, **parameters))


def _pop_encoder_settings(fields: dict[str, Any]) -> dict[str, Any]:
    """Remove the encoder's options from the request `fields`, and return them as permitted settings."""
    options = {name: fields.pop(name) for name in EncoderOptions.__struct_fields__}
    return build_encoder_settings(fields["method"], options, select_request_encoder)
