"""Serializes the writes to a project."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection, transaction

from clinreview.database import fetch_rows

_locked_project_id: ContextVar[int | None] = ContextVar("locked_project_id", default=None)  # by an enclosing block


@contextmanager
def project_transaction(project_id: int, *, savepoint: bool = True) -> Iterator[None]:
    """Open a transaction that holds the write lock of project `project_id` until the outermost transaction ends.

    A single row lock per project cannot deadlock. SQLite needs none, since it serializes all write transactions.
    `savepoint` is passed to `transaction.atomic`.
    """
    with transaction.atomic(savepoint=savepoint):
        if connection.features.has_select_for_update and _locked_project_id.get() != project_id:
            fetch_rows("SELECT 1 FROM corpus_project WHERE id = %s FOR NO KEY UPDATE", [project_id])
        with _locked_project_id.set(project_id):
            yield
