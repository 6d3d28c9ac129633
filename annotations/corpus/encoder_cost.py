"""Estimates how long fine-tuning an encoder on a project's gold takes without a GPU."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from annotations.corpus.models import Project
from annotations.corpus.streaming import stream_documents
from annotations.corpus.training_data import get_gold_rows, get_trainable_notes
from nlp_engine.document import ASSERTION, Task
from nlp_engine.encoder import estimate_cpu_seconds
from nlp_engine.methods import parse_settings

MAX_MEASURED_NOTES = 300  # from which the size of a larger gold is extrapolated
FORWARD_PASS_FRACTION = 1 / 3  # of an epoch's time; the backward pass takes the rest


class GoldSize(NamedTuple):
    """The size of the notes that are done for one task."""

    note_count: float
    character_count: float
    span_count: float  # of the spans that have an attribute
    relation_count: float

    def scale(self, factor: float) -> GoldSize:
        return GoldSize(*(factor * count for count in self))


def measure_gold(project: Project, task: Task, version: str = "") -> GoldSize:
    """Return the size of the gold `version` of `project` from which `task` may be learned."""
    rows = get_gold_rows(project, version)
    notes = get_trainable_notes(project).filter(pk__in=(rows if version else rows.filter(is_done=True)).values("note"))
    note_ids = list(notes.order_by("digest").values_list("pk", flat=True))  # a pseudorandom order
    sample = [document for _, document in stream_documents(notes.filter(pk__in=note_ids[:MAX_MEASURED_NOTES]), rows)]
    documents = [document for document in sample if task in document.done]
    size = GoldSize(
        len(documents),
        sum(len(document.text) for document in documents),
        sum(bool(span.attributes.keys() - {ASSERTION}) for document in documents for span in document.spans),
        sum(len(document.relations) for document in documents),
    )
    return size.scale(len(note_ids) / max(len(sample), 1))


def estimate_training_seconds(task: Task, settings: Mapping[str, Any], size: GoldSize, fold_count: int = 0) -> float:
    """Return the CPU seconds to fine-tune `task` with `settings` on gold of `size`, or for each of its folds."""
    if fold_count:
        return fold_count * estimate_training_seconds(task, settings, size.scale(1 - 1 / fold_count))
    return estimate_cpu_seconds(
        task,
        parse_settings(task, settings),
        character_count=round(size.character_count),
        span_count=round(size.span_count),
        relation_count=round(size.relation_count),
    )


def estimate_prediction_seconds(task: Task, settings: Mapping[str, Any], size: GoldSize, note_count: int) -> float:
    """Return the CPU seconds in which an encoder predicts `task` for `note_count` notes like those of `size`."""
    notes_size = size.scale(note_count / max(size.note_count, 1))
    one_epoch, two_epochs = (
        estimate_training_seconds(task, {**settings, "epochs": epochs}, notes_size) for epochs in (1, 2)
    )
    return FORWARD_PASS_FRACTION * (two_epochs - one_epoch)


def describe_expected_time(cpu_seconds: float) -> str:
    """Return the sentence that tells a user the `cpu_seconds` of a fine-tuning before it starts."""
    minutes = max(1, round(cpu_seconds / 60))
    duration = f"{minutes} minute{'s' * (minutes > 1)}" if minutes < 90 else f"{minutes / 60:,.1f} hours"
    return f"Expected time: about {duration} on one CPU core. More cores take less, and a GPU much less."
