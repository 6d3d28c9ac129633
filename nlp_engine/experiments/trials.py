"""Runs one trial: trains a candidate once, and scores it on a fold or on the test notes."""

import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from nlp_engine.document import Document, FrozenStruct, Task
from nlp_engine.estimator import Estimator
from nlp_engine.evaluation import count, scores_of
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.evaluation.matching import Cell
from nlp_engine.evaluation.scores import Counts
from nlp_engine.experiments.description_length import compute_description_length
from nlp_engine.experiments.design import Candidate
from nlp_engine.lexical import Lexicon
from nlp_engine.methods import build_estimator
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.pipeline import Pipeline
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.schema import Schema
from nlp_engine.tasks import TASK_SPECS, keep_given_annotations, sort_tasks

TIMED_NOTE_COUNT = 300
MatchCounts = tuple[int, int, int]  # true positives, false positives, false negatives


@dataclass
class Dataset:
    """The notes of an experiment, which have distinct names."""

    notes: Sequence[Document]
    schema: Schema
    test: Sequence[Document] = ()
    unlabelled: Sequence[Document] = ()
    lexicon: Lexicon | None = None
    earlier_gold: Sequence[Document] | None = None  # another version of `notes` to train on, but not to score against
    _fold_cache: dict[tuple[int, int], list[int]] = field(default_factory=dict)

    def get_folds(self, fold_count: int, seed: int) -> list[int]:
        """Return the fold of each of `notes`, cached by `fold_count` and `seed`."""
        if (fold_count, seed) not in self._fold_cache:
            self._fold_cache[fold_count, seed] = assign_folds(self.notes, fold_count, seed)
        return self._fold_cache[fold_count, seed]

    @cached_property
    def feature_cache(self) -> FeatureCache:
        return FeatureCache([*self.notes, *self.test])


class Costs(FrozenStruct, frozen=True, omit_defaults=False):
    weights: int
    bits: float | None
    training_seconds: float
    words_per_second: float
    megabytes: float | None = None  # of the saved models; earlier releases did not measure it


class Trial(FrozenStruct, frozen=True):
    """The confusion counts of one trial. Only the trial on the test notes has `costs`."""

    cells: list[tuple[Task, str, str | None, str | None, int]]
    notes: dict[str, dict[str, MatchCounts]]  # by task, then by note name
    trained_on: int
    costs: Costs | None

    @property
    def counts(self) -> Counts:
        return Counter({Cell(*row[:4]): row[4] for row in self.cells})


def run_trial(
    dataset: Dataset, candidate: Candidate, fold_count: int, fold: int | None, progress: Progress = ignore_progress
) -> Trial:
    """Train `candidate` on the other folds of `dataset`, and score it on `fold`.

    If `fold` is None, train on all the notes, score on the test notes, and measure the models' costs.
    """
    training, held_out = _split_dataset(dataset, candidate, fold_count, fold)
    start_time = time.process_time()
    # Costs are measured without the cache, which would hide the time that feature extraction takes.
    feature_cache = None if dataset.earlier_gold or fold is None else dataset.feature_cache
    models, schema = _fit_models(dataset, candidate, training, feature_cache, progress)
    costs = _measure_costs(models, training, schema, time.process_time() - start_time) if fold is None else None
    counts: Counts = Counter()
    counts_by_note: dict[str, dict[str, MatchCounts]] = {task: {} for task in models}
    for task, model in models.items():
        for gold, predicted in _predict_from_gold_inputs(model, task, held_out):
            note_counts = count(gold, predicted, dataset.schema, [task])
            counts.update(note_counts)
            counts_by_note[task][gold.name] = summarize_counts(note_counts, task, dataset.schema)
    cells = [(*cell, cell_count) for cell, cell_count in counts.items()]
    return Trial(cells, counts_by_note, len(training), costs)


def fit_candidate(
    dataset: Dataset, candidate: Candidate, fold_count: int, progress: Progress = ignore_progress
) -> tuple[Pipeline, list[Document]]:
    """Return the models of `candidate` that `run_trial` scores on the test notes, and their training documents."""
    training, _ = _split_dataset(dataset, candidate, fold_count, None)
    models, schema = _fit_models(dataset, candidate, training, None, progress)
    return Pipeline(schema=schema, lexicon=dataset.lexicon, models=models), [*training, *dataset.unlabelled]


