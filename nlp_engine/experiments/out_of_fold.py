"""Predicts each gold note with models that were trained on the other folds."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from nlp_engine.document import Document, Task
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.experiments.trials import infer_training_schema
from nlp_engine.lexical import Lexicon
from nlp_engine.pipeline import Pipeline
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.schema import Schema
from nlp_engine.tasks import sort_tasks

DEFAULT_FOLD_COUNT = 5


def predict_out_of_fold(
    documents: Sequence[Document],
    settings: Mapping[Task, Mapping[str, Any]],
    progress: Progress = ignore_progress,
    *,
    given: Collection[Task] = (),
    fold_count: int = DEFAULT_FOLD_COUNT,
    schema: Schema | None = None,
    lexicon: Lexicon | None = None,
) -> list[Document]:
    """Predict the tasks in `settings` for each of `documents` that is done for one of them, in their order.

    No model predicts a note whose gold it was trained on, or a note of the same patient, or a near-copy, so the result
    is independent evidence on the gold. The other `documents` serve as unlabelled text. `given` is as in `Pipeline`.
    """
    tasks = sort_tasks(settings)
    gold = [document for document in documents if not settings.keys().isdisjoint(document.done)]
    unlabelled = [document for document in documents if settings.keys().isdisjoint(document.done)]
    folds = assign_folds(gold, fold_count)
    fold_count = max(folds) + 1  # fewer, if there are too few independent groups of notes
    predictions: dict[int, Document] = {}
    for fold in range(fold_count):
        training = [document for document, note_fold in zip(gold, folds, strict=True) if note_fold != fold]
        held_out_indices = [index for index, note_fold in enumerate(folds) if note_fold == fold]
        pipeline = Pipeline(settings, schema=infer_training_schema(training, schema or Schema()), lexicon=lexicon)
        fold_progress = scale_progress(progress, fold / fold_count, (fold + 1) / fold_count)
        pipeline.fit([*training, *unlabelled], fold_progress, tasks=tasks)
        predicted = pipeline.predict([gold[index] for index in held_out_indices], given=given, tasks=tasks)
        predictions |= zip(held_out_indices, predicted, strict=True)
    return [predictions[index] for index in range(len(gold))]
