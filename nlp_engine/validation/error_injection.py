"""Injects errors into a copy of a corpus, and measures how many of them a ranked list finds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from nlp_engine.document import Document, FrozenStruct, Task
from nlp_engine.schema import Schema
from nlp_engine.validation.error_generators import (
    InjectedError,
    SpanErrorGenerator,
    build_assertion_generator,
    build_label_generator,
    build_relation_generator,
)
from nlp_engine.validation.finding import Finding


class InjectionScore(FrozenStruct, frozen=True):
    """The corpus's real errors count as false positives, so these figures are lower bounds."""

    planted: int
    found: int  # anywhere in the list
    found_early: int  # in as many looks as there are planted errors
    average_precision: float
    ranks: tuple[int, ...]  # of the findings that hit one, from 1
    by_kind: dict[str, tuple[int, int]]  # (found, planted)


def inject_errors(
    documents: Sequence[Document],
    schema: Schema,
    *,
    rate: float = 0.03,
    seed: int = 0,
    tasks: Sequence[Task] = ("concepts", "assertions", "relations", "labels"),
    repeated: float = 0.25,
) -> tuple[list[Document], list[InjectedError]]:
    """Return a copy of `documents` with about `rate` of the annotations corrupted, and the injected errors.

    The fraction `repeated` of the span errors is repeated at every mention in their note.
    """
    random = Random(seed)
    notes, errors = list(documents), list[InjectedError]()
    generators = {
        "concepts": SpanErrorGenerator(notes, repeated).corrupt,
        "assertions": build_assertion_generator(notes),
        "relations": build_relation_generator(schema),
        "labels": build_label_generator(schema),
    }
    for task in tasks:
        for index, note in enumerate(notes):
            if task in note.done:
                notes[index], new_errors = generators[task](note, rate, random)
                errors += new_errors
    return notes, errors


def score_findings(findings: Sequence[Finding], errors: Sequence[InjectedError]) -> InjectionScore:
    """Score the ranked `findings` against `errors`. A finding matches at most one error, of its task and range."""
    unmatched: dict[tuple[str, Task], list[InjectedError]] = defaultdict(list)
    for error in errors:
        unmatched[error.note, error.task].append(error)
    ranks, found_by_kind = [], Counter[str]()
    for rank, finding in enumerate(findings, 1):
        note_errors = unmatched[finding.note, finding.task]
        if match := next((error for error in note_errors if _matches_error(finding, error)), None):
            note_errors.remove(match)
            ranks.append(rank)
            found_by_kind[match.kind] += 1
    return InjectionScore(
        planted=len(errors),
        found=len(ranks),
        found_early=sum(rank <= len(errors) for rank in ranks),
        average_precision=sum(count / rank for count, rank in enumerate(ranks, 1)) / max(len(errors), 1),
        ranks=tuple(ranks),
        by_kind={
            kind: (found_by_kind[kind], count) for kind, count in Counter(error.kind for error in errors).most_common()
        },
    )


def _matches_error(finding: Finding, error: InjectedError) -> bool:
    if finding.start is None or finding.end is None:
        return finding.label == error.label
    if error.task == "concepts":
        return finding.start < error.end and error.start < finding.end
    return (finding.start, finding.end) == (error.start, error.end)
