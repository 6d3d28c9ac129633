"""Measures how the cost of reading a note, compiling cues and training document labels grows with the input.

    python -m benchmarks.growth.text [--characters 20000] [--labels 20]

Each row compares an input with one ten times its size, so a ratio near 10 is linear. All inputs are invented.
"""

import argparse
import random
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import count
from string import ascii_lowercase

from benchmarks.harness import measure_time, print_table
from nlp_engine.context.cue_matching import CueSet
from nlp_engine.context.scopes import Scopes
from nlp_engine.document import Document
from nlp_engine.labels import DocumentClassifier
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.cues import Cue
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import get_preset
from nlp_engine.text.tokens import tokenize

FACTOR = 10
# Each is repeated to fill a note. `{n}` counts the repeats, so that no two definitions are the same.
REPEATED_TEXTS = {
    "Prose with acronyms": "Has MS and RA. Big cell {n} (BC{n}) denies abd. pain, h/o gout. Takes aspirin 81 mg.\n",
    "`120/80/…`": "120/80/",
    "`1.1.1…`": "1.",
    "`1 x 1 - …`": "1 x 1 - ",
    "One word": "a",
    "Blanks after a colon": " ",
    "Headings": "Allergies: insulin\nFamily history: gout\n",
    "Brackets": "(a (AB ",
    "Signs": "+cough -fever ",
    "Tick boxes": "[ ] Yes [x] No ",
    "Table rows": "| gout | | X |\n",
    "Cues": "no possible gout if mother has ",
    "Modifiers": "severe left-sided ",
}


def build_text(unit: str, length: int) -> str:
    pieces = ["Gout: no"]
    for number in count():
        pieces.append(unit.replace("{n}", str(number)))
        if (length := length - len(pieces[-1])) <= 0:
            break
    return "".join(pieces) + " gout"


def read_note(text: str) -> None:
    """Run all that reads a note: lexical verification, term matching, and the rules of each task."""
    lexicon = Lexicon.builtin()
    tokens = lexicon.tokenize(text)
    lexicon.verify(tokens)
    lexicon.match(tokens)
    Pipeline(schema=get_preset("i2b2-2010")).predict([text])
    Pipeline(schema=get_preset("obesity")).predict([text])


def measure_cue_megabytes(choice_count: int) -> float:
    """Compile and use 43 cues of four slots, with `choice_count` choices in each slot."""
    slots = [
        [
            "{" + "|".join(f"w{cue}s{slot}c{choice} and more" for choice in range(choice_count)) + "}"
            for slot in range(4)
        ]
        for cue in range(43)
    ]
    tracemalloc.start()
    Scopes(
        tokenize("w0s0c0 and more gout"), CueSet([Cue(" ".join(cue), "absent") for cue in slots])
    ).list_token_assertions()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def build_labelled_notes(label_count: int) -> list[Document]:
    """Return 150 notes of 200 random words. A label is Y where its own word occurs, but for one note in ten."""
    generator = random.Random(0)
    vocabulary = ["".join(generator.choices(ascii_lowercase, k=7)) for _ in range(1000)]
    notes = []
    for number in range(150):
        words = generator.sample(vocabulary, 200)
        labels = {
            f"L{index}": "NY"[(word in words) != (generator.random() < 0.1)]
            for index, word in enumerate(vocabulary[:label_count])
        }
        text = ". ".join(" ".join(words[start : start + 10]) for start in range(0, len(words), 10))
        notes.append(Document(name=str(number), text=text, labels=labels, done=("labels",)))
    return notes


def measure_training_seconds(label_count: int) -> float:
    return measure_time(partial(DocumentClassifier().fit, build_labelled_notes(label_count))).cpu


def measure_reading_seconds(unit: str, length: int) -> float:
    return measure_time(partial(read_note, build_text(unit, length))).cpu


def build_row(name: str, unit: str, size: int, measure: Callable[[int], float]) -> list[object]:
    small, large = measure(size), measure(FACTOR * size)
    return [name, f"{size:,} {unit}", small, large, large / small]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=20_000)
    parser.add_argument("--labels", type=int, default=20)
    options = parser.parse_args()
    read_note("Loads the lexicon.")
    measure_training_seconds(1)  # imports scikit-learn
    rows = [
        build_row(f"{name}, CPU s", "characters", options.characters, partial(measure_reading_seconds, unit))
        for name, unit in REPEATED_TEXTS.items()
    ]
    rows.append(build_row("43 cues of four slots, MB", "choices", 10, measure_cue_megabytes))
    rows.append(build_row("Training document labels, CPU s", "labels", options.labels, measure_training_seconds))
    print_table(["Input", "Size", "At that size", f"At {FACTOR} times", "Growth ratio"], rows)


if __name__ == "__main__":
    main()
