"""Schedules background retraining on the corrected layer during a review."""

from datetime import timedelta

from django.utils import timezone

from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.review.corrected_copies import list_layer_aliases
from annotations.review.decisions import get_active_decisions
from annotations.review.job_history import find_last_job
from annotations.review.jobs import validate_layer
from annotations.review.models import DecidedPlace, Decision
from clinreview.jobs.models import ACTIVE_STATUSES

MIN_DECISION_ITEMS = 50  # since the last run began
MAX_PAUSE = timedelta(hours=1)


def retrain_if_due(access: Access, decision: Decision) -> None:
    """Enqueue a background validation if enough has been decided since the last one. Call this after each `decision`.

    A pause as long as the last run comes first, so that retraining occupies the workers for at most half of the time.
    A list that used an encoder is never replaced automatically: a run without it is worse, and one with it is slow.
    """
    if decision.against:
        return
    with project_transaction(access.project.pk):
        last_run = find_last_job(access, validate_layer, list_layer_aliases(access, decision.layer.name))
        if last_run is None or last_run.status in ACTIVE_STATUSES or last_run.request.get("encoder"):
            return
        end_time = last_run.finished or last_run.created
        if timezone.now() - end_time < min(end_time - last_run.created, MAX_PAUSE):
            return
        decisions = get_active_decisions().filter(layer=decision.layer, against="", created__gt=last_run.created)
        if DecidedPlace.objects.filter(decision__in=decisions).count() >= MIN_DECISION_ITEMS:
            validate_layer.enqueue(access.project, access.user, layer=decision.layer.name, background=True)
