"""Exports a gold version as an archive of its corpus, data sheet, guidelines and changes since an earlier version."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import msgspec

from annotations.corpus.access import Access
from annotations.corpus.models import GoldVersion
from annotations.corpus.streaming import stream_documents
from annotations.corpus.training_data import get_gold_rows
from annotations.review.quality.reports import describe_version_quality
from annotations.transfer.exporting import iter_audited_documents
from annotations.versions.gold_versions import iter_differing_notes
from annotations.versions.version_counts import COUNTER_NAMES, count_version_annotations
from lexicon.omop import build_omop_mapper
from nlp_engine import formats
from nlp_engine.document import Document
from nlp_engine.editing.changes import ChangeLine, describe_changes
from nlp_engine.io.markup import (
    Table,
    escape_markdown,
    format_count,
    format_markdown_table,
    strip_bidirectional_controls,
)
from nlp_engine.io.tables import write_table
from nlp_engine.progress import Progress
from nlp_engine.schema import Schema


class NoteChange(NamedTuple):
    note: int
    name: str
    line: ChangeLine


def iter_version_changes(access: Access, old_name: str, new_name: str) -> Iterator[NoteChange]:
    """Yield each change from version `old_name` to version `new_name`. An empty name means the current gold."""
    for note_batch in batched(iter_differing_notes(access, old_name, new_name), 50, strict=False):
        notes = access.get_notes().in_bulk([note_id for note_id, _, _ in note_batch])
        for note_id, before, after in note_batch:
            note = notes[note_id]
            yield from (NoteChange(note_id, note.name, line) for line in describe_changes(note.text, before, after))


def write_release(
    access: Access, version: GoldVersion, directory: Path, format_name: str, since: str, progress: Progress
) -> str:
    """Write the files of a release of `version` to `directory`, and return the export report.

    The corpus is in format `format_name`. If `since` names a version, the changes since then are included.
    """
    version.facts |= count_version_annotations(version)  # format version 1 kept the counts of deleted notes
    shutil.rmtree(directory, ignore_errors=True)
    corpus_path = directory / f"corpus{formats.FORMATS[format_name].suffix.strip('/')}"
    schema = msgspec.json.decode(version.schema_json, type=Schema)
    documents, mapper = _iter_documents(access, version, progress), build_omop_mapper(access.project)
    report = str(formats.write(documents, corpus_path, format_name, schema=schema, find_omop_concept_id=mapper))
    (directory / "README.md").write_text("\n".join(_render_data_sheet(version, since, report)), "utf-8")
    (directory / "guidelines.md").write_text(version.guidelines, "utf-8")
    if since:
        rows = ((change.name, *change.line) for change in iter_version_changes(access, since, version.name))
        write_table(directory / "changes.csv", ("note", *ChangeLine._fields), rows, "csv")
    return report


def _iter_documents(access: Access, version: GoldVersion, progress: Progress) -> Iterator[Document]:
    """Yield the annotated documents of `version`, and record their export in the audit trail."""
    rows = get_gold_rows(access.project, version.name)
    documents = stream_documents(access.get_notes().filter(pk__in=rows.values("note")), rows)
    annotated = (document for _, document in documents if not document.is_blank)
    return iter_audited_documents(access, annotated, f"version {version.name}", version.facts["notes"], progress)


def _render_data_sheet(version: GoldVersion, since: str, report: str) -> Iterator[str]:
    """Yield the Markdown lines of the README for `version`, ending with the export `report`."""
    facts = version.facts
    yield f"# {escape_markdown(version.project.name)}, version {escape_markdown(version.name)}\n"
    yield f"Named on {version.created:%Y-%m-%d}. {facts['notes']:,} annotated notes."
    if deleted_count := facts.get("deleted_notes"):
        yield f"The corpus and its counts omit {format_count(deleted_count, 'note')} deleted since then."
    if since:
        yield f"changes.csv lists every change since version {escape_markdown(since)}."
    for key in COUNTER_NAMES:
        title = "Notes done" if key == "done" else key.capitalize()
        yield from _render_table(title, ("", "count"), facts[key].items())
    measures = ("f1", "kappa", "alpha")
    rows = [
        (
            " and ".join(row["layers"]),
            row["notes"],
            row["task"],
            *("" if row[measure] is None else f"{row[measure]:.3f}" for measure in measures),
        )
        for row in facts["agreement"]
    ]
    yield from _render_table("Agreement", ("annotators", "notes", "task", *measures), rows)
    yield from describe_version_quality(version)
    yield "\n## This export\n"
    yield from (f"    {line}" for line in strip_bidirectional_controls(report).splitlines())  # an indented code block
    yield ""


def _render_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    if cells := [[str(cell) for cell in row] for row in rows]:
        yield "\n" + format_markdown_table(Table(title, header, cells))
