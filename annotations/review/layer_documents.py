"""Streams the documents of one layer, or the aligned documents of two, with progress reports."""

from collections.abc import Iterator

from annotations.corpus.access import Access
from annotations.corpus.models import Layer
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from nlp_engine.document import Document
from nlp_engine.errors import UserError
from nlp_engine.progress import Progress


def validate_comparison(access: Access, layer_name: str, other_name: str) -> Layer:
    """Return layer `layer_name`. Raise `UserError` unless `other_name` names a different layer."""
    layer = access.get_layer(layer_name)
    if layer == access.get_layer(other_name):
        raise UserError("Choose two different layers.")
    return layer


def iter_layer_documents(
    access: Access, layer_name: str, progress: Progress, start: float = 0, end: float = 0.9
) -> Iterator[tuple[int, Document]]:
    """Yield (note ID, document) for each note with a row in `layer_name`, reporting progress from `start` to `end`."""
    notes = access.get_notes().filter(layers__layer=access.get_layer(layer_name))
    note_count = notes.count()
    for index, (note_id, document) in enumerate(access.iterate_documents(layer_name, notes)):
        if index % NOTE_BATCH_SIZE == 0:
            progress(start + (end - start) * index / max(note_count, 1), "Reading the notes")
        yield note_id, document


def iter_document_pairs(
    access: Access, layer_name: str, other_name: str, progress: Progress
) -> Iterator[tuple[Document, Document]]:
    """Yield both documents of each note that is in the two named layers, by a merge join on the note ID."""
    other_documents = access.iterate_documents(
        other_name, access.get_notes().filter(layers__layer=access.get_layer(other_name))
    )
    other = next(other_documents, None)
    for note_id, document in iter_layer_documents(access, layer_name, progress):
        while other and other[0] < note_id:
            other = next(other_documents, None)
        if other and other[0] == note_id:
            yield document, other[1]
