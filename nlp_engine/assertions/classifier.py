"""The estimator for assertions: the cue rules, an SVM or a CRF."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from nlp_engine.assertions.crf import AssertionCrf
from nlp_engine.assertions.problems import Problem, find_problems
from nlp_engine.assertions.settings import METHODS, AssertionSettings
from nlp_engine.assertions.svm import AssertionSvm, extract_feature_rows
from nlp_engine.context.cue_matching import CueSet, compile_cues
from nlp_engine.document import ASSERTION, Document, Evidence, FrozenStruct, Span, merge_tasks
from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.estimator import ModelSummary
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.schema import Schema
from nlp_engine.tasks import validate_names
from nlp_engine.text.tokens import Tokens

LEARNERS: dict[str, type[AssertionSvm | AssertionCrf]] = {"svm": AssertionSvm, "crf": AssertionCrf}
FOLD_COUNT = 3
MIN_TRAINING_ASSERTIONS = 30
MAX_COMPARED_ASSERTIONS = 6000  # more would slow the choice of a method without changing it
DEFAULT_CLASS = "present"
DEFAULT_LABELS = frozenset(("problem", "Problem", "PROBLEM"))  # the span labels to classify if there is no schema
NO_DEFAULT_CLASS_MESSAGE = (
    f"Assertions use the rules. No gold assertion is {DEFAULT_CLASS!r}, so a learner could never predict that class."
)


class _StoredState(FrozenStruct, frozen=True):
    format: int
    settings: AssertionSettings
    method: str
    labels: frozenset[str]
    compared: dict[str, float]
    messages: list[str]


class AssertionClassifier:
    """Predicts the assertion of each span whose label takes one."""

    pool: FeatureCache | None = None

    def __init__(
        self, settings: AssertionSettings | None = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None
    ) -> None:
        self.settings, self.schema, self.lexicon = settings or AssertionSettings(), schema, lexicon
        self._method = "rules" if self.settings.method == "rules" else None
        self._learner: AssertionSvm | AssertionCrf | None = None
        self._labels = schema.asserted_labels if schema else frozenset[str]()
        self._accuracy_by_method: dict[str, float] = {}
        self._messages: list[str] = []

    def fit(self, documents: Sequence[Document], progress: Progress = ignore_progress) -> Self:
        """Train on the `documents` that are done for assertions. The method `auto` first cross-validates the others."""
        method = self.settings.method
        validate_names("assertions", "method", [method], METHODS)
        gold = [document for document in documents if "assertions" in document.done]
        self._labels = (self.schema or Schema()).extend_with(gold).asserted_labels
        self._learner, self._accuracy_by_method, self._messages = None, {}, []
        problems = [] if method == "rules" else self._find_problems(gold)
        problems = [problem for problem in problems if problem.span.assertion]
        if problems and all(problem.span.assertion != DEFAULT_CLASS for problem in problems):
            method, self._messages = "rules", [NO_DEFAULT_CLASS_MESSAGE]
        if method == "auto":
            method = self._select_method(gold, problems, scale_progress(progress, 0, 0.75))
        if method != "rules":
            if not problems:
                raise NotEnoughData("There is nothing to learn assertions from: no note that is marked done has one.")
            progress(0.75, f"Training the assertion {method.upper()}")
            self._learner = LEARNERS[method].train(problems, self.settings)
        self._method = method
        return self

    def predict(self, documents: Sequence[Document], *, tokens: list[Tokens] | None = None) -> list[Document]:
        """Return `documents` with predicted assertions. `tokens` are theirs, if the caller has already tokenized."""
        self._require_fitted_method()
        problems = self._find_problems(documents, tokens)
        predictions = _classify_problems(self._learner, problems, self.settings)
        new_spans: list[dict[str, Span]] = [{} for _ in documents]
        for problem, (label, score) in zip(problems, predictions, strict=True):
            new_spans[problem.note_index][problem.span.id] = _build_asserted_span(problem, label, score)
        return [
            replace(
                document,
                spans=tuple([span_by_id.get(span.id, span) for span in document.spans]),
                done=merge_tasks(document.done, "assertions"),
            )
            for document, span_by_id in zip(documents, new_spans, strict=True)
        ]

    def probabilities(self, documents: Sequence[Document]) -> list[dict[str, dict[str, float]]]:
        """Return the class probabilities by span ID for each of `documents`. Rules give their class probability 1."""
        self._require_fitted_method()
        problems = self._find_problems(documents)
        if self._learner and problems:
            matrix = self._learner.probabilities(problems, self.settings).tolist()
            distributions = [dict(zip(self._learner.classes, row, strict=True)) for row in matrix]
        else:
            distributions = [{problem.judgment.label: 1.0} for problem in problems]
        results: list[dict[str, dict[str, float]]] = [{} for _ in documents]
        for problem, distribution in zip(problems, distributions, strict=True):
            results[problem.note_index][problem.span.id] = distribution
        return results

    def extract_examples(self, documents: Sequence[Document]) -> tuple[list[Problem], list[list[str]]]:
        """Return the problems in `documents` and their SVM features. Neither depends on a gold assertion."""
        labels = (self.schema or Schema()).extend_with(documents).asserted_labels
        problems = self._find_problems(documents, labels=labels)
        return problems, extract_feature_rows(problems, self.settings)

    def summary(self) -> ModelSummary:
        """Describe the model, with the accuracy of each method that `auto` compared."""
        return {
            "method": self._require_fitted_method(),
            "weights": self._learner.model.weight_count if self._learner else 0,
            "messages": self._messages,
            "compared": self._accuracy_by_method,
        }

    def save(self, directory: Path) -> None:
        """Write the model into the existing `directory`."""
        method = self._require_fitted_method()
        state = _StoredState(1, self.settings, method, self._labels, self._accuracy_by_method, self._messages)
        (directory / "assertions.json").write_bytes(msgspec.json.encode(state, order="deterministic"))
        if self._learner:
            self._learner.model.save(directory / "assertions.npz")

    @classmethod
    def load(cls, directory: Path, *, lexicon: Lexicon | None = None) -> Self:
        """Read the model that `save` wrote into `directory`."""
        state = msgspec.json.decode((directory / "assertions.json").read_bytes(), type=_StoredState)
        model = cls(state.settings, lexicon=lexicon)
        model._method, model._labels = state.method, state.labels
        model._accuracy_by_method, model._messages = state.compared, state.messages
        if state.method in LEARNERS:
            model._learner = LEARNERS[state.method].load(directory / "assertions.npz")
        return model

    def _require_fitted_method(self) -> str:
        """Return the method that predicts. Raise `NotTrained` if it is not yet known."""
        if not self._method:
            raise NotTrained("The assertion classifier has not been trained. Call fit first, or load a saved one.")
        return self._method

    def _find_problems(
        self, documents: Sequence[Document], tokens: list[Tokens] | None = None, labels: frozenset[str] | None = None
    ) -> list[Problem]:
        """Return the spans of `documents` that have one of `labels`, by default the labels that take an assertion."""
        labels = labels or self._labels or (frozenset() if self.schema else DEFAULT_LABELS)
        lexicon = self.lexicon or Lexicon.builtin()
        cues = compile_cues(lexicon.cues)
        if not (pool := self.pool):
            tokens = tokens or lexicon.tokenize_all([document.text for document in documents])
            return find_problems(documents, labels.__contains__, cues, tokens)
        cached = pool.get_or_compute(
            ("problems", labels), lambda: _index_problems(pool.documents, labels, cues, lexicon)
        )
        # The spans come from `documents`, which have no gold assertion during prediction.
        return [
            cached[pool_index, span.id]._replace(note_index=index, span=span)
            for index, (document, pool_index) in enumerate(zip(documents, pool.get_indices(documents), strict=True))
            for span in document.spans
            if span.label in labels
        ]

    def _select_method(self, gold: Sequence[Document], problems: Sequence[Problem], progress: Progress) -> str:
        """Return the method with the best cross-validated accuracy on `problems`. A tie goes to the simplest."""
        sample = problems[:: math.ceil(len(problems) / MAX_COMPARED_ASSERTIONS) or 1]
        try:
            fold_by_note = _assign_note_folds(gold, sample, self.settings.seed)
        except NotEnoughData as error:
            self._messages = [f"Assertions use the rules. {error}"]
            return "rules"
        correct_counts: Counter[str] = Counter()
        for fold in sorted(set(fold_by_note.values())):
            training = [problem for problem in sample if fold_by_note[problem.note_index] != fold]
            held_out = [problem for problem in sample if fold_by_note[problem.note_index] == fold]
            for method in ("rules", *LEARNERS):
                progress(fold / FOLD_COUNT, "Comparing assertion methods")
                learner = LEARNERS[method].train(training, self.settings) if method in LEARNERS else None
                predictions = _classify_problems(learner, held_out, self.settings)
                for problem, (label, _) in zip(held_out, predictions, strict=True):
                    correct_counts[method] += problem.span.assertion == label
        self._accuracy_by_method = {method: count / len(sample) for method, count in correct_counts.items()}
        best_method = max(correct_counts, key=correct_counts.__getitem__)
        accuracies = ", ".join(f"{method} {accuracy:.1%}" for method, accuracy in self._accuracy_by_method.items())
        self._messages = [f"Assertions use {best_method}, the most accurate in cross-validation ({accuracies})."]
        return best_method


def _assign_note_folds(gold: Sequence[Document], problems: Sequence[Problem], seed: int) -> dict[int, int]:
    """Return the fold of each index in `gold` that has one of `problems`. Raise `NotEnoughData` if they are too few."""
    if len(problems) < MIN_TRAINING_ASSERTIONS:
        raise NotEnoughData(f"Learning needs {MIN_TRAINING_ASSERTIONS} gold assertions, and there are {len(problems)}.")
    note_indices = sorted({problem.note_index for problem in problems})
    folds = assign_folds([gold[index] for index in note_indices], FOLD_COUNT, seed)
    return dict(zip(note_indices, folds, strict=True))


def _index_problems(
    documents: Sequence[Document], labels: Collection[str], cues: CueSet, lexicon: Lexicon
) -> dict[tuple[int, str], Problem]:
    """Return the problems of `documents` that have one of `labels`, by document index and span ID."""
    tokens = lexicon.tokenize_all([document.text for document in documents])
    problems = find_problems(documents, labels.__contains__, cues, tokens)
    return {(problem.note_index, problem.span.id): problem for problem in problems}


def _classify_problems(
    learner: AssertionSvm | AssertionCrf | None, problems: Sequence[Problem], settings: AssertionSettings
) -> list[tuple[str, float | None]]:
    """Return the class of each of `problems` and its probability. Without a `learner`, rules give the class alone."""
    if not (learner and problems):
        return [(problem.judgment.label, None) for problem in problems]
    matrix = learner.probabilities(problems, settings)
    labels = map(learner.classes.__getitem__, matrix.argmax(axis=1).tolist())
    return list(zip(labels, matrix.max(axis=1).round(3).tolist(), strict=True))


def _build_asserted_span(problem: Problem, label: str, score: float | None) -> Span:
    """Return the span of `problem` with the assertion `label`, and with `score` and the rules' cue as evidence."""
    span, judgment = problem.span, problem.judgment
    evidence = {name: item for name, item in span.evidence.items() if name != ASSERTION} if span.evidence else {}
    if label != judgment.label:
        reason = f"Learned from gold. The rules say {judgment.label.replace('_', ' ')}. {judgment.reason}"
        evidence[ASSERTION] = Evidence(score, reason, judgment.cue_ranges)
    elif judgment.cue:
        evidence[ASSERTION] = Evidence(score, judgment.reason, judgment.cue_ranges)
    elif score is not None:
        evidence[ASSERTION] = Evidence(score)
    return replace(span, attributes=span.attributes | {ASSERTION: label}, evidence=evidence)
