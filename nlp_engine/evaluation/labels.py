"""Scores for document labels: the i2b2 2008 measures, and those of a diagnostic test."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from nlp_engine.evaluation.label_values import is_status, normalize_status
from nlp_engine.evaluation.ratios import compute_f_scores
from nlp_engine.evaluation.significance import compute_wilson_interval
from nlp_engine.schema import Schema

# Items by (label, gold value, predicted value or None). Counts of different notes or folds add up.
LabelCounts = Counter[tuple[str, str, str | None]]
Confusion = Counter[tuple[str, str | None]]

JUDGMENTS = ("textual", "intuitive")


def count_labels(gold: Mapping[str, str], predicted: Mapping[str, str]) -> LabelCounts:
    """Count one note's label pairs. Only labels in `gold` count, and one that `predicted` lacks is a miss."""
    return Counter((name, value, predicted.get(name)) for name, value in gold.items())


def compute_label_scores(counts: LabelCounts, schema: Schema | None = None) -> dict[str, Any]:
    """Return pooled scores for `counts`, with each label in `by_label` and each i2b2 2008 task in `by_judgment`.

    Precision, recall and F1 count only Y, or every class of a label that is not a status.
    """
    confusions: dict[str, Confusion] = defaultdict(Counter)
    for (name, gold, predicted), count in counts.items():
        if count:
            confusions[name][gold, predicted] += count
    declared = {label.name: label.values for label in schema.labels} if schema else {}
    status_labels = {
        name
        for name, confusion in confusions.items()
        if is_status({*declared.get(name, ()), *_collect_values(confusion)})
    }

    def compute_pooled_scores(names: Iterable[str]) -> dict[str, Any]:
        status_confusion: Confusion = Counter()
        category_confusion: Confusion = Counter()
        for name in names:
            (status_confusion if name in status_labels else category_confusion).update(confusions[name])
        return _compute_scores(status_confusion, category_confusion)

    names_by_judgment = {task: [name for name in confusions if name.endswith(f".{task}")] for task in JUDGMENTS}
    return compute_pooled_scores(confusions) | {
        "by_label": {
            name: compute_pooled_scores([name]) for name in (*declared, *sorted(confusions)) if name in confusions
        },
        "by_judgment": {task: compute_pooled_scores(names) for task, names in names_by_judgment.items() if names},
    }


def _compute_scores(status_confusion: Confusion, category_confusion: Confusion) -> dict[str, Any]:
    table: Counter[tuple[bool, bool | None]] = Counter()
    for (gold, predicted), count in status_confusion.items():
        table[normalize_status(gold) == "Y", None if predicted is None else normalize_status(predicted) == "Y"] += count
    tp, fp, tn = table[True, True], table[False, True], table[False, False]
    fn = table[True, False] + table[True, None]
    category_counts = _count_by_class(category_confusion).values()
    correct, spurious, missed = (
        status_count + sum(row[index] for row in category_counts) for index, status_count in enumerate((tp, fp, fn))
    )
    return {
        **compute_f_scores(correct, spurious, missed),
        **_compute_challenge_scores(status_confusion + category_confusion),
        "sensitivity": _estimate_proportion(tp, tp + fn),
        "specificity": _estimate_proportion(tn, tn + fp + table[False, None]),
        "ppv": _estimate_proportion(tp, tp + fp),
        "npv": _estimate_proportion(tn, tn + table[True, False]),
    }


def _compute_challenge_scores(confusion: Confusion) -> dict[str, Any]:
    """Return micro and macro scores for `confusion`. The macro mean is over the classes that occur in gold."""
    counts = _count_by_class(confusion)
    classes = {value: compute_f_scores(*row) for value, row in sorted(counts.items())}
    in_gold = [scores for scores in classes.values() if scores["support"]]
    micro = compute_f_scores(*(sum(row[index] for row in counts.values()) for index in range(3)))
    return {
        "items": micro["support"],
        "accuracy": micro["recall"],
        "micro_f1": micro["f1"],
        **{f"macro_{key}": fmean([row[key] for row in in_gold] or [0]) for key in ("precision", "recall", "f1")},
        "by_value": classes,
    }


def _count_by_class(confusion: Confusion) -> dict[str, list[int]]:
    """Return the true positives, false positives and false negatives of each value in `confusion`."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for (gold, predicted), count in confusion.items():
        counts[gold][0 if gold == predicted else 2] += count
        if predicted is not None and predicted != gold:
            counts[predicted][1] += count
    return counts


def _estimate_proportion(successes: int, trials: int) -> dict[str, float] | None:
    """Return `successes / trials` with its 95% interval, or None if `trials` is 0."""
    if not trials:
        return None
    low, high = compute_wilson_interval(successes, trials)
    return {"value": successes / trials, "low": low, "high": high, "of": trials}


def _collect_values(confusion: Confusion) -> set[str]:
    return {value for pair in confusion for value in pair if value is not None}
