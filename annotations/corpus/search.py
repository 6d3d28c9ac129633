"""Searches notes by case-insensitive substring. The index gives candidates, and the database verifies them."""

import heapq
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import groupby, islice
from operator import or_
from typing import NamedTuple

from django.db import connection
from django.db.models import BooleanField, ExpressionWrapper, Func, Q, QuerySet, TextField, Value

from annotations.corpus.models import Note, Project
from annotations.corpus.search_index import iterate_candidates
from clinreview.database import MAX_SORTED_ROWS, filter_by_ids, read_slice
from nlp_engine.errors import UserError

MAX_ALTERNATIVES = 20
_MAX_VERIFIED_BATCH_SIZE = 5000
_MIN_VERIFIED_BATCH_SIZE = 20
_SCANNED_IDS_PER_CANDIDATE = 12  # in the first scan of sorted IDs; each later scan reads four times as many

_ALTERNATIVE = re.compile(r'\s*+(?:"([^"]+)"\s*|(.+?))(?:\sOR\s|\||\Z)', re.DOTALL)
_WILDCARD = re.compile(r"(?<=\w)\*(?=\s|\Z)")


class Alternative(NamedTuple):
    """One alternative of a search. Its `substrings` are in order, with a wildcard after each but the last."""

    substrings: tuple[str, ...]

    @property
    def has_wildcard(self) -> bool:
        return len(self.substrings) > 1

    @property
    def pattern(self) -> str:
        """The regular expression, which Python and PostgreSQL read alike. A word with a wildcard matches whole."""
        pattern = r"\w*(?!\w)".join(map(re.escape, self.substrings))
        return rf"(?<!\w){pattern}" if self.has_wildcard and re.match(r"\w", self.substrings[0]) else pattern


def parse_search(search_text: str) -> list[Alternative]:
    """Split `search_text` at `OR` and `|`. A `*` that ends a word is a wildcard. A quoted alternative is literal."""
    alternatives = [
        Alternative((quoted,) if quoted else tuple(_WILDCARD.split(plain.strip(" |"))))
        for quoted, plain in _ALTERNATIVE.findall(search_text.strip())
        if quoted or plain.strip(" |")
    ]
    if len(alternatives) > MAX_ALTERNATIVES:
        raise UserError(f"A search may have {MAX_ALTERNATIVES} alternatives, and this one has {len(alternatives)}.")
    return alternatives or [Alternative((search_text,))]


