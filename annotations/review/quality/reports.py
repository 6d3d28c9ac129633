"""Reports the error estimate from a checked sample, for the inbox and for a version's release README."""

import math
from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from msgspec import Struct

from annotations.corpus.models import GOLD, GoldVersion
from annotations.review.label_history import LabelHistory
from annotations.review.models import QualitySample, SampledPassage
from annotations.review.quality.checking import count_errors, map_counts
from nlp_engine.document import TASKS
from nlp_engine.errors import NotEnoughData
from nlp_engine.io.markup import Table, format_markdown_table
from nlp_engine.validation.error_estimation import CONFIDENCE_LEVEL, Interval, estimate_errors


class EstimateRow(Struct):
    """Error counts: `observed` in the sample, and `estimate`, `lower` and `upper` in the whole layer."""

    label: str
    annotations: int
    observed: int
    estimate: int
    lower: int
    upper: int


class QualityReport(Struct):
    """The errors in the layer as it was at `revision`, from `sample_size` of its `passage_count` passages."""

    sample: int
    drawn: datetime
    revision: int
    sample_size: int
    passage_count: int
    confidence_level: float
    total: EstimateRow
    labels: list[EstimateRow]


def find_latest_report(samples: QuerySet[QualitySample], history: LabelHistory) -> QualityReport | None:
    """Return the report of the latest of `samples` whose passages have all been checked."""
    unchecked = SampledPassage.objects.filter(sample__in=samples, checked=None)
    for sample in samples.exclude(pk__in=unchecked.values("sample")).order_by("-pk"):
        try:
            return _build_report(sample, history)
        except NotEnoughData:  # the notes of a whole stratum have been deleted
            continue
    return None


def describe_version_quality(version: GoldVersion) -> Iterator[str]:
    """Yield the Markdown section of a release README that states the errors left in `version`."""
    history = LabelHistory(version.project, until=version.schema_revision)
    samples = QualitySample.objects.filter(
        layer__project=version.project, layer__name=GOLD, revision__lte=version.revision
    )
    reports = {task: report for task in TASKS if (report := find_latest_report(samples.filter(task=task), history))}
    yield "\n## Estimated errors\n"
    if not reports:
        yield "No random sample of this version was checked, so its error rate is unknown."
    for task, report in reports.items():
        total, level = report.total, f"{report.confidence_level:.0%}"
        yield (
            f"{task.capitalize()}: an estimated {total.estimate:,} errors ({level} interval: {total.lower:,} to "
            f"{total.upper:,}) for {total.annotations:,} annotations. A reviewer checked a stratified random sample "
            f"of {report.sample_size:,} of the {report.passage_count:,} passages, drawn on {report.drawn:%Y-%m-%d}. "
            "Errors that the reviewer missed are not counted."
        )
        if report.revision != version.revision:
            yield "The gold was edited between that draw and this version. The estimate describes the earlier state."
        header = ("label", "annotations", "errors in the sample", "estimated errors", f"{level} interval")
        rows = [
            (
                row.label,
                f"{row.annotations:,}",
                f"{row.observed:,}",
                f"{row.estimate:,}",
                f"{row.lower:,}–{row.upper:,}",
            )
            for row in report.labels
        ]
        yield "\n" + format_markdown_table(Table(f"Errors in {task}, by label", header, rows))


def _build_report(sample: QualitySample, history: LabelHistory) -> QualityReport:
    passages = list(sample.passages.all())
    item_counts = map_counts(sample.item_counts, sample.task, sample.schema_revision, history)
    observations = [(passage.stratum, count_errors(passage, history)) for passage in passages]
    estimate = estimate_errors(sample.stratum_sizes, observations, item_counts)
    rows = [_build_row(label, item_counts[label], interval) for label, interval in estimate.by_label.items()]
    return QualityReport(
        sample=sample.pk,
        drawn=sample.created,
        revision=sample.revision,
        sample_size=len(passages),
        passage_count=sum(sample.stratum_sizes),
        confidence_level=CONFIDENCE_LEVEL,
        total=_build_row("", item_counts.total(), estimate.total),
        labels=sorted(rows, key=lambda row: (-row.estimate, -row.annotations)),
    )


def _build_row(label: str, item_count: int, interval: Interval) -> EstimateRow:
    bounds = math.floor(interval.lower), math.ceil(interval.upper)
    return EstimateRow(label, item_count, interval.observed, round(interval.estimate), *bounds)
