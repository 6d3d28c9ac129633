"""Measures the hold-out rule's CPU time by project size, and counts the public test notes that it excludes.

python -m benchmarks.holdout
"""

import random
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import measure_time, print_table, require_shared_path
from nlp_engine.evaluation.holdout import HoldoutIndex, Signatures, compute_text_signatures
from nlp_engine.formats import read

CORPORA = {"ncbi": "zip", "bc5cdr": "zip", "maccrobat": "zip", "ddi": "zip", "openi": "csv"}
NOTE_COUNTS = (10_000, 100_000)
WORDS_PER_NOTE, NOTES_PER_STAY = 400, 4


def generate_texts(note_count: int) -> Iterator[str]:
    """Yield invented stays, in which each note repeats three quarters of the previous one."""
    generator, vocabulary = random.Random(0), [f"word{index}" for index in range(20_000)]
    step = WORDS_PER_NOTE // 4
    for _ in range(note_count // NOTES_PER_STAY):
        words = generator.choices(vocabulary, k=WORDS_PER_NOTE + step * (NOTES_PER_STAY - 1))
        yield from (" ".join(words[day * step : day * step + WORDS_PER_NOTE]) for day in range(NOTES_PER_STAY))


def measure_size(note_count: int) -> list[object]:
    texts = list(generate_texts(note_count))
    hashing = measure_time(lambda: compute_text_signatures(texts))
    signatures = Signatures(np.zeros(note_count, np.uint64), hashing.result)
    locking = measure_time(lambda: HoldoutIndex(signatures).find_related(np.arange(note_count) % 40 == 0))
    grouping = measure_time(lambda: HoldoutIndex(signatures).compute_groups())
    return [note_count, hashing.cpu, locking.cpu, grouping.cpu, len(set(grouping.result.tolist()))]


def count_left_out(corpus: str, suffix: str) -> list[object]:
    train, test = (
        read(require_shared_path(f"corpora/{corpus}/{split}.{suffix}")).documents() for split in ("train", "test")
    )
    is_training = np.arange(len(train) + len(test)) < len(train)
    is_related = HoldoutIndex(Signatures.from_documents([*train, *test])).find_related(is_training)
    return [corpus, len(test), int(is_related[~is_training].sum())]


def main() -> None:
    print_table(["Notes", "Signatures, s", "Lock, s", "Folds, s", "Groups"], map(measure_size, NOTE_COUNTS))
    print_table(["Corpus", "Test notes", "Left out"], (count_left_out(*item) for item in CORPORA.items()))


if __name__ == "__main__":
    main()
