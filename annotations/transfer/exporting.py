"""Exports a layer as far as a user may see it, and records each exported note in the audit trail."""

from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path

from django.db.models import QuerySet

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, Layer, Note
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.note_sets import get_note_sets, get_notes_in_set
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from lexicon.omop import build_omop_mapper
from nlp_engine import formats
from nlp_engine.document import Document
from nlp_engine.formats import Report
from nlp_engine.formats.registry import WRITABLE, get_format
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import Schema


def export_layer(
    access: Access,
    path: Path,
    format_name: str,
    layer: str = GOLD,
    *,
    note_set: str = "",
    only_done: bool = False,
    progress: Progress = ignore_progress,
) -> Report:
    """Write `layer` to `path` as `format_name`, and return the report. `note_set` and `only_done` filter the notes."""
    notes = select_export_notes(access, layer, note_set, only_done=only_done)
    total = notes.count()
    documents = (document for _, document in access.iterate_documents(layer, notes))
    audited_documents = iter_audited_documents(access, documents, f"{layer} as {format_name}", total, progress)
    is_split_by_set = get_format(format_name, WRITABLE).module == "training_data"
    is_model_output = access.get_layer(layer).kind in (Layer.Kind.MODEL, Layer.Kind.IMPORTED)
    report = formats.write(
        audited_documents,
        path,
        format_name,
        schema=_build_export_schema(access, layer),
        model=layer if is_model_output else "",
        splits=_list_note_sets(access, note_set) if is_split_by_set else None,
        find_omop_concept_id=build_omop_mapper(access.project),
    )
    report.add_remark("Notes left out by the filter", note_set or "not done", count=access.get_notes().count() - total)
    for other_layer in access.get_layers().exclude(name=layer).order_by("pk"):
        if access.get_annotation_rows().filter(layer=other_layer).exists():
            report.add_remark("Other layers, each exported on its own", other_layer.name)
    return report


def _list_note_sets(access: Access, note_set: str) -> dict[str, set[str]]:
    """Return the note names of `note_set`, or else of every note set, with test notes only in their locked sets."""

    def list_note_names(set_name: str) -> set[str]:
        return set(get_notes_in_set(access, set_name).values_list("name", flat=True))

    if note_set:
        return {note_set: list_note_names(note_set)}
    is_locked = dict(get_note_sets(access).values_list("name", "locked"))
    splits = {name: list_note_names(name) for name in is_locked}
    test_names = {note_name for name, note_names in splits.items() if is_locked[name] for note_name in note_names}
    return {name: note_names if is_locked[name] else note_names - test_names for name, note_names in splits.items()}


def _build_export_schema(access: Access, layer_name: str) -> Schema:
    """Return the project's schema, plus the labels that only a model's or an outside system's layer uses."""
    layer = access.get_layer(layer_name)
    if layer.kind in (Layer.Kind.GOLD, Layer.Kind.ANNOTATOR):
        return access.project.schema
    contents = access.get_annotation_rows().filter(layer=layer).values_list("content", flat=True)
    return access.project.schema.extend_with(map(decode_annotations, contents.iterator(NOTE_BATCH_SIZE)))


def select_export_notes(access: Access, layer: str, note_set: str, *, only_done: bool) -> QuerySet[Note]:
    """Return the notes of `note_set`, or all notes; with `only_done`, those that are done in `layer`."""
    layer_row, notes = access.get_layer(layer), get_notes_in_set(access, note_set)
    return notes.filter(layers__layer=layer_row, layers__is_done=True) if only_done else notes


def iter_audited_documents(
    access: Access, documents: Iterable[Document], detail: str, total: int, progress: Progress = ignore_progress
) -> Iterator[Document]:
    """Yield `documents`, recording each chunk as exported with `detail` before it is written."""
    written_count = 0
    for chunk in batched(documents, NOTE_BATCH_SIZE, strict=False):
        progress(written_count / max(total, 1), f"Wrote {written_count} of {total} notes")
        audit.record_event(access, "exported", [document.name for document in chunk], detail)
        yield from chunk
        written_count += len(chunk)
