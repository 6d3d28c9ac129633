"""Active learning: orders the annotators' queues by the uncertainty of a newly trained model."""

from django.db.models import F, Min

from annotations.corpus.models import NoteLayer, Project
from annotations.corpus.streaming import stream_documents
from annotations.corpus.training_data import get_trainable_notes, load_completed_documents
from annotations.team.assignments import get_unfinished_assignments
from annotations.team.models import ActiveLearning, Assignment
from annotations.training.settings import resolve_task_settings
from lexicon.snapshots import get_project_snapshot
from nlp_engine.progress import Progress, scale_progress
from nlp_engine.tasks import find_tasks_with_gold

MIN_RETRAINING_NOTES = 10  # completed notes between retrainings; a tenth of the training set if that is more
MAX_POOL_SIZE = 2000  # notes from the front of the queues that are ranked in one run


def set_active_learning(project: Project, *, enabled: bool) -> bool:
    """Enable or disable active learning in `project`. Return whether this call enabled it."""
    if not enabled:
        ActiveLearning.objects.filter(project=project).delete()
        return False
    _, created = ActiveLearning.objects.get_or_create(project=project)
    return created


def count_completion(project: Project) -> bool:
    """Count a completed note in `project`. Return whether retraining is due, and if so reset the counter."""
    state = ActiveLearning.objects.filter(project=project)
    state.update(finished_since=F("finished_since") + 1)
    due = state.filter(finished_since__gte=MIN_RETRAINING_NOTES).filter(finished_since__gte=F("learned_from") / 10)
    return bool(due.update(finished_since=0))


def reorder_by_uncertainty(project: Project, progress: Progress) -> dict[str, int]:
    """Train a model on the completed notes of `project`, and move its most uncertain notes forward in the queues.

    The model is not saved, so nothing that it learned from annotators is exposed.
    """
    from nlp_engine.active_learning import QUICK_SETTINGS, rank_by_uncertainty
    from nlp_engine.pipeline import Pipeline

    documents = list(load_completed_documents(project).values())
    task = next((task for task in find_tasks_with_gold(documents) if task in QUICK_SETTINGS), None)
    positions = _get_pool_positions(project)
    pool = dict(stream_documents(get_trainable_notes(project).filter(pk__in=positions), NoteLayer.objects.none()))
    if not (task and pool):
        return {"learned_from": 0, "reordered": 0}
    settings = {task: resolve_task_settings(project, task, QUICK_SETTINGS[task])}
    pipeline = Pipeline(settings, schema=project.schema, lexicon=get_project_snapshot(project))
    pipeline.fit(documents, scale_progress(progress, 0, 0.7), tasks=[task])
    progress(0.7, "Weighing the notes")
    note_ids = list(pool)
    ranked_ids = [note_ids[index] for index in rank_by_uncertainty(pipeline.models[task], list(pool.values()))]
    # Positions are permuted within the pool, so partly completed and locked notes keep their positions.
    new_positions = dict(zip(ranked_ids, sorted(positions[note_id] for note_id in note_ids), strict=True))
    assignments = list(Assignment.objects.filter(note__in=note_ids))
    for assignment in assignments:
        assignment.place = new_positions[assignment.note_id]
    Assignment.objects.bulk_update(assignments, ["place"], batch_size=300)
    ActiveLearning.objects.filter(project=project).update(learned_from=len(documents))
    return {"learned_from": len(documents), "reordered": len(ranked_ids)}


def _get_pool_positions(project: Project) -> dict[int, int]:
    """Return the queue position, by note ID, of the first `MAX_POOL_SIZE` notes that no annotator has completed."""
    completed_rows = NoteLayer.objects.filter(is_done=True, layer__kind="annotator")
    assignments = get_unfinished_assignments(project).exclude(note__layers__in=completed_rows)
    positions = assignments.values_list("note").annotate(position=Min("place")).order_by("position")
    return dict(list(positions[:MAX_POOL_SIZE]))
