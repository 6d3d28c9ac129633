"""Defines the input context and the result of every vocabulary reader, and their shared line parsers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from nlp_engine.errors import UserError
from nlp_engine.io.files import File
from nlp_engine.io.report import Report
from nlp_engine.lexical.cues import Cue
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.entry_validation import validate_entry
from nlp_engine.lexical.properties import ConceptProperty

ListKind = Literal["", "misspelling", "abbreviation", "word", "gazetteer"]


@dataclass
class Vocabulary:
    """A stream of records. With a `title` it is a terminology, which is compiled whole; without, editable entries."""

    records: Iterable[Entry | Term]
    title: str = ""
    licensed: bool = False
    properties: Iterable[ConceptProperty] = ()  # of a terminology; valid once `records` is exhausted
    cues: list[Cue] = field(default_factory=list)
    removed_cues: list[Cue] = field(default_factory=list)
    is_export: bool = False  # of another lexicon, so that its corrections have been approved there


@dataclass
class VocabularyReadContext:
    """The report and options of one import. `kind` and `gazetteer` apply to lists that do not state their own."""

    report: Report = field(default_factory=Report)
    kind: ListKind = ""
    gazetteer: str = ""

    def reject_row(self, location: str, cause: object) -> None:
        """Report that the row at `location` was not imported because of `cause`."""
        self.report.add_loss("Rows not read", location, str(cause))

    def validate_row(self, location: str, entry: Entry) -> Iterator[Entry]:
        """Yield the validated `entry`. If it is invalid, report it at `location` and yield nothing."""
        try:
            yield validate_entry(entry)
        except UserError as error:
            self.reject_row(location, error)


def read_nonblank_lines(file: File) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each non-blank line of `file`, without its line ending."""
    for line_number, line in enumerate(file.iter_lines(newline=""), 1):
        if not line.isspace():
            yield line_number, line.rstrip("\r\n")


def read_rrf_rows(file: File, field_count: int, context: VocabularyReadContext) -> Iterator[list[str]]:
    """Yield the rows of `file` that have `field_count` fields. A `|` follows each field, and nothing is quoted."""
    for line_number, line in read_nonblank_lines(file):
        fields = line.split("|")
        if len(fields) == field_count + 1 or (len(fields) == field_count and fields[-1]):
            yield fields
        else:
            context.reject_row(f"{file.name} line {line_number}", f"it has {len(fields) - 1} fields, not {field_count}")
