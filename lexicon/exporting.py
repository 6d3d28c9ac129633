"""Exports a lexicon as the rows of one table."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from annotations.corpus.models import Project
from lexicon.access import get_project_lexicon, get_readable_terminologies
from lexicon.cues.lists import get_cue_key, get_cues
from lexicon.models import get_parts_directory
from nlp_engine.errors import UserError
from nlp_engine.io.tables import write_table
from nlp_engine.lexical.cues import load_starter_cues
from nlp_engine.lexical.parts.part import Part
from nlp_engine.lexical.readers.exchange import COLUMNS, RemovedCue, build_export_rows


def iter_export_rows(project: Project | None) -> Iterator[list[object]]:
    """Yield the entries, any edited cues and the unlicensed terminologies of `project`, or of the site if None."""
    lexicon = get_project_lexicon(project)
    yield from build_export_rows([row.record for row in lexicon.entries.order_by("key", "slot")])
    if lexicon.cues is not None:
        yield from build_export_rows(cues := get_cues(lexicon))
        cue_keys = set(map(get_cue_key, cues))
        yield from build_export_rows(RemovedCue(cue) for cue in load_starter_cues() if get_cue_key(cue) not in cue_keys)
    terminologies = lexicon.terminologies.filter(licensed=False, undone_by=None)
    for title, part in terminologies.order_by("pk").values_list("title", "part"):
        yield from build_export_rows(Part(get_parts_directory() / part).iter_records(), title)


def export_lexicon(project: Project | None, path: Path) -> None:
    """Write the lexicon of `project` to `path` atomically. The suffix of `path` selects the format."""
    if not path.absolute().parent.is_dir() or path.is_dir():
        raise UserError(f"{path} cannot be written: name a file in a folder that exists.")
    with TemporaryDirectory(dir=path.absolute().parent, prefix=".") as temp_directory:
        temp_path = Path(temp_directory) / path.name
        write_table(temp_path, COLUMNS, iter_export_rows(project))
        temp_path.replace(path)


def get_licensed_titles(project: Project | None) -> list[str]:
    """Return the titles of the terminologies that an export of `project` omits."""
    terminologies = get_readable_terminologies(get_project_lexicon(project), project).filter(
        licensed=True, undone_by=None
    )
    return list(terminologies.order_by("pk").values_list("title", flat=True))
