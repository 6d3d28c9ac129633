"""Selects the notes that training, validation, experiments and trigger suggestions may use."""

import json
from itertools import islice

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from annotations.corpus.access import Access
from annotations.corpus.holdout import get_held_out_ids
from annotations.corpus.models import GOLD, GoldVersion, Layer, Note, NoteLayer, Project, VersionedNote
from annotations.corpus.schema_store import get_label_mapping
from annotations.corpus.streaming import stream_documents
from nlp_engine.document import Document
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.errors import UserError


def get_trainable_notes(project: Project) -> QuerySet[Note]:
    """Return all notes except those of locked test splits, their patients' other notes, and near-copies of them."""
    notes = Access.for_system(project).get_notes()
    if not (held_out_ids := sorted(get_held_out_ids(project))):
        return notes
    # The IDs are one query parameter, because there can be more of them than a statement may have parameters.
    # PostgreSQL always hashes the rows of a JSON function, whereas it would rescan a long array for every note.
    if connection.vendor == "postgresql":
        held_out = RawSQL("SELECT jsonb_array_elements_text(%s::jsonb)::bigint", [json.dumps(held_out_ids)])
    else:
        held_out = RawSQL("SELECT value FROM json_each(%s)", [json.dumps(held_out_ids)])
    return notes.exclude(pk__in=held_out)


def load_training_documents(project: Project, *, version: str = "", unlabelled_count: int = 0) -> dict[int, Document]:
    """Return by note ID the gold that is done for any task, then up to `unlabelled_count` notes without gold.

    The gold is that of `version`, if given, under the current label names.
    """
    notes = get_trainable_notes(project)
    rows = get_gold_rows(project, version)
    mapping = get_label_mapping(project, get_version(project, version).schema_revision) if version else LabelMapping()
    candidate_rows = rows if version else rows.filter(is_done=True)
    annotated_notes = notes.filter(pk__in=candidate_rows.values("note"))
    documents = {
        note_id: mapping.map_document(document)
        for note_id, document in stream_documents(annotated_notes, rows)
        if document.done
    }
    unlabelled_documents = (
        (note_id, document)
        for note_id, document in stream_documents(notes, NoteLayer.objects.none())
        if note_id not in documents
    )
    return documents | dict(islice(unlabelled_documents, unlabelled_count))


def load_completed_documents(project: Project) -> dict[int, Document]:
    """Return the training documents and those that only an annotator has completed, for ordering queues only."""
    rows = (
        Access.for_system(project)
        .get_annotation_rows()
        .filter(is_done=True, layer__kind=Layer.Kind.ANNOTATOR)
        .order_by("layer")
    )
    annotator_documents = stream_documents(get_trainable_notes(project).filter(pk__in=rows.values("note")), rows)
    return dict(annotator_documents) | load_training_documents(project)


def get_gold_revision_name(project: Project, version: str = "") -> str:
    """Return the name by which a model or score identifies its gold: a version name, or else the layer's revision."""
    if version:
        return version
    revision = Access.for_system(project).get_layer(GOLD).revision
    named_version = GoldVersion.objects.filter(project=project, revision=revision, published=True).last()
    return named_version.name if named_version else f"revision {revision}"


def get_gold_rows(project: Project, version: str) -> QuerySet:
    """Return the rows, with `note` and `content`, of the gold `version`, or of the current gold if it is empty."""
    if not version:
        return NoteLayer.objects.filter(layer=Access.for_system(project).get_layer(GOLD))
    return VersionedNote.objects.filter(version=get_version(project, version))


def get_version(project: Project, name: str) -> GoldVersion:
    if version := GoldVersion.objects.filter(project=project, name=name).first():
        return version
    raise UserError(f"{project} has no gold version named {name!r}.")
