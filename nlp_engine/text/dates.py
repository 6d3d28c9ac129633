"""Parses the dates in notes' metadata. The order of day and month is inferred for a whole column, or else refused."""

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from nlp_engine.errors import UserError

DateOrder = Literal["", "dmy", "mdy"]  # empty to infer it

MAX_DATE_LENGTH = 60
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_NUMERIC_DATE = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)([/.\- ])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_SPREADSHEET_SERIAL = re.compile(r"[1-6]\d{4}(?:\.\d+)?")
_YEAR = re.compile(r"(?:19|2[012])\d\d")
_YEAR_AND_MONTH = re.compile(rf"({_YEAR.pattern})[-/.](\d\d?)")
_DAY_MONTH_YEAR = re.compile(r"(\d\d?)([A-Za-z]{3})(\d{4}|\d\d)(?::(?=\d))?")  # as SAS writes it
# Two defaults that differ in every field, to reveal which fields a text omits.
_EARLIEST, _LATEST = datetime(4, 1, 1), datetime(8, 12, 28, 23, 59, 59, 999_999)


class Period(NamedTuple):
    """The first and the last instant that a date covers. "March 2020" covers a month."""

    start: datetime
    end: datetime


class AmbiguousDates(UserError):
    """The order of day and month cannot be inferred."""


def infer_date_order(texts: Iterable[str], description: str) -> DateOrder:
    """Return the order of day and month that `texts` prove, or "" if it does not matter.

    Raise `AmbiguousDates` if they prove both or neither. Its message calls them `description`, and quotes none.
    """
    orders: set[DateOrder] = set()
    is_ambiguous = False
    for match in filter(None, map(_NUMERIC_DATE.match, texts)):
        first, second = int(match[1]), int(match[3])
        if first <= 12 and second <= 12:
            is_ambiguous |= first != second
        elif min(first, second) <= 12 and max(first, second) <= 31:
            orders.add("dmy" if first > 12 else "mdy")
    if is_ambiguous and len(orders) != 1:
        cause = "some have the day first and others the month" if orders else "03/04 may be 3 April or March 4"
        raise AmbiguousDates(
            f"{description} are ambiguous: {cause}. Choose the date order (`date_order` is dmy or mdy)."
        )
    return min(orders, default="")


def parse_period(text: str, order: DateOrder = "") -> Period | None:
    """Return the period that the date `text` covers, or None if it is no date with a year. A time zone is ignored."""
    text = text.strip()
    if len(text) > MAX_DATE_LENGTH:
        return None
    with suppress(ValueError, OverflowError):
        if _YEAR.fullmatch(text):
            return Period(_EARLIEST.replace(int(text)), _LATEST.replace(int(text), day=31))
        if _SPREADSHEET_SERIAL.fullmatch(text):
            start = SPREADSHEET_EPOCH + timedelta(float(text))
            return Period(start, start if "." in text else datetime.combine(start, _LATEST.time()))
        if match := _YEAR_AND_MONTH.fullmatch(text):
            return _build_month_period(int(match[1]), int(match[2]))
        with suppress(ValueError):
            start = datetime.fromisoformat(text).replace(tzinfo=None)
            return Period(start, start if len(text) > len("2020-01-31") else datetime.combine(start, _LATEST.time()))
        return _parse_free_form(text, order)
    return None


def _parse_free_form(text: str, order: DateOrder) -> Period | None:
    from dateutil import parser

    if not (_NUMERIC_DATE.match(text) or _YEAR.search(text) or re.search(r"[A-Za-z]{3}", text)):
        return None
    is_day_first = order == "dmy" and bool(_NUMERIC_DATE.match(text))
    text = _DAY_MONTH_YEAR.sub(r"\1 \2 \3 ", text)
    start, end = (
        parser.parse(text, default=default, dayfirst=is_day_first, ignoretz=True) for default in (_EARLIEST, _LATEST)
    )
    if (start.year, start.month) != (end.year, end.month) or not _YEAR.fullmatch(str(start.year)):
        return None
    # A two-digit year is in the past.
    year = start.year - 100 if str(start.year) not in text and start.year > datetime.now().year + 1 else start.year
    if start.day != end.day:
        return _build_month_period(year, start.month)
    return Period(start.replace(year), end.replace(year))


def _build_month_period(year: int, month: int) -> Period:
    return Period(datetime(year, month, 1), _LATEST.replace(year, month, monthrange(year, month)[1]))
