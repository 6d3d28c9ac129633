"""Compares the document classification methods on held-out notes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from nlp_engine.document import Document, FrozenStruct
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import compute_text_key, split_folds
from nlp_engine.evaluation.labels import LabelCounts, compute_label_scores
from nlp_engine.evaluation.significance import TTest, run_t_test
from nlp_engine.labels.cnn.learner import MAX_LABELS_PER_NETWORK
from nlp_engine.labels.model import LabelModel
from nlp_engine.labels.preprocessing import get_preprocessor
from nlp_engine.labels.rule_set import TrainingExamples
from nlp_engine.labels.settings import METHODS, LabelSettings
from nlp_engine.labels.topics import Label
from nlp_engine.lexical import Lexicon
from nlp_engine.progress import Progress, ignore_progress, scale_progress

FOLD_COUNT = 3
MAX_NOTES = 3_000  # a larger project is compared on a sample
MIN_NOTES_FOR_CNN = 200
QUICK_METHODS = tuple(method for method in METHODS if method not in ("auto", "cnn"))
MEASURES = ("f1", "macro_f1", "micro_f1")


class Comparison(FrozenStruct, frozen=True):
    """The best method, and the scores of each method that ran on every fold."""

    best: str
    notes: int
    scores: dict[str, dict[str, Any]]
    remark: str = ""


class Repeats(FrozenStruct, frozen=True):
    """The CNN's scores for several seeds, and t-tests against each other method's score, by measure."""

    trained_on: int
    tested_on: int
    runs: dict[str, list[float]]
    tests: dict[str, dict[str, TTest]]


class Trial:
    """One train/test split. Triggers are mined once for all methods, from the training documents only."""

    def __init__(
        self,
        train_documents: Sequence[Document],
        test_documents: Sequence[Document],
        labels: Sequence[Label],
        settings: LabelSettings,
        lexicon: Lexicon,
    ) -> None:
        notes = get_preprocessor(lexicon).preprocess_texts(
            [document.text for document in (*train_documents, *test_documents)], cache=True
        )
        examples = [(note, document.labels) for note, document in zip(notes, train_documents, strict=False)]
        self.settings, self.test_documents = settings, test_documents
        self.training_examples = TrainingExamples(labels, settings.triggers, examples, lexicon)
        self._cases = self.training_examples.rule_set.apply_rules(notes[len(train_documents) :])

    def evaluate_method(self, method: str, progress: Progress = ignore_progress, run: int = 0) -> LabelCounts:
        """Train `method` with the seed offset `run`, and count its (label, gold, predicted) triples on the test set."""
        settings = replace(self.settings, method=method, seed=self.settings.seed + run)
        return Counter(
            (label.name, gold, answer.value)
            for label, answers in LabelModel.train(self.training_examples, settings, progress).predict_answers(
                self._cases
            )
            for document, answer in zip(self.test_documents, answers, strict=True)
            if (gold := label.get_gold_value(document.labels)) is not None
        )


def compare_methods(
    documents: Sequence[Document],
    labels: Sequence[Label],
    settings: LabelSettings,
    lexicon: Lexicon,
    progress: Progress = ignore_progress,
    *,
    thorough: bool = False,
) -> Comparison:
    """Compare the methods on `documents` by three-fold cross-validation.

    The CNN costs more than all other methods together. Unless `thorough` is set, it runs only if there are enough notes
    and F1 can still improve, and it stops after the first fold at which it does not lead.
    """
    documents = sample_documents(documents)
    trials, pooled = [], {method: LabelCounts() for method in QUICK_METHODS}
    by_fold: list[dict[str, LabelCounts]] = []
    for fold_index, (train_documents, test_documents) in enumerate(split_folds(documents, FOLD_COUNT, settings.seed)):
        trials.append(Trial(train_documents, test_documents, labels, settings, lexicon))
        for method in QUICK_METHODS:
            step = f"Comparing methods: fold {fold_index + 1} of {FOLD_COUNT}"
            pooled[method] += trials[-1].evaluate_method(
                method, _report_fixed_progress(step, progress, 0.4 * fold_index / FOLD_COUNT)
            )
        by_fold.append({method: counts.copy() for method, counts in pooled.items()})
    label_count = max(len(trial.training_examples.learnable_labels) for trial in trials)
    remark = (
        "" if thorough else _explain_skipped_cnn(len(documents), label_count, max(map(_compute_f1, pooled.values())))
    )
    counts = LabelCounts()
    for fold_number, (trial, baseline_counts) in enumerate(zip(trials, by_fold, strict=True), 1):
        if remark:
            break
        counts += trial.evaluate_method(
            "cnn", scale_progress(progress, 0.2 + 0.2 * fold_number, 0.4 + 0.2 * fold_number)
        )
        cnn_f1, baseline_f1 = _compute_f1(counts), max(map(_compute_f1, baseline_counts.values()))
        if not thorough and fold_number < len(trials) and cnn_f1 <= baseline_f1:
            remark = f"The CNN was stopped after fold {fold_number}, at F1 {cnn_f1:.3f} against {baseline_f1:.3f}."
    if not remark:
        pooled["cnn"] = counts
    best = max(pooled, key=lambda method: _compute_f1(pooled[method]))
    scores = {method: _summarize_scores(method_counts) for method, method_counts in pooled.items()}
    return Comparison(best, len(documents), scores, remark)


def repeat_cnn(trial: Trial, runs: int = 10, progress: Progress = ignore_progress) -> Repeats:
    """Train the CNN `runs` times on `trial`, and test its scores against those of the other methods."""
    if not trial.training_examples.learnable_labels:
        raise NotEnoughData("No label has enough examples of two classes for the CNN to learn from.")
    baselines = {method: compute_label_scores(trial.evaluate_method(method)) for method in QUICK_METHODS}
    scores = [
        compute_label_scores(
            trial.evaluate_method("cnn", _prefix_progress(f"Run {run + 1} of {runs}", progress, run, runs), run)
        )
        for run in range(runs)
    ]
    by_measure = {measure: [method_scores[measure] for method_scores in scores] for measure in MEASURES}
    tests = {
        measure: {method: run_t_test(values, method_scores[measure]) for method, method_scores in baselines.items()}
        for measure, values in by_measure.items()
    }
    return Repeats(len(trial.training_examples.notes), len(trial.test_documents), by_measure, tests)


def sample_documents(documents: Sequence[Document]) -> Sequence[Document]:
    """Return a deterministic sample of at most `MAX_NOTES` of `documents`."""
    if len(documents) <= MAX_NOTES:
        return documents
    return sorted(documents, key=lambda document: compute_text_key(document.name))[:MAX_NOTES]


def _explain_skipped_cnn(note_count: int, label_count: int, best_f1: float) -> str:
    """Return the reason to skip the CNN, or an empty string if it should run."""
    if label_count > MAX_LABELS_PER_NETWORK:
        return f"The CNN was not tried on more than {MAX_LABELS_PER_NETWORK} labels."
    if note_count < MIN_NOTES_FOR_CNN:
        return f"The CNN was not tried on fewer than {MIN_NOTES_FOR_CNN} notes."
    return "The CNN was not tried, as there was no room to do better." if best_f1 >= 0.995 else ""


def _compute_f1(counts: LabelCounts) -> float:
    return compute_label_scores(counts)["f1"]


def _summarize_scores(counts: LabelCounts) -> dict[str, Any]:
    scores = compute_label_scores(counts)
    summary = {key: scores[key] for key in ("precision", "recall", *MEASURES)}
    f1_by_label = {name: entry["f1"] for name, entry in scores["by_label"].items() if entry["support"]}
    return summary | {"by_label": f1_by_label}


def _report_fixed_progress(step: str, progress: Progress, fraction: float) -> Progress:
    """Report `fraction` and `step`, and return a callback that always repeats that report."""
    progress(fraction, step)
    return lambda _fraction, _step: progress(fraction, step)


def _prefix_progress(prefix: str, progress: Progress, run_index: int, run_count: int) -> Progress:
    """Return a callback that scales `progress` to run `run_index` of `run_count` and prepends `prefix` to each step."""
    return lambda fraction, step: progress((run_index + fraction) / run_count, f"{prefix}. {step}")
