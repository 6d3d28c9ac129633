"""Applies the engine's hold-out rule to a project's notes, with their signatures cached in the project's directory."""

import tempfile
from contextlib import suppress
from functools import lru_cache
from itertools import batched
from pathlib import Path
from uuid import UUID

import numpy as np
from django.db.models import Count, Max, QuerySet
from numpy.typing import NDArray

from annotations.corpus.access import Access
from annotations.corpus.models import Note, NoteSet, Project
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from nlp_engine.evaluation.holdout import (
    TEXT_SIGNATURE,
    HoldoutIndex,
    Signatures,
    compute_patient_hashes,
    compute_text_signatures,
)
from nlp_engine.progress import Progress, ignore_progress

CACHE_FILE_NAME = "signatures-1.npy"  # increment the number when the engine's signatures change
# The digest guards against a note ID that is reused after a restore.
_RECORD = np.dtype([("note_id", "<i8"), ("digest", "S32"), ("patient", "<u8"), ("text", TEXT_SIGNATURE)])


class NoteSignatures:
    """The signatures of the visible notes of `project`, in the order of `note_ids`."""

    def __init__(self, project: Project, progress: Progress = ignore_progress) -> None:
        records = _load_records(project, progress)
        self.note_ids: NDArray[np.int64] = records["note_id"]
        self.digests: NDArray[np.bytes_] = records["digest"]
        self.signatures = Signatures(records["patient"], records["text"])

    def find_related_ids(self, references: list[Signatures]) -> list[frozenset[int]]:
        """For each item of `references`, return the IDs of the notes that are related to one of its rows."""
        segments = [self.signatures, *references]
        index = HoldoutIndex(Signatures.concatenate(*segments))
        segment_numbers = np.arange(len(segments)).repeat([len(segment) for segment in segments])
        masks = (
            index.find_related(segment_numbers == number)[: len(self.note_ids)] for number in range(1, len(segments))
        )
        return [frozenset(self.note_ids[mask].tolist()) for mask in masks]


def get_held_out_ids(project: Project) -> frozenset[int]:
    """Return the IDs of the notes in locked test splits, and of every note that is related to one of them."""
    memberships = NoteSet.notes.through.objects.filter(noteset__project=project, noteset__locked=True)
    if not (locked_ids := frozenset(memberships.values_list("note", flat=True))):
        return frozenset()
    note_state = tuple(Access.for_system(project).get_notes().aggregate(Count("pk"), Max("pk")).values())
    return _compute_held_out_ids(project, project.key, locked_ids, note_state)


def delete_cached_signatures(*, project: Project, notes: QuerySet[Note]) -> None:
    """Delete the signatures of `notes` from the cache of `project`."""
    records = _read_cache(project)
    if (is_deleted := np.isin(records["note_id"], list(notes.values_list("pk", flat=True)))).any():
        (project.directory / CACHE_FILE_NAME).unlink(missing_ok=True)
        _write_cache(project, records[~is_deleted])


@lru_cache(maxsize=8)
def _compute_held_out_ids(
    project: Project, project_key: UUID, locked_ids: frozenset[int], note_state: tuple[int, ...]
) -> frozenset[int]:
    """Return `locked_ids` and the IDs of their related notes. `project_key` and `note_state` only key the cache.

    They suffice because a note's text and metadata never change.
    """
    notes = NoteSignatures(project)
    [related_ids] = notes.find_related_ids([notes.signatures.select(np.isin(notes.note_ids, list(locked_ids)))])
    # Models record their notes by digest, so every note with the digest of a related one is held out too.
    related_digests = notes.digests[np.isin(notes.note_ids, list(related_ids))]
    return locked_ids.union(notes.note_ids[np.isin(notes.digests, related_digests)].tolist())


def _load_records(project: Project, progress: Progress) -> NDArray[np.void]:
    missing_digests = dict(Access.for_system(project).get_notes().order_by("pk").values_list("pk", "digest"))
    cached = _read_cache(project)
    cached_keys = zip(cached["note_id"].tolist(), cached["digest"].astype(str).tolist(), strict=True)
    is_current = np.array([missing_digests.get(note_id) == digest for note_id, digest in cached_keys], np.bool_)
    for note_id in cached["note_id"][is_current].tolist():
        del missing_digests[note_id]
    if is_current.all() and not missing_digests:
        return cached
    segments = [cached[is_current]]
    for note_ids in batched(missing_digests, NOTE_BATCH_SIZE, strict=False):
        progress((len(segments) - 1) * len(note_ids) / len(missing_digests), "Looking for near-copies")
        rows = list(Note.objects.filter(pk__in=note_ids).values("pk", "digest", "text", "meta"))
        records = np.empty(len(rows), _RECORD)
        records["note_id"], records["digest"] = [row["pk"] for row in rows], [row["digest"] for row in rows]
        records["patient"] = compute_patient_hashes(row["meta"] for row in rows)
        records["text"] = compute_text_signatures(row["text"] for row in rows)
        segments.append(records)
    records = np.concatenate(segments)
    _write_cache(project, records)
    return records


def _read_cache(project: Project) -> NDArray[np.void]:
    try:
        return np.load(project.directory / CACHE_FILE_NAME, allow_pickle=False)
    except OSError, ValueError, EOFError:
        return np.empty(0, _RECORD)


def _write_cache(project: Project, records: NDArray[np.void]) -> None:
    """Replace the cache file atomically with `records`. If that fails, they are recomputed next time."""
    with suppress(OSError):
        project.directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=project.directory) as directory:
            temp_path = Path(directory, CACHE_FILE_NAME)
            np.save(temp_path, records, allow_pickle=False)
            temp_path.replace(project.directory / CACHE_FILE_NAME)
