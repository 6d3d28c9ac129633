"""The request and response bodies of the training API."""

from datetime import datetime
from typing import Annotated, Any, Literal, cast

from msgspec import Meta, Struct, convert

from annotations.corpus.encoder_cost import describe_expected_time
from annotations.corpus.models import Project
from annotations.training.models import TrainedModel
from annotations.training.settings import describe_settings
from lexicon.snapshots import get_snapshot_name
from nlp_engine.document import Task


class PromotedRunReference(Struct):
    experiment: int
    run: str


class ModelEntry(Struct):
    id: int
    task: str
    active: bool
    method: str
    created: datetime
    notes: int
    gold: str
    lexicon: str
    is_older_than_lexicon: bool
    messages: list[str]
    settings: dict[str, Any]
    origin: str  # `training` or `experiment`; empty where it was not recorded
    promoted_run: PromotedRunReference | None  # the run that it is, or whose settings it kept
    user: str | None
    encoder: dict[str, Any] | None = None  # its name, device and weight in the average, and each weight's validation F1


class ModelQuery(Struct):
    all: bool = False


class DownloadQuery(Struct):
    format: Literal["pipeline", "huggingface"] = "pipeline"


class EncoderOptions(Struct, kw_only=True):
    """The options of the method `transformer`."""

    encoder: Annotated[str, Meta(description="One of CLINREVIEW_ENCODERS; by default, the first.")] | None = None
    encoder_weight: Annotated[float, Meta(ge=0, le=1, description="By default, chosen by validation.")] | None = None
    epochs: Annotated[int, Meta(ge=1, le=100)] | None = None


class EstimateQuery(EncoderOptions):
    task: Task | None = None
    version: str = ""
    predict: bool = True  # include predicting every note, as training does by default


class TimeEstimate(Struct):
    cpu_seconds: float  # without a GPU
    message: str

    @classmethod
    def from_seconds(cls, cpu_seconds: float) -> TimeEstimate:
        return cls(cpu_seconds, describe_expected_time(cpu_seconds))


class TrainingRequest(EncoderOptions):
    task: Task | None = None
    method: str | None = None
    features: list[str] | None = None
    skip_doubted: bool = False
    version: str = ""
    reset_settings: bool = False
    predict: bool = True


class PredictionRequest(EncoderOptions):
    """`layer` is `predicted` by default, or `out-of-fold` with `folds`."""

    model_from: str | None = None
    given: list[Task] = []
    layer: str | None = None
    folds: Annotated[int, Meta(description="Predict each gold note with models trained on the other folds.")] = 0
    task: Task | None = None
    method: str | None = None


def serialize_models(project: Project, *, include_inactive: bool = False) -> list[ModelEntry]:
    """Serialize the active models of `project`, or with `include_inactive` all its models, newest first."""
    all_models = (
        TrainedModel.objects.filter(project=project)
        .select_related("user")
        .defer("digests", "unlabelled_digests")
        .order_by("-pk")
    )
    models = list(all_models if include_inactive else all_models.filter(active=True).reverse())
    current_lexicon = get_snapshot_name(project) if models else ""
    return [
        ModelEntry(
            id=model.pk,
            task=model.task,
            active=model.active,
            method=model.typed_summary["method"],
            created=model.created,
            notes=model.notes,
            gold=model.gold,
            lexicon=model.lexicon,
            is_older_than_lexicon=model.lexicon != current_lexicon,
            messages=model.typed_summary["messages"],
            settings=describe_settings(cast(Task, model.task), model.settings),
            origin=model.origin,
            promoted_run=convert(model.promoted_run, PromotedRunReference | None),
            user=model.user.username if model.user else None,
            encoder=model.summary.get("encoder"),
        )
        for model in models
    ]
