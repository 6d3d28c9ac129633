"""Paginates results at a cost that is independent of the table size."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Annotated, Any

from django.db import connection
from django.db.models import QuerySet
from msgspec import Meta, Struct

from clinreview.database import count_rows, read_slice

COUNT_LOOKAHEAD = 1000  # rows counted from the start of the requested page


class PageQuery(Struct, kw_only=True):
    page: Annotated[int, Meta(ge=1, le=10**7)] = 1
    page_size: Annotated[int, Meta(ge=1, le=500)] = 50

    @property
    def row_slice(self) -> slice[int, int, None]:
        return slice((self.page - 1) * self.page_size, self.page * self.page_size)

    @property
    def max_count(self) -> int:
        """The number of rows after which counting stops."""
        return self.row_slice.start + COUNT_LOOKAHEAD


class PaginatedResponse[T](Struct):
    """One page of results. Counting stops at a limit after this page; `count_is_exact` is false if it was reached."""

    results: list[T]
    page: int
    page_size: int
    count: int
    count_is_exact: bool
    has_next: bool


def paginate_queryset[T](
    rows: QuerySet[Any, Any], query: PageQuery, serialize: Callable[[list[Any]], Sequence[T]], total: int | None = None
) -> PaginatedResponse[T]:
    """Return the page of the ordered `rows` that `query` requests. `total` is the row count, if it is known.

    `serialize` receives all the rows of the page, so it can load their details in one query.
    """
    offset, is_total_known = query.row_slice.start, total is not None
    if total is None and connection.vendor == "postgresql":  # `read_slice` needs the count there
        total = count_rows(rows, query.max_count + 1)
    page_rows = read_slice(rows, offset, query.row_slice.stop, total)
    if total is None:
        is_last_page = len(page_rows) < query.page_size and (page_rows or offset == 0)
        total = offset + len(page_rows) if is_last_page else count_rows(rows, query.max_count + 1)
    return build_page(query, serialize(page_rows), total, is_total_known=is_total_known)


def build_page[T](
    query: PageQuery, results: Sequence[T], total: int, *, is_total_known: bool = False
) -> PaginatedResponse[T]:
    """Return the page of `query` with `results`. Unless `is_total_known`, `total` stopped past `query.max_count`."""
    is_exact = is_total_known or total <= query.max_count
    count = total if is_exact else query.max_count
    return PaginatedResponse(list(results), query.page, query.page_size, count, is_exact, query.row_slice.stop < total)


def paginate_iterable[T](
    items: Iterable[Any], query: PageQuery, serialize: Callable[[list[Any]], Sequence[T]]
) -> PaginatedResponse[T]:
    """Return the page of the lazily computed `items` that `query` requests. Items after that page are not counted."""
    offset = query.row_slice.start
    page_items = list(islice(items, offset, offset + query.page_size + 1))
    has_next = len(page_items) > query.page_size
    results = list(serialize(page_items[: query.page_size]))
    return PaginatedResponse(results, query.page, query.page_size, offset + len(results), not has_next, has_next)
