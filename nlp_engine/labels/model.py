"""Combines the trigger rules with a trained learner, which classifies the cases that the rules leave open."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError
from nlp_engine.labels.cnn.learner import CnnLearner
from nlp_engine.labels.linear import LinearLearner
from nlp_engine.labels.rule_set import Cases, RuleSet, TrainingExamples
from nlp_engine.labels.rules import Case, estimate_rule_probabilities
from nlp_engine.labels.settings import LabelSettings
from nlp_engine.labels.sources import MIN_EXAMPLES_PER_CLASS
from nlp_engine.labels.terms import Triggers
from nlp_engine.labels.topics import Label
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import DocumentLabel

FORMAT_VERSION = 2
DEFAULT_MIN_CONFIDENCE = 0.5  # of a categorical label
GoldCounts = dict[str, dict[str, dict[str, int]]]


class Answer(NamedTuple):
    value: str | None  # None if the model abstains
    probabilities: dict[str, float]
    case: Case
    learned: bool


class _StoredModel(FrozenStruct, frozen=True):
    format: int
    settings: LabelSettings
    labels: dict[str, tuple[str, ...]]
    triggers: dict[str, Triggers]
    tallies: GoldCounts
    learned: list[str]
    definitions: tuple[DocumentLabel, ...] = ()  # since format 2


@dataclass(frozen=True)
class LabelModel:
    settings: LabelSettings  # with the method that is used, never `auto`
    rule_set: RuleSet
    gold_counts: GoldCounts
    learned: list[str]  # the labels that the learner predicts
    learner: LinearLearner | CnnLearner | None

    @classmethod
    def train(cls, examples: TrainingExamples, settings: LabelSettings, progress: Progress = ignore_progress) -> Self:
        """Train the method in `settings` on `examples`. Fall back to rules if no label is learnable."""
        if settings.method == "rules" or not examples.learnable_labels:
            return cls(replace(settings, method="rules"), examples.rule_set, examples.gold_counts, [], None)
        learner = (CnnLearner if settings.method == "cnn" else LinearLearner).train(examples, settings, progress)
        return cls(
            settings,
            examples.rule_set,
            examples.gold_counts,
            [label.name for label in examples.learnable_labels],
            learner,
        )

    def predict_answers(self, cases: Cases) -> Iterator[tuple[Label, list[Answer]]]:
        """Yield each label with an answer for each of its `cases`."""
        learner_probabilities = self.learner.predict_probabilities(cases) if self.learner else {}
        for label in self.rule_set.labels:
            yield label, list(self._predict_label(label, cases[label.name], learner_probabilities.get(label.name)))

    def _predict_label(
        self, label: Label, cases: list[Case], learner_probabilities: list[dict[str, float]] | None
    ) -> Iterator[Answer]:
        gold_counts, min_confidence = self.gold_counts[label.name], _get_min_confidence(label)
        guard, probabilities_by_outcome = _LearnerGuard(label, gold_counts), {}
        for index, case in enumerate(cases):
            value: str | None
            if learner_probabilities and not case.final:
                probabilities = learner_probabilities[index]
                value, probability = max(probabilities.items(), key=lambda item: item[1])
                if label.is_status or guard.accepts(case, value, probability):
                    yield Answer(value if probability >= min_confidence else None, probabilities, case, True)
                    continue
            if (outcome := (case.basis, case.value)) not in probabilities_by_outcome:
                probabilities_by_outcome[outcome] = estimate_rule_probabilities(label, case, gold_counts)
            probabilities, value = probabilities_by_outcome[outcome], case.value
            is_confident = value is not None and probabilities[value] >= min_confidence
            yield Answer(value if is_confident else None, probabilities, case, False)

    def save(self, directory: Path) -> None:
        settings = replace(self.settings, word_vectors="", concept_vectors="")  # the model stores the vectors it needs
        labels = {label.name: label.values for label in self.rule_set.labels}
        definitions = tuple(DocumentLabel(**asdict(label)) for label in self.rule_set.labels)
        stored = _StoredModel(
            FORMAT_VERSION, settings, labels, self.rule_set.triggers, self.gold_counts, self.learned, definitions
        )
        (directory / "labels.json").write_bytes(msgspec.json.encode(stored))
        if self.learner:
            self.learner.save(directory)

    @classmethod
    def load(cls, directory: Path) -> Self:
        stored = msgspec.json.decode((directory / "labels.json").read_bytes(), type=_StoredModel)
        if stored.format > FORMAT_VERSION:
            raise UserError(f"{directory} was saved by a later release of clinreview. Upgrade to use it.")
        learner: LinearLearner | CnnLearner | None = None
        if stored.settings.method == "cnn":
            learner = CnnLearner.load(directory, stored.settings)
        elif stored.learned:
            learner = LinearLearner.load(directory, stored.settings, stored.learned)
        labels = tuple(map(Label.from_definition, stored.definitions)) or tuple(
            Label(name, values, min_confidence=0) for name, values in stored.labels.items()
        )
        return cls(stored.settings, RuleSet(labels, stored.triggers), stored.tallies, stored.learned, learner)


class _LearnerGuard:
    """Accepts a learner's answer for the categorical `label` only where the training `gold_counts` support it."""

    def __init__(self, label: Label, gold_counts: dict[str, dict[str, int]]) -> None:
        self._label = label
        self._all_counts: Counter[str] = Counter()
        self._unmatched_counts: Counter[str] = Counter()  # of the notes in which no trigger matched
        for outcome, counts in gold_counts.items():
            self._all_counts.update(counts)
            if outcome.startswith("none "):
                self._unmatched_counts.update(counts)

    def accepts(self, case: Case, value: str, probability: float) -> bool:
        """Return whether the learner's `value`, which has `probability`, may replace the rules' value for `case`."""
        min_confidence = _get_min_confidence(self._label)
        if case.basis != "none":
            # The learner cannot judge a value of which it has seen too few examples.
            return self._all_counts[str(case.value)] >= MIN_EXAMPLES_PER_CLASS and probability >= min_confidence
        counts = self._unmatched_counts
        learnable_values = {name for name, count in counts.items() if count >= MIN_EXAMPLES_PER_CLASS}
        if len(learnable_values) < 2 or not learnable_values.issuperset({value, case.value or value}):
            return False
        if self._label.min_confidence is None:
            # A guess from the base rate is no evidence: require a third of the way from that rate to certainty.
            min_confidence = max(min_confidence, (1 + 2 * counts[value] / counts.total()) / 3)
        return probability >= min_confidence


def _get_min_confidence(label: Label) -> float:
    if label.min_confidence is not None:
        return label.min_confidence
    return 0 if label.is_status else DEFAULT_MIN_CONFIDENCE
