"""Keeps each project's trigram index in files. It is a cache: a search builds whatever is missing or outdated.

Segment n covers the note IDs from `n * SEGMENT_SIZE`. Texts are immutable, and a project's notes commit in ID order.
So the index is complete if its newest note is the project's newest. `trigrams` is imported late, with NumPy.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import batched, chain, groupby
from pathlib import Path

import msgspec
from django.conf import settings
from django.db import connection
from filelock import FileLock

from annotations.corpus.models import Note, Project
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from clinreview.database import fetch_rows, filter_by_ids

_ROOT_NAME = "cache-search-1"  # backups skip it; increment the number when the segment format changes
_MANIFEST_NAME = "manifest.json"
_LOCK_NAME = "update.lock"

# An ID and a text digest. The digest guards against an ID that is reused after a database is restored.
_NoteKey = tuple[int, str]


class _Manifest(msgspec.Struct):
    newest_note: _NoteKey | None
    segment_numbers: list[int]


def iterate_candidates(
    project: Project, alternatives: Sequence[Sequence[str]], start_id: int = 0, *, is_descending: bool = False
) -> Iterator[int]:
    """Yield the IDs from `start_id` on, in order, of notes that may contain all substrings of one of `alternatives`."""
    return chain.from_iterable(_iterate_segment_candidates(project, alternatives, start_id, is_descending))


def _iterate_segment_candidates(
    project: Project, alternatives: Sequence[Sequence[str]], start_id: int, is_descending: bool
) -> Iterator[list[int]]:
    from annotations.corpus.trigrams import ALL_POSITIONS, SEGMENT_SIZE, compute_trigram_ranges, find_positions

    directory, direction = _get_directory(project), -1 if is_descending else 1
    manifest = _read_manifest(directory)
    # An import updates the index before it stores its notes, which are hidden until it has done so again.
    if manifest is None or not (project.importing or manifest.newest_note == _find_newest_note(project)):
        manifest = _update_segments(project)
    ranges = [compute_trigram_ranges(substrings) for substrings in alternatives]
    for number in manifest.segment_numbers[::direction]:
        if direction * (number - start_id // SEGMENT_SIZE) < 0:
            continue
        try:
            # A buffer would be refilled for each posting list.
            with (directory / str(number)).open("rb", buffering=0) as file:
                positions = find_positions(file, ranges)
        except FileNotFoundError:  # its notes or the cache have just been deleted
            positions = ALL_POSITIONS
        if len(note_ids := positions[::direction] + number * SEGMENT_SIZE):
            yield note_ids[note_ids <= start_id if is_descending else note_ids >= start_id].tolist()


def update_index(project: Project) -> None:
    """Index the notes that have been added to `project`."""
    manifest = _read_manifest(_get_directory(project))
    if manifest is None or manifest.newest_note != _find_newest_note(project):
        _update_segments(project)


def purge_index() -> None:
    """Remove the remains of deleted notes from every index, and from SQLite's write-ahead log."""
    directories = list((settings.HOME / _ROOT_NAME).glob("*"))
    projects = {_get_directory(project): project for project in Project.objects.all()}
    for directory in directories:
        if directory in projects:
            _update_segments(projects[directory], checks_all=True)
        else:
            shutil.rmtree(directory, ignore_errors=True)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        fetch_rows("PRAGMA wal_checkpoint(TRUNCATE)", [])


def _update_segments(project: Project, *, checks_all: bool = False) -> _Manifest:
    """Rebuild the segments whose notes have changed. Unless `checks_all`, earlier deletions are ignored."""
    from annotations.corpus.trigrams import SEGMENT_SIZE, build_segment

    directory, notes = _get_directory(project), Note.objects.filter(project=project)
    directory.mkdir(parents=True, exist_ok=True)
    with FileLock(directory / _LOCK_NAME):
        previous = _read_manifest(directory) or _Manifest(None, [])
        newest_id, newest_digest = previous.newest_note or (0, "")
        is_extension = not checks_all and notes.filter(pk=newest_id, digest=newest_digest).exists()
        first_number = newest_id // SEGMENT_SIZE if is_extension else 0
        keys = list(notes.filter(pk__gte=first_number * SEGMENT_SIZE).order_by("pk").values_list("pk", "digest"))
        numbers = [number for number in previous.segment_numbers if number < first_number]
        for number, key_group in groupby(keys, lambda key: key[0] // SEGMENT_SIZE):
            numbers.append(number)
            segment_keys, path = list(key_group), directory / str(number)
            # Each file ends with the hash of its notes, so an interrupted update keeps the segments that it has built.
            fingerprint = hashlib.blake2b(msgspec.json.encode(segment_keys), digest_size=16).digest()
            if not _has_suffix(path, fingerprint):
                texts = _iterate_texts([note_id for note_id, _ in segment_keys])
                segment = build_segment((note_id % SEGMENT_SIZE, text) for note_id, text in texts)
                _write_atomically(path, segment, fingerprint)
        manifest = _Manifest(keys[-1] if keys else None, numbers)
        _write_atomically(directory / _MANIFEST_NAME, msgspec.json.encode(manifest))
        for path in directory.iterdir():
            if path.name.isdecimal() and int(path.name) not in numbers:
                path.unlink()
    return manifest


def _iterate_texts(note_ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Yield the ID and the text of each of `note_ids` that still exists."""
    for chunk_ids in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        yield from filter_by_ids(Note.objects.values_list("pk", "text"), chunk_ids)


def _find_newest_note(project: Project) -> _NoteKey | None:
    # With `project_id = %s`, PostgreSQL might scan the primary key backwards through the notes of later projects.
    statement = """SELECT id, digest FROM corpus_note WHERE project_id BETWEEN %s AND %s
                   ORDER BY project_id DESC, id DESC LIMIT 1"""
    return next(iter(fetch_rows(statement, [project.pk, project.pk])), None)


def _get_directory(project: Project) -> Path:
    return settings.HOME / _ROOT_NAME / project.key.hex


def _read_manifest(directory: Path) -> _Manifest | None:
    try:
        return msgspec.json.decode((directory / _MANIFEST_NAME).read_bytes(), type=_Manifest)
    except FileNotFoundError, msgspec.DecodeError:
        return None


def _has_suffix(path: Path, suffix: bytes) -> bool:
    """Return whether the file `path` exists and its content ends with `suffix`."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(suffix)))
        return file.read() == suffix


def _write_atomically(path: Path, *chunks: bytes) -> None:
    """Replace `path` with `chunks`. The caller holds the lock, so one temporary name serves all files."""
    temp_path = path.with_name("partial")
    with temp_path.open("wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())
    temp_path.replace(path)
