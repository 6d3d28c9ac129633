"""Trains, runs and stores the CNNs of all labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError
from nlp_engine.labels.cnn.windows import Channel
from nlp_engine.labels.preprocessing import PreprocessedNote
from nlp_engine.labels.rule_set import Cases, TrainingExamples
from nlp_engine.labels.rules import list_term_words
from nlp_engine.labels.settings import LabelSettings
from nlp_engine.ml.linear import softmax
from nlp_engine.ml.vectors import Vectors, fit_vectors
from nlp_engine.ml.word2vec import read_vectors
from nlp_engine.progress import Progress, scale_progress

CHANNELS = ("triggers", "concepts")
PREDICTION_BATCH_SIZE = 256
MAX_LABELS_PER_NETWORK = 40  # each label adds about 6 MB of weights, gradients and optimizer state while training


class _StoredCnn(FrozenStruct, frozen=True):
    classes: list[dict[str, tuple[str, ...]]]
    keys: dict[str, list[str]]


@dataclass(frozen=True)
class Network:
    classes: dict[str, tuple[str, ...]]  # by label name
    weights: dict[str, np.ndarray]


@dataclass(frozen=True)
class CnnLearner:
    settings: LabelSettings
    vectors: dict[str, Vectors]  # by channel
    networks: list[Network]

    @classmethod
    def train(cls, examples: TrainingExamples, settings: LabelSettings, progress: Progress) -> Self:
        """Train one network for each group of learnable labels in `examples`."""
        progress(0, "Preparing word and concept vectors")
        if not (channels := [name for name in CHANNELS if name in settings.features]):
            raise UserError("The CNN needs at least one of the feature sets triggers and concepts.")
        learner = cls(settings, {name: _prepare_vectors(name, examples, settings) for name in channels}, [])
        groups = list(
            batched(examples.learnable_labels, MAX_LABELS_PER_NETWORK if settings.cnn.shared else 1, strict=False)
        )
        for index, labels in enumerate(groups):
            classes = {label.name: label.learned_values for label in labels}
            targets = np.zeros((len(labels), len(examples.notes), max(map(len, classes.values()))), np.float32)
            for label_targets, label in zip(targets, labels, strict=True):
                for note_index, _, gold in examples.select_examples(label):
                    label_targets[note_index, label.learned_values.index(gold)] = 1
            network_progress = scale_progress(progress, index / len(groups), (index + 1) / len(groups))
            inputs = learner._build_inputs(examples.cases, list(classes))
            learner.networks.append(Network(classes, _train_network(inputs, targets, settings, network_progress)))
        return learner

    @property
    def size(self) -> int:
        return sum(int(np.count_nonzero(values)) for network in self.networks for values in network.weights.values())

    def predict_probabilities(self, cases: Cases) -> dict[str, list[dict[str, float]]]:
        """Return, by label name, the class probabilities of each of its `cases`."""
        from nlp_engine.labels.cnn.network import predict_logits

        probabilities = {}
        for network in self.networks:
            inputs = self._build_inputs(cases, list(network.classes))
            note_indices = np.arange(len(next(iter(cases.values()))))
            batches = (
                {name: channel.build_batch(batch_indices) for name, channel in inputs.items()}
                for batch_indices in _split_batches(note_indices, PREDICTION_BATCH_SIZE)
            )
            for logits, (name, classes) in zip(
                predict_logits(network.weights, batches), network.classes.items(), strict=True
            ):
                rows = softmax(logits[:, : len(classes)].astype(np.float64)).tolist()
                probabilities[name] = [dict(zip(classes, row, strict=True)) for row in rows]
        return probabilities

    def save(self, directory: Path) -> None:
        keys = {name: vectors.keys for name, vectors in self.vectors.items()}
        stored = _StoredCnn([network.classes for network in self.networks], keys)
        (directory / "cnn.json").write_bytes(msgspec.json.encode(stored))
        matrices = {name: vectors.matrix for name, vectors in self.vectors.items()}
        np.savez(directory / "vectors.npz", allow_pickle=False, **matrices)
        for index, network in enumerate(self.networks):
            np.savez(directory / f"network-{index}.npz", allow_pickle=False, **network.weights)

    @classmethod
    def load(cls, directory: Path, settings: LabelSettings) -> Self:
        stored = msgspec.json.decode((directory / "cnn.json").read_bytes(), type=_StoredCnn)
        matrices = _load_arrays(directory, "vectors")
        networks = [
            Network(classes, _load_arrays(directory, f"network-{index}"))
            for index, classes in enumerate(stored.classes)
        ]
        return cls(settings, {name: Vectors(keys, matrices[name]) for name, keys in stored.keys.items()}, networks)

    def _build_inputs(self, cases: Cases, label_names: Sequence[str]) -> dict[str, Channel]:
        """Return the input channels for the `cases` of `label_names`."""

        def list_sequences(channel: str) -> list[list[list[str]]]:
            if channel == "triggers":
                return [[case.words for case in cases[name]] for name in label_names]
            return [[select_concepts(case.note, self.settings) for case in cases[label_names[0]]]]

        return {
            name: Channel(list_sequences(name), vectors, self.settings.cnn.kernel)
            for name, vectors in self.vectors.items()
        }


def _train_network(
    inputs: dict[str, Channel], targets: np.ndarray, settings: LabelSettings, progress: Progress
) -> dict[str, np.ndarray]:
    """Train one network on `inputs` and one-hot `targets`, and return its weights."""
    progress(0, "Starting TensorFlow")
    from nlp_engine.labels.cnn.network import Trainer, initialize_weights

    random, cnn = np.random.default_rng(settings.seed), settings.cnn
    shapes = {name: channel.shape for name, channel in inputs.items()}
    trainer = Trainer(initialize_weights(cnn, shapes, len(targets), targets.shape[2], random), list(inputs), cnn)
    example_indices = np.flatnonzero(targets.any(axis=(0, 2)))
    for epoch in range(cnn.epochs):
        for batch_index, batch_indices in enumerate(_split_batches(random.permutation(example_indices), cnn.batch)):
            fraction = (epoch + batch_index * cnn.batch / len(example_indices)) / cnn.epochs
            progress(fraction, f"Training the CNN: epoch {epoch + 1} of {cnn.epochs}")
            batch = {name: channel.build_batch(batch_indices) for name, channel in inputs.items()}
            trainer.train_batch(batch, targets[:, batch_indices], random)
    return trainer.get_weights()


def _prepare_vectors(channel: str, examples: TrainingExamples, settings: LabelSettings) -> Vectors:
    """Read the vectors of `channel` from the file in `settings`, or fit them on `examples` if no file is set."""
    notes = [*examples.notes, *examples.unlabelled]
    if channel == "triggers":
        terms = (
            term for triggers in examples.rule_set.triggers.values() for term in (*triggers.terms, *triggers.indirect)
        )
        required_keys = {"possible", *chain.from_iterable(map(list_term_words, terms))}
        path, sequences = settings.word_vectors, (note.resolved.words for note in notes)
    else:
        required_keys = {concept for note in notes for concept in select_concepts(note, settings)}
        path, sequences = settings.concept_vectors, (select_concepts(note, settings) for note in notes)
    if not path:
        return fit_vectors(sequences, required_keys, settings.cnn.width)
    vectors = read_vectors(Path(path), required_keys)
    if required_keys and not vectors.keys:
        kind, items = ("word", "trigger words") if channel == "triggers" else ("concept", "concepts in these notes")
        raise UserError(
            f"The {kind} vectors have none of the {items}. Load others, or remove them to learn from the notes."
        )
    return vectors


def select_concepts(note: PreprocessedNote, settings: LabelSettings) -> list[str]:
    filtered_concepts, all_concepts = note.concepts
    return all_concepts if settings.cnn.all_concepts else filtered_concepts


def _split_batches(note_indices: np.ndarray, batch_size: int) -> Iterator[np.ndarray]:
    return (note_indices[start : start + batch_size] for start in range(0, len(note_indices), batch_size))


def _load_arrays(directory: Path, name: str) -> dict[str, np.ndarray]:
    with np.load(directory / f"{name}.npz", allow_pickle=False) as stored:
        return dict(stored)
