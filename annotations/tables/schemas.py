"""The requests and responses of the mention table's API."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from clinreview.web.pagination import PaginatedResponse
from nlp_engine.mention_table import Column

TableName = Literal["mentions", "notes", "dictionary"]


class TableSelection(Struct, kw_only=True):
    label: str
    layer: str = ""  # if empty, the gold of each note that is done, and the predictions for the others
    note_set: str = ""
    only_checked: bool = False  # keep only the notes whose spans a person has marked done


class TableQuery(TableSelection, kw_only=True):
    table: TableName = "mentions"


class TablePageQuery(TableQuery, kw_only=True):
    page: Annotated[int, Meta(ge=1, le=10**7)] = 1
    page_size: Annotated[int, Meta(ge=1, le=500)] = 50


class TableRow(Struct):
    """A value for each column. `note` is the ID of the row's note, and `start` and `end` locate its mention."""

    cells: list[str | int | float | None]
    note: int | None = None
    start: int | None = None
    end: int | None = None


class TableCounts(Struct):
    mentions: int
    notes: int
    notes_with_mentions: int
    checked_notes: int
    unannotated_notes: int


class TablePage(PaginatedResponse[TableRow]):
    columns: list[Column]
    counts: TableCounts
