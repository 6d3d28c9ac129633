"""Defines the requests and responses of the import and export API."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from annotations.corpus.models import GOLD
from annotations.transfer.models import Transfer
from clinreview.jobs.schemas import JobStatus, serialize_jobs
from nlp_engine.formats import Options


class Entry(Struct):
    id: int
    name: str
    format: str
    user: str
    created: datetime
    job: JobStatus | None
    report: dict[str, Any]  # counts, losses and remarks; the last two as {kind, count, places}
    status: str
    layer: str


def serialize_transfers(records: Sequence[Transfer], *, with_locations: bool = False) -> list[Entry]:
    """Return the API entries of `records`. Their reports include locations only `with_locations`."""
    jobs = {job.id: job for job in serialize_jobs([record.job for record in records if record.job])}
    return [
        Entry(
            id=record.pk,
            name=record.name,
            format=record.format,
            user=record.user.username if record.user else "",
            created=record.created,
            job=jobs.get(record.job_id or 0),
            report=record.report if with_locations else _remove_locations(record.report),
            status=getattr(record, "status", "done" if record.report else "waiting"),
            layer=getattr(record, "layer", ""),
        )
        for record in records
    ]


def serialize_transfer(record: Transfer) -> Entry:
    """Return the API entry of `record`, with its whole report."""
    return serialize_transfers([record], with_locations=True)[0]


def _remove_locations(report: dict[str, Any]) -> dict[str, Any]:
    groups = {key: [group | {"places": []} for group in report[key]] for key in ("losses", "remarks") if key in report}
    return report | groups


class NewExport(Struct):
    format: str = "jsonl"
    layer: str = GOLD
    note_set: str = ""
    only_done: bool = False


class Choices(Struct):
    format: str = ""  # detected if empty
    options: Options = Options()


class UndoRequest(Struct):
    confirm: bool = False
