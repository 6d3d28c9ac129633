"""Formats the results of an experiment as tables for a paper."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from nlp_engine.document import Task
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.evaluation.significance import run_t_test
from nlp_engine.experiments.design import BASELINE_NAME, Design, list_feature_sets, select_main_candidate
from nlp_engine.experiments.results import Result, Scores
from nlp_engine.io.markup import Table
from nlp_engine.tasks import TASK_SPECS

_EXTRA_METRICS = {"labels": {"accuracy": "Micro F", "macro_f1": "Macro F"}}  # by score key: each metric's title


def select_main_result(design: Design, results: Sequence[Result]) -> Result:
    """Return the item of `results` that belongs to the main candidate of `design`."""
    scored = [(result.candidate, result.get_f1(design.score_key)) for result in results]
    main_candidate = select_main_candidate(design, scored)
    return next(result for result in results if result.candidate.name == main_candidate.name)


def build_tables(design: Design, results: Sequence[Result], mapping: LabelMapping | None = None) -> list[Table]:
    """Return the tables of a finished experiment. `mapping` holds the changes to label names since it ran."""
    main = select_main_result(design, results)
    baseline = next((result for result in results if result.candidate.name.startswith(BASELINE_NAME)), None)
    tables = [build_runs_table(design, results)]
    if design.kind == "seeds":
        tables.append(_build_seeds_table(design, results))
    for task in TASK_SPECS:
        if task in main.scores:
            tables.append(_build_class_table(task, main, baseline, mapping or LabelMapping()))
    return tables


def build_runs_table(design: Design, results: Sequence[Result]) -> Table:
    """Return a table with the scores and costs of each of `results`."""
    score_key = design.score_key
    has_test_scores = any(result.test for result in results)
    pooled_tasks = list(design.settings) if score_key == "overall" else []
    extra_metrics = _EXTRA_METRICS.get(score_key, {})
    is_selection = design.kind == "selection"
    selected = list_feature_sets(select_main_result(design, results).candidate.settings) if is_selection else []

    def build_row(result: Result) -> list[str]:
        name, costs = result.candidate.name, result.costs
        is_dropped = selected and name != BASELINE_NAME and name.removeprefix("with ") not in selected
        scores = [result.scores.get(task, {}).get("f1") for task in pooled_tasks]
        scores += [result.scores.get(score_key, {}).get(key) for key in ("precision", "recall", "f1", *extra_metrics)]
        if has_test_scores:
            scores += [result.test.get(score_key, {}).get(key) for key in ("f1", *extra_metrics)]
        return [
            f"{name} (dropped)" if is_dropped else name,
            *map(_format_percent, scores),
            f"{costs.weights:,}",
            "–" if costs.bits is None else f"{costs.bits / 1000:,.0f}",
            f"{costs.training_seconds:.1f}",
            f"{costs.words_per_second:,.0f}",
            "–" if costs.megabytes is None else f"{costs.megabytes:,.2f}",
        ]

    header = ["Run", *(f"{task} F" for task in pooled_tasks)]
    header += ["P", "R", "Overall F" if pooled_tasks else "F", *extra_metrics.values()]
    if has_test_scores:
        header += [f"Test {title}" for title in ("F", *extra_metrics.values())]
    header += ["Weights", "Length, kbit", "Training, s", "Words/s", "Size, MB"]
    return Table(f"Runs, by {design.folds}-fold cross-validation", header, list(map(build_row, results)))


def _build_class_table(task: Task, main: Result, baseline: Result | None, mapping: LabelMapping) -> Table:
    """Return the scores of `main` and `baseline` for each class of `task`, under the names that `mapping` gives."""
    columns: dict[str, tuple[Scores, str]] = {"Baseline F": (baseline.scores, "f1")} if baseline else {}
    columns["Cross-validated F"] = main.scores, "f1"
    if main.test:
        columns |= {"Test P": (main.test, "precision"), "Test R": (main.test, "recall"), "Test F": (main.test, "f1")}
    splits = [main.scores, main.test] if main.test else [main.scores]
    label_kind = "spans" if task == "links" else TASK_SPECS[task].label_kind
    class_names = list(_get_class_scores(main.scores[task]))
    titles = _build_class_titles(class_names, mapping.get_names(label_kind) if label_kind else {})
    rows = []
    for name in (*class_names, None):
        supports = " / ".join(f"{_get_metrics(scores, task, name).get('support', 0):,}" for scores in splits)
        cells = [_format_percent(_get_metrics(scores, task, name).get(key)) for scores, key in columns.values()]
        rows.append([titles[name] if name else "all", supports, *cells])
    header = ["Class", "Train / test items" if main.test else "Items", *columns]
    return Table(f"{task.capitalize()} by class: {main.candidate.name}", header, rows)


def _build_class_titles(names: Sequence[str], new_names: Mapping[str, str | None]) -> dict[str, str]:
    """Return the current title of each class in `names`. Classes that were merged or deleted keep their own rows."""
    counts = Counter(new_names.get(name, name) for name in names)
    titles = {}
    for name in names:
        if (new_name := new_names.get(name, name)) is None:
            titles[name] = f"{name} (since deleted)"
        else:
            titles[name] = new_name if counts[new_name] == 1 or new_name == name else f"{name} (now in {new_name})"
    return titles


def _build_seeds_table(design: Design, results: Sequence[Result]) -> Table:
    """Return a paired t-test of `results`, which hold the baseline's runs and then the model's."""
    scores = [result.get_f1(design.score_key) for result in results]
    baseline_scores, model_scores = scores[: design.repeats], scores[design.repeats :]
    differences = [model - baseline for baseline, model in zip(baseline_scores, model_scores, strict=True)]
    rows = []
    for name, sample in ((BASELINE_NAME, baseline_scores), ("model", model_scores), ("difference", differences)):
        test = run_t_test(sample, 0)
        statistics = [f"{test.t:.2f}", f"{test.p:.2g}"] if name == "difference" and test.t is not None else ["–", "–"]
        rows.append([name, _format_percent(test.mean), _format_percent(test.deviation), *statistics])
    return Table(f"Paired t-test over {design.repeats} seeds", ["", "Mean F", "Deviation", "t", "p"], rows)


def _get_class_scores(task_scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return task_scores.get("by_label") or task_scores.get("by_class", {})


def _get_metrics(scores: Scores, task: str, class_name: str | None) -> dict[str, Any]:
    """Return the metrics in `scores` of one class of `task`, or of the whole task if `class_name` is None."""
    task_scores = scores.get(task, {})
    return task_scores if class_name is None else _get_class_scores(task_scores).get(class_name, {})


def _format_percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{100 * fraction:.2f}"
