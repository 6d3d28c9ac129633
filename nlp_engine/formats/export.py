"""Writes a corpus atomically: the output appears whole or not at all."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from nlp_engine.document import Document, Link
from nlp_engine.errors import UserError
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.registry import WRITABLE, get_format
from nlp_engine.io.report import Report
from nlp_engine.schema import Schema


def write(
    documents: Iterable[Document],
    path: str | PathLike[str],
    format: str,
    *,
    schema: Schema | None = None,
    model: str = "",
    splits: Mapping[str, Collection[str]] | None = None,
    find_omop_concept_id: Callable[[Link], int | None] | None = None,
) -> Report:
    """Write `documents` to `path`: a file, a directory, or a zip if it ends in `.zip`. Return the report.

    With a `schema`, the documents are streamed. `model` names the model that predicted their annotations, if any.
    `splits` lists the note names of each note set, for the formats that write one file per set.
    `find_omop_concept_id` maps a link of another terminology for the format `omop`.
    """
    output_format, path, report = get_format(format, WRITABLE), Path(path).resolve(), Report()
    if schema is None:
        documents = list(documents)
        schema = Schema().extend_with(documents)
    is_zipped = path.suffix.lower() == ".zip"
    _validate_output_path(path, is_directory=output_format.suffix == "/" and not is_zipped)
    if is_zipped and output_format.suffix != "/":
        raise UserError(f"{output_format.title} is one file, not a zip. Name it {path.stem}{output_format.suffix}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=path.parent) as temp_directory:
            temp_path = Path(temp_directory, f"export{output_format.suffix.strip('/')}")
            context = WriteContext(
                _count_documents(documents, report),
                temp_path,
                schema,
                report,
                output_format.name,
                is_zipped,
                model,
                splits or {},
                find_omop_concept_id,
            )
            output_format.load().write(context)
            if path.is_dir():
                for item in temp_path.iterdir():
                    item.replace(path / item.name)
            else:
                temp_path.replace(path)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return report


def _validate_output_path(path: Path, *, is_directory: bool) -> None:
    """Raise `UserError` if writing would overwrite a non-empty directory, or `path` is of the wrong kind."""
    if not path.exists():
        return
    if is_directory and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} is in the way. Name a new or empty folder.")
    if not is_directory and not path.is_file():
        raise UserError(f"{path} is not a file. This format is written as one file, so name one.")


def _count_documents(documents: Iterable[Document], report: Report) -> Iterator[Document]:
    for document in documents:
        report.counts["notes"] += 1
        report.count_annotations(document)
        yield document