@dataclass(frozen=True)
class TextSearch:
    """Finds the notes of `project` that match one of `alternatives`, and the note `extra_id` whatever its text.

    Each method returns the IDs of the first `limit` matches among `notes`, and reads few texts beyond them.
    """

    project: Project
    alternatives: Sequence[Alternative]
    extra_id: int | None = None

    @classmethod
    def for_phrase(cls, project: Project, phrase: str) -> TextSearch:
        """Return the search for the literal `phrase`."""
        return cls(project, [Alternative((phrase,))])

    @classmethod
    def parse(cls, project: Project, search_text: str, extra_id: int | None = None) -> TextSearch:
        """Return the search for `search_text`. `parse_search` gives its syntax."""
        return cls(project, parse_search(search_text), extra_id)

    def find_ids(
        self, notes: QuerySet[Note], limit: int = sys.maxsize, *, start_id: int = 0, is_descending: bool = False
    ) -> list[int]:
        """Search in ID order, from `start_id` inclusive."""
        return self._verify(notes, self._iterate_candidates(start_id, is_descending=is_descending), limit)

    def find_sorted_ids(self, notes: QuerySet[Note], limit: int = sys.maxsize) -> list[int]:
        """Search in the order of `notes`."""
        candidates = self._all_candidates
        if len(candidates) <= MAX_SORTED_ROWS or limit >= len(candidates):
            sorted_ids: Iterable[int] = filter_by_ids(notes, candidates).values_list("pk", flat=True)
        else:
            first_scan_size = _SCANNED_IDS_PER_CANDIDATE * (limit + _MIN_VERIFIED_BATCH_SIZE)
            sorted_ids = filter(candidates.__contains__, _scan_ids(notes, first_scan_size))
        return self._verify(notes, iter(sorted_ids), limit)

    @cached_property
    def _all_candidates(self) -> set[int]:
        return set(self._iterate_candidates())

    def _iterate_candidates(self, start_id: int = 0, *, is_descending: bool = False) -> Iterator[int]:
        substrings = [alternative.substrings for alternative in self.alternatives]
        candidates = iterate_candidates(self.project, substrings, start_id, is_descending=is_descending)
        if self.extra_id is None or (self.extra_id > start_id if is_descending else self.extra_id < start_id):
            return candidates
        return (note_id for note_id, _ in groupby(heapq.merge(candidates, [self.extra_id], reverse=is_descending)))

    def _verify(self, notes: QuerySet[Note], candidates: Iterator[int], limit: int) -> list[int]:
        """Return the first `limit` of `candidates` that are in `notes` and match, in the same order."""
        # As a column, the condition is evaluated last. As a filter, it might be evaluated for every note.
        if connection.vendor == "postgresql":
            condition = _build_postgresql_condition(self.alternatives)
        else:
            condition = reduce(or_, map(_build_sqlite_condition, self.alternatives))
        rows = notes.order_by().values_list("pk", ExpressionWrapper(condition, BooleanField()))
        matches: list[int] = []
        verified_count = 0
        while len(matches) < limit:
            expected_count = (limit - len(matches)) * (verified_count + 1) // (len(matches) + 1)
            batch_size = min(expected_count + _MIN_VERIFIED_BATCH_SIZE, _MAX_VERIFIED_BATCH_SIZE)
            if not (batch_ids := list(islice(candidates, batch_size))):
                break
            matching_ids = {pk for pk, is_match in filter_by_ids(rows, batch_ids) if is_match or pk == self.extra_id}
            matches += filter(matching_ids.__contains__, batch_ids)
            verified_count += len(batch_ids)
        return matches[:limit]


def _scan_ids(notes: QuerySet[Note], first_scan_size: int) -> Iterator[int]:
    """Yield the IDs of `notes` in their order, reading ever larger slices."""
    note_ids, start, stop = notes.values_list("pk", flat=True), 0, first_scan_size
    while slice_ids := read_slice(note_ids, start, stop, MAX_SORTED_ROWS + 1):
        yield from slice_ids
        start, stop = stop, 4 * stop


def _build_postgresql_condition(alternatives: Sequence[Alternative]) -> Q:
    """Return the condition that a note's text matches one of `alternatives`, with the cheapest tests first.

    Most matches have the same case. `split_part` finds those with Boyer-Moore-Horspool, several times as fast as LIKE.
    One regular expression is faster than `icontains`, but does not fold every other alphabet, such as a final sigma.
    """
    conditions = [
        ~Q(text=Func("text", Value(literal), 1, function="split_part", output_field=TextField()))
        for literal in filter(None, map(_get_sufficient_literal, alternatives))
    ]
    patterns = []
    for alternative in alternatives:
        if alternative.has_wildcard or alternative.substrings[0].isascii():
            patterns.append(alternative.pattern)
        else:
            conditions.append(Q(text__icontains=alternative.substrings[0]))
    if patterns:
        conditions.append(Q(text__iregex="|".join(patterns)))
    return reduce(or_, conditions)


def _get_sufficient_literal(alternative: Alternative) -> str | None:
    """Return a string that most matches of `alternative` contain and no other text does, or None."""
    match alternative.substrings:
        case [substring]:
            return substring
        case [prefix, ""]:
            return f" {prefix}"
    return None


def _build_sqlite_condition(alternative: Alternative) -> Q:
    substring = max(alternative.substrings, key=len)
    # LIKE folds only ASCII, and is far cheaper than a regular expression.
    condition = Q(text__icontains=substring) if substring.isascii() else Q(text__iregex=re.escape(substring))
    return condition & Q(text__iregex=alternative.pattern) if alternative.has_wildcard else condition
