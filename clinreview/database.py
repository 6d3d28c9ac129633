"""Provides the database operations that the ORM lacks or performs too slowly."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from itertools import batched, chain
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import msgspec
from django.db import connection, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models.sql.compiler import SQLCompiler

MAX_PARAMETERS = 900  # per statement
MAX_PREPARED_PARAMETERS = 24  # bounds the number of prepared statements, whose lengths vary with their rows
MAX_SORTED_ROWS = 1000  # the largest result that PostgreSQL is allowed to sort

_sqlite_write_lock = threading.Lock()
_pending_writes: ContextVar[list[str] | None] = ContextVar("pending_writes", default=None)
_prepared_statements: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()  # by the driver's connection


def format_placeholders(value_count: int) -> str:
    """Return a parenthesized list of `value_count` SQL placeholders."""
    return f"({', '.join(['%s'] * value_count)})"


def fetch_rows(statement: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Execute the SQL `statement` with `parameters`, and return its rows.

    Use this only on the paths that list, open and save notes, where the ORM takes several times longer to build a
    query than the database takes to execute it.
    """
    with connection.cursor() as cursor:
        return _execute(cursor, statement, parameters)


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """Execute `statement`, which returns nothing, with each of `rows` as its parameters."""
    if not rows:
        return
    with connection.cursor() as cursor:
        statement = _prepare(cursor, statement, len(rows[0]))
        if (pending_writes := _pending_writes.get()) is not None:
            pending_writes += (cursor.mogrify(statement, row).decode() for row in rows)
        else:
            cursor.executemany(statement, rows)


@contextmanager
def combine_writes() -> Iterator[None]:
    """On PostgreSQL, send the block's `execute_many` and `insert_rows` in one round trip, when the block ends.

    The block must be in a transaction, and none of its other statements may depend on those writes.
    """
    if connection.vendor != "postgresql" or _pending_writes.get() is not None:
        yield
        return
    pending_writes: list[str] = []
    with _pending_writes.set(pending_writes):
        yield
    if pending_writes:
        with connection.cursor() as cursor:
            cursor.execute(";".join(pending_writes))


def _execute(cursor: CursorWrapper, statement: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    cursor.execute(_prepare(cursor, statement, len(parameters)), parameters)
    return list(cursor.fetchall())


def _prepare(cursor: CursorWrapper, statement: str, parameter_count: int) -> str:
    """Return the SQL that executes `statement`. On PostgreSQL, each connection prepares a short one at its first use.

    Parsing and planning such a statement takes longer than executing it. SQLite's driver has its own cache.
    """
    if cursor.db.vendor != "postgresql" or not 0 < parameter_count <= MAX_PREPARED_PARAMETERS:
        return statement
    prepared = _prepared_statements.setdefault(cursor.db.connection, {})
    if statement not in prepared:
        name = f"s{uuid4().hex}"
        with cursor.db.wrap_database_errors:
            cursor.cursor.execute(f"PREPARE {name} AS {statement % tuple(f'${n + 1}' for n in range(parameter_count))}")
        # The comment identifies the statement in logs and in `pg_stat_activity`.
        prepared[statement] = (
            f"EXECUTE {name}{format_placeholders(parameter_count)} /* {statement.replace('%s', '?')} */"
        )
    return prepared[statement]


def adapt_json_bytes(content: bytes) -> bytes | str:
    """Return the parameter that stores the JSON `content` in a binary column.

    PostgreSQL's driver would send bytes in hexadecimal, which is twice as long as the escape format.
    """
    uses_escape_format = connection.vendor == "postgresql" and content.isascii()
    return content.decode().replace("\\", "\\\\") if uses_escape_format else content


def fetch_instances[M: models.Model](
    model: type[M], statement: str, parameters: Sequence[Any], deferred_name: str = ""
) -> list[M]:
    """Like `model.objects.raw`, at half the cost. `{columns}` in `statement` becomes the fields of the table `t`.

    Each column after those becomes an attribute of the instances. The field `deferred_name` is loaded on access.
    """
    columns, names, converters = _describe_fields(model, deferred_name)
    with connection.cursor() as cursor:
        rows = _execute(cursor, statement.replace("{columns}", columns), parameters)
        extra_names = [column[0] for column in cursor.description[len(names) :]]
    instances = []
    for row in rows:
        values = list(row[: len(names)])
        for index, convert, column in converters:
            values[index] = convert(values[index], column, connection)
        instances.append(instance := model.from_db(connection.alias, names, values))
        vars(instance).update(zip(extra_names, row[len(names) :], strict=True))
    return instances


@cache
def _describe_fields(
    model: type[models.Model], deferred_name: str
) -> tuple[str, list[str], list[tuple[int, Any, Any]]]:
    """Return the SQL columns of `model`, their attribute names, and (index, converter, column) for each conversion."""
    fields = [field for field in model._meta.concrete_fields if field.name != deferred_name]
    converters = [
        (index, convert, column)
        for index, column in enumerate(field.cached_col for field in fields)
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
    return ", ".join(f't."{field.column}"' for field in fields), [field.attname for field in fields], converters


def insert_instance(instance: models.Model) -> None:
    """Like `save` for the new `instance`, at a third of the cost. It sends no signals."""
    fields: list[Any] = [field for field in instance._meta.concrete_fields if not field.primary_key]
    values = [field.get_db_prep_save(field.pre_save(instance, True), connection) for field in fields]
    [(instance.pk,)] = insert_rows(type(instance), [field.column for field in fields], [values], "RETURNING id")
    instance._state.adding, instance._state.db = False, connection.alias


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]], clause: str = ""
) -> list[tuple[Any, ...]]:
    """Insert `rows` of database-ready values into `columns` of `model`, without creating model instances.

    `clause` is an SQL `ON CONFLICT` or `RETURNING` clause. Return the rows that the latter selects.
    """
    if not rows:
        return []
    quote_name = connection.ops.quote_name
    prefix = f"INSERT INTO {quote_name(model._meta.db_table)} ({', '.join(map(quote_name, columns))}) VALUES"
    row_placeholders = format_placeholders(len(columns))
    batch_size = MAX_PARAMETERS // len(columns)
    needs_transaction = len(rows) > batch_size
    returned_rows = []
    with transaction.atomic(savepoint=False) if needs_transaction else nullcontext():
        for row_batch in batched(rows, batch_size, strict=False):
            parameters = list(chain.from_iterable(row_batch))
            statement = f"{prefix} {', '.join([row_placeholders] * len(row_batch))} {clause}"
            if "RETURNING" in clause:
                returned_rows += fetch_rows(statement, parameters)
            else:
                execute_many(statement, [parameters])
    return returned_rows


