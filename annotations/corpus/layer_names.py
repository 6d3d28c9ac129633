"""Decides which layer names a prediction may write to."""

from itertools import count

from annotations.corpus.models import PREDICTED, Layer, Membership, NoteLayer, Project
from annotations.corpus.projects import validate_url_name
from nlp_engine.errors import UserError


def validate_prediction_layer_name(project: Project, name: str) -> str:
    """Return `name`. Raise `UserError` unless predictions may replace the layer of that name in `project`."""
    if conflict := _find_conflict(project, validate_url_name(name, "layer", 150)):
        raise UserError(
            f"Predictions cannot replace the layer {name!r}, which {conflict}. Name another layer, as in "
            f"`predict --layer {get_default_layer_name(project)}`."
        )
    return name


def get_default_layer_name(project: Project) -> str:
    """Return the first of `predicted`, `predicted-2`, `predicted-3`, ... that predictions may replace in `project`."""
    names = (PREDICTED if number == 1 else f"{PREDICTED}-{number}" for number in count(1))
    return next(name for name in names if not _find_conflict(project, name))


def _find_conflict(project: Project, name: str) -> str | None:
    """Return why predictions may not replace the layer `name`, or None if they may."""
    layer = Layer.objects.filter(project=project, name=name, published=True).first()
    if Membership.objects.filter(project=project, user__username=name).exists():
        return "belongs to a member"
    if layer and layer.kind != Layer.Kind.MODEL:
        return "was imported" if layer.kind == Layer.Kind.IMPORTED else "holds people's annotations"
    if layer and NoteLayer.objects.filter(layer=layer).exclude(batch=None).exists():
        return "holds imported annotations"
    return None
