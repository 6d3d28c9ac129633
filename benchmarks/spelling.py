"""Measures top-1 accuracy and speed of `lexicon suggest` and symspellpy, on invented cases and TOEFL-Spell.

python -m benchmarks.spelling [ROWS]
"""

import csv
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from symspellpy import SymSpell, Verbosity

from benchmarks.harness import create_installation, measure_time, print_table, require_shared_path
from nlp_engine.lexical.builtin import find_package_file


def format_accuracies(suggestions: Sequence[str], corrections: Sequence[str]) -> list[str]:
    """Return the accuracy of `suggestions` on the held-out rows and on all rows.

    The weights were tuned on the rows with even indices.
    """
    is_correct = [
        suggestion.lower() == correction.lower()
        for suggestion, correction in zip(suggestions, corrections, strict=True)
    ]
    return [f"{100 * sum(subset) / len(subset):.1f}" for subset in (is_correct[1::2], is_correct)]


def read_toefl_pairs() -> list[tuple[str, str]]:
    with require_shared_path("resources/toefl-spell/Annotations.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(row["Misspelling"], row["Correction"]) for row in rows if row["Type"] == "M"]


def read_patient_pairs() -> list[tuple[str, str]]:
    lines = Path(__file__).with_name("patient_misspellings.txt").read_text("utf-8").splitlines()
    pairs = (pair for line in lines if not line.startswith("#") for pair in line.split())
    return [pair.replace("_", " ").partition(":")[::2] for pair in pairs]


def measure_pairs(pairs: Sequence[tuple[str, str]]) -> None:
    words, corrections = zip(*pairs, strict=True)
    with create_installation() as site:
        site.run("lexicon", "suggest", stdin="warm\n")
        startup = site.run("lexicon", "suggest", stdin="medcial\n")
        command_run = site.run("lexicon", "suggest", stdin="\n".join(words))
    suggestions = [next(iter(json.loads(line)["suggestions"]), "") for line in command_run.result.splitlines()]

    peer = SymSpell()
    loading = measure_time(lambda: peer.load_dictionary(find_package_file("dictionary"), 0, 1))
    peer_run = measure_time(lambda: [peer.lookup(word.lower(), Verbosity.TOP) for word in words])
    peer_suggestions = [candidates[0].term if candidates else "" for candidates in peer_run.result]

    print_table(
        ("", "First right, held-out rows, %", "All rows, %", "CPU ms a word", "CPU s to start"),
        [
            (
                "clinreview",
                *format_accuracies(suggestions, corrections),
                1000 * (command_run.cpu - startup.cpu) / len(words),
                startup.cpu,
            ),
            (
                "symspellpy",
                *format_accuracies(peer_suggestions, corrections),
                1000 * peer_run.cpu / len(words),
                loading.cpu,
            ),
        ],
    )


def main(max_rows: int | None) -> None:
    for title, read_pairs in (("Invented patient misspellings", read_patient_pairs), ("TOEFL-Spell", read_toefl_pairs)):
        print(f"\n{title}")
        measure_pairs(read_pairs()[:max_rows])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
