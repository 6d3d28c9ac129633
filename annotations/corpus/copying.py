"""Copies one layer's annotations into another: into gold, or as an annotator's starting point."""

from collections.abc import Iterable
from itertools import batched

from django.db import transaction

from annotations.corpus.access import Access
from annotations.corpus.assistance import record_assistance
from annotations.corpus.editing import BulkEditResult, create_batch, rewrite_notes
from annotations.corpus.models import Layer, NoteLayer
from annotations.corpus.schema_store import refresh_schema
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from nlp_engine.document import Document
from nlp_engine.editing.copying import copy_annotations
from nlp_engine.editing.label_mapping import restrict_to_schema
from nlp_engine.errors import StaleEdit


@transaction.atomic
def copy_layer(
    access: Access,
    source: Layer,
    target: Layer,
    note_ids: Iterable[int],
    *,
    overwrite: bool = False,
    mark_done: bool = False,
) -> BulkEditResult:
    """Copy `note_ids` from `source` to `target` as one undoable batch, and record them as assisted by `source`.

    From a model's layer, only what the schema allows is copied, since a prediction never changes the schema.
    """
    rows: dict[int, NoteLayer] = {}

    def copy_note(note_id: int, target_document: Document) -> Document:
        if not (target_document.is_blank or overwrite):
            raise StaleEdit(f"It is annotated in {target.name} already.")
        document = Document.from_annotations(target_document.name, target_document.text, rows[note_id].annotations)
        if source.kind == Layer.Kind.MODEL:
            document = restrict_to_schema(document, schema)
        return copy_annotations(target_document, document, mark_done=mark_done)

    result = BulkEditResult(create_batch(access, f"Copied {source.name} to {target.name}"))
    schema = refresh_schema(access.project)
    for chunk_ids in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        rows = {row.note_id: row for row in NoteLayer.objects.filter(layer=source, note__in=chunk_ids)}
        rewrite_notes(access, result, target, rows, copy_note)
    record_assistance(result.batch, target, result.changed_ids, [source.name])
    return result