def filter_by_ids[R: models.QuerySet[Any, Any]](rows: R, ids: Iterable[int], field: str = "pk") -> R:
    """Return the `rows` whose `field` is in `ids`. Unlike `pk__in`, this sends any number as one parameter."""
    return rows.filter(_InJsonArray(models.F(field), msgspec.json.encode(list(ids)).decode()))


class _InJsonArray(models.Lookup):
    """Tests whether an integer is in a JSON array."""

    prepare_rhs = False

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, tuple[Any, ...]]:
        column, parameters = self.process_lhs(compiler, connection)
        if connection.vendor == "sqlite":
            return f"{column} IN (SELECT value FROM json_each(%s))", (*parameters, self.rhs)
        # The subquery hides the values from the planner, which would estimate the selectivity of each.
        return f"{column} = ANY((SELECT %s::bigint[])::bigint[])", (*parameters, f"{{{self.rhs[1:-1]}}}")


def count_rows(rows: models.QuerySet[Any, Any], max_count: int) -> int:
    """Count `rows`, stopping at `max_count`."""
    # On SQLite the ordering selects the driving index. PostgreSQL would read every row in order to sort them.
    if connection.vendor == "postgresql":
        rows = rows.order_by()
    return rows.values("pk")[:max_count].count()


def read_slice[T](rows: models.QuerySet[Any, T], start: int, stop: int, row_count: int | None = None) -> list[T]:
    """Return `rows[start:stop]` at a cost that is independent of `row_count`, the size of `rows` or a lower bound.

    PostgreSQL sorts all the rows of a filter that it estimates to be selective. Above `MAX_SORTED_ROWS`, sorting is
    disabled so that it reads an index in order.
    """
    if connection.vendor == "postgresql":
        if row_count is None:
            row_count = count_rows(rows, MAX_SORTED_ROWS + 1)
        if not row_count:
            return []
        if row_count > MAX_SORTED_ROWS:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET LOCAL enable_sort = off; SET LOCAL jit = off")
                return list(rows[start:stop])
    return list(rows[start:stop])


@contextmanager
def serialized_transaction() -> Iterator[None]:
    """Open a short transaction. On SQLite, threads wait on a lock first, because its busy handler sleeps and polls."""
    needs_lock = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _sqlite_write_lock if needs_lock else nullcontext(), transaction.atomic():
        yield


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Open a read-only transaction with one consistent snapshot. Unlike `atomic` on SQLite, it blocks no writer."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
