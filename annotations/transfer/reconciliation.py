"""Compares imported notes with a project's, for both the import and its preview."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from annotations.corpus.models import Note, NoteLayer, Project
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from nlp_engine.document import Annotations
from nlp_engine.formats import LayerOfNote, Report
from nlp_engine.formats.core.note_names import DIRECTORY_KEY
from nlp_engine.formats.merging import Addition, apply_addition, describe_conflict, find_addition

CONFLICTS = "Conflicts"
_MAX_CHUNK_CHARACTERS = 2_000_000


class StoredNote(NamedTuple):
    id: int
    text: str
    meta: dict[str, Any]


class Reconciler:
    """The stored notes and layer rows that `items` refer to, updated as each item is reconciled with them."""

    def __init__(self, project: Project, items: Sequence[LayerOfNote], report: Report) -> None:
        self._report = report
        notes = Note.objects.filter(project=project, name__in={item.document.name for item in items})
        note_rows = notes.values_list("name", "pk", "text", "meta")
        self.notes = {name: StoredNote(note_id, text, meta) for name, note_id, text, meta in note_rows}
        names_by_id = {note.id: name for name, note in self.notes.items()}
        rows = NoteLayer.objects.filter(
            note__in=names_by_id, layer__name__in={item.layer for item in items}, layer__published=True
        )
        # These are by note name and layer name.
        self.layers: dict[tuple[str, str], Annotations] = {}
        self.previous_batch_ids: dict[tuple[str, str], int | None] = {}  # only for rows that are not blank
        for note_id, layer_name, batch_id, content in rows.values_list("note", "layer__name", "batch", "content"):
            key = names_by_id[note_id], layer_name
            self.layers[key] = decode_annotations(content)
            if not self.layers[key].is_blank:
                self.previous_batch_ids[key] = batch_id

    def reconcile(self, item: LayerOfNote) -> Addition | None:
        """Merge `item` into `layers` and return what it adds. If it adds nothing, report why and return None.

        A note that is not in `notes` is added there with the ID 0.
        """
        document = item.document
        location = f"{item.location}, note {document.name}"
        is_new = document.name not in self.notes
        note = self.notes.setdefault(document.name, StoredNote(0, document.text, document.meta))
        if document.text != note.text:
            self._report.add_loss(CONFLICTS, location, "a note of this name has a different text, which stays as it is")
            return None
        if any(note.meta.get(key) != value for key, value in document.meta.items() if key != DIRECTORY_KEY):
            self._report.add_remark("Known notes that keep their earlier metadata", location)
        existing = self.layers.get((document.name, item.layer), Annotations())
        if conflict := describe_conflict(existing, document):
            cause = f"its layer {item.layer} holds {conflict}, which stay; import into another layer to compare"
            self._report.add_loss(CONFLICTS, location, cause)
            return None
        addition = find_addition(existing, document)
        if addition == Addition():
            if not is_new:
                self._report.add_remark("Already present", location)
            return None
        self.layers[document.name, item.layer] = apply_addition(existing, document, addition)
        return addition


def iter_chunks(items: Iterable[LayerOfNote]) -> Iterator[list[LayerOfNote]]:
    """Yield `items` in chunks that are limited both in count and in characters."""
    chunk: list[LayerOfNote] = []
    character_count = 0
    for item in items:
        chunk.append(item)
        character_count += len(item.document.text)
        if len(chunk) == NOTE_BATCH_SIZE or character_count > _MAX_CHUNK_CHARACTERS:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk
