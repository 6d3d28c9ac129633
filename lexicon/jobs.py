"""Background jobs of the lexicon app."""

from pathlib import Path
from typing import Any

from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from lexicon.importing import import_source
from nlp_engine.io.files import validate_encoding
from nlp_engine.lexical.readers.vocabulary import ListKind, VocabularyReadContext


@job("lexicon.import_files", "Import into the lexicon")
def import_files(
    run: JobContext, *, path: str = "", kind: ListKind = "", gazetteer: str = "", encoding: str = ""
) -> dict[str, Any]:
    """Import `path`, or else the job's uploaded files, into the project's lexicon, or else the site lexicon.

    `kind` and `gazetteer` say what a list with no header contains. An empty `encoding` is detected.
    """
    validate_encoding(encoding)
    source = Path(path) if path else run.directory
    source_name = source.name if path else ", ".join(sorted(item.name for item in source.iterdir()))
    return import_source(
        run, source, source_name, VocabularyReadContext(kind=kind, gazetteer=gazetteer), encoding, run.report_progress
    )
