"""Defines the input and the output of a format reader."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from hashlib import sha256

import msgspec

from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.document import Document, FrozenStruct
from nlp_engine.formats.core.options import Columns, Options
from nlp_engine.io.files import File, InputError
from nlp_engine.io.limits import NESTING_ERROR
from nlp_engine.io.report import Report, quote_value
from nlp_engine.schema import Schema

DRAFT_AUTHOR = "clinreview-draft"  # of unfinished work that returns untouched; it goes to the target layer
KnownText = Callable[[str], str | None]  # returns the text of the project's note with a given name


class Entry(FrozenStruct, frozen=True):
    """One author's annotations of one note."""

    document: Document
    location: str
    author: str = ""
    predicted: bool = False
    complete: bool = False  # also done for every task that occurs anywhere in its layer
    has_inferred_tasks: bool = False  # `done` comes from the keys or columns that its record has


class ChoiceSurvey:
    """Collects the options of each choice question in an import, to find the multiple-choice questions."""

    def __init__(self) -> None:
        self._options: dict[str, set[str]] = defaultdict(set)
        self._multiple_choice_questions: set[str] = set()

    def record_answer(self, question: str, selected: list[str], offered: Iterable[str] = ()) -> None:
        """Record one answer to `question`."""
        self._options[question].update(selected, offered)
        if len(set(selected)) > 1:
            self.mark_multiple_choice(question)

    def mark_multiple_choice(self, question: str) -> None:
        self._multiple_choice_questions.add(question)

    def build_label_names(self) -> dict[str, dict[str, str]]:
        """Return a label name for each option of each multiple-choice question.

        It is the option itself, or `question.option` if several questions have that option.
        """
        options = {question: sorted(self._options[question]) for question in self._multiple_choice_questions}
        counts = Counter(option for question_options in options.values() for option in question_options)
        return {
            question: {option: option if counts[option] == 1 else f"{question}.{option}" for option in question_options}
            for question, question_options in options.items()
        }


@dataclass(slots=True)
class _ErrorReporter:
    """The context manager of `catch_errors`. It is entered for each record, where `contextmanager` is too slow."""

    report: Report
    location: str
    kind: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> bool:
        match error:
            case None:
                pass
            case InputError():
                self.report.add_loss(self.kind, "", str(error))
            case msgspec.ValidationError():
                self.report.add_loss(self.kind, self.location, describe_decode_error(error))
            case RecursionError():
                self.report.add_loss(self.kind, self.location, NESTING_ERROR)
            case _:
                return False
        return True


@dataclass
class ReadContext:
    """The files, options and report of one import, and what its reader learns about them."""

    format: str
    files: list[File]
    options: Options
    report: Report
    known_text: KnownText
    schema: Schema  # the project's
    declared: Schema = field(default_factory=Schema)  # what the files themselves declare
    header: list[str] = field(default_factory=list)  # of a table
    columns: Columns | None = None  # as they were used
    choices: ChoiceSurvey = field(default_factory=ChoiceSurvey)
    multiple_choices: dict[str, dict[str, str]] = field(default_factory=dict)  # from an earlier pass's `choices`
    valid_labels: set[str] = field(default_factory=set)  # the label names that have passed validation so far
    _generated_name_counts: Counter[str] = field(default_factory=Counter)

    def select_files(self, *suffixes: str) -> list[File]:
        """Return the files with one of `suffixes`. A single file is returned regardless of its suffix."""
        return self.files if len(self.files) == 1 else [file for file in self.files if file.suffix in suffixes]

    def catch_errors(self, location: str, kind: str = "Records not read") -> AbstractContextManager[None, bool]:
        """Report an input error in the block as a loss of `kind` at `location`, and continue after the block."""
        return _ErrorReporter(self.report, location, kind)

    def read_files(self, files: Iterable[File], read_file: Callable[[File], Iterable[Entry]]) -> Iterator[Entry]:
        """Yield the entries that `read_file` gives for each of `files`. A bad file does not stop the rest."""
        for file in files:
            with self.catch_errors(file.name, "Files not read in full"):
                yield from read_file(file)

    def generate_name(self, text: str) -> str:
        """Return a name for an unnamed note. It depends only on `text`, and is numbered if `text` recurs."""
        name = derive_note_name(text)
        self._generated_name_counts[name] += 1
        return name if self._generated_name_counts[name] == 1 else f"{name}-{self._generated_name_counts[name]}"

    def get_known_text(self, name: str, location: str) -> str:
        """Return the text of the project's note `name`, for annotations that come without their text."""
        if (text := self.known_text(name)) is None:
            raise InputError(
                location, f"it has no text, and there is no note named {quote_value(name)} to take it from"
            )
        return text


def derive_note_name(text: str) -> str:
    """Return a note name made from the hash of `text`."""
    return f"note-{sha256(text.encode(errors='replace')).hexdigest()[:12]}"
