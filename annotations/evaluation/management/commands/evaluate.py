"""The `evaluate` command, which prints a layer's scores against gold."""

import json
from collections.abc import Iterator
from typing import Any, cast

from django.core.management import CommandParser
from msgspec import to_builtins
from msgspec.structs import asdict

from annotations.corpus.access import Access
from annotations.corpus.layer_provenance import ModelReference
from annotations.corpus.models import PREDICTED
from annotations.corpus.projects import get_project_by_name
from annotations.evaluation.schemas import Evaluation, LayerScores
from annotations.evaluation.scores import evaluate_layer
from clinreview.commands import ClinreviewCommand
from nlp_engine.document import Task
from nlp_engine.errors import UserError

LEFT_OUT_CAUSE = "the model was trained on them, on the same patients or on near-copies"
NO_SCORE_ADVICE = (
    "A score on notes that a model has learned says nothing about its accuracy. Cross-validate with `clinreview "
    "experiment`, or lock a test split and train again, or `predict --model-from` this project in another."
)


class Command(ClinreviewCommand):
    help = "Score a layer against gold, leaving out the notes that its model was trained on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--layer", default=PREDICTED)
        parser.add_argument("--set", default="", help="score only the notes of this note set")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        access = Access.for_system(get_project_by_name(options["project"]))
        with self.show_progress() as progress:
            evaluation = evaluate_layer(access, options["layer"], note_set=options["set"], progress=progress)
        left_out = {task: notes.left_out for task, notes in evaluation.notes.items() if notes.left_out}
        if not (evaluation.scores or left_out):
            raise UserError(
                f"There is nothing to score: no task is done for a note in both gold and {evaluation.layer!r}."
            )
        for line in _describe_evaluation(evaluation):
            self.stderr.write(line, style_func=str)
        if options["json"]:
            scores: dict[str, Any] = {task: _add_note_counts(evaluation, task) for task in evaluation.scores}
            for task, model in evaluation.models.items():
                if task in scores:
                    scores[task]["model"] = asdict(model)
            if unassisted := evaluation.unassisted:
                scores = {
                    task: task_scores | {"unassisted": _add_note_counts(unassisted, task)}
                    for task, task_scores in scores.items()
                }
            self.stdout.write(json.dumps(scores | ({"left_out": left_out} if left_out else {}), indent=2))
        elif evaluation.scores:
            if evaluation.unassisted:
                self.stdout.write(f"On the notes whose gold did not begin from {evaluation.layer!r}:")
                self.stdout.write(
                    _format_table(evaluation.unassisted.scores) if evaluation.unassisted.scores else "None."
                )
                self.stdout.write("\nOn all notes, which overstates the layer's accuracy:")
            self.stdout.write(_format_table(evaluation.scores))


def _add_note_counts(evaluation: LayerScores, task: str) -> dict[str, Any] | None:
    """Return the scores of `task` in `evaluation` together with its note counts."""
    scores, notes = evaluation.scores.get(task), evaluation.notes.get(task)
    if not (scores and notes):
        return scores
    if intervals := evaluation.intervals.get(cast(Task, task)):
        scores = scores | {"intervals": to_builtins(intervals)}
    return scores | {"notes": notes.scored, "left_out": notes.left_out, "missing": notes.missing}


def _describe_model(model: ModelReference, fold_count: int) -> str:
    if fold_count:
        return f"{model.method}, in {fold_count} folds of gold {model.gold}"
    if model.name:
        return f"the language model {model.name}, with examples from gold {model.gold}"
    if model.id is None:
        return f"{model.method}, which is not trained"
    return f"number {model.id} ({model.method}), trained on gold {model.gold}"


def _describe_evaluation(evaluation: Evaluation) -> Iterator[str]:
    """Yield the sentences that say which models and notes `evaluation` describes."""
    for task, model in evaluation.models.items():
        if task not in evaluation.given and (task in evaluation.notes or not model.name):
            yield f"Model for {task}: {_describe_model(model, evaluation.folds)}."
    if evaluation.is_outdated:
        yield f"The models in use have changed since {evaluation.layer!r} was predicted. Run `predict` to score them."
    for task_name, notes in evaluation.notes.items():
        parts = [f"{notes.scored:,} scored"]
        parts += [f"{notes.left_out:,} left out because {LEFT_OUT_CAUSE}"] if notes.left_out else []
        parts += [f"{notes.missing:,} with no answer in {evaluation.layer!r}"] if notes.missing else []
        yield f"Gold notes for {task_name}: {', '.join(parts)}."
    for task, intervals in (evaluation.unassisted or evaluation).intervals.items():
        if intervals.f1:
            scope = " on the notes that were not pre-annotated" if evaluation.unassisted else ""
            yield f"95% interval of F1 for {task}{scope}: {intervals.f1[0]:.1%} to {intervals.f1[1]:.1%}."
    if evaluation.unassisted:
        yield f"People began some gold from {evaluation.layer!r}, so the other notes are scored separately."
    if evaluation.given:
        yield f"Copied from gold, and so not scored: {', '.join(evaluation.given)}."
    if any(notes.left_out and not notes.scored for notes in evaluation.notes.values()):
        yield NO_SCORE_ADVICE


def _build_rows(scores: dict[str, dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the title and metrics of each table row: each task in `scores`, then its classes and other measures."""
    for task, task_scores in scores.items():
        yield task, task_scores
        for name, row in task_scores.get("by_class", task_scores.get("by_label", {})).items():
            yield f"  {name}", row
        if "by_class" in task_scores:
            yield "  (macro)", {key: task_scores[f"macro_{key}"] for key in ("precision", "recall", "f1")}
        for name, row in task_scores.get("by_attribute", {}).items():
            yield f"  ({name}, on spans that both layers have)", row
        for key, name in (("overlap", "overlap"), ("shared_spans", "on spans that both layers have")):
            if key in task_scores and task_scores[key]["f1"] != task_scores["f1"]:
                yield f"  ({name})", task_scores[key]


def _format_table(scores: dict[str, dict[str, Any]]) -> str:
    """Return `scores` as an aligned plain-text table."""
    rows = list(_build_rows(scores))
    width = max(len(name) for name, _ in rows)
    lines = [f"{'':{width}}  {'Precision':>9}  {'Recall':>9}  {'F1':>9}  {'In gold':>9}"]
    for name, row in rows:
        metrics = "".join(f"  {row[key]:9.1%}" for key in ("precision", "recall", "f1"))
        lines.append(f"{name:{width}}{metrics}" + (f"  {row['support']:9,}" if "support" in row else ""))
    return "\n".join(lines)
