"""Compares the words that active learning and random order need for the same F1, simulated over several seeds.

python -m benchmarks.active_learning [--seeds 5] [--tune]

Each run starts from the same ten random notes, and takes further notes in the queue's order, retraining as it goes.
The goal is the F1 that random order has once half of the corpus's words are annotated. `--tune` scores on a fifth of
the training notes in place of the test notes.
"""

import argparse
import random
from collections.abc import Sequence

import numpy as np

from benchmarks.harness import print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.active_learning import QUICK_SETTINGS, rank_by_uncertainty
from nlp_engine.concepts import ConceptTagger
from nlp_engine.document import Document
from nlp_engine.evaluation import score
from nlp_engine.methods import parse_settings

INITIAL_NOTE_COUNT = 10
WORD_FRACTIONS = (0.1, 0.17, 0.24, 0.32, 0.4, 0.5)  # of all the words; the model is retrained at each


def count_words(notes: Sequence[Document]) -> int:
    return sum(len(note.text.split()) for note in notes)


def compute_learning_curve(
    pool: Sequence[Document], test: Sequence[Document], seed: int, *, active: bool
) -> list[float]:
    """Return the F1 on `test` at each of `WORD_FRACTIONS` of `pool`, in active learning order if `active` is set."""
    unlabelled = random.Random(seed).sample(list(pool), len(pool))
    labelled, unlabelled = unlabelled[:INITIAL_NOTE_COUNT], unlabelled[INITIAL_NOTE_COUNT:]
    settings = parse_settings("concepts", QUICK_SETTINGS["concepts"])
    model, fractions, scores = ConceptTagger(settings).fit(labelled), [], []
    for fraction in WORD_FRACTIONS:
        if active:
            unlabelled = [unlabelled[index] for index in rank_by_uncertainty(model, unlabelled)]
        while count_words(labelled) < fraction * count_words(pool):
            labelled.append(unlabelled.pop(0))
        model = ConceptTagger(settings).fit(labelled)
        fractions.append(count_words(labelled) / count_words(pool))
        scores.append(score(test, model.predict([note.strip_annotations() for note in test]))["concepts"]["f1"])
    return list(np.interp(WORD_FRACTIONS, fractions, scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tune", action="store_true")
    options, rows = parser.parse_args(), []
    for corpus in ("ncbi", "maccrobat"):
        pool, test = (
            formats.read(require_shared_path(f"corpora/{corpus}/{split}.zip")).documents()
            for split in ("train", "test")
        )
        if options.tune:
            pool, test = [note for index, note in enumerate(pool) if index % 5], pool[::5]
        random_curve, active_curve = (
            np.mean([compute_learning_curve(pool, test, seed, active=active) for seed in range(options.seeds)], axis=0)
            for active in (False, True)
        )
        target_f1, random_word_count = random_curve[-1], WORD_FRACTIONS[-1] * count_words(pool)
        active_word_count = np.interp(
            target_f1, np.maximum.accumulate(active_curve), WORD_FRACTIONS, right=np.nan
        ) * count_words(pool)
        rows.append(
            (
                corpus,
                f"{target_f1:.3f}",
                f"{random_word_count:,.0f}",
                f"{active_word_count:,.0f}",
                f"{1 - active_word_count / random_word_count:.0%}",
                f"{active_curve[-1]:.3f}",
            )
        )
    print_table(("corpus", "F1", "words, random", "words, active", "fewer", "active F1 at random's words"), rows)


if __name__ == "__main__":
    main()
