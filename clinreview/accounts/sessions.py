"""Stores sessions in the database, and reads them with plain SQL because every browser request needs one."""

from typing import Any

from django.contrib.sessions.backends import db
from django.db import connection
from django.utils import timezone

from clinreview.database import fetch_rows


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        statement = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"
        rows = fetch_rows(statement, [self.session_key, now])
        return self.decode(rows[0][0]) if rows else super().load()  # Django discards an unknown or expired key
