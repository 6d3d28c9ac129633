"""Trains the linear learners: Yao's two baselines, and the `wide` method, which adds context features."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nlp_engine.labels.rule_set import Cases, TrainingExamples
from nlp_engine.labels.rules import Case
from nlp_engine.labels.settings import LabelSettings
from nlp_engine.labels.terms import stem
from nlp_engine.ml.linear import LinearModel
from nlp_engine.progress import Progress

# A feature listed n times is penalised n² times less. Trigger features thus outweigh the note's other words.
FEATURE_REPEATS = {"basis": 6, "term": 4, "near": 2}
WIDE_C = 0.1


@dataclass(frozen=True)
class LinearLearner:
    settings: LabelSettings
    models: dict[str, LinearModel]

    @classmethod
    def train(cls, examples: TrainingExamples, settings: LabelSettings, progress: Progress) -> Self:
        """Train one linear model for each learnable label in `examples`."""
        models = {}
        for index, label in enumerate(examples.learnable_labels):
            progress(index / len(examples.learnable_labels), f"Learning {label.name}")
            _, cases, gold_values = zip(*examples.select_examples(label), strict=True)
            is_wide = settings.method == "wide"
            models[label.name] = LinearModel.train(
                _extract_features(cases, settings),
                gold_values,
                learner="svm" if settings.method == "svm" else "logistic",
                c=WIDE_C if is_wide else 1.0,
                min_count=2 if is_wide else 1,
                seed=settings.seed,
            )
        return cls(settings, models)

    @property
    def size(self) -> int:
        return sum(model.weight_count for model in self.models.values())

    def predict_probabilities(self, cases: Cases) -> dict[str, list[dict[str, float]]]:
        """Return, by label name, the class probabilities of each of its `cases`."""
        return {
            name: [
                dict(zip(model.classes, row, strict=True))
                for row in model.compute_probabilities(_extract_features(cases[name], self.settings)).tolist()
            ]
            for name, model in self.models.items()
        }

    def save(self, directory: Path) -> None:
        for index, model in enumerate(self.models.values()):
            model.save(directory / f"linear-{index}.npz")

    @classmethod
    def load(cls, directory: Path, settings: LabelSettings, names: Sequence[str]) -> Self:
        models = {name: LinearModel.load(directory / f"linear-{index}.npz") for index, name in enumerate(names)}
        return cls(settings, models)


def extract_wide_features(case: Case, features: Collection[str]) -> list[str]:
    """Return the `wide` method's features of `case`, for the feature sets in `features`.

    A feature without a colon is the stem of a word that the note affirms.
    """
    row: list[str] = []
    if "triggers" in features:
        row += [f"basis:{case.basis}"] * FEATURE_REPEATS["basis"]
        row += sorted({f"term:{hit.term}" for hit in case.affirming_hits}) * FEATURE_REPEATS["term"]
    if "context" in features:
        tokens = case.note.resolved
        sentence_indices = {
            tokens.get_sentence_index(tokens.find_token_range(*hit.ranges[0])[0]) for hit in case.affirming_hits
        }
        nearby_stems = {
            stem(word)
            for index in sentence_indices
            for word in tokens.words[slice(*tokens.sentences[index : index + 2])]
        }
        row += sorted(f"near:{word}" for word in nearby_stems if word.isalpha()) * FEATURE_REPEATS["near"]
    return row + case.note.affirmed_stems if "note" in features else row


def _extract_features(cases: Sequence[Case], settings: LabelSettings) -> list[list[str]]:
    if settings.method == "wide":
        return [extract_wide_features(case, settings.features) for case in cases]
    return [sorted(set(case.words)) if "triggers" in settings.features else [] for case in cases]
