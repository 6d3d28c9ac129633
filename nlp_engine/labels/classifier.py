"""The estimator for document labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from nlp_engine.document import Document, merge_tasks
from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.estimator import ModelSummary
from nlp_engine.labels.cnn.learner import CnnLearner, select_concepts
from nlp_engine.labels.comparison import Comparison, compare_methods
from nlp_engine.labels.model import Answer, LabelModel
from nlp_engine.labels.preprocessing import MAX_CACHED_CHARACTERS, PreprocessedNote, get_preprocessor
from nlp_engine.labels.reasons import build_evidence
from nlp_engine.labels.rule_set import TrainingExamples
from nlp_engine.labels.settings import METHODS, LabelSettings
from nlp_engine.labels.sources import MIN_EXAMPLES_PER_CLASS
from nlp_engine.labels.topics import Label, build_labels
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.schema import Schema
from nlp_engine.tasks import validate_names

NOTES_AT_ONCE = 1_000


class DocumentClassifier:
    """Gives each note a value for each document label, with the trigger phrases behind it."""

    pool: FeatureCache | None = None

    def __init__(
        self, settings: LabelSettings | None = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None
    ) -> None:
        self.settings, self.schema, self._lexicon = settings or LabelSettings(), schema, lexicon
        self._model: LabelModel | None = None
        self._summary: ModelSummary = {"method": self.settings.method, "weights": 0, "messages": []}

    @property
    def lexicon(self) -> Lexicon:
        return self._lexicon or Lexicon.builtin()

    @property
    def model(self) -> LabelModel:
        if not self._model:
            raise NotTrained("The document classifier has not been trained. Call fit first, with no notes for rules.")
        return self._model

    def fit(self, documents: Sequence[Document], progress: Progress = ignore_progress) -> Self:
        settings, labelled = self.settings, labelled_only(documents)
        validate_names("labels", "method", [settings.method], METHODS)
        if not (labels := build_labels((self.schema or Schema()).extend_with(labelled))):
            raise NotEnoughData("There are no document labels. Add one to the schema, or import labelled notes.")
        progress(0, "Finding trigger phrases")
        lessons = self._lessons(labels, labelled, documents if settings.method in ("auto", "cnn") else ())
        comparison, start = None, 0.05
        if settings.method == "auto":
            if lessons.learnable_labels:
                with suppress(NotEnoughData):  # every note is one patient's, so there are no folds
                    comparison = compare_methods(
                        labelled, labels, settings, self.lexicon, scale_progress(progress, 0.05, 0.7)
                    )
            settings, start = replace(settings, method=comparison.best if comparison else "rules"), 0.7
        self._model = model = LabelModel.train(lessons, settings, scale_progress(progress, start, 1))
        self._summary = {
            "method": model.settings.method,
            "weights": model.learner.size if model.learner else 0,
            "notes": len(labelled) if model.learner or lessons.influences_rules else 0,
            "comparison": msgspec.to_builtins(comparison),
            "messages": [*_choice(comparison), *_shortfalls(lessons), *_describe_vector_coverage(model, lessons)],
        }
        return self

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        return [
            replace(
                document,
                labels={name: answer.value for name, answer in answers.items() if answer.value is not None},
                evidence={name: build_evidence(answer) for name, answer in answers.items() if answer.value is not None},
                done=merge_tasks(document.done, "labels"),
            )
            for document, answers in zip(documents, self.answers(documents), strict=True)
        ]

    def probabilities(self, documents: Sequence[Document]) -> list[dict[str, dict[str, float]]]:
        """For each note, label and value. A value that the learner is not asked about has none."""
        return [{name: dict(one.probabilities) for name, one in own.items()} for own in self.answers(documents)]

    def answers(self, documents: Sequence[Document]) -> Iterator[dict[str, Answer]]:
        """For each note, each label's answer with the trigger phrases that the rules found."""
        model = self.model
        for first in range(0, len(documents), NOTES_AT_ONCE):
            notes = self._read(documents[first : first + NOTES_AT_ONCE])
            by_label = {
                label.name: answers for label, answers in model.predict_answers(model.rule_set.apply_rules(notes))
            }
            yield from (dict(zip(by_label, own, strict=True)) for own in zip(*by_label.values(), strict=True))

    def summary(self) -> ModelSummary:
        """`notes` counts those whose gold bears on its answers. `comparison` is set where this fit chose the method."""
        return self._summary | {"method": self.model.settings.method}

    def save(self, folder: Path) -> None:
        self.model.save(folder)
        (folder / "summary.json").write_bytes(msgspec.json.encode(self._summary))

    @classmethod
    def load(cls, folder: Path, *, lexicon: Lexicon | None = None) -> Self:
        model = LabelModel.load(folder)
        loaded = cls(model.settings, lexicon=lexicon)
        loaded._model, loaded._summary = model, msgspec.json.decode((folder / "summary.json").read_bytes())
        return loaded

    def _lessons(self, labels: list[Label], labelled: list[Document], others: Sequence[Document]) -> TrainingExamples:
        texts = [document.text for document in others if not ("labels" in document.done and document.labels)]
        fitting = sum(1 for _ in takewhile(MAX_CACHED_CHARACTERS.__ge__, accumulate(map(len, texts))))
        unlabelled = get_preprocessor(self.lexicon).preprocess_texts(texts[:fitting])
        examples = list(zip(self._read(labelled, keep=True), (one.labels for one in labelled), strict=True))
        return TrainingExamples(labels, self.settings.triggers, examples, self.lexicon, unlabelled)

    def _read(self, documents: Sequence[Document], *, keep: bool = False) -> list[PreprocessedNote]:
        reader, pool = get_preprocessor(self.lexicon), self.pool
        if not pool:
            return reader.preprocess_texts([document.text for document in documents], cache=keep)
        notes = pool.get_or_compute(
            "notes for labels", lambda: reader.preprocess_texts([one.text for one in pool.documents], cache=True)
        )
        return [notes[place] for place in pool.get_indices(documents)]


