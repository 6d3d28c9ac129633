"""Compares the methods for document labels on a project's gold, and stores the results."""

from typing import Any

import msgspec
from django.utils import timezone

from annotations.corpus.models import Project
from annotations.corpus.training_data import load_training_documents
from annotations.labels.settings import get_setup, load_label_settings, update_setup
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Document
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import split_folds
from nlp_engine.labels.classifier import labelled_only
from nlp_engine.labels.comparison import FOLD_COUNT, Trial, compare_methods, repeat_cnn, sample_documents
from nlp_engine.labels.rule_set import is_learnable
from nlp_engine.labels.sources import MIN_EXAMPLES_PER_CLASS
from nlp_engine.labels.topics import Label, build_labels
from nlp_engine.progress import Progress


def run_method_comparison(project: Project, progress: Progress) -> str:
    """Cross-validate every method, and return the best. It becomes the method of `project` only if that has none."""
    documents, labels = _load_gold(project)
    result = compare_methods(
        documents, labels, load_label_settings(project), get_project_snapshot(project), progress, thorough=True
    )
    choice = {"method": result.best, "forced": False} if get_setup(project).method == "auto" else {}
    update_setup(project, comparison=_serialize_with_time(result), **choice)
    return result.best


def run_cnn_repeats(project: Project, run_count: int, progress: Progress) -> None:
    """Train the CNN `run_count` times on one split of the gold of `project`, and store the significance tests."""
    settings = load_label_settings(project)
    documents, labels = _load_gold(project)
    training, held_out = next(split_folds(sample_documents(documents), FOLD_COUNT, settings.seed))
    result = repeat_cnn(Trial(training, held_out, labels, settings, get_project_snapshot(project)), run_count, progress)
    update_setup(project, repeats=_serialize_with_time(result))


def _load_gold(project: Project) -> tuple[list[Document], list[Label]]:
    """Return the labelled notes of `project` and its labels. Raise `NotEnoughData` if no label can be learned."""
    documents = labelled_only(list(load_training_documents(project).values()))
    labels = build_labels(project.schema)
    if not any(
        is_learnable(label, [label.get_gold_value(document.labels) for document in documents]) for label in labels
    ):
        raise NotEnoughData(
            "There is nothing to compare: "
            f"no label has {MIN_EXAMPLES_PER_CLASS} finished notes for each of two values. "
            "Rules alone decide until one has."
        )
    return documents, labels


def _serialize_with_time(result: object) -> dict[str, Any]:
    return msgspec.to_builtins(result) | {"when": timezone.now().isoformat()}