def summarize_counts(counts: Counts, task: Task, schema: Schema) -> MatchCounts:
    """Reduce the confusion `counts` of `task` to true positives, false positives and false negatives."""
    scores = scores_of(counts, schema).get(task, {})
    return scores.get("tp", 0), scores.get("fp", 0), scores.get("fn", 0)


def infer_training_schema(training: Sequence[Document], schema: Schema) -> Schema:
    """Return `schema` with its relations' label pairs inferred from `training` alone, unless they were declared.

    Pairs that were inferred from all the gold would leak the held-out notes.
    """
    if schema.declared:
        return schema
    inferred = replace(schema, relations=()).extend_with(training)
    symmetric_labels = schema.symmetric_relations
    relations = tuple(replace(relation, symmetric=relation.name in symmetric_labels) for relation in inferred.relations)
    return replace(inferred, relations=relations)


def _fit_models(
    dataset: Dataset,
    candidate: Candidate,
    training: Sequence[Document],
    feature_cache: FeatureCache | None,
    progress: Progress,
) -> tuple[dict[Task, Estimator], Schema]:
    """Train each task of `candidate` on `training`. Return the models and the schema that they were given."""
    tasks = sort_tasks(candidate.settings)
    schema = infer_training_schema(training, dataset.schema)
    models: dict[Task, Estimator] = {}
    for index, task in enumerate(tasks):
        model = build_estimator(task, candidate.settings[task] | {"seed": candidate.seed}, schema, dataset.lexicon)
        model.pool = feature_cache
        task_progress = scale_progress(progress, index / len(tasks), (index + 1) / len(tasks))
        models[task] = model.fit([*training, *dataset.unlabelled], task_progress)
    return models, schema


def _split_dataset(
    dataset: Dataset, candidate: Candidate, fold_count: int, fold: int | None
) -> tuple[Sequence[Document], Sequence[Document]]:
    """Return the training and held-out notes for `fold`. If `fold` is None, the test notes are held out."""
    folds = dataset.get_folds(fold_count, candidate.seed)
    held_out = [note for note, note_fold in zip(dataset.notes, folds, strict=True) if note_fold == fold]
    training_gold = dataset.earlier_gold or dataset.notes
    training = [note for note, note_fold in zip(training_gold, folds, strict=True) if note_fold != fold]
    if candidate.share < 1:
        # A smaller sample is a subset of a larger one, so a learning curve shows the effect of adding notes.
        random.Random(candidate.seed).shuffle(training)
        del training[max(1, round(candidate.share * len(training))) :]
    return training, dataset.test if fold is None else held_out


def _predict_from_gold_inputs(
    model: Estimator, task: Task, documents: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """Pair each of `documents` that is done for `task` with its prediction, given the gold of the task's inputs."""
    gold = [document for document in documents if task in document.done]
    inputs = [keep_given_annotations(document, TASK_SPECS[task].inputs) for document in gold]
    return list(zip(gold, model.predict(inputs), strict=True)) if gold else []


def _measure_costs(
    models: Mapping[Task, Estimator], training: Sequence[Document], schema: Schema, training_seconds: float
) -> Costs:
    """Return the size and description length of `models`, and their speed on a sample of `training`."""
    sample = training[:TIMED_NOTE_COUNT]
    start_time = time.process_time()
    for task, model in models.items():
        _predict_from_gold_inputs(model, task, sample)
    prediction_seconds = max(time.process_time() - start_time, 1e-6)
    word_count = sum(len(document.text.split()) for document in sample)
    lengths = [compute_description_length(task, model, training, schema) for task, model in models.items()]
    bits = None if None in lengths else sum(filter(None, lengths))
    weight_count = sum(model.summary()["weights"] for model in models.values())
    megabytes = sum(map(_measure_saved_bytes, models.values())) / 1e6
    return Costs(weight_count, bits, training_seconds, word_count / prediction_seconds, megabytes)


def _measure_saved_bytes(model: Estimator) -> int:
    with TemporaryDirectory() as directory:
        model.save(Path(directory))
        return sum(path.stat().st_size for path in Path(directory).rglob("*") if path.is_file())
