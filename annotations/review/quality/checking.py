"""Reads a sampled passage as it was when drawn, and records the errors that a reviewer finds in it."""

from collections import Counter
from collections.abc import Collection, Mapping

import msgspec
from django.db.models import QuerySet
from django.utils import timezone
from msgspec import Struct
from msgspec.structs import replace

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.schema_store import refresh_schema
from annotations.review.label_history import LabelHistory
from annotations.review.models import SampledPassage
from annotations.review.quality.items import Item, list_missable_labels
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.text.excerpts import build_excerpt

CONTEXT_LENGTH = 160  # characters either side of a passage


class PassageDetail(Struct):
    """A sampled passage from `start` to `end`. `text` starts at `offset` and includes context.

    `wrong` holds IDs of `items`. `missing` counts absent annotations for some of `missable_labels`.
    """

    id: int
    version: int
    note: str
    note_id: int
    start: int
    end: int
    offset: int
    text: str
    items: list[Item]
    missable_labels: list[str]
    wrong: list[str]
    missing: dict[str, int]


def get_passage(access: Access, passage_id: int) -> PassageDetail:
    """Return passage `passage_id` with its items under the current label names, and audit the view."""
    passage = _select_passages(access).select_related("note").get(pk=passage_id)
    history, note = LabelHistory(access.project), passage.note
    items = _read_items(passage, history)
    ranges = [(passage.start, passage.end), *(item_range for item in items for item_range in item.ranges)]
    offset, text = build_excerpt(note.text, ranges, CONTEXT_LENGTH)
    audit.record_views(access, [note.name], "quality sample")
    return PassageDetail(
        id=passage.pk,
        version=passage.version,
        note=note.name,
        note_id=note.pk,
        start=passage.start,
        end=passage.end,
        offset=offset,
        text=text,
        items=items,
        missable_labels=list_missable_labels(access.project.schema, passage.sample.task),
        wrong=[item.id for item in items if item.id in passage.wrong],
        missing=dict(map_counts(passage.missing, passage.sample.task, passage.schema_revision, history)),
    )


def record_check(
    access: Access, passage_id: int, version: int, wrong: Collection[str], missing: Mapping[str, int]
) -> None:
    """Store a reviewer's check. Raise `StaleEdit` if `version` is not the passage's current one."""
    with project_transaction(access.project.pk):
        schema = refresh_schema(access.project)
        passage = _select_passages(access).get(pk=passage_id)
        if version != passage.version:
            raise StaleEdit(
                f"{passage.user or 'Someone'} has checked this passage since you opened it. Nothing was saved."
            )
        if unknown := set(wrong) - {item.id for item in _read_items(passage, LabelHistory(access.project))}:
            raise UserError(f"`wrong` names {min(unknown)!r}, which is not an item of passage {passage_id}.")
        if unknown := missing.keys() - list_missable_labels(schema, passage.sample.task):
            raise UserError(f"`missing` names {min(unknown)!r}, which is not a label that can be missing in this task.")
        passage.wrong = sorted(set(wrong))
        passage.missing = {label: count for label, count in missing.items() if count}
        passage.schema_revision, passage.version = access.project.schema_revision, version + 1
        passage.user, passage.checked = access.user, timezone.now()
        passage.save()


def count_errors(passage: SampledPassage, history: LabelHistory) -> Counter[str]:
    """Return the errors recorded in `passage`, by current label name."""
    wrong = Counter(item.label for item in _read_items(passage, history) if item.id in passage.wrong)
    return wrong + map_counts(passage.missing, passage.sample.task, passage.schema_revision, history)


def map_counts(counts: Mapping[str, int], task: str, schema_revision: int, history: LabelHistory) -> Counter[str]:
    """Return `counts` by current label name: merged labels are summed, and deleted ones omitted."""
    mapped_counts: Counter[str] = Counter()
    for label, count in counts.items():
        if name := history.get_label(task, label, schema_revision):
            mapped_counts[name] += count
    return mapped_counts


def _select_passages(access: Access) -> QuerySet[SampledPassage]:
    return SampledPassage.objects.filter(sample__layer__in=access.get_layers()).select_related("sample")


def _read_items(passage: SampledPassage, history: LabelHistory) -> list[Item]:
    sample = passage.sample
    return [
        replace(item, label=label)
        for item in msgspec.json.decode(passage.items_json, type=list[Item])
        if (label := history.get_label(sample.task, item.label, sample.schema_revision))
    ]
