"""Reads and writes the sidecar file, which holds the status, metadata and labels of an exported directory's notes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from nlp_engine.document import Annotations, Document, FrozenStruct, Task
from nlp_engine.formats.core.json_records import iter_records
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.read_context import ReadContext
from nlp_engine.formats.core.write_context import OutputDirectory
from nlp_engine.io.files import File, InputError
from nlp_engine.io.spool import KeyedSpool, Spool
from nlp_engine.schema import Schema

NAME = "clinreview.jsonl"
VERSION = 1
PARTS = ("document labels", "metadata", "status of unfinished notes")


class SidecarRecord(FrozenStruct, frozen=True):
    """The sidecar's data about one note."""

    file: str
    name: str
    done: tuple[Task, ...]
    meta: dict[str, Any] = {}
    labels: dict[str, str] = {}
    exact: Annotations | None = None  # the whole layer, if the format's files only approximate it
    fingerprint: str = ""  # of those files as they were written

    @classmethod
    def from_document(
        cls, file: str, document: Document, exact: Annotations | None = None, fingerprint: str = ""
    ) -> SidecarRecord:
        return cls(file, document.name, document.done, document.meta, document.labels, exact, fingerprint)


class Header(FrozenStruct, frozen=True):
    format_version: int
    schema: Schema = Schema()
    names: dict[str, str] = {}  # from each label as written to the original label


@contextmanager
def write_sidecar(
    directory: OutputDirectory, schema: Schema, names: dict[str, str] | None = None
) -> Iterator[Spool[SidecarRecord]]:
    """Yield a spool for the notes' records, then write them to `directory` after `schema` and `names`."""
    records = Spool(SidecarRecord)
    yield records
    with directory.create(NAME) as file:
        file.write(msgspec.json.encode(Header(VERSION, schema, {} if names is None else names)) + b"\n")
        for record in records:
            file.write(msgspec.json.encode(record) + b"\n")


class Sidecars:
    """The sidecar records of an import, which may hold several exported directories."""

    def __init__(self, context: ReadContext) -> None:
        self.names: dict[str, str] = {}
        self._context, self._records = context, KeyedSpool(SidecarRecord)
        for file in context.files:
            if file.base_name == NAME:
                with context.catch_errors(file.name, "Files not read in full"):
                    self._read_file(file)

    def find_record(self, directory: str, stem: str) -> SidecarRecord | None:
        return next(iter(self._records.get(f"{directory}/{stem}".lstrip("/"))), None)

    def create_note(self, sidecar_record: SidecarRecord | None, name: str, text: str, location: str) -> NoteBuilder:
        """Return a builder with the name, metadata and labels of `sidecar_record`, or else with `name`."""
        if sidecar_record is None:
            return NoteBuilder(self._context, name, text, location)
        note = NoteBuilder(self._context, sidecar_record.name, text, location, sidecar_record.meta)
        for label, value in sidecar_record.labels.items():
            note.set_label(label, value)
        return note

    def _read_file(self, file: File) -> None:
        for value, location in iter_records(self._context, file):
            if isinstance(value, dict) and "format_version" in value:
                validate_version(value["format_version"], location)
                header = msgspec.convert(value, Header)
                self._context.declared = header.schema
                self.names |= header.names
                continue
            with self._context.catch_errors(location):
                sidecar_record = msgspec.convert(value, SidecarRecord)
                self._records.add(f"{file.directory}/{sidecar_record.file}".lstrip("/"), sidecar_record)


def validate_version(version: object, location: str) -> None:
    if version != VERSION:
        raise InputError(
            location, f"it has format version {version}, and this release reads version {VERSION}. Upgrade"
        )
