"""Computes each member's progress and time per note."""

from collections import defaultdict
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

from django.db.models import Count
from django.utils import timezone
from msgspec import Struct

from annotations.corpus.models import Membership, Project
from annotations.team.assignments import get_unfinished_assignments
from annotations.team.models import Assignment

RECENT_PERIOD = timedelta(days=7)
MAX_WORKING_GAP = timedelta(minutes=45)  # a longer gap between two notes is not time spent on one


class MemberProgress(Struct):
    name: str
    role: str
    last_sign_in: datetime | None
    assigned: int
    finished: int
    finished_this_week: int
    minutes_per_note: float | None


def compute_member_progress(project: Project) -> list[MemberProgress]:
    """Return the progress of each member of `project`, ordered by name."""
    assignments = Assignment.objects.filter(project=project)
    assigned_counts = dict(assignments.values_list("user").annotate(Count("pk")))
    unfinished_counts = dict(get_unfinished_assignments(project).values_list("user").annotate(Count("pk")))
    recent = assignments.filter(last_finished__gt=timezone.now() - RECENT_PERIOD).order_by("last_finished")
    completion_times = defaultdict(list)
    for user_id, completion_time in recent.values_list("user", "last_finished"):
        completion_times[user_id].append(completion_time)
    return [
        MemberProgress(
            name=member.user.username,
            role=member.role,
            last_sign_in=member.user.last_login,
            assigned=assigned_counts.get(member.user_id, 0),
            finished=assigned_counts.get(member.user_id, 0) - unfinished_counts.get(member.user_id, 0),
            finished_this_week=len(completion_times[member.user_id]),
            minutes_per_note=_estimate_minutes_per_note(completion_times[member.user_id]),
        )
        for member in Membership.objects.filter(project=project).select_related("user").order_by("user__username")
    ]


def _estimate_minutes_per_note(completion_times: list) -> float | None:
    """Return the median gap in minutes between the sorted `completion_times`, ignoring breaks."""
    gaps = [
        (later - earlier).total_seconds() / 60
        for earlier, later in pairwise(completion_times)
        if later - earlier < MAX_WORKING_GAP
    ]
    return median(gaps) if gaps else None
