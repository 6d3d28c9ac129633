"""Compiles a stored lexicon into the immutable snapshot that the engine reads."""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from annotations.corpus.models import Project
from lexicon.access import find_site_lexicon, get_project_lexicon, get_readable_terminologies
from lexicon.cues.lists import get_cues
from lexicon.models import Lexicon, Terminology, get_parts_directory
from lexicon.store import CURATED, LISTED
from nlp_engine import lexical
from nlp_engine.errors import UserError
from nlp_engine.lexical.cues import Cue, load_starter_cues
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.parts.part import Part

GRACE_SECONDS = 24 * 3600  # a job that began with an outdated part may still need to copy it


def get_project_snapshot(project: Project | None) -> lexical.Lexicon:
    """Return the current snapshot for `project`, or that of the site lexicon if `project` is None.

    Its `name` is a hash of its content. The project's parts override the site's, which override the built-in part.
    """
    lexicon = get_project_lexicon(project)
    part_names = _get_part_names(lexicon, project, 0)
    site = None if lexicon.is_site else find_site_lexicon()
    if site:
        part_names += _get_part_names(site, None, lexicon.site_cutoff)
    cues = get_cues(lexicon) if lexicon.cues is not None or (site and site.cues is not None) else load_starter_cues()
    return _open_snapshot(tuple(dict.fromkeys(part_names)), None if cues == load_starter_cues() else cues)


def get_snapshot_name(project: Project | None) -> str:
    """Return the name of the current snapshot for `project`. A model trained with another one is out of date."""
    return get_project_snapshot(project).name


def delete_unused_parts(*, part_names: Collection[str] = (), keys: Collection[str] = ()) -> None:
    """Delete the parts that no lexicon uses and that are past `GRACE_SECONDS`.

    The grace period does not apply to `part_names`, or to a part of entries that contains one of `keys`.
    """
    for directory in _find_unused_parts():
        with suppress(FileNotFoundError):
            is_expired = directory.stat().st_mtime < time.time() - GRACE_SECONDS
            if is_expired or directory.name in part_names or (keys and _contains_entry(directory, keys)):
                shutil.rmtree(directory, ignore_errors=True)


def _find_unused_parts() -> Iterator[Path]:
    used = set(Terminology.objects.values_list("part", flat=True))
    used.update(part for tiers in Lexicon.objects.values_list("compiled", flat=True) for part in tiers.values())
    return (directory for directory in get_parts_directory().glob("*") if directory.name not in used)


def _contains_entry(directory: Path, keys: Collection[str]) -> bool:
    part = Part(directory)
    return not part.info.title and any(key in part.words for key in keys)


def _get_part_names(lexicon: Lexicon, project: Project | None, cutoff: int) -> list[str]:
    """Return the parts for the changes after `cutoff`: curated entries, lists, terminologies (newest first)."""
    tier_parts = {f"{tier}{cutoff or ''}": _compile_tier(lexicon, tier, cutoff) for tier in (CURATED, LISTED)}
    if (compiled := lexicon.compiled | tier_parts) != lexicon.compiled:
        Lexicon.objects.filter(pk=lexicon.pk, revision=lexicon.revision).update(compiled=compiled)
        delete_unused_parts()
    terminologies = get_readable_terminologies(lexicon, project).filter(undone_by=None, change__gt=cutoff)
    titles = dict(terminologies.order_by("-pk").values_list("part", "title"))
    part_names = [*filter(None, tier_parts.values()), *titles]
    for name in part_names:
        try:
            os.utime(get_parts_directory() / name)
        except FileNotFoundError:
            title = titles.get(name, "the lexicon")
            raise UserError(f"The files of {title} are missing. Import it again, or remove it.") from None
    return part_names


def _compile_tier(lexicon: Lexicon, tier: str, cutoff: int) -> str:
    """Return the name of the part that holds the entries of `tier`, or "" if it has none.

    Code entries are not compiled: only the linker reads them, and they must not put trained models out of date.
    """
    name = lexicon.compiled.get(f"{tier}{cutoff or ''}")
    if name is not None and (not name or (get_parts_directory() / name).is_dir()):
        return name
    rows = lexicon.entries.filter(source="") if tier == CURATED else lexicon.entries.exclude(source="")
    rows = rows.filter(change__gt=cutoff).exclude(kind="code")
    entries = [row.record for row in sorted(rows, key=lambda row: row.slot)]
    return compile_part(entries, get_parts_directory()).info.name if entries else ""


@lru_cache(maxsize=8)
def _open_snapshot(part_names: tuple[str, ...], cues: tuple[Cue, ...] | None) -> lexical.Lexicon:
    builtin = lexical.Lexicon.builtin()
    if not part_names and cues is None:
        return builtin
    return lexical.Lexicon([*(Part(get_parts_directory() / name) for name in part_names), *builtin.parts], cues)
