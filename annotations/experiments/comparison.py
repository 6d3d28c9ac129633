"""Compares any two runs or layers with a paired bootstrap."""

from itertools import batched
from typing import Literal

from annotations.corpus.access import Access
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.evaluation.comparison import LayerComparison
from annotations.experiments.models import Run
from nlp_engine.document import Task
from nlp_engine.errors import UserError
from nlp_engine.evaluation import count
from nlp_engine.experiments.bootstrap import Difference, compute_paired_bootstrap
from nlp_engine.experiments.trials import MatchCounts, summarize_counts

MAX_LAYER_NOTES = 5000  # more would barely narrow the interval, and would slow the request


def compare_systems(access: Access, first: str, second: str, task: Task, split: Literal["folds", "test"]) -> Difference:
    """Compare `first` and `second` on `task`. Each is `run:ID` or `layer:NAME`. A run is scored on `split`."""
    first_counts = _load_note_counts(access, first, task, split)
    second_counts = _load_note_counts(access, second, task, split)
    return compute_paired_bootstrap(first_counts, second_counts)


def _load_note_counts(access: Access, system: str, task: Task, split: str) -> dict[str, MatchCounts]:
    """Return the counts of `system` for `task`, by note ID."""
    kind, _, name = system.partition(":")
    if kind == "layer":
        return _count_layer_notes(access, name, task)
    if kind != "run" or not (name.isascii() and name.isdecimal() and len(name) < 18):
        raise UserError(f"{system!r} is neither run:ID nor layer:NAME.")
    return Run.objects.get(experiment__project=access.project, pk=int(name)).tallies[split].get(task, {})


def _count_layer_notes(access: Access, name: str, task: Task) -> dict[str, MatchCounts]:
    """Count the layer `name` against the current gold, on the unassisted notes that `evaluate_layer` would score."""
    comparison = LayerComparison(access, name, unassisted=True)
    if task in comparison.given:
        raise UserError(f"The {task} of {name} were copied from gold, so they cannot be scored.")
    gold_rows = comparison.get_rows().filter(layer=comparison.gold)
    layer_rows = comparison.get_rows().filter(layer=comparison.layer)
    marks = layer_rows.filter(note__in=gold_rows.values("note")).order_by("note").values_list("note", "trained_on")
    note_ids = [note_id for note_id, trained_on in marks if comparison.can_score_task(task, trained_on)]
    schema, counts_by_note = comparison.schema, {}
    for chunk in batched(note_ids[:MAX_LAYER_NOTES], NOTE_BATCH_SIZE, strict=False):
        gold_by_id = {row.note_id: row.annotations for row in gold_rows.filter(note__in=chunk)}
        for row in layer_rows.filter(note__in=gold_by_id):
            gold, predicted = gold_by_id[row.note_id], row.annotations
            if task in gold.done and task in predicted.done:
                counts = count(gold, predicted, schema, [task])
                counts_by_note[str(row.note_id)] = summarize_counts(counts, task, schema)
    return counts_by_note
