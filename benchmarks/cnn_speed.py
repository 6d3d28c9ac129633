"""Measures the training time of the CNNs for all 32 labels of the obesity preset, on full-length notes.

python -m benchmarks.cnn_speed [--notes 700] [--words 1100] [--peer-steps 12]

Public transcriptions are joined until each is as long as a discharge summary. Their labels are the rules' answers,
with every twentieth flipped so that all 32 have two classes to learn: this measures time, not accuracy. The peer is
the same architecture in Keras layers, one network per label, timed over a few steps and scaled to the whole job.
"""

import argparse
import random
from itertools import cycle

import numpy as np
from msgspec.structs import replace

from benchmarks.harness import create_installation, measure_time, print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.document import Document
from nlp_engine.labels import CnnSettings, DocumentClassifier
from nlp_engine.labels.preprocessing import Preprocessor
from nlp_engine.lexical import Lexicon
from nlp_engine.schema import get_preset

SCHEMA = get_preset("obesity")


def build_long_notes(note_count: int, min_word_count: int) -> list[Document]:
    texts = [note.text for note in formats.read(require_shared_path("corpora/notes/notes.csv.gz")).documents()]
    generator, notes = random.Random(0), []
    source = cycle(generator.sample(texts, len(texts)))
    for index in range(note_count):
        text = ""
        while len(text.split()) < min_word_count:
            text += next(source) + "\n\n"
        notes.append(Document(name=str(index), text=text))

    def add_label_noise(name: str, value: str) -> str:
        if generator.random() > 0.05:
            return value
        if value != "Y":
            return "Y"
        return "U" if name.endswith("textual") else "N"

    return [
        replace(note, labels={name: add_label_noise(name, value) for name, value in note.labels.items()}, evidence={})
        for note in DocumentClassifier(schema=SCHEMA).fit([]).predict(notes)
    ]


def measure_keras_step_seconds(concept_count: int, step_count: int) -> float:
    """Return the mean CPU seconds of a Keras training step for one label, with `concept_count` concepts per note."""
    import keras

    cnn, layers = CnnSettings(), keras.layers
    inputs, pooled = [keras.Input((length,), dtype="int32") for length in (10, concept_count)], []
    for channel in inputs:
        vectors = layers.Embedding(5000, cnn.width, trainable=False)(channel)
        pooled.append(layers.GlobalMaxPooling1D()(layers.Conv1D(cnn.filters, cnn.kernel)(vectors)))
    hidden = layers.ReLU()(layers.Dropout(1 - cnn.keep)(layers.Dense(cnn.hidden)(layers.Concatenate()(pooled))))
    model = keras.Model(inputs, layers.Dense(2, activation="softmax")(hidden))
    model.compile(keras.optimizers.Adam(cnn.learning_rate), "sparse_categorical_crossentropy")
    draw_integers = np.random.default_rng(0).integers
    batch = (
        [draw_integers(5000, size=(cnn.batch, length)) for length in (10, concept_count)],
        draw_integers(2, size=cnn.batch),
    )
    model.train_on_batch(*batch)
    return measure_time(lambda: [model.train_on_batch(*batch) for _ in range(step_count)]).cpu / step_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=700)
    parser.add_argument("--words", type=int, default=1100, help="the minimum word count of a note")
    parser.add_argument("--peer-steps", type=int, default=12)
    options, cnn = parser.parse_args(), CnnSettings()
    notes = build_long_notes(options.notes, options.words)
    concept_counts = [
        len(note.concepts[0])
        for note in Preprocessor(Lexicon.builtin()).preprocess_texts([note.text for note in notes])
    ]
    mean_word_count = np.mean([len(note.text.split()) for note in notes])
    print(f"{len(notes)} notes of {mean_word_count:.0f} words")
    print(f"Concepts per note: mean {np.mean(concept_counts):.0f}, maximum {max(concept_counts)}")
    with create_installation() as app:
        formats.write(notes, app.home / "notes.jsonl", "jsonl")
        app.run("import", app.home / "notes.jsonl", "--project", "long", "--schema", "obesity")
        variants = {"train --method cnn": ["--method", "cnn"], "train, choosing a method": [], "train again": []}
        runs = {title: app.run("train", "--project", "long", *arguments) for title, arguments in variants.items()}
    print(*(run.result for run in runs.values()), sep="")
    step_count = len(SCHEMA.labels) * cnn.epochs * len(notes) / cnn.batch
    peer_seconds = measure_keras_step_seconds(max(concept_counts), options.peer_steps) * step_count
    rows = [[title, round(run.wall), round(run.cpu)] for title, run in runs.items()]
    print_table(["32 labels", "Wall s", "CPU s"], [*rows, ["Keras, scaled", "", round(peer_seconds)]])


if __name__ == "__main__":
    main()