def labelled_only(documents: Sequence[Document]) -> list[Document]:
    return [document for document in documents if "labels" in document.done and document.labels]


def _choice(comparison: Comparison | None) -> list[str]:
    if not comparison:
        return []
    scores = ", ".join(f"{method} {own['f1']:.3f}" for method, own in comparison.scores.items())
    return [f"Three-fold cross-validation chose {comparison.best}. F1: {scores}. {comparison.remark}".strip()]


def _describe_vector_coverage(model: LabelModel, examples: TrainingExamples) -> list[str]:
    """Return a message with the fraction of the concepts in `examples` that the loaded concept vectors cover."""
    vectors = model.learner.vectors.get("concepts") if isinstance(model.learner, CnnLearner) else None
    if vectors is None or not model.settings.concept_vectors:
        return []
    concepts = {concept for note in examples.notes for concept in select_concepts(note, model.settings)}
    covered_count = len(concepts.intersection(vectors.keys))
    fraction = covered_count / max(len(concepts), 1)
    return [
        f"The concept vectors cover {covered_count:,} of the {len(concepts):,} concepts in the training notes "
        f"({fraction:.0%}). The others get a zero vector."
    ]


def _shortfalls(lessons: TrainingExamples) -> list[str]:
    if not lessons.notes:
        return ["No note has document labels yet, so rules alone decide them."]
    by_cause: dict[str, list[str]] = {}
    for label in lessons.rule_set.labels:
        if label not in lessons.learnable_labels:
            classes = len(Counter(filter(None, lessons.gold_values[label.name])))
            causes = {0: "no note has a value for it", 1: "every labelled note has the same value"}
            cause = causes.get(classes, f"learning needs at least {MIN_EXAMPLES_PER_CLASS} examples each of two values")
            by_cause.setdefault(cause, []).append(label.name)
    return [f"Rules alone decide {', '.join(names)}: {cause}." for cause, names in by_cause.items()]
