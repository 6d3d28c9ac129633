"""Measures how the CPU time of checking and training grows with a note's size and with the number of span labels.

    python -m benchmarks.growth.validation

The notes are invented. Linear growth gives a ratio of at most that of the sizes.
"""

from collections.abc import Callable
from functools import partial
from random import Random

from benchmarks.harness import measure_time, print_table
from nlp_engine.concepts import ConceptTagger
from nlp_engine.document import Document, Span
from nlp_engine.schema import Schema
from nlp_engine.validation.checks import run_checks
from nlp_engine.validation.steps import validate
from nlp_engine.validation.study import Study


def build_note(name: str, character_count: int, label_count: int = 2, *, trailing_blank: bool = False) -> Document:
    """Every 40 characters have one mention, and nine in ten mentions have a span."""
    random, sentences, spans = Random(name), [], []
    for index in range(character_count // 40):
        word = random.randrange(600)
        sentences.append(f"Gave drug{word:03} on day {random.randrange(99)} for pain.".ljust(40))
        if random.random() < 0.9:
            spans.append(Span(f"T{index}", 40 * index + 5, 40 * index + 12 + trailing_blank, f"L{word % label_count}"))
    return Document(name=name, text="".join(sentences), spans=tuple(spans), done=("concepts",))


def check_blanks(character_count: int) -> object:
    return run_checks([build_note("note", character_count, trailing_blank=True)], Schema())


def validate_note(character_count: int) -> object:
    return validate(Study([build_note("note", character_count)], Schema()), quick=True)


def validate_labels(label_count: int) -> object:
    return validate(Study([build_note(str(index), 2000, label_count) for index in range(50)], Schema()), quick=True)


def train_labels(label_count: int) -> object:
    return ConceptTagger().fit([build_note(str(index), 2000, label_count) for index in range(20)])


OPERATIONS: list[tuple[str, Callable[[int], object], int, int]] = [
    ("Check spans that end in a blank, by characters", check_blanks, 100_000, 400_000),
    ("First list of one note, by characters", validate_note, 100_000, 400_000),
    ("First list, by span labels", validate_labels, 30, 300),
    ("Train concepts, by span labels", train_labels, 32, 128),
]


def main() -> None:
    validate_note(1000)  # loads the lexicon and the libraries
    rows = []
    for name, operation, *sizes in OPERATIONS:
        small, large = (measure_time(partial(operation, size)).cpu for size in sizes)
        rows.append([name, " to ".join(f"{size:,}" for size in sizes), small, large, large / small])
    print_table(["Operation", "Sizes", "Small, CPU s", "Large, CPU s", "Ratio"], rows)


if __name__ == "__main__":
    main()
