"""Computes the scores of a layer against gold."""

from django.core.cache import cache
from msgspec.structs import asdict

from annotations.corpus.access import Access
from annotations.corpus.models import PREDICTED
from annotations.corpus.training_data import get_gold_revision_name
from annotations.evaluation.comparison import LayerComparison
from annotations.evaluation.count_cache import NOTE_STATUSES, load_chunk_counts, sum_chunk_counts
from annotations.evaluation.schemas import Evaluation, LayerScores, NoteCounts
from nlp_engine.document import TASKS
from nlp_engine.evaluation import scores_of
from nlp_engine.evaluation.intervals import compute_intervals
from nlp_engine.progress import Progress, ignore_progress


def evaluate_layer(
    access: Access,
    layer: str = PREDICTED,
    *,
    note_set: str = "",
    time_limit: float | None = None,
    progress: Progress = ignore_progress,
) -> Evaluation:
    """Score `layer` on the notes that its models were not trained on. Stop counting after `time_limit` seconds."""
    comparison = LayerComparison(access, layer, note_set)
    scores, unassisted = _compute_scores(comparison, time_limit, progress), None
    if scores.progress == 1 and comparison.get_pre_annotations().exists():
        unassisted = _compute_scores(LayerComparison(access, layer, note_set, unassisted=True), time_limit, progress)
        if unassisted.progress < 1:
            scores, unassisted = unassisted, None
    provenance = comparison.provenance
    return Evaluation(
        **asdict(scores),
        layer=layer,
        gold=get_gold_revision_name(access.project),
        given=comparison.given,
        unassisted=unassisted,
        kind=comparison.layer.kind,
        models=provenance.models,
        folds=provenance.folds,
        is_borrowed=provenance.project not in (None, access.project.pk),
        is_outdated=provenance.is_outdated,
    )


def _compute_scores(comparison: LayerComparison, time_limit: float | None, progress: Progress) -> LayerScores:
    """Return the scores of `comparison`, from the cache if possible, or only the progress made within `time_limit`."""
    versions = comparison.gold.revision, comparison.layer.revision, comparison.get_rows().count()
    parameters = comparison.note_set_id, repr(comparison.schema), *comparison.given
    state = hash((*comparison.cache_scope.values(), parameters, versions))
    cache_key = f"evaluation:{comparison.access.project.key}:{state}"
    if cached := cache.get(cache_key):
        return cached
    counts_by_chunk, fraction_done = load_chunk_counts(comparison, time_limit=time_limit, progress=progress)
    if fraction_done < 1:
        return LayerScores(progress=fraction_done)
    cell_counts, status_counts = sum_chunk_counts(counts_by_chunk.values())
    note_counts: dict[str, NoteCounts] = {}
    for task in TASKS:
        counts = {status: status_counts[task, status] for status in NOTE_STATUSES}
        if any(counts.values()):
            note_counts[task] = NoteCounts(**counts)
    intervals = compute_intervals(item for chunk in counts_by_chunk.values() for item in chunk.moments)
    scores = LayerScores(
        progress=1, notes=note_counts, scores=scores_of(cell_counts, comparison.schema), intervals=intervals
    )
    cache.set(cache_key, scores)
    return scores
