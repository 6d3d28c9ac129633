"""A run of validation, in steps that separate processes can take.

    first = first_pass(study)
    quick = combine(study, first)
    full = combine(study, first, [fold(study, number) for number in range(FOLDS)])

What a step returns is only for `combine` on the same study, and may be kept in a file meanwhile.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import msgpack

from nlp_engine.document import FrozenStruct
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.validation.checks import run_checks
from nlp_engine.validation.classification.dataset import FOLDS
from nlp_engine.validation.classification.ranking import ClassificationRanker
from nlp_engine.validation.finding import Finding, rank_findings
from nlp_engine.validation.spans.ranking import SpanRanker
from nlp_engine.validation.spans.tagging import EncodedScores
from nlp_engine.validation.study import Study

__all__ = ["FOLDS", "combine", "first_pass", "fold", "validate"]

CHARACTERS_PER_SHARD = 3_000_000


class _StepResult(FrozenStruct, frozen=True):
    """The out-of-fold scores of one step on one shard of the corpus."""

    spans: list[EncodedScores]
    values: list[bytes]


class _Shard:
    def __init__(self, study: Study) -> None:
        self.spans, self.values = SpanRanker(study), ClassificationRanker(study)


def first_pass(study: Study, progress: Progress = ignore_progress) -> bytes:
    """Cross-validate once, with the quickest settings."""
    return _run_step(study, None, progress)


def fold(study: Study, number: int, progress: Progress = ignore_progress) -> bytes:
    """Cross-validate again, with other partitions and finer models. No such step depends on another."""
    return _run_step(study, number, progress)


def combine(
    study: Study, first: bytes, folds: Sequence[bytes] = (), progress: Progress = ignore_progress
) -> list[Finding]:
    """Return all findings by descending score, including those of the checks. Pass all `folds` in order, or none."""
    steps = [msgpack.decode(data, type=list[_StepResult]) for data in (first, *folds)]
    findings = run_checks(study.documents, study.schema, study.lexicon)
    for (shard, shard_progress), (first_result, *fold_results) in zip(
        _iterate_shards(study, progress), zip(*steps, strict=True), strict=True
    ):
        findings += shard.spans.find_errors(
            [step.spans for step in (first_result, *fold_results)], scale_progress(shard_progress, 0, 0.7)
        )
        findings += shard.values.find_errors(
            first_result.values, [result.values for result in fold_results], scale_progress(shard_progress, 0.7, 1)
        )
    return rank_findings(findings)


def validate(study: Study, *, quick: bool = False) -> list[Finding]:
    """Run every step in this process, or with `quick` only the first pass, and return the findings."""
    return combine(study, first_pass(study), [] if quick else [fold(study, number) for number in range(FOLDS)])


def _run_step(study: Study, number: int | None, progress: Progress) -> bytes:
    repeat = 0 if number is None else number + 1
    return msgpack.encode(
        [
            _StepResult(
                shard.spans.train(repeat, scale_progress(shard_progress, 0, 0.8)),
                shard.values.train(number, scale_progress(shard_progress, 0.8, 1)),
            )
            for shard, shard_progress in _iterate_shards(study, progress)
        ]
    )


def _iterate_shards(study: Study, progress: Progress) -> Iterator[tuple[_Shard, Progress]]:
    """Yield the shards of `study` with their progress callbacks. Checking one at a time bounds the memory."""
    notes = [note for note in study.documents if note.done]
    shard_count = math.ceil(sum(len(note.text) for note in notes) / CHARACTERS_PER_SHARD)
    if shard_count <= 1:
        yield study.get_or_compute(_Shard), progress
        return
    for number in range(shard_count):
        shard = _Shard(replace(study, documents=notes[number::shard_count]))
        yield shard, scale_progress(progress, number / shard_count, (number + 1) / shard_count)
