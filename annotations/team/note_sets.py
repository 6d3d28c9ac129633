"""Creates, locks and deletes note sets: seeded samples and saved searches."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import batched
from statistics import mode
from typing import Annotated, Literal

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from msgspec import Meta, Struct

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Note, NoteSet
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.note_sets import get_note_set, get_notes_in_set
from annotations.corpus.projects import validate_url_name
from annotations.corpus.search import TextSearch
from clinreview.database import filter_by_ids
from nlp_engine.errors import UserError
from nlp_engine.evaluation.holdout import get_patient_id


class NoteSetRequest(Struct):
    """Selects the notes of the set `within` that contain `search`: all of them, or a sample of `size`."""

    name: str
    search: Annotated[str, Meta(max_length=200)] = ""
    within: str = ""
    annotated: bool | None = None  # only notes whose gold is done, or only those whose gold is not
    size: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    seed: Annotated[int, Meta(ge=0, le=10**9)] = 0
    stratify_by: Annotated[str, Meta(max_length=200)] = ""  # a document label, or a key of the metadata
    by: Literal["note", "patient"] = "note"  # what `size` counts; a patient comes with all their notes that fit


def create_note_set(access: Access, request: NoteSetRequest) -> NoteSet:
    """Create the note set that `request` describes. Raise `UserError` if its name is in use or too few notes match."""
    validate_url_name(request.name, "note set")
    notes = get_notes_in_set(access, request.within)
    if request.annotated is not None:
        done_ids = access.get_annotation_rows().filter(layer__name=GOLD, is_done=True).values("note")
        notes = notes.filter(pk__in=done_ids) if request.annotated else notes.exclude(pk__in=done_ids)
    if request.search:
        notes = filter_by_ids(notes, TextSearch.parse(access.project, request.search).find_ids(notes))
    note_ids = list(notes.order_by("name").values_list("pk", flat=True))
    if not note_ids:
        raise UserError("No note fits.")
    if request.size is not None:
        note_ids = _sample_notes(access, notes, note_ids, request, request.size)
    try:
        with transaction.atomic():
            note_set = NoteSet.objects.create(
                project=access.project, name=request.name, origin=_describe_origin(request)
            )
            for id_batch in batched(note_ids, 5000, strict=False):
                note_set.notes.add(*id_batch)
    except IntegrityError as error:
        raise UserError(f"There is already a note set named {request.name!r}.") from error
    return note_set


def set_note_set_lock(access: Access, name: str, *, locked: bool) -> None:
    """Lock note set `name` as a test split, or unlock it."""
    with project_transaction(access.project.pk):  # serialized with the final write of a training job
        NoteSet.objects.filter(pk=get_note_set(access, name).pk).update(locked=locked)
        audit.record_event(access, "locked" if locked else "unlocked", detail=f"note set {name}")


def delete_note_set(access: Access, name: str) -> None:
    """Delete note set `name`, but not its notes. Raise `UserError` if it is locked."""
    note_set = get_note_set(access, name)
    if note_set.locked:
        raise UserError(f"{name} is a locked test split. Unlock it first.")
    note_set.delete()


def _sample_notes(
    access: Access, notes: QuerySet[Note], note_ids: list[int], request: NoteSetRequest, size: int
) -> list[int]:
    """Return the IDs in a sample of `size` notes or patients from `notes`, whose ordered IDs are `note_ids`."""
    groups = _group_by_patient(notes, note_ids) if request.by == "patient" else [[note_id] for note_id in note_ids]
    if size > len(groups):
        raise UserError(f"Only {len(groups):,} {request.by}s fit, so {size:,} cannot be drawn.")
    group_strata: list[Hashable] = [None] * len(groups)
    if request.stratify_by:
        note_strata = _get_strata(access, notes, request.stratify_by)
        group_strata = [mode(map(note_strata.get, group)) for group in groups]
    return [note_id for index in _sample_stratified(group_strata, size, request.seed) for note_id in groups[index]]


def _sample_stratified(strata: Sequence[Hashable], size: int, seed: int) -> list[int]:
    """Return `size` random indexes into `strata`, allocated to the strata by the largest remainder method."""
    indexes_by_stratum = defaultdict(list)
    for index, stratum in enumerate(strata):
        indexes_by_stratum[stratum].append(index)
    quotas, remainders = {}, {}
    for stratum, indexes in indexes_by_stratum.items():
        quotas[stratum], remainders[stratum] = divmod(size * len(indexes), len(strata))
    unallocated_count = size - sum(quotas.values())
    for stratum in sorted(remainders, key=lambda stratum: -remainders[stratum])[:unallocated_count]:
        quotas[stratum] += 1
    generator = random.Random(seed)
    sampled_indexes = []
    for stratum, indexes in indexes_by_stratum.items():
        sampled_indexes += generator.sample(indexes, quotas[stratum])
    return sampled_indexes


def _group_by_patient(notes: QuerySet[Note], note_ids: Sequence[int]) -> list[list[int]]:
    """Group `note_ids` by patient. A note that names no patient is a group of its own."""
    patients = {note_id: get_patient_id(meta) for note_id, meta in notes.values_list("pk", "meta").iterator()}
    if not any(patients.values()):
        raise UserError("None of these notes names a patient in its metadata, as `patient`, `patient_id` or `mrn`.")
    groups: dict[str | int, list[int]] = defaultdict(list)
    for note_id in note_ids:
        groups[patients.get(note_id) or note_id].append(note_id)
    return list(groups.values())


def _get_strata(access: Access, notes: QuerySet[Note], key: str) -> dict[int, Hashable]:
    """Return the stratum by note ID: the gold value of document label `key`, or else the metadata value of `key`."""
    strata: dict[int, Hashable]
    if any(label.name == key for label in access.project.schema.labels):
        rows = (
            access.get_annotation_rows()
            .filter(layer__name=GOLD, note__in=notes.values("pk"))
            .values_list("note", "content")
        )
        strata = {note_id: decode_annotations(content).labels.get(key) for note_id, content in rows.iterator()}
    else:
        strata = {pk: str(meta[key]) for pk, meta in notes.values_list("pk", "meta").iterator() if key in meta}
    if not any(strata.values()):
        raise UserError(f"None of these notes has {key!r} as a document label or in its metadata.")
    return strata


def _describe_origin(request: NoteSetRequest) -> str:
    """Return a sentence that says how `request` selects its notes."""
    kind = {None: "notes", True: "annotated notes", False: "unannotated notes"}[request.annotated]
    parts = [
        f"All {kind}" if request.size is None else f"A sample of {kind} (seed {request.seed})",
        request.size and request.by == "patient" and "by patient",
        request.within and f"from {request.within}",
        request.search and "that matched a search",
        request.size and request.stratify_by and f"stratified by {request.stratify_by}",
    ]
    return " ".join(str(part) for part in parts if part)
