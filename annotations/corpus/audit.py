"""Records who viewed, changed, exported or deleted which note."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from annotations.corpus.access import Access
from annotations.corpus.models import AuditEvent, Membership
from clinreview.database import fetch_rows, format_placeholders, insert_rows

VIEW_DEDUPLICATION_WINDOW = timedelta(minutes=10)


def record_event(access: Access, action: str, note_names: Iterable[str] = ("",), detail: str = "") -> None:
    """Record that the user of `access` performed `action` on each of `note_names`. `detail` must not quote a note."""
    _insert_events(((access.project.pk, name) for name in note_names), access.user, action, detail)


def store_project_event(*, project_ids: Iterable[int], actor: User | None, action: str, detail: str) -> None:
    """Record `action` in the audit trail of each of `project_ids`. `actor` is None for a command."""
    _insert_events(((project_id, "") for project_id in project_ids), actor, action, detail)


def store_account_event(*, account: User, actor: User | None, action: str, detail: str, **signal: Any) -> None:
    """Record `action` in the audit trail of each project that `account` is a member of."""
    project_ids = Membership.objects.filter(user=account).values_list("project", flat=True)
    store_project_event(project_ids=project_ids, actor=actor, action=action, detail=detail)


def record_views(access: Access, note_names: Iterable[str], location: str = "") -> None:
    """Record a view of each of `note_names`, unless the user viewed it recently at the same `location` in the app."""
    names = set(note_names)
    if not names:
        return
    start_time = connection.ops.adapt_datetimefield_value(timezone.now() - VIEW_DEDUPLICATION_WINDOW)
    statement = f"""SELECT note FROM corpus_auditevent WHERE project_id = %s AND "user" = %s AND action = 'viewed'
                    AND detail = %s AND created > %s AND note IN {format_placeholders(len(names))}"""
    recent_views = fetch_rows(statement, [access.project.pk, access.username, location, start_time, *names])
    record_event(access, "viewed", sorted(names.difference(name for (name,) in recent_views)), location)


def _insert_events(subjects: Iterable[tuple[int, str]], actor: User | None, action: str, detail: str) -> None:
    """Insert an event for each (project ID, note name) in `subjects`."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    username = actor.username if actor else ""
    events = [(project_id, username, action, note_name, detail[:300], now) for project_id, note_name in subjects]
    insert_rows(AuditEvent, ("project_id", "user", "action", "note", "detail", "created"), events)
