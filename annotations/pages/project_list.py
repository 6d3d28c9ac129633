"""Lists a user's projects with their size and progress, in a constant number of queries."""

from collections import Counter
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, QuerySet

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, Layer, Membership, Note, NoteLayer
from annotations.pages.schemas import ProjectSummary


def summarize_projects(user: User) -> list[ProjectSummary]:
    """Return the projects of `user` by name. Progress is that of their home layer, so annotators see none of gold's."""
    memberships = Membership.objects.filter(user=user).select_related("project").order_by("project__name")
    accesses = {item.project_id: Access(item.project, user, item.role) for item in memberships}
    import_batch_ids = [access.project.importing for access in accesses.values() if access.project.importing]
    layers = Layer.objects.filter(project__in=accesses, published=True, name__in=[GOLD, user.username])
    layer_ids = {
        project_id: layer_id
        for layer_id, project_id, name in layers.values_list("pk", "project", "name")
        if name == accesses[project_id].home_layer
    }
    notes = Note.objects.filter(project__in=accesses)
    note_counts = _count_rows(notes, "project") - _count_rows(notes.filter(batch__in=import_batch_ids), "project")
    rows = NoteLayer.objects.filter(layer__in=layer_ids.values())
    hidden_rows = rows.filter(note__batch__in=import_batch_ids)
    done_counts, labels_only_counts = (
        _count_rows(rows.filter(**condition), "layer") - _count_rows(hidden_rows.filter(**condition), "layer")
        for condition in ({"is_done": True}, {"labels_only": True})
    )
    summaries = []
    for project_id, access in accesses.items():
        layer_id = layer_ids.get(project_id)
        # Where spans are annotated, a note that is done only for its document labels still needs work.
        unfinished_count = labels_only_counts[layer_id] if access.project.schema.spans else 0
        done_count = done_counts[layer_id] - unfinished_count
        summaries.append(ProjectSummary(access.project.name, access.role, note_counts[project_id], done_count))
    return summaries


def _count_rows(rows: QuerySet[Any], field: str) -> Counter[int | None]:
    """Count `rows` by the value of `field`."""
    return Counter(dict(rows.values_list(field).annotate(row_count=Count("*"))))
