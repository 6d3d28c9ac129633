"""Creates, compares and restores versions of the gold."""

import re
from collections.abc import Iterator
from itertools import batched
from typing import Any

import msgspec
from django.db.models import Exists, OuterRef, QuerySet
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.bulk_rewrite import Transform
from annotations.corpus.gold_snapshots import create_gold_snapshot
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, GoldVersion, Layer, NoteLayer, Project, VersionedNote
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.projects import validate_url_name
from annotations.corpus.schema_changes import ChangePlan
from annotations.corpus.schema_store import get_mapping_steps
from annotations.corpus.store import write_rows
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.corpus.training_data import get_gold_rows
from annotations.evaluation.agreement import compute_team_agreement, get_annotator_layers
from annotations.versions.version_counts import count_version_annotations
from nlp_engine.document import Annotations, Document
from nlp_engine.editing.schema_history import compose_steps, get_effective_steps
from nlp_engine.editing.schema_reversal import invert_steps
from nlp_engine.errors import UserError
from nlp_engine.schema import Schema


def get_published_versions(access: Access) -> QuerySet[GoldVersion]:
    """Return the project's published versions."""
    return GoldVersion.objects.filter(project=access.project, published=True)


def validate_version_name(access: Access, name: str) -> None:
    """Raise `UserError` if `name` is invalid, reserved or already used by a version."""
    if re.fullmatch(r"revision \d+", name):
        raise UserError(f"{name!r} is how gold with no name is referred to. Choose another name.")
    if get_published_versions(access).filter(name=validate_url_name(name, "version")).exists():
        raise UserError(f"There is already a version named {name!r}.")


def create_draft_version(access: Access, name: str) -> GoldVersion:
    """Copy the current gold into an unpublished version `name`, replacing any draft of that name."""
    with project_transaction(access.project.pk):
        validate_version_name(access, name)
        delete_draft_version(access.project, name)
        return create_gold_snapshot(access.project, name, access.user)


def delete_draft_version(project: Project | None, name: str) -> None:
    GoldVersion.objects.filter(project=project, name=name, published=False).delete()


def compute_version_facts(access: Access, version: GoldVersion) -> dict[str, Any]:
    """Return the counts of `version` and the annotators' current agreement."""
    return count_version_annotations(version) | {"agreement": _summarize_agreement(access)}


def plan_restore(access: Access, version: GoldVersion, schema: Schema) -> ChangePlan:
    """Return the plan that restores `version`, given the current `schema`.

    Labels renamed since `version` get their old names in every layer. Only gold gets its old annotations.
    """
    later_steps = get_effective_steps(get_mapping_steps(access.project, version.schema_revision))
    steps = invert_steps(later_steps, schema)
    mapping = compose_steps(steps)
    version_schema = msgspec.json.decode(version.schema_json, type=Schema)

    def load_transform(note_ids: list[int]) -> Transform:
        rows = VersionedNote.objects.filter(version=version, note__in=note_ids)
        contents = dict(rows.values_list("note", "content"))

        def restore_note(layer: Layer, note_id: int, document: Document) -> Document:
            if layer.name != GOLD:
                return mapping.map_document(document)
            annotations = decode_annotations(contents.get(note_id, b"{}"))
            return Document.from_annotations(
                "", "", replace(annotations, last_id=max(annotations.last_id, document.last_id))
            )

        return restore_note

    return ChangePlan(
        f"Restored version {version.name}",
        steps,
        load_transform,
        lambda mapped_schema: version_schema,
    )


def create_missing_gold_rows(access: Access, version: GoldVersion) -> None:
    """Add an empty gold row to each note of `version` that no longer has one, since a rewrite only updates rows."""
    gold = access.get_layer(GOLD)
    gold_row = NoteLayer.objects.filter(layer=gold, note=OuterRef("note"))
    note_ids = VersionedNote.objects.filter(version=version).exclude(Exists(gold_row)).values_list("note", flat=True)
    for id_batch in batched(list(note_ids), NOTE_BATCH_SIZE, strict=False):
        with project_transaction(access.project.pk):
            write_rows(gold, dict.fromkeys(note_ids.filter(note__in=id_batch), Annotations()))


def iter_differing_notes(
    access: Access, old_name: str, new_name: str
) -> Iterator[tuple[int, Annotations, Annotations]]:
    """Yield (note ID, old gold, new gold) for each note whose stored annotations differ between two versions.

    An empty `old_name` or `new_name` means the current gold.
    """
    old_rows = get_gold_rows(access.project, old_name)
    new_rows = get_gold_rows(access.project, new_name)
    note_ids = list(access.get_notes().order_by("pk").values_list("pk", flat=True))
    for id_batch in batched(note_ids, 1000, strict=False):
        old_contents = dict(old_rows.filter(note__in=id_batch).values_list("note", "content"))
        new_contents = dict(new_rows.filter(note__in=id_batch).values_list("note", "content"))
        for note_id in id_batch:
            old_content = bytes(old_contents.get(note_id, b"{}"))
            new_content = bytes(new_contents.get(note_id, b"{}"))
            if old_content != new_content:
                yield note_id, decode_annotations(old_content), decode_annotations(new_content)


def _summarize_agreement(access: Access) -> list[dict[str, Any]]:
    """Return the annotators' agreement scores as one record for each pair and task."""
    return [
        {
            "layers": pair.layers,
            "notes": pair.notes,
            "task": task,
            **{measure: scores.get(measure) for measure in ("f1", "kappa", "alpha")},
        }
        for pair in compute_team_agreement(access, get_annotator_layers(access)).pairs
        for task, scores in pair.scores.items()
        if task != "overall"
    ]
