"""Defines the input of a format writer, and reports the data that a format cannot hold."""

import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from nlp_engine.document import ASSERTION, Document, Link, Relation, Span
from nlp_engine.io.file_names import sanitize_file_name
from nlp_engine.io.report import Report
from nlp_engine.schema import Schema

_PART_COUNTERS: dict[str, Callable[[Document], int]] = {
    "spans": lambda document: len(document.spans),
    "gaps in spans": lambda document: sum(1 for span in document.spans if span.fragments),
    "assertions": lambda document: sum(1 for span in document.spans if ASSERTION in span.attributes),
    "attributes": lambda document: sum(
        len(span.attributes) - (ASSERTION in span.attributes) for span in document.spans if span.attributes
    ),
    "concept links": lambda document: sum(len(span.links) for span in document.spans),
    "remarks": lambda document: sum(len(item.remarks) for item in _list_items(document)),
    "scores": lambda document: sum(1 for item in _list_items(document) if item.score is not None),
    "evidence": lambda document: len(document.evidence) + sum(1 for item in _list_items(document) if item.evidence),
    "relations": lambda document: len(document.relations),
    "attributes of relations": lambda document: sum(len(relation.attributes) for relation in document.relations),
    "events": lambda document: len(document.events),
    "sets": lambda document: len(document.sets),
    "document labels": lambda document: len(document.labels),
    "metadata": lambda document: len(document.meta),
    "status of unfinished notes": lambda document: "concepts" not in document.done,
}


@dataclass
class WriteContext:
    """The documents, output path and report of one export."""

    documents: Iterable[Document]
    path: Path
    schema: Schema
    report: Report
    format: str
    zipped: bool = False
    model: str = ""  # the name of the model that predicted the annotations, if any
    splits: Mapping[str, Collection[str]] = field(default_factory=dict)  # note names by note set
    find_omop_concept_id: Callable[[Link], int | None] | None = None

    def iter_documents(self, *supported_parts: str) -> Iterator[Document]:
        """Yield the documents, and report every part that is not in `supported_parts` as omitted."""
        unsupported_parts = {part: count for part, count in _PART_COUNTERS.items() if part not in supported_parts}
        for document in self.documents:
            for part, count in unsupported_parts.items():
                self.report_omitted(part, document, count(document))
            if foreign_count := _count_foreign_extras(document, self.format):
                self.report_omitted("details from other formats", document, foreign_count)
            yield document

    def report_omitted(self, part: str, document: Document, count: int = 1) -> None:
        """Report that `count` items of `part` in `document` are not exported."""
        self.report.add_loss(f"Left out: {part}", f"note {document.name}", count=count)

    def open_text_file(self) -> IO[str]:
        return self.path.open("w", encoding="utf-8", newline="")

    @contextmanager
    def open_directory(self) -> Iterator[OutputDirectory]:
        if self.zipped:
            with zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                yield OutputDirectory(lambda name: archive.open(name, "w"))
        else:
            self.path.mkdir()
            yield OutputDirectory(self._create_file)

    def _create_file(self, name: str) -> IO[bytes]:
        path = self.path / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("xb")


class OutputDirectory:
    """A directory or zip archive that is being written."""

    def __init__(self, create: Callable[[str], IO[bytes]]) -> None:
        self.create = create
        self._stems: set[str] = set()

    def add(self, name: str, content: str) -> None:
        with self.create(name) as file:
            file.write(content.encode())

    def reserve_stem(self, name: str) -> str:
        """Return a portable file stem for the note `name` that no other note has."""
        stem = base_stem = sanitize_file_name(name)
        number = 1
        while (key := unicodedata.normalize("NFC", stem).casefold()) in self._stems:
            number += 1
            stem = f"{base_stem}-{number}"
        self._stems.add(key)
        return stem


def _list_items(document: Document) -> list[Span | Relation]:
    return [*document.spans, *document.relations]


def _count_foreign_extras(document: Document, format_name: str) -> int:
    items: list[Document | Span | Relation] = [document, *_list_items(document)]
    return sum(1 for item in items if item.extra and any(not format_name.startswith(key) for key in item.extra))
