"""Stores a note's name and status under one metadata key, which another tool returns unchanged."""

from collections.abc import Callable
from typing import Any

import msgspec

from nlp_engine.document import Document, FrozenStruct, Task
from nlp_engine.formats.core.note_builder import NoteBuilder

KEY = "clinreview"
PARTS = ("metadata", "status of unfinished notes")


class RoundTripData(FrozenStruct, frozen=True):
    """What the other tool cannot represent about a note."""

    name: str
    done: tuple[Task, ...] | None = None  # None for a note that was exported blank
    meta: dict[str, Any] = {}  # the items that cannot be the tool's own metadata
    labels: dict[str, str] = {}  # only if the tool has no document labels
    draft: bool = False  # the unfinished annotations were exported as suggestions


def build_metadata(
    document: Document, is_supported: Callable[[str, Any], bool], *, labels: bool = False, draft: bool = False
) -> dict[str, Any]:
    """Return the metadata items of `document` that pass `is_supported`, plus `RoundTripData` with the rest.

    `labels` includes the document labels, and `draft` sets the field of that name.
    """
    supported = {key: value for key, value in document.meta.items() if key != KEY and is_supported(key, value)}
    unsupported = {key: value for key, value in document.meta.items() if key not in supported}
    done = None if document.is_blank else document.done
    return supported | {KEY: RoundTripData(document.name, done, unsupported, document.labels if labels else {}, draft)}


def pop_data(meta: dict[str, Any]) -> RoundTripData | None:
    """Remove and return the round-trip data in a tool's `meta`, and restore the metadata items that it holds."""
    if (raw_data := meta.pop(KEY, None)) is None:
        return None
    data = msgspec.convert(raw_data, RoundTripData)
    meta.update(data.meta)
    return data


def get_done_tasks(
    data: RoundTripData | None, note: NoteBuilder, default: tuple[Task, ...] | None = None
) -> tuple[Task, ...] | None:
    """Return the `done` argument for `note.build`.

    It is `default` for a note without `data`, and for one that was exported blank and returns annotated.
    """
    if data is None:
        return default
    if data.done is None:
        return default if note.spans or note.labels else ()
    return data.done
