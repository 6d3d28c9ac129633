"""The requests and responses of the inference API."""

from typing import Annotated, Any

from msgspec import Meta, Struct

MAX_TEXT_COUNT = 100
MAX_CHARACTER_COUNT = 200_000  # in all the texts of one request


class AnnotationRequest(Struct):
    texts: Annotated[list[str], Meta(max_length=MAX_TEXT_COUNT)]


class AnnotationResults(Struct):
    results: list[dict[str, Any]]  # a note for each text, as in JSON Lines


class NextNoteQuery(Struct):
    after: int | None = None  # the ID of a note to skip


class NextNote(Struct):
    """`note` is null if no note is left. `remaining` counts the unfinished notes that a model may learn from."""

    note: int | None
    name: str
    reason: str
    remaining: int
