"""Matches stored second opinions to findings, across validation runs and label renames."""

from collections.abc import Sequence

from msgspec import Struct

from annotations.corpus.models import Layer
from annotations.review.label_history import LabelHistory, get_current_key, map_text
from annotations.review.models import SecondOpinion
from nlp_engine.validation.finding import Finding


class OpinionEntry(Struct):
    """The `answer` of `model`: accept, dismiss or unsure. If it is null, `reason` says why the request failed."""

    model: str
    answer: str | None
    reason: str


def find_opinions(
    layer: Layer, history: LabelHistory, findings: Sequence[tuple[int, Finding]], model: str | None = None
) -> list[OpinionEntry | None]:
    """For each (note ID, finding with current label names), return the latest answer, else the latest failure, or None.

    With `model`, only that model's opinions count.
    """
    examples = dict(findings)
    rows = SecondOpinion.objects.filter(layer=layer, note__in=examples, **({} if model is None else {"model": model}))
    entries = {
        (row.note_id, get_current_key(row, examples[row.note_id], history)): OpinionEntry(
            row.model, row.answer or None, map_text(row.reason, history.get_mapping(row.schema_revision))
        )
        for row in sorted(rows, key=lambda row: (bool(row.answer), row.pk))
    }
    return [entries.get((note_id, finding.key)) if entries else None for note_id, finding in findings]
