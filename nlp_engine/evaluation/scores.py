"""The i2b2 2010 measures. Counts of different notes or folds add up, and scores are computed from any such sum."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from statistics import fmean
from typing import Any

from nlp_engine.document import OPTIONAL_TASKS, TASKS, Annotations, Task
from nlp_engine.evaluation.labels import compute_label_scores
from nlp_engine.evaluation.matching import (
    ANY_OVERLAP,
    ATTRIBUTE_PREFIX,
    EXACT,
    OVERLAP,
    SHARED,
    Cell,
    match_annotations,
)
from nlp_engine.evaluation.ratios import compute_f_scores
from nlp_engine.schema import Schema

Counts = Counter[Cell]
Confusion = dict[tuple[str | None, str | None], int]
POOLED: tuple[Task, ...] = ("concepts", "assertions", "relations")


def score(
    gold: Iterable[Annotations],
    predicted: Iterable[Annotations],
    schema: Schema | None = None,
    tasks: Collection[Task] = TASKS,
) -> dict[str, dict[str, Any]]:
    """Score `predicted` against `gold`, which hold the same notes in the same order."""
    counts: Counts = Counter()
    for gold_note, predicted_note in zip(gold, predicted, strict=True):
        counts.update(count(gold_note, predicted_note, schema, tasks))
    return scores_of(counts, schema)


def count(
    gold: Annotations, predicted: Annotations, schema: Schema | None = None, tasks: Collection[Task] = TASKS
) -> Counts:
    """Count the confusion matrix cells of one note's `gold` and `predicted` annotations."""
    return Counter(match.cell for match in match_annotations(gold, predicted, schema, tasks))


def scores_of(counts: Mapping[Cell, int], schema: Schema | None = None) -> dict[str, dict[str, Any]]:
    """Return exact-match micro scores for each task in `counts`, with the other measures nested in them.

    If two or more of concepts, assertions and relations are scored, `overall` pools their counts.
    """
    tables: dict[Task, dict[str, Confusion]] = defaultdict(lambda: defaultdict(dict))
    for (task, measure, gold, predicted), cell_count in counts.items():
        if cell_count:
            tables[task][measure][gold, predicted] = cell_count
    scores: dict[str, dict[str, Any]] = {
        task: _compute_task_scores(task, tables[task]) for task in POOLED if task in tables
    }
    if len(scores) > 1:
        scores["overall"] = compute_f_scores(*(sum(row[key] for row in scores.values()) for key in ("tp", "fp", "fn")))
    scores |= {task: _compute_task_scores(task, tables[task]) for task in OPTIONAL_TASKS if task in tables}
    if "labels" in tables:
        items = {
            (name, gold or "", predicted): cell_count
            for name, confusion in tables["labels"].items()
            for (gold, predicted), cell_count in confusion.items()
        }
        confusions = {name: _serialize_confusion(confusion) for name, confusion in tables["labels"].items()}
        scores["labels"] = compute_label_scores(Counter(items), schema) | {"confusions": confusions}
    return scores


def _compute_task_scores(task: Task, tables: dict[str, Confusion]) -> dict[str, Any]:
    scores = _score_with_class(tables[EXACT])
    if task == "concepts":
        return scores | {
            "span_only": _score_without_class(tables[EXACT]),
            OVERLAP: _score_with_class(tables[OVERLAP]) | {"span_only": _score_without_class(tables[ANY_OVERLAP])},
        }
    shared = _score_with_class(tables[SHARED])
    if task == "attributes":
        return scores | {SHARED: shared} | _score_each_attribute(tables)
    return scores | {SHARED: shared} | ({} if task == "relations" else {"accuracy": shared["recall"]})


def _score_each_attribute(tables: dict[str, Confusion]) -> dict[str, Any]:
    """Return each attribute's scores on the shared spans, and their pooled accuracy, in which "no value" counts."""
    by_attribute: dict[str, dict[str, Any]] = {}
    for measure, confusion in sorted(tables.items()):
        if measure.startswith(ATTRIBUTE_PREFIX):
            span_count = sum(confusion.values())
            error_count = sum(number for (gold, predicted), number in confusion.items() if gold != predicted)
            totals = {"spans": span_count, "errors": error_count, "accuracy": 1 - error_count / span_count}
            by_attribute[measure.removeprefix(ATTRIBUTE_PREFIX)] = _score_with_class(confusion) | totals
    span_count, error_count = (sum(row[key] for row in by_attribute.values()) for key in ("spans", "errors"))
    return {"accuracy": 1 - error_count / span_count if span_count else 0.0, "by_attribute": by_attribute}


def _score_with_class(confusion: Confusion) -> dict[str, Any]:
    """Return micro scores for `confusion`, scores by class, and their mean over the classes in gold."""
    rows: dict[str | None, list[int]] = defaultdict(lambda: [0, 0, 0])
    for (gold, predicted), cell_count in confusion.items():
        if gold == predicted:
            rows[gold][0] += cell_count
        else:
            rows[predicted][1] += cell_count
            rows[gold][2] += cell_count
    by_class = {name: compute_f_scores(*rows[name]) for name in sorted(filter(None, rows))}
    in_gold = [row for row in by_class.values() if row["support"]]
    return {
        **compute_f_scores(*(sum(row[key] for row in by_class.values()) for key in ("tp", "fp", "fn"))),
        **{f"macro_{key}": fmean([row[key] for row in in_gold] or [0]) for key in ("precision", "recall", "f1")},
        "by_class": by_class,
        "confusion": _serialize_confusion(confusion),
    }


def _serialize_confusion(confusion: Confusion) -> list[dict[str, Any]]:
    cells = sorted(confusion.items(), key=lambda cell: (cell[0][0] or "", cell[0][1] or ""))
    return [{"gold": gold, "predicted": predicted, "count": number} for (gold, predicted), number in cells]


def _score_without_class(confusion: Confusion) -> dict[str, Any]:
    """Return scores for `confusion` in which any two matched spans agree, whatever their labels."""
    spurious = sum(number for (gold, _), number in confusion.items() if gold is None)
    missed = sum(number for (_, predicted), number in confusion.items() if predicted is None)
    return compute_f_scores(sum(confusion.values()) - spurious - missed, spurious, missed)
