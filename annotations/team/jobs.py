"""Background jobs of the team app."""

from typing import Any

import msgspec
from django.db import transaction

from annotations.corpus.access import get_current_access
from annotations.corpus.locking import project_transaction
from annotations.corpus.search_index import purge_index
from annotations.team.active_learning import reorder_by_uncertainty
from annotations.team.adjudication import accept_consensus, get_notes_to_adjudicate
from annotations.team.assignments import AssignmentRequest, create_assignments
from annotations.team.purge import purge_project
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job


@job("team.assign", "Assign notes")
def assign_notes(run: JobContext, *, handout: dict[str, Any]) -> dict[str, int]:
    """Create the assignments that `handout`, a serialized `AssignmentRequest`, describes."""
    access = get_current_access(run.project, run.user)
    request = msgspec.convert(handout, AssignmentRequest)
    run.report_progress(0, "Handing out notes")
    with project_transaction(access.project.pk):
        return run.finish(create_assignments(access, request))


@job("team.reorder_queues", "Reorder the queues", deduplicate=True)
def reorder_queues(run: JobContext) -> dict[str, int]:
    """Reorder the annotators' queues by model uncertainty."""
    return reorder_by_uncertainty(run.project, run.report_progress)


@job("team.accept_all_agreed", "Accept what is agreed", deduplicate=True)
def accept_all_agreed(run: JobContext, *, include_single: bool = False) -> dict[str, Any]:
    """Write the annotators' consensus to gold in every note that awaits adjudication. See `accept_consensus`."""
    access = get_current_access(run.project, run.user)
    run.report_progress(0, "Comparing the annotators")
    note_ids = list(get_notes_to_adjudicate(access).values_list("pk", flat=True))
    with transaction.atomic():
        return run.finish(accept_consensus(access, note_ids, is_bulk=True, include_single=include_single))


@job("team.remove_project", "Delete a project", cancellable=False)
def remove_project(run: JobContext, *, project_id: int) -> dict[str, int]:
    """Delete the rows and files of project `project_id`."""
    return purge_project(project_id, run.user, run.report_progress)


@job("team.purge_search_index", "Purge the search index")
def purge_search_index(run: JobContext) -> None:
    """Remove the text of deleted notes from the search index."""
    purge_index()
