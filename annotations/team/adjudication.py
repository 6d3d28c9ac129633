"""Adjudication: merges the annotators' completed work into gold."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from typing import Literal

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.active_tasks import get_schema_tasks
from annotations.corpus.assistance import record_assistance
from annotations.corpus.editing import BulkEditResult, create_batch, get_editable_layer, rewrite_notes
from annotations.corpus.models import GOLD, Layer, Note, NoteLayer
from annotations.corpus.models.notes import encode_task_mask
from annotations.corpus.schema_store import refresh_schema
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.evaluation.agreement import get_annotator_layers, iter_completed_layers
from annotations.team.assignments import get_unfinished_assignments
from nlp_engine.document import OPTIONAL_TASKS, TASKS, Annotations, Document, merge_tasks
from nlp_engine.editing.consensus import collect_answers, merge_consensus
from nlp_engine.errors import UserError
from nlp_engine.schema import Schema

# `single`: a task has only one annotator's work. `waiting`: an assigned annotator has not finished.
type AdjudicationStatus = Literal["settled", "disputed", "single", "waiting"]


def get_notes_to_adjudicate(access: Access) -> QuerySet[Note]:
    """Return the notes that await adjudication.

    All their annotators have completed them, and they have a task that is done for an annotator but not in gold.
    """
    gold_mask = NoteLayer.objects.filter(note=OuterRef("note"), layer__name=GOLD).values("done_mask")
    schema_mask = encode_task_mask(get_schema_tasks(access.project.schema))
    pending_rows = (
        access.get_annotation_rows()
        .filter(is_done=True, layer__kind=Layer.Kind.ANNOTATOR)
        .alias(pending_mask=F("done_mask").bitand(schema_mask).bitand(-1 - Coalesce(Subquery(gold_mask), 0)))
        .filter(pending_mask__gt=0)
    )
    return (
        access.get_notes()
        .filter(pk__in=pending_rows.values("note"))
        .exclude(Exists(get_unfinished_assignments(access.project).filter(note=OuterRef("pk"))))
        .order_by("pk")
    )


@transaction.atomic
def accept_consensus(
    access: Access, note_ids: Sequence[int], *, is_bulk: bool = False, include_single: bool = False
) -> dict[str, int]:
    """Write to gold, in one batch, what each note's annotators agree on. Return the number of notes by `Status`.

    With `is_bulk`, nobody sees the notes, so gold's existing work is never changed. With `include_single`, a task that
    only one annotator has completed is accepted too.
    """
    reason = "Accepted the annotators' work" if include_single else "Accepted what the annotators agree on"
    outcome = BulkEditResult(create_batch(access, reason))
    schema, gold = refresh_schema(access.project), get_editable_layer(access, GOLD)
    annotator_list = get_annotator_layers(access)
    counts = {"settled": 0, "disputed": 0, "single": 0, "waiting": 0}
    layers_by_note: dict[int, dict[str, Annotations]] = {}
    waiting_ids: set[int] = set()

    def rewrite_note(note_id: int, document: Document) -> Document:
        layers = list(layers_by_note[note_id].values())
        result, status = _adjudicate_note(
            document, layers, schema, is_bulk=is_bulk, include_single=include_single, is_waiting=note_id in waiting_ids
        )
        counts[status] += 1
        return result

    for id_batch in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        layers_by_note = dict(iter_completed_layers(annotator_list, note_ids=id_batch))
        waiting_ids = set(
            get_unfinished_assignments(access.project).filter(note__in=id_batch).values_list("note", flat=True)
        )
        changed_count = len(outcome.changed_ids)
        rewrite_notes(access, outcome, gold, layers_by_note, rewrite_note)
        ids_by_annotator = defaultdict(list)
        for note_id in outcome.changed_ids[changed_count:]:
            for name in layers_by_note[note_id]:
                ids_by_annotator[name].append(note_id)
        for name, changed_ids in ids_by_annotator.items():
            record_assistance(outcome.batch, gold, changed_ids, [name])
    if not any(counts.values()):
        raise UserError("No annotator has finished a note that awaits adjudication.")
    return {"batch": outcome.batch.pk, "changed": len(outcome.changed_ids), **counts}


def _adjudicate_note(
    gold: Document,
    layers: Sequence[Annotations],
    schema: Schema,
    *,
    is_bulk: bool,
    include_single: bool,
    is_waiting: bool,
) -> tuple[Document, AdjudicationStatus]:
    """Return `gold` with the consensus of `layers` merged in, and the note's status.

    The agreed tasks become done only if no task is disputed and `is_waiting` is false.
    """
    completed_tasks = {task for layer in layers for task in layer.done}
    open_tasks = [
        task for task in TASKS if task not in gold.done and (task not in OPTIONAL_TASKS or task in completed_tasks)
    ]
    if is_bulk and any(any(collect_answers(gold, task, schema).values()) for task in open_tasks):
        return gold, "disputed"  # a reviewer has begun this note
    document, agreed_tasks, disputed_tasks = merge_consensus(
        gold, layers, schema, min_annotators=1 if include_single else 2, frozen_tasks=gold.done if is_bulk else ()
    )
    if disputed_tasks or is_waiting:
        return document, "disputed" if disputed_tasks else "waiting"
    document = replace(document, done=merge_tasks(document.done, *agreed_tasks))
    pending_tasks = completed_tasks.difference(document.done)
    return document, "single" if not agreed_tasks or pending_tasks & set(get_schema_tasks(schema)) else "settled"
