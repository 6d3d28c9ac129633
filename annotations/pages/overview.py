"""Counts a project's notes, findings and annotations."""

from functools import lru_cache
from uuid import UUID

from django.db.models import Count, Sum

from annotations.corpus.access import Access
from annotations.corpus.layer_names import get_default_layer_name
from annotations.corpus.models import LabelCount, NoteLayer
from annotations.pages.schemas import LayerCounts, ProjectOverview
from annotations.review.listings import MIN_LIKELY_SCORE, get_current_listing, get_open_findings
from annotations.review.models import Listing


def build_project_overview(access: Access) -> ProjectOverview:
    """Return the counts for the overview page of `access.project`."""
    project = access.project
    layers = [
        LayerCounts(layer.name, layer.kind, *_count_layer(project.key, layer.pk, layer.revision, project.importing))
        for layer in access.get_layers().order_by("pk")
    ]
    listing = get_current_listing(access)
    validated = listing is not None and listing.stage != Listing.Stage.CHECKS
    return ProjectOverview(
        access.get_notes().count(),
        get_open_findings(listing).count(),
        validated,
        layers,
        get_default_layer_name(project),
        get_open_findings(listing).filter(score__gte=MIN_LIKELY_SCORE).count(),
    )


@lru_cache(maxsize=512)
def _count_layer(
    project_key: UUID, layer_id: int, revision: int, importing: int | None
) -> tuple[int, int, int, dict[str, int]]:
    """Return the counts of notes, done notes, labels-only notes and spans by label in layer `layer_id`.

    Notes of the unfinished import batch `importing` are excluded. `project_key` and `revision` are only cache keys.
    """
    rows, labels = NoteLayer.objects.filter(layer=layer_id), LabelCount.objects.filter(layer=layer_id)
    if importing:
        rows, labels = rows.exclude(note__batch=importing), labels.exclude(note__batch=importing)
    counts_by_status = dict(rows.values_list("is_done").annotate(Count("note")))
    span_counts = dict(labels.values_list("label").annotate(Sum("count")))
    labels_only = rows.filter(labels_only=True).count()
    return sum(counts_by_status.values()), counts_by_status.get(True, 0), labels_only, span_counts
